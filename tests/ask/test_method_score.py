import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.ask.compare import MethodAnswer, matching_threshold, method_score
from kbcheck.ask.summary import Placing

RIGHT, WRONG, DECLINE = Placing((1,), 1, 3), Placing((2,), 1, 3), Placing((), 0, 3)
SILENT = Placing((), 1, 0)


def keywords(served):
    placings = [WRONG, RIGHT, RIGHT, RIGHT, DECLINE, DECLINE]
    return [
        MethodAnswer(placing, 9.0, at < served or placing is DECLINE, 0.0)
        for at, placing in enumerate(placings)
    ]


def floorless(*scores):
    placings = [RIGHT, RIGHT, WRONG, SILENT, DECLINE, DECLINE]
    return [MethodAnswer(placing, score, None, 0.5) for placing, score in zip(placings, scores, strict=True)]


@pytest.mark.parametrize(
    ("by_keyword", "threshold", "served", "declines"),
    [(0, None, 0, 0), (1, 5.0, 1, 0), (2, 3.0, 2, 1), (3, -1.0, 3, 2), (4, -1.0, 3, 2)],
)
def test_the_threshold_serves_as_many_answerable_rows_as_keywords(by_keyword, threshold, served, declines):
    found = method_score("arm", floorless(5.0, -1.0, 3.0, None, 3.0, 0.0), keywords(by_keyword), 5)
    assert (found.threshold, found.served, found.declines_answered) == (threshold, served, declines)


def test_rows_tied_at_the_threshold_are_all_served():
    found = method_score("arm", floorless(1.0, 1.0, 1.0, None, 1.0, 0.5), keywords(1), 5)
    assert (found.served, found.declines_answered) == (3, 1)


@given(st.lists(st.integers(0, 5), min_size=1), st.integers(1, 12))
def test_no_other_threshold_comes_nearer(scores, to_serve):
    def distance(threshold):
        return abs(sum(score >= threshold for score in scores) - to_serve)

    assert matching_threshold(sorted(scores), to_serve) == min(sorted(scores), key=distance)


def test_wins_and_losses_are_paired_and_silence_has_no_score():
    found = method_score("arm", floorless(5.0, -1.0, 3.0, None, 3.0, 0.0), keywords(2), 5)
    assert (found.right_first, found.wins, found.losses, found.inverted_share) == (2, 1, 2, 0.5)
    assert (found.metrics["mrr"], found.seconds_per_question) == (2.5 / 4, 0.5)
