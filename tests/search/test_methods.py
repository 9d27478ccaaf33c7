import pytest

from kbcheck.errors import UsageError
from kbcheck.search.base import Query
from tests.support import note

FILLER = {f"filler{n}.md": f"nothing much number{n}" for n in range(12)}


def names(ranking):
    return [found.note.removeprefix("b/").removesuffix(".md") for found in ranking]


@pytest.fixture
def fruit():
    texts = {
        "all": "apple pear plum",
        "two": "apple pear fig",
        "one": "apple lime lemon",
        "rare": "quince kiwi yuzu",
    }
    return {**FILLER, **{f"{name}.md": text for name, text in texts.items()}}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("apple pear plum", ["all"]),
        ("the apple and the pear and the apple", ["all", "two"]),
        ("apple pear mango", ["all", "two"]),
        ("apple mango", ["all", "one", "two"]),
        ("apple quince mango", ["rare"]),
        ("apple mango papaya", []),
        ("mango", []),
        ("the", []),
    ],
)
def test_the_cascade_stops_at_the_first_step_that_finds_anything(scorer, fruit, question, expected):
    assert names(scorer("cascade", fruit).rank(Query(question), 5).matches) == expected


def test_the_cascade_scores_as_bm25_does(scorer, fruit):
    question = "apple pear apple"
    by_bm25 = [found.score for found in scorer("bm25", fruit).rank(Query(question), 2).matches]
    assert [found.score for found in scorer("cascade").rank(Query(question), 2).matches] == pytest.approx(
        by_bm25
    )


def test_the_cascade_does_not_require_what_an_alias_adds(scorer, fruit):
    cascade = scorer("cascade", {**fruit, "kb-aliases.txt": "pear = fig\n"})
    assert names(cascade.rank(Query("apple pear"), 5).matches) == ["two", "all"]


@pytest.mark.parametrize("method", ["text", "fused", "bm25", "keyword-bm25", "cascade"])
def test_a_note_comes_once_with_its_best_chunk(scorer, method):
    text = note("toner", body="Intro.\n\n## One\n\ntoner and many more words here\n\n## Two\n\ntoner toner")
    found = scorer(method, {**FILLER, "printer.md": text}).rank(Query("toner"), 5).matches
    assert [(match.note, match.passages[0]) for match in found] == [("b/printer.md", 2)]


@pytest.mark.parametrize("method", ["keyword", "fused", "keyword-bm25"])
def test_a_note_found_by_its_keys_alone_has_no_chunk(scorer, method):
    assert scorer(method, {"printer.md": note("toner")}).rank(Query("toner"), 5).matches[0].passages == ()


def test_an_unknown_method_is_refused(scorer):
    with pytest.raises(UsageError, match="no method `magic`"):
        scorer("magic")
