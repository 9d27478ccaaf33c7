"""Choosing key by key, and the functions that editors call."""

import io
import re

import pytest

from kbcheck.fix.key_by_key import measure_keys
from kbcheck.fix.plan import suggest_for_note
from kbcheck.linting.rule import LintContext
from tests.fix.fleets import PROSE, added, fleet, suggested
from tests.support import note, write

THIN = note("moinho", title="Coffee grinder", body=PROSE)


@pytest.fixture
def choose(cli, tmp_path, monkeypatch):
    write(tmp_path, fleet(a=THIN, b=note("milk jug", title="Jug", pad=12)))

    def run(*answers):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{answer}\n" for answer in answers)))
        shown = cli("--fix-suggest", "--interactive", cwd=tmp_path).out
        return shown, re.findall(r"\+ `(.+)`", shown), (tmp_path / "a.md").read_text()

    return run


def test_only_what_is_taken_is_written(choose):
    shown, offered, text = choose("y", "n", "what", "y", "q")
    assert text == THIN.replace("`moinho`", f"`moinho`, `{offered[0]}`, `{offered[2]}`")
    assert "Wrote 1 file." in shown


@pytest.mark.parametrize("answers", [(), ("d",), ("n", "q")])
def test_taking_nothing_changes_nothing(choose, answers):
    shown, _, text = choose(*answers)
    assert text == THIN
    assert "Nothing was changed." in shown


def test_the_rest_of_a_note_can_be_taken_at_once(choose, cli):
    choose("a")
    assert cli().code == 0


def test_an_edited_key_is_measured_before_it_is_taken(choose):
    shown, offered, text = choose("e", "no beans", "e", "hopper", "y")
    assert offered[1:3] == ["no beans", "hopper"]
    assert "not advised: `no beans` can never match" in shown
    assert re.search(
        r"your own wording; the note's text uses it\n +questions made from the notes' text: [1-9]", shown
    )
    assert text == THIN.replace("`moinho`", "`moinho`, `hopper`")


def test_a_typed_key_meets_the_trials_of_any_proposal(choose):
    shown, _, _ = choose("e", "pizza", "e", "jug", "e", "a, b", "q")
    assert "cannot tell whether it fits" in shown
    assert re.search(r"not advised: it belongs to \S*b.md", shown)
    assert "not advised: a key is a word or a short phrase" in shown


def test_a_kept_refusal_is_never_offered_again_and_raises_no_finding(choose, cli):
    _, offered, text = choose("x", "x", "q")
    assert f'<!-- kbcheck-disable-key suggest "{offered[0]}" "{offered[1]}" -->' in text
    result = suggested(cli, "--apply")
    assert added(result, "W06")
    assert not added(result, "W06") & set(offered[:2])
    assert result["findings"] == []


def test_an_unsaved_note_gets_suggestions_and_its_own_keys_are_measured(fleet_of):
    saved = fleet_of(fleet(a=note("moinho", pad=12), b=note("jug", title="Milk", pad=12)))
    note_id = next(one for one in saved.paths if one.endswith("/a.md"))
    view = LintContext(saved.patched({saved.paths[note_id]: THIN.encode()}))
    (suggestion,) = suggest_for_note(view, note_id).suggestions
    assert "hopper" in {step.new for step in suggestion.steps}
    reports = measure_keys(view, note_id, ["hopper", "hopper", "the jug", "time", "jug", "pizza"])
    assert [report.verdict for report in reports] == ["sound", *["refused"] * 4, "unverified"]
    assert reports[0].effect.probes_gained
    assert "cannot tell whether it fits" in reports[-1].reason
    assert not reports[-1].effect.probes_gained


def test_no_key_is_sound_on_a_file_whose_keys_are_never_read(fleet_of):
    saved = fleet_of(fleet(README=note("moinho", body=PROSE)))
    note_id = next(one for one in saved.paths if one.endswith("/README.md"))
    (report,) = measure_keys(LintContext(saved), note_id, ["hopper"])
    assert (report.verdict, report.reason) == ("refused", "this file is never searched by its keys")


def test_a_line_that_was_chosen_short_is_not_blamed_on_the_note(choose, tmp_path):
    write(tmp_path, {"a.md": f"# Coffee grinder\n\n{PROSE}\n"})
    shown, _, text = choose("y", "d", "y")
    assert "kbcheck-disable-file W06" in text
    assert "too little text" not in shown
    assert "the note is short" not in text
