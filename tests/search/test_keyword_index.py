import math
import random

import pytest

from kbcheck.ask.grading import grade
from kbcheck.fleet.gold import GoldRow
from kbcheck.search import keyword_index
from kbcheck.search.keyword_index import explain
from kbcheck.search.keyword_search import derive_index, open_index
from tests.search import plain_reading
from tests.search.generated import applied, random_edit, random_fleet, text
from tests.support import note


def patched(fleet, edit):
    return fleet.patched(
        {f"{fleet.root}/{path}": None if new is None else new.encode() for path, new in edit.items()}
    )


def assert_reads_as_the_spec(index, files, question):
    ranking, verdict, agents = plain_reading.route(files, question)
    asked = index.expand(question)
    assert index.rank(asked) == [(path, pytest.approx(score)) for path, score in ranking]
    assert index.rank(asked, 2) == index.rank(asked)[:2]
    assert index.top_note(asked) == next(iter(index.rank(asked)), None)
    routing = index.route(asked)
    tops = [path for path, _ in ranking] + [None, None]
    assert (routing.top, routing.runner_up, routing.verdict) == (tops[0], tops[1], verdict)
    assert routing.agent == max(agents, key=lambda agent: round(agents[agent], 6), default=None)
    for path, score in ranking[:2]:
        assert sum(term.points for term in explain(index, asked, path)) == pytest.approx(score)


@pytest.mark.parametrize(
    ("use_cache", "common_from"), [(False, 1), (False, 3), (True, keyword_index.COMMON_FROM)]
)
@pytest.mark.parametrize("seed", range(30))
def test_the_indexed_scorer_equals_a_plain_reading(fleet_of, monkeypatch, seed, use_cache, common_from):
    monkeypatch.setattr(keyword_index, "COMMON_FROM", common_from)
    rng = random.Random(seed)
    files = random_fleet(rng, most=60)
    index = open_index(fleet_of(files, use_cache=use_cache))
    for _ in range(25):
        assert_reads_as_the_spec(index, files, text(rng, 7))


@pytest.mark.parametrize("seed", range(16))
def test_a_chain_of_what_ifs_equals_a_fresh_index(fleet_of, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr("kbcheck.ask.grading._MOST_SEARCHES", 0)
    rng = random.Random(seed)
    files = random_fleet(rng)
    fleet = fleet_of(files)
    rows = [GoldRow(text(rng, 4), ()) for _ in range(30)]
    grading = grade(open_index(fleet), rows)
    for _ in range(20):
        edit = random_edit(rng, files)
        files = applied(files, edit)
        edited = patched(fleet, edit)
        grading, fleet = grading.after(derive_index(grading.index, fleet, edited)), edited
        assert list(grading.outcomes) == grade(open_index(fleet), rows).outcomes
        assert_reads_as_the_spec(grading.index, files, text(rng, 7))


def test_an_edit_rescores_only_the_questions_it_can_reach(fleet_of):
    fleet = fleet_of(
        {"a/agent.txt": "", "a/x.md": note("milk", "steam wand"), "a/y.md": note("bread", "wand")}
    )
    rows = [GoldRow(question, ()) for question in ("milk", "bread", "steam wands", "oat")]
    grading = grade(open_index(fleet), rows)
    edited = patched(fleet, {"a/y.md": note("bread", "oat")})
    # `steam wands` lacks the word `wand`, but the phrase it matches is worth more once `wand` is rarer.
    assert grading.after(derive_index(grading.index, fleet, edited)).changed_since(grading) == [2, 3]


def test_the_size_can_be_overridden(fleet_of):
    index = open_index(fleet_of({"a/agent.txt": "", "a/x.md": note("milk")}))
    assert index.route(("milk",)).verdict == "guess"
    larger = index.what_if(size=226)
    assert larger.floor == pytest.approx(17.5)
    assert larger.route(("milk",))[1:] == (pytest.approx(6 * math.log(114)), None, 0.0, "hit", "a")


def test_the_winner_among_notes_that_share_their_words_and_phrases(fleet_of):
    rng = random.Random(1)
    shared = ["reset", "password", "reset password", "reset password", "preset passwords", "set pass"]
    files = {f"a/n{n}.md": note(*rng.sample(shared, 4), f"reset password w{n}") for n in range(220)}
    index = open_index(fleet_of(files | {"a/agent.txt": ""}))
    for question in [*shared, "password reset reset", *(f"preset password w{n}" for n in range(0, 300, 7))]:
        assert index.top_note(index.expand(question)) == index.rank(index.expand(question), 1)[0]
