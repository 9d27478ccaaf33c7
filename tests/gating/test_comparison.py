"""The five kinds of regression, and drift."""

from tests.gating.edits import (
    ALLERGENS,
    CONFIG,
    GLUTEN,
    GRINDER,
    JAMMED,
    MB_WAY,
    OPENED,
    OVEN,
    PASSPORT,
    add_keys,
    add_prose,
    demote_gluten,
    found,
    lose_gluten,
    steal_mb_way,
)
from tests.support import note


def filler(count, folder="a"):
    return {f"{folder}/filler{n}.md": note(f"filler{n}x") for n in range(count)}


def small_fleet(repo, notes, *rows, fillers=10):
    gold = "".join(f"{question}\t{answer}\n" for question, answer in rows)
    repo.commit({"a/agent.txt": "", "b/agent.txt": "", "gold.tsv": gold, **filler(fillers), **notes})


def test_a_dropped_key_loses_its_question(cafe, gate):
    lose_gluten(cafe)
    (regression,) = gate(cafe)["regressions"]
    assert (regression["kind"], regression["question"]) == ("lost", GLUTEN)
    assert regression["caused_by"] == [ALLERGENS]
    assert (regression["before"]["verdict"], regression["after"]["verdict"]) == ("hit", "nothing")


def test_a_hit_that_becomes_a_guess_is_demoted(cafe, gate):
    demote_gluten(cafe)
    assert found(gate(cafe)) == [("demoted", GLUTEN)]


def test_a_stolen_question_is_lost(cafe, gate):
    steal_mb_way(cafe)
    assert found(gate(cafe)) == [("lost", MB_WAY)]


def test_a_hit_on_a_row_to_decline_is_baited(cafe, gate):
    add_keys(cafe, OVEN, "passport")
    assert found(gate(cafe)) == [("baited", PASSPORT)]


def test_a_miss_that_changes_agent_is_misrouted(repo, gate):
    small_fleet(repo, {"a/one.md": note("xx"), "a/two.md": note("kiwi")}, ("kiwi plum", "a/one.md"))
    repo.write({"b/three.md": note("kiwi", "plum")})
    report = gate(repo)
    assert found(report) == [("misrouted", "kiwi plum")]
    assert report["regressions"][0]["caused_by"] == ["b/three.md"]


def test_a_miss_that_climbs_past_hits_is_an_overlap_and_is_named(cafe, gate):
    add_keys(cafe, OVEN, "pacote")
    cafe.commit()
    add_keys(cafe, OVEN, "dura")
    (regression,) = gate(cafe)["regressions"]
    assert (regression["kind"], regression["question"]) == ("overlap", OPENED)
    assert regression["causes"][0]["text"] == "dura"


def test_deleting_an_answer_is_lost_and_not_a_faulty_gold_file(cafe, gate):
    cafe.write({GRINDER: None})
    report = gate(cafe)
    assert ("lost", JAMMED) in found(report)
    assert report["regressions"][0]["caused_by"] == [GRINDER]


def test_a_gain_does_not_hide_a_loss(cafe, gate):
    lose_gluten(cafe)
    add_keys(cafe, ALLERGENS, "without eggs", "cakes", "made")
    report = gate(cafe)
    assert found(report) == [("lost", GLUTEN)]
    assert found(report, "improvements") == [("gained", "which cakes are made without eggs")]


def test_prose_and_an_unrelated_note_pass(cafe, gate):
    add_prose(cafe)
    cafe.write({"bar/knowledge/zither.md": note("zither", title="Zither")})
    report = gate(cafe)
    assert report["passed"]
    assert report["uncovered"] == ["bar/knowledge/zither.md", OVEN]


def test_what_vanishes_at_the_controls_size_is_drift_and_fails_only_when_strict(repo, gate):
    # A word that many notes share keeps its idf ahead of the floor only while the fleet is large.
    notes = {"a/one.md": note("kiwi"), **{f"b/n{n}.md": note(f"n{n}x", purpose="kiwi") for n in range(3)}}
    small_fleet(repo, notes, ("kiwi", "a/one.md"), fillers=40)
    repo.write(dict.fromkeys(filler(38)))
    report = gate(repo)
    assert report["passed"]
    assert [(item["kind"], item["drift"]) for item in report["drift"]] == [("demoted", "fleet-size")]
    assert found(gate(repo, "--strict")) == [("demoted", "kiwi")]


def test_untouched_notes_that_swap_are_drift(repo, gate):
    small_fleet(repo, {"a/one.md": note("kiwi"), "a/two.md": note("plum")}, ("kiwi plum", "a/one.md"))
    repo.replace("a/filler0.md", "# A", "# Kiwi")
    report = gate(repo)
    assert report["passed"]
    assert [(item["drift"], item["caused_by"]) for item in report["drift"]] == [("swap", ["a/filler0.md"])]


def test_a_tie_that_a_move_turns_is_drift(repo, gate):
    small_fleet(repo, {"a/m/one.md": note("kiwi"), "a/n/two.md": note("kiwi")}, ("kiwi", "a/m/one.md"))
    repo.git("mv", "a/m", "a/z")
    report = gate(repo)
    assert report["passed"]
    assert [(item["drift"], item["caused_by"]) for item in report["drift"]] == [("tie", ["a/z/one.md"])]


def test_spreading_a_keyword_is_no_drift(repo, gate):
    small_fleet(repo, {"a/one.md": note("kiwi")}, ("kiwi", "a/one.md"))
    for n in range(6):
        repo.replace(f"a/filler{n}.md", "# A", "# Kiwi")
    report = gate(repo)
    assert found(report) == [("demoted", "kiwi")]
    assert report["regressions"][0]["causes"][0]["part"] == "title"


def test_a_loss_from_a_new_file_name_is_no_drift(repo, gate):
    small_fleet(repo, {"a/kiwi.md": note("kiwi"), "a/b.md": note("kiwi")}, ("kiwi", "a/kiwi.md"))
    repo.git("mv", "a/kiwi.md", "a/fruit.md")
    (regression,) = gate(repo)["regressions"]
    cause = regression["causes"][0]
    assert (regression["kind"], cause["path"], cause["part"]) == ("lost", "a/fruit.md", "file-name")


def test_an_allowance_lets_so_many_pass_and_no_more(cafe, gate):
    cafe.commit({CONFIG: "gate: {allow: {lost: 1, overlap: 1}}"})
    lose_gluten(cafe)
    report = gate(cafe)
    assert report["passed"]
    assert [item["excuse"] for item in report["excused"]] == ["allowed"]
    steal_mb_way(cafe)
    assert len(found(gate(cafe))) == 2


def test_a_worse_metric_fails_and_can_be_accepted(cafe, gate, cli):
    cafe.commit({CONFIG: "gate: {allow: {lost: 1}, metrics: [mrr]}"})
    lose_gluten(cafe)
    (regression,) = gate(cafe)["regressions"]
    assert (regression["kind"], regression["caused_by"]) == ("metric", [ALLERGENS])
    for form in ("text", "markdown", "github", "html"):
        assert "mrr went from" in cli("gate", "--format", form).out
    gate(cafe, "--accept", "--reason", "meant")
    assert gate(cafe)["passed"]
