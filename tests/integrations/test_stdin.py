import io
import sys

import pytest

from tests.support import note


@pytest.fixture
def piped(cli, cafe, monkeypatch):
    def run(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return cli("--stdin-filename", *arguments, cwd=cafe)

    return run


def test_the_file_and_its_folder_need_not_exist(cafe, piped):
    done = piped(note("how to", pad=12), "bar/new/tea.md", "-")
    assert (done.code, "bar/new/tea.md:3:18" in done.out, "`how to`" in done.out) == (1, True, True)
    assert piped(note("samovar", pad=12), "bar/new/tea.md").code == 0
    assert cafe.git("status", "--porcelain") == ""


def test_empty_text_stands_in_for_the_saved_note(piped):
    assert "E02" in piped("", "kitchen/tools/oven.md").out


def test_a_gold_file(piped):
    assert "K08" in piped("a question\tbar/nowhere.md\n", "gold.tsv").out


def test_fix_prints_the_mended_text(cafe, piped):
    done = piped(note("samovar", "samovar", "how to", pad=12).replace("\n", "\r\n"), "bar/tea.md", "--fix")
    assert done.out == note("samovar", "how to", pad=12).replace("\n", "\r\n")
    assert (done.code, "W07" in done.err, "K01" in done.err) == (1, True, False)
    assert piped("not ours", "notes.txt", "--fix").out == "not ours"
    assert cafe.git("status", "--porcelain") == ""


def test_a_private_note_is_checked_only_with_all(piped):
    done = piped(note("the biopsy"), "bar/profile/secret.md")
    assert ("biopsy" in done.out, "private layer" in done.err) == (False, True)
    assert "biopsy" in piped(note("the biopsy"), "bar/profile/secret.md", "--all").out


@pytest.mark.parametrize(
    "rest", [["bar"], [""], ["a.md", "b.md"], ["a.md", "--staged"], ["a.md", "--write-baseline"]]
)
def test_what_cannot_go_with_it(piped, rest):
    done = piped("", *rest)
    assert (done.code, "--stdin-filename" in done.err) == (2, True)


@pytest.mark.parametrize(("arguments", "code"), [(["--stdin-filename", "a.md"], 2), (["agent-hook"], 1)])
def test_a_closed_stdin_gets_a_message(cli, cafe, monkeypatch, arguments, code):
    monkeypatch.setattr("sys.stdin", None)
    done = cli(*arguments, cwd=cafe)
    assert (done.code, done.err.count("\n")) == (code, 1)


def test_fix_never_prints_another_note_that_links_to_this_one(cafe, piped):
    text = note("samovar", title="Samovar", body="Heat the urn slowly, and pour from the tap.", pad=12)
    cafe.commit({"bar/old.md": text, "bar/a.md": note("teapot", body="See [[old]].", pad=12)})
    cafe.git("mv", "bar/old.md", "bar/z.md")
    assert piped(text, "bar/z.md", "--fix").out == text


@pytest.mark.parametrize(
    "flags", [["--interactive"], ["--allow-trades"], ["--proposer=cat"], ["--encoding=cp1252"]]
)
def test_a_flag_for_saved_files_is_refused(piped, flags):
    done = piped("", "a.md", *flags)
    assert (done.code, done.out) == (2, "")
