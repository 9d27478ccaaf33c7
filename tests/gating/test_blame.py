import pytest

from tests.gating.edits import (
    ALLERGENS,
    CONFIG,
    GLUTEN,
    MB_WAY,
    OVEN,
    SHIFTS,
    add_keys,
    add_prose,
    lose_gluten,
    steal_mb_way,
)


def first_cause(report, question=GLUTEN):
    return next(item for item in report["regressions"] if item["question"] == question)["causes"][0]


def text_at(repo, cause):
    line = (repo.path / cause["path"]).read_text(encoding="utf-8").splitlines()[cause["line"] - 1]
    return line[cause["column"] - 1 : cause["end_column"] - 1]


@pytest.mark.parametrize(
    ("edited", "change", "marked"),
    [("", "removed", ""), ("`the gluten`, ", "dead", "the gluten"), ("\n`gluten`, ", "unread", "gluten")],
)
def test_a_lost_key_is_named_with_what_became_of_it(cafe, gate, edited, change, marked):
    cafe.replace(ALLERGENS, "`gluten`, ", edited)
    cause = first_cause(gate(cafe))
    assert (cause["path"], cause["part"], cause["change"]) == (ALLERGENS, "key", change)
    assert text_at(cafe, cause) == marked


def test_the_thief_is_blamed_among_other_edits(cafe, gate):
    steal_mb_way(cafe)
    add_keys(cafe, OVEN, "harmless")
    add_keys(cafe, SHIFTS, "rota sheet")
    add_prose(cafe, "office/tools/card-terminal.md")
    report = gate(cafe)
    assert report["regressions"][0]["caused_by"] == [OVEN]
    assert text_at(cafe, first_cause(report, MB_WAY)) in ("mb way", "accept mb")


def test_an_added_alias_is_blamed_on_its_line(cafe, gate):
    cafe.write({"office/kb-aliases.txt": "# new\ntill = caixa\nalmond = grinder jammed\n"})
    cause = first_cause(gate(cafe))
    assert (cause["part"], text_at(cafe, cause)) == ("alias", "almond = grinder jammed")


def test_a_removed_alias_is_blamed(cafe, gate):
    cafe.write({"bar/kb-aliases.txt": None})
    cause = first_cause(gate(cafe), "como se tira um cimbalino")
    assert (cause["path"], cause["change"]) == ("bar/kb-aliases.txt", "removed")
    assert cause["text"].startswith("cimbalino")


def test_a_new_stopword_is_blamed_on_the_config(cafe, gate):
    cafe.write({CONFIG: "gold: [gold.tsv]\nstopwords:\n  add: [gluten]\n"})
    cause = first_cause(gate(cafe))
    assert (cause["path"], cause["line"]) == (CONFIG, 2)


def test_a_note_that_lost_its_label_is_blamed(cafe, gate):
    cafe.replace(ALLERGENS, "**Search for:**", "**Serch for:**")
    assert {tuple(item["caused_by"]) for item in gate(cafe)["regressions"]} == {(ALLERGENS,)}


def test_the_terms_add_up_to_both_scores_on_both_sides(cafe, gate):
    steal_mb_way(cafe)
    regression = gate(cafe)["regressions"][0]
    answer, rival = regression["scores"]
    assert (answer["role"], rival["note"], rival["before"]) == ("answer", OVEN, [])
    assert sum(term["points"] for term in answer["before"]) == pytest.approx(regression["before"]["score"])
    assert sum(term["points"] for term in rival["after"]) == pytest.approx(regression["after"]["score"])


def test_two_changes_that_harm_together_are_both_named(cafe, gate):
    lose_gluten(cafe)
    add_keys(cafe, OVEN, "gluten")
    assert sorted(gate(cafe)["regressions"][0]["caused_by"]) == [ALLERGENS, OVEN]
