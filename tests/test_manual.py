"""The README and the docs: their commands print what they show, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import PROJECT
from tests.transcripts import fits, replay

README = PROJECT / "README.md"
PAGES = [
    README,
    PROJECT / "CHANGELOG.md",
    *sorted(PROJECT.glob("docs/*.md")),
    *sorted(PROJECT.glob("rules/*.md")),
]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def links(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    targets = (urlsplit(part.attrs["href"]) for part in parts if part.type == "link_open")
    return [
        ((page.parent / unquote(target.path)).resolve() if target.path else page, target.fragment)
        for target in targets
        if not target.scheme
    ]


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def example_files():
    return {path: path.read_bytes() for path in (PROJECT / "examples").rglob("*") if path.is_file()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []


def test_the_readme_links_to_every_page():
    assert set(PROJECT.resolve().glob("docs/*.md")) <= {path for path, _ in links(README)}


def test_no_page_or_message_installs_kbcheck_from_a_package_index():
    by_name = re.compile(r"""(pip|pipx|tool) install (-\S+ )*['"]?kbcheck|uvx kbcheck""")
    files = [*PAGES, *PROJECT.glob("kbcheck/**/*.py")]
    assert [path.name for path in files if by_name.search(path.read_text("utf-8"))] == []


def test_the_demo_prints_what_the_readme_shows_for_a_user_with_awkward_git_settings(tmp_path):
    settings = tmp_path / ".gitconfig"
    settings.write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[core]\nhooksPath = /none\n")
    before = example_files()
    done = subprocess.run(
        [sys.executable, PROJECT / "examples" / "demo.py"],
        env={**os.environ, "HOME": str(tmp_path), "PYTHONPATH": str(PROJECT)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (shown,) = (token.content for token in tokens(README) if token.info == "console")
    assert fits(shown, done.stdout), done.stdout
    assert example_files() == before


def test_health_prints_what_the_readme_shows(cafe, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "110")
    (shown,) = (token.content for token in tokens(README) if token.content.startswith("Hardest to find"))
    assert fits(shown.replace("  ...", "..."), cli("health", cwd=cafe).out)


def test_the_demo_fails_if_the_harmful_edit_is_let_through(tmp_path):
    (tmp_path / "kbcheck.py").write_text("print('Gate passed')")
    done = subprocess.run(
        [sys.executable, PROJECT / "examples" / "demo.py"],
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, "this step should exit 1" in done.stderr) == (1, True)


@pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
def test_the_tutorial_goes_as_it_says(tmp_path):
    """If only the wording changed, run `python -m tests.transcripts docs/tutorial.md`."""
    page = (PROJECT / "docs" / "tutorial.md").read_text("utf-8")
    assert replay(page, tmp_path) == page
    # A refreshed page must still tell the same story.
    by_keys, by_text = page.split("\n## A site with no keys\n")
    assert re.findall(r"^kbcheck\.+(\w+)", by_keys, re.M) == ["Passed"] * 2 + ["Failed"] + ["Passed"] * 3
    assert len(re.findall("^Gate failed", by_keys, re.M)) == 2
    assert re.findall(r"^Gate (\w+).*search: bm25", by_text, re.M) == ["failed", "passed", "failed"]
