import os
from contextlib import ExitStack

import pytest

from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import LintContext
from kbcheck.linting.targets import LintRequest, Source, open_targets
from kbcheck.search.keyword_search import derive_index
from tests.findings import by_file
from tests.support import note


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("CHANGELOG.md", "outside every base"),
        ("shop/notes.txt", "not Markdown"),
        ("shop/profile/me.md", "in the private layer; add --all"),
        ("shop/drafts/a.md", "excluded by the config"),
        ("shop/node_modules/a.md", "in a folder that kb skips"),
    ],
)
def test_a_named_file_that_is_not_checked_is_named_in_a_notice(context, cli, path, reason):
    context.write({path: "# No keys\n", ".gitignore": "profile/\n", ".kbcheck.yaml": "exclude: drafts/"})
    done = cli(path, cwd=context.path)
    assert done.code == 0
    assert f"not checked: {path} ({reason}" in done.err


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_so_is_a_link(context, cli):
    context.write({"shop/a.md": "# No keys\n"})
    (context.path / "shop/b.md").symlink_to("a.md")
    assert "shop/b.md (a symbolic link" in cli("shop/b.md", cwd=context.path).err


def test_a_run_that_finds_no_notes_says_so(context, cli):
    assert "found no notes" in cli(cwd=context.path).err
    context.commit()
    assert "no note is staged" in cli("--staged").err


def test_a_missing_gold_file_is_named(context, cli):
    context.write({"shop/a.md": note("dns", pad=11), ".kbcheck.yaml": "gold: [questions.tsv]\n"})
    assert "questions.tsv" in cli(cwd=context.path).err


def test_a_walk_skips_what_git_ignores_and_what_is_private(lint):
    files = {"shop/a.md": "", "shop/profile/b.md": "", ".gitignore": "a.md\nprofile/\n"}
    assert lint(files) == []
    assert by_file(lint({}, "shop/a.md")) == [("shop/a.md", "E02")]
    assert by_file(lint({}, "--all")) == [("shop/a.md", "E02"), ("shop/profile/b.md", "E02")]


def test_a_file_named_twice_is_reported_once(lint):
    assert by_file(lint({"shop/a.md": ""}, "shop", "shop/a.md", "./shop/a.md")) == [("shop/a.md", "E02")]


def test_an_edit_can_be_linted_before_it_is_made(context):
    context.write({"shop/a.md": note("long term plan", pad=11), "shop/b.md": note("dns", pad=11)})
    with ExitStack() as stack:
        ((_, (target,)),) = open_targets(stack, [str(context.path)], Source())
        whole = LintContext(target.fleet)
        edited = target.fleet.patched({"shop/b.md": note("short term plan", pad=11).encode()})
        trial = LintContext(edited, derive_index(whole.index, target.fleet, edited))
        assert lint_files(whole, ["shop/a.md"], LintRequest()) == []
        assert [finding.code for finding in lint_files(trial, ["shop/a.md"], LintRequest())] == ["K02"]
