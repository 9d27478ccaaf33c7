"""Which files are entries, exempt or private, and trees that only look like a fleet."""

import pytest

from kbcheck.search.keyword_search import derive_index, open_index
from tests.support import note

SITE = "keys-from: [keywords]\n"
PAGE = "---\nkeywords: [dns]\n---\n# Names\n"


def entries(fleet):
    index = open_index(fleet)
    return sorted(filter(index.postings.is_entry, fleet.paths))


@pytest.mark.parametrize(
    "name",
    ["README.md", "x/readme.MD", "what-goes-here.md", "MOVED.md", "x/Map.md", "CLAUDE.md", "AGENTS.md"],
)
def test_an_orientation_file_is_exempt_and_never_an_entry(fleet_of, name):
    fleet = fleet_of({"a/agent.txt": "", "a/x.md": note("milk"), f"a/{name}": note("bread")})
    assert entries(fleet) == ["a/x.md"]
    assert fleet.is_exempt(f"a/{name}")


def test_only_the_index_that_is_the_map_is_no_entry(fleet_of):
    fleet = fleet_of({"a/INDEX.md": note("milk"), "a/x/INDEX.md": note("bread")})
    assert entries(fleet) == ["a/x/INDEX.md"]
    mapped = fleet.patched({f"{fleet.root}/a/MAP.md": b"# Map\n"})
    assert entries(mapped) == ["a/INDEX.md", "a/x/INDEX.md"]
    assert derive_index(open_index(fleet), fleet, mapped).route(("milk",)).top == "a/INDEX.md"


def test_a_readme_of_a_site_is_a_page(fleet_of):
    assert entries(fleet_of({".kbcheck.yaml": SITE, "README.md": PAGE})) == ["files/README.md"]


@pytest.mark.parametrize(
    ("path", "is_exempt"),
    [("inbox/x.md", True), ("knowledge/2026/records/q1/x.md", True), ("knowledge/inbox.md", False)],
)
def test_exempt_folders_count_at_any_depth(fleet_of, path, is_exempt):
    assert fleet_of({"inbox/agent.txt": "", f"inbox/{path}": ""}).is_exempt(f"inbox/{path}") == is_exempt


@pytest.mark.parametrize(("card", "served"), [("", []), ("private = diary", ["Person/x.md"])])
def test_person_is_private_in_any_case_unless_it_says_what_is(fleet_of, card, served):
    fleet = fleet_of({"Person/agent.txt": card, "Person/x.md": "", "Person/diary/y.md": ""})
    assert list(fleet.paths) == served


@pytest.mark.parametrize(("private", "served"), [("[]", ["drafts", "projects"]), ("[drafts]", ["projects"])])
def test_the_config_can_say_which_folders_are_private(fleet_of, private, served):
    files = {".kbcheck.yaml": f"{SITE}private: {private}\n", "projects/x.md": PAGE, "drafts/x.md": PAGE}
    assert list(fleet_of(files).paths) == [f"files/{folder}/x.md" for folder in served]


def test_other_extensions_are_notes_where_keys_come_from_front_matter(fleet_of):
    files = {"a.md": PAGE, "tabs.mdx": PAGE, "c.MARKDOWN": PAGE}
    fleet = fleet_of(files)
    assert list(fleet.paths) == ["files/a.md"]
    assert [path.rpartition("/")[2] for path in fleet.unread_pages] == ["c.MARKDOWN", "tabs.mdx"]
    site = fleet_of({".kbcheck.yaml": SITE})
    assert (len(entries(site)), site.unread_pages) == (3, [])
    assert open_index(site).rank(("tabs", "mdx")) == open_index(site).rank(("tabs",)) != []


@pytest.mark.parametrize("marker", ["Other/INDEX.md", "deep/er/MAP.md", "fleet/agents/setup.md"])
def test_a_folder_that_looks_like_a_base_hides_nothing_of_a_vault(repo, cli, marker):
    repo.commit({".kbcheck.yaml": SITE, "top.md": PAGE, "Topics/x.md": PAGE, marker: PAGE})
    for arguments in ([], ["Topics", "top.md"]):
        run = cli(*arguments, "--format", "json", "--select", "W06", cwd=repo)
        assert {"top.md", "Topics/x.md"} <= {found["path"] for found in run.json["findings"]}


@pytest.mark.parametrize("marker", ["Other/INDEX.md", "deep/er/MAP.md"])
def test_a_run_says_which_notes_a_stray_map_leaves_out(repo, cli, marker):
    repo.commit({"top.md": note("milk"), "README.md": "", marker: "# Contents\n"})
    said = cli(cwd=repo).err
    assert marker in said
    assert "not checked: top.md." in said
    repo.commit({said.split()[-1].rstrip("."): ""})
    assert "top.md" not in cli(cwd=repo).err


@pytest.mark.parametrize("ignored", ["/fleet/", "fleet", "/fleet/*\n/fleet.txt"])
def test_a_fleet_that_git_wholly_ignores_is_checked(repo, cli, ignored):
    files = {"fleet/a/agent.txt": "", "fleet/a/x.md": note("how to"), "fleet/a/profile/me.md": note("how to")}
    off = {"fleet.txt": "disable = b\n", "fleet/b/agent.txt": "", "fleet/b/x.md": note("how to")}
    repo.commit({".gitignore": f"{ignored}\n", "docs/guide.md": "# Guide\n", **files, **off})
    run = cli("--format", "json", "--select", "W07", cwd=repo)
    assert [found["path"] for found in run.json["findings"]] == ["fleet/a/x.md"]
