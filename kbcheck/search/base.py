"""What every scorer returns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.search.fusion import fuse


class Ranked(NamedTuple):
    note_id: str
    ordinal: int | None  # of the note's best chunk; None if only its keys matched
    score: float  # higher is better, on the scorer's own scale


def best_per_note(chunks: Iterable[tuple[str, int | None, float]]) -> list[Ranked]:
    """From chunks given best first, each note once, at its best chunk."""
    notes: dict[str, Ranked] = {}
    for chunk in chunks:
        if chunk[0] not in notes:
            notes[chunk[0]] = Ranked(*chunk)
    return list(notes.values())


def fuse_chunks(*rankings: Sequence[Ranked]) -> list[Ranked]:
    """The index's fusion of the notes, each with the chunk that stands highest in any list."""
    ranked = []
    for note_id, score, ranks in fuse([[found.note_id for found in ranking] for ranking in rankings]):
        places = [
            (rank, ranking[rank - 1].ordinal) for rank, ranking in zip(ranks, rankings, strict=True) if rank
        ]
        ordinals = sorted((rank, ordinal) for rank, ordinal in places if ordinal is not None)
        ranked.append(Ranked(note_id, ordinals[0][1] if ordinals else None, score))
    return ranked
