from random import Random

import pytest

from kbcheck.search.build import open_index
from tests.gating.edits import CONFIG, GOLD, GRINDER, OVEN, add_keys, found, judge_fleets
from tests.support import note

THIEF = {"bar/knowledge/hopper.md": note("hopper", title="Hopper")}


def test_a_taken_key_is_listed_even_without_gold(cafe, gate, cli):
    cafe.commit({GOLD: None, CONFIG: None})
    cafe.write(THIEF)
    report = gate(cafe)
    (takeover,) = report["takeovers"]
    assert report["passed"]
    assert (takeover["question"], takeover["expected"], takeover["caused_by"]) == (
        "hopper",
        [GRINDER],
        [*THIEF],
    )
    assert f"`hopper` of {GRINDER} now leads to bar/knowledge/hopper.md" in cli("gate", "--verbose").out


def test_takeovers_can_fail_be_accepted_or_be_off(cafe, gate):
    cafe.commit({CONFIG: "gate: {takeovers: off}"})
    cafe.write(THIEF)
    assert gate(cafe)["takeovers"] == []
    cafe.commit({CONFIG: "gate: {takeovers: fail}", **dict.fromkeys(THIEF)})
    cafe.write(THIEF)
    assert found(gate(cafe)) == [("takeover", "hopper")]
    gate(cafe, "--accept", "--reason", "it has its own note now")
    assert gate(cafe)["passed"]


def test_a_key_that_is_handed_over_is_not_taken(cafe, gate):
    cafe.replace(GRINDER, "`hopper`, ", "")
    cafe.write(THIEF)
    assert gate(cafe)["takeovers"] == []


def test_a_phrase_is_taken_by_its_words(cafe, gate):
    add_keys(cafe, GRINDER, "static cling")
    cafe.commit()
    add_keys(cafe, OVEN, "static", "cling")
    assert found(gate(cafe), "takeovers") == [("takeover", "static cling")]


def test_an_alias_can_take_a_key(cafe, gate):
    cafe.write({"office/kb-aliases.txt": "hopper = oven\n"})
    (takeover,) = gate(cafe)["takeovers"]
    assert (takeover["question"], takeover["caused_by"]) == ("hopper", ["office/kb-aliases.txt"])


@pytest.mark.parametrize("seed", range(12))
def test_the_takeovers_are_those_found_by_asking_every_key(fleet_of, monkeypatch, seed):
    monkeypatch.setattr("kbcheck.gating.takeovers._FEW_NEEDLES", 200 * (seed % 2))  # both ways to search
    random = Random(seed)
    vocabulary = [f"w{n:02}x" for n in range(40)]

    def keys(count):
        return [" ".join(random.sample(vocabulary, random.choice((1, 2)))) for _ in range(count)]

    own = {f"a/n{n}.md": keys(8) for n in range(12)}
    control = fleet_of({"a/agent.txt": "", **{path: note(*own[path]) for path in own}})
    takers = {
        path: note(*own[path], *keys(random.choice((6, 16)))).encode() for path in list(own)[: 1 + seed % 3]
    }
    candidate = control.patched({control.paths[note_id]: data for note_id, data in takers.items()})
    before, after = open_index(control), open_index(candidate)
    expected = {
        (path, key)
        for path in own
        for key in own[path]
        if before.route(before.expand(key)).top == path
        and (top := after.route(after.expand(key)).top) != path
        and top in takers
        and any(
            after.postings.get(t).get(top) != before.postings.get(t).get(top)
            for t in after.terms_read(after.expand(key))
        )
    }
    taken = {(item.after.row.answers[0], item.subject) for item in judge_fleets(control, candidate).takeovers}
    assert taken == expected != set()
