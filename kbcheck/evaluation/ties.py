"""Ties go by path, so some answers are right only by a file's name. Reversing the order finds them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.ids import base_of, tie_order
from kbcheck.index.fusion import KEYWORD_FILES_PER_RESULT, Retrieval, fuse
from kbcheck.index.text import TextMatch


class Tie(NamedTuple):
    is_tied: bool  # the first two notes score the same
    reversed_top: str | None  # the first note when every tie breaks the other way


def ties_of(
    scores: dict[str, float], found: Retrieval, fused: Sequence[tuple[str, float]], top: int
) -> tuple[Tie, Tie]:
    """In the keyword list, of which `scores` is the whole, and in the fused one."""
    depth = KEYWORD_FILES_PER_RESULT * top
    lowest = found.by_keyword[-1][1] if found.by_keyword else 0.0
    by_keyword = _reversed_order(scored for scored in scores.items() if scored[1] >= lowest)[:depth]
    again = _reversed_order(
        (note_id, score) for note_id, score, _ in fuse([by_keyword, _reversed_text(found.by_text)])
    )
    return _tie(found.by_keyword, by_keyword), _tie(fused, again)


def _tie(ranking: Sequence[tuple[str, float]], reversed_ranking: list[str]) -> Tie:
    return Tie(len(ranking) > 1 and ranking[0][1] == ranking[1][1], next(iter(reversed_ranking), None))


def _reversed_order(scored: Iterable[tuple[str, float]]) -> list[str]:
    return [
        note_id for note_id, _ in sorted(scored, key=lambda note: (note[1], tie_order(note[0])), reverse=True)
    ]


def _reversed_text(matches: Sequence[TextMatch]) -> list[str]:
    """Chunks of one base with one score trade places. Scores of different bases are never compared."""
    tied: dict[tuple[str, float], list[str]] = {}
    for match in matches:
        tied.setdefault((base_of(match.note_id), match.score), []).append(match.note_id)
    return [tied[base_of(match.note_id), match.score].pop() for match in matches]
