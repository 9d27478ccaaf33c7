"""What `--hook` and `--staged` report."""

import random

import pytest

from tests.findings import by_file
from tests.precommit import HookedRepo, hook_source, install_hooks  # noqa: F401
from tests.support import note

DNS, MAIL, ALIASES = "shop/dns.md", "shop/mail.md", "shop/kb-aliases.txt"
FLEET = {
    DNS: note("resolver", "name server", pad=12),
    MAIL: note("mail", "long term storage", pad=12, body="See [[dns]] and [[never-written]]."),
    ALIASES: "bind = resolver\nold = nowhere\n",
    "gold.tsv": f"which resolver\t{DNS}\nold row\tshop/nowhere.md\n",
    "CHANGELOG.md": "# Changes\n",
}
each_mode = pytest.mark.parametrize("mode", ["--hook", "--staged"])


@pytest.fixture
def committed(context):
    """A fleet with three old findings, which no unrelated change is to be blamed for."""
    context.commit(FLEET)
    return context


@each_mode
def test_a_deletion_reports_only_what_it_breaks(committed, lint, mode):
    committed.stage({DNS: None})
    found = lint({}, mode)
    assert by_file(found) == [("gold.tsv", "K08"), (ALIASES, "K07"), (MAIL, "E01")]
    assert [item["line"] for item in found] == [1, 1, 5]
    assert all(item["message"].endswith("(new with this change)") for item in found)


@each_mode
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"shop/net/dns.md": note("zone", pad=12)}, [(MAIL, "W01")]),
        ({DNS: None, "shop/net/dns.md": FLEET[DNS]}, [("gold.tsv", "K08")]),
        ({DNS: note("stub", pad=12)}, [(ALIASES, "K07")]),
        ({DNS: note("resolver", "term storage", pad=12)}, [(MAIL, "K02")]),
        ({"shop/agent.txt": "private = dns.md\n"}, [(DNS, "W08"), (ALIASES, "K07")]),
        ({"shop/profile/me.md": "# Me\n"}, [("shop/profile", "W08")]),
        ({DNS: FLEET[DNS] + "More prose.\n"}, []),
        ({"CHANGELOG.md": "[[x]]\n", "tool.py": ""}, []),
        ({}, []),
    ],
)
def test_what_a_change_causes_elsewhere(committed, lint, mode, change, expected):
    committed.stage(change)
    named = [
        path for path, text in change.items() if text and path.endswith((".md", ".txt")) and mode == "--hook"
    ]
    assert by_file(lint({}, mode, *named)) == expected


def test_bare_staged_checks_the_staged_text_of_the_staged_files(committed, lint):
    committed.stage({DNS: note("resolver", "how to", pad=12)})
    assert by_file(lint({DNS: FLEET[DNS], "shop/untracked.md": ""}, "--staged")) == [(DNS, "W07")]


def test_an_untracked_note_does_not_mend_a_link(committed, lint):
    committed.git("rm", "-q", "--cached", DNS)
    assert (MAIL, "E01") in by_file(lint({}, "--hook"))


def test_a_named_file_that_is_only_edited_on_disk_is_a_change_too(committed, lint):
    assert by_file(lint({DNS: note("stub", pad=12)}, "--hook", DNS)) == [(ALIASES, "K07")]


def test_before_the_first_commit(context, lint):
    context.stage(FLEET)
    assert len(lint({}, "--staged")) == 3
    assert lint({}, "--hook") == []


def test_an_unresolved_conflict_is_not_taken_for_what_is_staged(committed, cli):
    for branch in ("left", "right"):
        committed.git("checkout", "-q", "-b", branch, "main")
        committed.commit({DNS: note("resolver", branch, pad=12)})
    assert HookedRepo(committed.path).try_git("merge", "left").code == 1
    done = cli("--staged", cwd=committed.path)
    assert (done.code, f"{DNS} has a merge conflict" in done.err) == (2, True)


def test_a_push_is_read_from_its_commit(committed, lint, monkeypatch):
    committed.git("checkout", "-q", "-b", "work")
    committed.commit({DNS: None, "shop/new.md": note("how to", pad=12)})
    committed.git("checkout", "-q", "main")
    committed.commit({"shop/later.md": note("zone", pad=12), MAIL: FLEET[MAIL] + "[[later]]\n"})
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "work")
    found = lint({}, "--hook", "shop/new.md")
    assert by_file(found) == [("gold.tsv", "K08"), (ALIASES, "K07"), (MAIL, "E01"), ("shop/new.md", "W07")]


def test_a_faulty_config_is_caught_when_it_is_the_only_change(repo, cli):
    repo.commit({"kb/a.md": note("dns", pad=12), ".kbcheck.yaml": "roots: [kb]\n"})
    repo.stage({".kbcheck.yaml": "roots: [kb]\nignore: [Z9]\n"})
    assert cli("--hook", ".kbcheck.yaml", cwd=repo.path).code == 2


@each_mode
def test_a_gold_file_outside_the_roots_is_checked(repo, cli, mode):
    repo.commit({"kb/a.md": note("dns", pad=12), ".kbcheck.yaml": "roots: [kb]\ngold: [tests/asked.csv]\n"})
    repo.stage({"tests/asked.csv": "q,kb/b.md\n"})
    named = ["tests/asked.csv"] * (mode == "--hook")
    assert by_file(cli(mode, *named, "--format", "json", cwd=repo.path).json["findings"]) == [
        ("tests/asked.csv", "K08")
    ]


def test_the_hook_is_quiet_about_files_that_are_not_ours(committed, cli):
    committed.stage({"data.csv": "", "shop/table.csv": "", ".github/notes.md": ""})
    done = cli("--hook", "CHANGELOG.md", "data.csv", "shop/table.csv", ".github/notes.md", cwd=committed.path)
    assert (done.code, done.err) == (0, "")


def test_the_hook_finds_all_that_two_whole_runs_differ_by(context, lint):
    chance = random.Random(7)
    paths = [f"shop/{folder}{name}.md" for folder in ("", "x/") for name in ("aa", "bb", "cc")]
    keys = ["alpha", "beta", "long term plan", "term plan", "gamma ray", "old gamma ray", "delta"]

    def any_note():
        return note(*chance.sample(keys, 2), pad=12, body=f"[[{chance.choice(['aa', 'bb', 'x/cc'])}]]")

    def identities(findings):
        # Only a comparison shows that a link leads to another note than it did.
        lasting = (item for item in findings if "now leads to" not in item["message"])
        return {(item["path"], item["line"], item["column"], item["code"]) for item in lasting}

    gold = "".join(f"question {n}\t{path}\n" for n, path in enumerate(paths))
    context.commit({"gold.tsv": gold, ALIASES: "one = alpha\ntwo = ray\n", paths[0]: any_note()})
    before, caused = identities(lint({})), set()
    for _ in range(25):
        path = chance.choice(paths)
        text = None if (context.path / path).exists() and chance.random() < 0.5 else any_note()
        context.stage({path: text})
        after = identities(lint({}))
        assert identities(lint({}, "--staged")) == {
            item for item in after if item not in before or item[0] == path
        }
        caused |= {item[3] for item in after - before if item[0] != path}
        before = after
        context.commit()
    assert caused >= {"E01", "K02", "K08"}


def test_a_commit_that_only_deletes_is_refused_by_the_real_hook(committed, install_hooks):  # noqa: F811
    hooked = install_hooks(committed, ids=["kbcheck"])
    hooked.git("rm", "-q", DNS)
    done = hooked.try_commit()
    assert done.code == 1
    assert f"{MAIL}:5:5: E01" in done.out
    assert "never-written]]` matches" not in done.out


@each_mode
@pytest.mark.parametrize(("holder", "removed"), [("", "lib/MAP.md"), ("fleet/", "fleet/lib/dns.md")])
def test_a_base_that_goes_orphans_its_gold_rows(repo, cli, mode, holder, removed):
    files = {f"{holder}shop/agent.txt": "", f"{holder}lib/dns.md": FLEET[DNS], "gold.tsv": "q\tlib/dns.md\n"}
    repo.commit({removed: "# Map\n"} | files)
    repo.stage({removed: None})
    assert by_file(cli("--format", "json", mode, cwd=repo.path).json["findings"]) == [("gold.tsv", "K08")]
