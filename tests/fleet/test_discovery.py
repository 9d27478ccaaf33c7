import os
import unicodedata

import pytest

from kbcheck.errors import ConfigError, UsageError
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.fleet.locate import Locator, open_fleet
from kbcheck.fleet.workspace import Workspace
from tests.support import Repo, note, write


def blank(*paths):
    return dict.fromkeys(paths, "")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (blank("a/agent.txt", "a/x.md", "b/MAPA.md", "docs/y.md", "CHANGELOG.md"), ["a/x.md", "b/MAPA.md"]),
        (blank("a/index.md", "b/x.MD", "b/y.txt"), ["files/a/index.md", "files/b/x.MD"]),
        (blank("fleet/a/x.md", "fleet/.b/x.md", "c/agent.txt", "c/x.md"), ["a/x.md"]),
        (blank("INDEX.md", "a/agent.txt", "a/x.md"), ["files/INDEX.md", "files/a/x.md"]),
        (blank("a/MAP.md", "a/.git2/x.md", "a/k/node_modules/x.md", "a/build/x.md"), ["a/MAP.md"]),
        (blank("a/agent.txt", "a/records/x.md", "a/k/records/x.md", "person/MAP.md"), ["a/k/records/x.md"]),
        (
            blank("a/records/x.md", "a/s/x.md", "a/t.md") | {"a/agent.txt": "Private = s/, t.md"},
            ["a/records/x.md"],
        ),
        (blank("a/x.md", "b/MAP.md") | {"a/agent.txt": "private = ."}, ["b/MAP.md"]),
        (
            blank("a/MAP.md", "b/MAP.md", "c/d/x.md") | {"fleet.txt": "disable=b\nattach = c\\d"},
            ["a/MAP.md", "d/x.md"],
        ),
        (blank("a/agent.txt", unicodedata.normalize("NFD", "a/größe.md")), ["a/größe.md"]),
    ],
)
def test_which_files_are_notes(fleet_of, files, ids):
    assert sorted(fleet_of(files).paths) == ids


def test_the_private_layer_comes_with_all(fleet_of):
    files = blank("a/agent.txt", "a/records/x.md", "person/MAP.md")
    assert sorted(fleet_of(files, include_private=True).paths) == ["a/records/x.md", "person/MAP.md"]


def test_exempt_notes(fleet_of):
    exempt = ["a/INDEX.md", "a/ReadMe.md", "a/calculation-log/x.md", "a/inbox/deep/x.md", "a/k/moved.md"]
    fleet = fleet_of(blank(*exempt, "a/MAPA.md", "a/k/INDEX.md", "a/inbox.md"))
    assert sorted(filter(fleet.is_exempt, fleet.paths)) == exempt


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and pipes")
def test_links_and_pipes_are_not_notes(fleet_of, tmp_path):
    base = write(tmp_path / "files/a", blank("agent.txt", "x.md", "folder.md/y.md"))
    outside = write(tmp_path / "outside", blank("secret.md", "agent.txt"))
    for name, target in {"l.md": outside / "secret.md", "d": outside, "loop": base, "../b": outside}.items():
        (base / name).symlink_to(target)
    os.mkfifo(base / "pipe.md")
    assert sorted(fleet_of({}).paths) == ["a/folder.md/y.md", "a/x.md"]


def test_two_bases_of_one_name_are_refused(fleet_of):
    with pytest.raises(ConfigError, match="two bases are named `a`"):
        _ = fleet_of(blank("a/MAP.md", "c/a/x.md") | {"fleet.txt": "attach = c/a"}).paths


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"agent.txt": "name = Bar"}, "Bar"),
        ({"agent.txt": "name = Bar", ".kbcheck.yaml": "name: pub"}, "pub"),
    ],
)
def test_a_base_at_the_repository_root_is_not_named_for_its_directory(repo, files, name):
    repo.write(files | {"k/x.md": "", "gold.tsv": f"one\tk/x.md\ntwo\t{name.upper()}/k/x.md\n"})
    with Workspace(str(repo.path)) as workspace:
        gold = read_gold(open_fleet(workspace, str(repo.path)), "gold.tsv")
    assert ([row.answers for row in gold.rows], gold.unknown) == ([(f"{name}/k/x.md",)] * 2, ())


TWO_FLEETS = blank(
    "kb/a/agent.txt", "kb/b/agent.txt", "kb/gold.tsv", "t/old/fleet/c/MAP.md", "t/old/x.gold.tsv"
)


@pytest.mark.parametrize(
    ("files", "path", "roots"),
    [
        (TWO_FLEETS, "", ["kb", "t/old"]),
        (TWO_FLEETS | blank("kb/a/k/INDEX.md"), "kb/a/k/INDEX.md", ["kb"]),
        (TWO_FLEETS | blank("CHANGELOG.md"), "CHANGELOG.md", []),
        (TWO_FLEETS | blank("docs/fleet/cars/x.md"), "docs/fleet/cars/x.md", []),
        (TWO_FLEETS | {"kb/fleet.txt": "attach = ../adr", "adr/x.md": ""}, "adr/x.md", ["kb"]),
        (TWO_FLEETS | {".kbcheck.yaml": "roots: [docs]", "docs/x.md": ""}, "", ["docs"]),
        (TWO_FLEETS | blank("build/z/a/agent.txt"), "build/z", ["build/z"]),
        (blank("docs/deep/x.md"), "docs/deep/x.md", [""]),
        (blank("site/.kbcheck.yaml", "site/x.md", "README.md"), "", ["site"]),
        (blank("fleet/fleet.txt", "fleet/a/agent.txt"), "", ["fleet"]),
    ],
)
def test_the_fleets_near_a_path_are_the_same_on_disk_and_in_git(repo, files, path, roots):
    commit = repo.commit(files)
    with Workspace(str(repo.path)) as workspace:
        for snapshot in (workspace.working_tree(), workspace.staged(), workspace.commit(commit)):
            assert Locator(workspace, snapshot).roots_near(path, (repo.path / path).is_dir()) == roots


@pytest.mark.parametrize(
    ("files", "root"),
    [
        (blank("f/a/agent.txt", "f/a/k/INDEX.md"), "f"),
        (blank("f/a/MAP.md", "f/a/k/INDEX.md"), "f"),
        (blank("f/.obsidian/app.json"), "f"),
        (blank("f/a/.kbcheck.yaml"), "f/a"),
        ({}, "f/a/k"),
    ],
)
def test_a_file_outside_any_repository_finds_its_fleet(tmp_path, files, root):
    path = str(write(tmp_path, files | blank("f/a/k/x.md")) / "f/a/k/x.md")
    with Workspace(path) as workspace:
        roots = Locator(workspace, workspace.working_tree()).roots_near(workspace.relative(path), False)
        assert roots == [workspace.relative(str(tmp_path / root))]


def test_one_of_several_fleets_must_be_named(repo):
    repo.write(TWO_FLEETS)
    with Workspace(str(repo.path)) as workspace, pytest.raises(UsageError, match="2 fleets"):
        open_fleet(workspace, str(repo.path))


def test_eval_finds_the_fleet_beside_its_gold_file(repo, cli):
    repo.write({".kbcheck.yaml": "roots: [docs]", "docs/a.md": note("dns"), "qa/gold.tsv": "dns\tdocs/a.md"})
    assert cli("eval", "qa/gold.tsv", "--format", "json", cwd=repo).json["file"]["keyword"] == 1


def test_gold_files_belong_to_the_nearest_fleet(repo):
    repo.write(
        TWO_FLEETS | blank("z/agent.txt", "z/k/z.gold.tsv", "z/records/gold.tsv", "evals/gold.tsv", "a.tsv")
    )
    with Workspace(str(repo.path)) as workspace:
        found = [
            find_gold_paths(Fleet.open(workspace, workspace.working_tree(), root)) for root in ("", "kb")
        ]
    assert found == [["evals/gold.tsv", "z/k/z.gold.tsv"], ["kb/gold.tsv"]]


@pytest.mark.parametrize("include_private", [False, True])
def test_rows_answered_beyond_the_repository_are_skipped_unless_all_is_given(repo, tmp_path, include_private):
    write(tmp_path, {"outside/x.md": note("k")})
    inner = Repo(write(repo.path / "sub", {"agent.txt": "", "x.md": note("k")}))
    inner.git("init")
    inner.commit()
    rows = "".join(
        f"q{n}\t{answer}\n"
        for n, answer in enumerate(["a/x.md", "a/records/x.md", "outside/x.md", "sub/x.md"])
    )
    files = {"fleet.txt": "attach = ../outside", ".gitignore": "records/", "gold.tsv": rows}
    commit = repo.commit(files | blank("a/agent.txt", "a/x.md", "a/records/x.md"))
    with Workspace(str(repo.path), include_private=include_private) as workspace:
        for snapshot in (workspace.working_tree(), workspace.staged(), workspace.commit(commit)):
            fleet = Fleet.open(workspace, snapshot, "")
            gold = read_gold(fleet, "gold.tsv")
            assert (len(gold.rows), len(gold.skipped), gold.unknown) == (
                (4, 0, ()) if include_private else (1, 3, ())
            )
            assert sum(bool(fleet.note(note_id).keys) for note_id in fleet.paths) == 2 * include_private


@pytest.mark.parametrize("holder", ["", "fleet/"])
@pytest.mark.parametrize("command", [["check"], ["index"], ["route", "dns"], ["eval", "gold.tsv"]])
def test_a_base_that_is_left_out_is_named(repo, cli, holder, command):
    cards = blank(*(f"{holder}{name}/agent.txt" for name in ("a", "nested", "person", "off")))
    manifest = "attach = ../typo\ndisable = off\ndisable = a  # for now\n"
    repo.write(cards | {f"{holder}a/x.md": note("dns"), "fleet.txt": manifest, "gold.tsv": "dns\ta/x.md\n"})
    for name in ("nested", "person"):
        repo.git("init", "-q", holder + name)
    notices = cli(*command, cwd=repo.path).err.splitlines()
    assert [line.split("`")[1] for line in notices] == ["nested", "typo", "disable = a  # for now"]
    assert "nested" not in cli(*command, "--all").err
    assert cli("route", "dns", "--json").json["skipped"] == ["nested", "typo"]


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_linked_base_is_named(repo, cli, tmp_path):
    repo.write(blank("fleet/a/agent.txt"))
    (repo.path / "fleet/b").symlink_to(write(tmp_path / "b", blank("agent.txt")))
    assert "the base `b` is left out: it is a symbolic link" in cli(cwd=repo.path).err


def test_a_private_agent_is_counted_only_with_all(fleet_of):
    files = blank("a/agent.txt", "person/agent.txt")
    assert fleet_of(files).agents == {"a"}
    assert fleet_of(files, include_private=True).agents == {"a", "person"}


@pytest.mark.parametrize(
    "typed",
    ["Diary, S.MD", "diary, s.md  # mine, k", '"diary"; `s.md`', "diary/**, s.md", "[diary, x, s.md]"],
)
def test_a_private_place_stays_private_however_it_is_typed(fleet_of, typed):
    files = blank("a/diary/x.md", "a/s.MD", "a/k/x.md") | {"a/agent.txt": f"private = {typed}"}
    assert list(fleet_of(files).paths) == ["a/k/x.md"]


def test_a_missing_file_is_not_taken_for_its_namesake_at_the_root(cafe, cli):
    assert "error: gold.tsv: no such" in cli("eval", "gold.tsv", "..", cwd=cafe.path / "bar").err
    assert "error: .kbcheck.yaml: no such" in cli("--config", ".kbcheck.yaml").err
