import pytest

from tests.integrations.lsp.editor import codes, types
from tests.support import note

OVEN = "kitchen/tools/oven.md"
LABEL = "**Search for:** "
FIX_ALL = "source.fixAll.kbcheck"


def test_hover_on_a_key_agrees_with_route(cafe, editor, cli):
    path = cafe.path / "bar/new.md"
    editor.open(path, note("the russian teas", "espresso", "how to brew", pad=12))
    own, contested, dead = (editor.hover(path, key) for key in ("russian", "espresso", "how to"))
    cafe.write({"bar/new.md": editor.text(path)})
    routed = cli("route", "russian teas", "--json", "--no-log", cwd=cafe).json
    assert 'the phrase "russian teas"' in own
    assert f"scores {routed['confidence']['keyword_score']:.1f} here" in own
    assert f"floor of {routed['gate']['floor']:.1f}" in own
    assert "This note (bar/new.md) wins it" in own
    assert "bar/knowledge/espresso-recipe.md wins it" in contested
    assert 'only "brew" is left' in dead
    assert editor.hover(path, "Some prose") is None


def test_hover_on_a_gold_row_follows_unsaved_notes(cafe, editor):
    gold = cafe.path / "gold.tsv"
    editor.open(gold, f"# a comment\nsamovar\t{OVEN}\nespresso\t-\n")
    assert editor.hover(gold, "comment") is None
    assert "finds nothing" in editor.hover(gold, "samovar")
    assert "so it fails" in editor.hover(gold, "espresso")
    editor.open(cafe.path / "bar/new.md", note("samovar"))
    assert "goes to bar/new.md" in editor.hover(gold, "samovar")
    assert f"expects {OVEN}, which scores 0.0" in editor.hover(gold, "samovar")


def test_completion_offers_note_ids_in_the_answer_only(cafe, editor):
    gold = cafe.path / "gold.tsv"
    editor.open(gold, "olá, is the oven hot\t\nsecond\tbar/tools/grinder.md|kitchen/pro\n")
    assert editor.complete(gold, "olá, is") is None
    assert editor.complete(gold, "hot\t")[0].label == OVEN
    items = editor.complete(gold, "kitchen/pro")
    assert [item.label.rpartition("/")[2] for item in items] == ["fridge-temperatures.md", "leftovers.md"]
    assert editor.underlined(gold, items[0].text_edit) == "kitchen/pro"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_fix_all_is_what_the_command_line_writes(cafe, editor, cli, start, newline):
    path = cafe.path / "bar/new.md"
    text = note("samovar", "chá 🍵 russo", "samovar", pad=12, body="Form\ffeed.").replace(
        "`, `padsamovar5", "`,\n`padsamovar5"
    )
    text = start + text.replace("\n", newline)
    assert {"K01", "K03"} <= set(codes(editor.open(path, text)))
    (action,) = editor.actions(path, "# A", only=["source.fixAll"]).values()
    assert action.kind == FIX_ALL
    assert editor.apply(path, action) == []
    cafe.write({"bar/new.md": text})
    assert cli("--fix", "bar/new.md", cwd=cafe).code == 0
    assert editor.text(path) == path.read_bytes().decode()
    assert editor.actions(path, "# A", only=[FIX_ALL]) == {}


def test_a_repeated_key_has_a_preferred_quick_fix(cafe, editor):
    path = cafe.path / "bar/new.md"
    assert codes(editor.open(path, note("samovar", "Samovar", pad=12))) == ["K01"]
    (fix,) = (action for action in editor.actions(path, "Samovar").values() if action.is_preferred)
    assert editor.apply(path, fix) == []


@pytest.mark.parametrize(
    ("title", "left"), [("Suppress W07 for `how to`", ["W07"]), ("Suppress W07 in this note", [])]
)
def test_suppression(cafe, editor, title, left):
    path = cafe.path / "bar/new.md"
    assert codes(editor.open(path, note("samovar", "how to", "what is", pad=12))) == ["W07", "W07"]
    assert codes(editor.apply(path, editor.actions(path, "how to")[title])) == left


def test_suggestions_are_measured_only_when_asked_for(cafe, editor, cli):
    path = cafe.path / "bar/samovar.md"
    text = note(
        "chá 🍵 russo", title="The samovar", body="## Descaling\n\nDescale the brass boiler with citric acid."
    )
    assert codes(editor.open(path, text)) == ["W06"]
    resting = editor.actions(path, "Search for", trigger_kind=types.CodeActionTriggerKind.Automatic)
    (deferred,) = (action for action in resting.values() if not action.title.startswith("Suppress"))
    assert deferred.edit is None
    asked = editor.actions(path, "Search for", trigger_kind=types.CodeActionTriggerKind.Invoked)
    editor.apply(path, next(action for title, action in asked.items() if "gained" in title))
    one_by_one = editor.text(path)
    editor.close(path)
    editor.open(path, text)
    editor.apply(path, deferred)
    assert one_by_one == editor.text(path) != text
    assert "`chá 🍵 russo`, `" in one_by_one


def test_a_suggestion_mends_what_the_gate_underlines(cafe, editor, cli):
    path = cafe.path / "kitchen/knowledge/allergens.md"
    editor.open(path)
    editor.replace(path, "`gluten`, ", "")
    editor.until(path, lambda found: "lost" in codes(found))
    asked = editor.actions(path, "`lactose`", trigger_kind=types.CodeActionTriggerKind.Invoked)
    assert editor.apply(path, next(action for title, action in asked.items() if "`gluten`" in title)) == []
    path.write_text(editor.text(path), encoding="utf-8")
    assert cli("gate", cwd=cafe).code == 0


def test_a_faulty_gold_row_takes_no_action_away(cafe, editor):
    cafe.write({"gold.tsv": "no answer here\n"})
    path = cafe.path / "bar/samovar.md"
    editor.open(path, note("samovar", "how to", body="Descale the brass boiler with citric acid."))
    asked = editor.actions(path, "how to", trigger_kind=types.CodeActionTriggerKind.Invoked)
    assert "Remove the dead key `how to`" in asked


def test_the_miss_log_never_reaches_a_suggestion(cafe, editor, cli, monkeypatch):
    monkeypatch.delenv("CI", raising=False)  # there the command line leaves the log out too
    path = cafe.path / "bar/samovar.md"
    cafe.write(
        {
            "bar/samovar.md": note("samovar", pad=30, body="Loosen the collar."),
            "kb-misses.txt": "9 2026-01-01 2026-01-02 the collar is stuck\n",
        }
    )
    assert "`collar`" in cli("--fix-suggest", "bar/samovar.md", cwd=cafe).out
    editor.open(path)
    asked = editor.actions(path, "Search for", trigger_kind=types.CodeActionTriggerKind.Invoked)
    assert "collar" not in repr(asked)


def test_hover_and_completion_follow_a_search_by_text(cafe, editor):
    cafe.write({".kbcheck.yaml": "search: bm25\n"})
    gold = cafe.path / "gold.tsv"
    editor.open(gold, "samovar\tbar/new.md\nsamovar lid\t\n")
    editor.open(cafe.path / "bar/new.md", "# Tea\n\nFill the samovar.\n")
    assert "goes to bar/new.md" in editor.hover(gold, "samovar")
    assert editor.complete(gold, "lid\t")[0].label == "bar/new.md"
