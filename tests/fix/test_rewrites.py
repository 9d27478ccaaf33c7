"""Keys that the index does not keep as they were written."""

import pytest

from tests.fix.fleets import (
    fleet,
    reasons,
    steps,
    suggested,
    top_of,
)
from tests.support import note, write


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the backup", "backup"),
        ("o que é um kubelet", "kubelet"),
        ("C#", "csharp"),
        ("log in", "login"),
        ("how to", None),
    ],
)
def test_a_dead_key_is_rewritten_where_no_meaning_goes(cli, tmp_path, old, new):
    assert steps(suggested(cli, cwd=write(tmp_path, fleet(a=note(old, pad=12)))), "W07") == [(old, new)]


def test_a_rewrite_makes_the_original_wording_find_its_note(cli, tmp_path):
    cli("--help", cwd=write(tmp_path, fleet(a=note("the backup", pad=12))))
    assert top_of(cli, "the backup") is None
    cli("--fix-suggest", "--apply")
    assert top_of(cli, "the backup") == "a.md"


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("sem CUDA", "`CUDA` alone, which draws its opposite too"),
        ("no refund", "its opposite too"),
        ("no estoque", "every question with that word"),
        ("on call", "no key can tell it from `call`"),
        ("São Paulo", "no key can tell it from `Paulo`"),
        ("vitamin A", "no key can tell it from `vitamin`"),
        ("sabe sobre", "everyday word"),
        ("the search", "everyday word"),
    ],
)
def test_where_no_key_can_help_the_choices_are_given(cli, tmp_path, key, said):
    result = suggested(cli, cwd=write(tmp_path, fleet(a=note(key, pad=12))))
    assert result["suggestions"] == []
    assert said in reasons(result)["W07", key]
    assert said in cli("--fix-suggest").out


def test_a_negated_phrase_that_finds_its_note_is_left_as_it_is(cli, tmp_path):
    keys = ("sem placa de video", "com placa de video")
    result = suggested(cli, "--apply", cwd=write(tmp_path, fleet(a=note(*keys, pad=12))))
    assert result["written"] == []
    assert any("finds this note today" in reason for reason in reasons(result).values())


def test_a_key_is_not_cut_to_a_word_that_every_note_is_about(cli, tmp_path):
    others = {f"n{n}": note(f"own{n}", pad=12, body=f"The coronavirus harms organ{n}.") for n in range(6)}
    notes = fleet(a=note("What is a coronavirus?", pad=12, body="A coronavirus is a virus."), **others)
    result = suggested(cli, "--select", "W07", cwd=write(tmp_path, notes))
    assert result["suggestions"] == []
    assert "the questions of the 7 notes that use it" in reasons(result)["W07", "What is a coronavirus?"]


def vault_note(field, *entries):
    listed = "".join(f"  - {entry}\n" for entry in (*entries, *(f"filler{n}" for n in range(12))))
    return f"---\n{field}:\n{listed}---\n# Guides\n\nSome prose.\n"


@pytest.mark.parametrize("field", ["aliases", "tags", "Aliases"])
@pytest.mark.parametrize("flags", [["--fix"], ["--fix-suggest", "--apply", "--allow-trades"]])
def test_linked_entries_stay_but_for_an_exact_duplicate(cli, tmp_path, field, flags):
    kept = ("How To/How Tos", "how to", "no refund", "Backup", "backup", "weather")
    files = {
        "a.md": vault_note(field, *kept, "backup"),
        ".kbcheck.yaml": f"keys-from: [{field.lower()}]\n",
        "gold.tsv": "weather today\t-\nweather in lisbon\t-\n",
    }
    cli(*flags, cwd=write(tmp_path, files))
    assert (tmp_path / "a.md").read_text() == vault_note(field, *kept)


def test_paths_select_and_exclude_narrow_what_is_applied(cli, tmp_path):
    texts = {name: note(f"the {name}x", f"{name}y", f"{name}y", pad=12, title=name) for name in "abc"}
    write(tmp_path, {**fleet(**texts), ".kbcheck.yaml": "exclude: [c.md]\n"})
    assert suggested(cli, "--apply", "--select", "W07", "a.md", "c.md", cwd=tmp_path)["written"] == ["a.md"]
    assert (tmp_path / "a.md").read_text() == texts["a"].replace("`the ax`", "`ax`")


def test_the_removal_of_a_repeat_names_the_key_that_stays(cli, tmp_path):
    write(tmp_path, fleet(a=note("tamper", "tamper_for", pad=12)))
    (found,) = [one for one in suggested(cli, cwd=tmp_path)["suggestions"] if one["topic"] == "K01"]
    assert [(step["old"], "`tamper`" in step["origin"]) for step in found["steps"]] == [("tamper_for", True)]


LONG = "suspected infestation of living quarters"


def test_a_long_phrase_gives_way_to_its_telling_words_and_still_finds_its_note(cli, tmp_path):
    result = suggested(cli, "--apply", cwd=write(tmp_path, fleet(a=note(LONG, pad=30))))
    assert {(LONG, None), (None, "infestation")} <= set(steps(result, "long-phrase"))
    assert not {(None, "living"), (None, "suspected")} & set(steps(result, "long-phrase"))
    assert top_of(cli, LONG) == top_of(cli, "an infestation") == "a.md"
    assert suggested(cli)["suggestions"] == []


def test_a_long_phrase_that_someone_asked_stays_and_so_does_a_file_name(cli, tmp_path):
    keyed = note(LONG, "kb-alias-rejections.txt", pad=30)
    write(tmp_path, {**fleet(a=keyed), "gold.tsv": f"report a {LONG}\ta.md\n"})
    assert suggested(cli, cwd=tmp_path)["suggestions"] == []
