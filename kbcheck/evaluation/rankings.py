"""The lists that metrics are taken on. They go on below the top notes, so that MRR sees a near miss."""

from __future__ import annotations

from kbcheck.index.fusion import Retrieval, fuse
from kbcheck.index.keywords import KeywordIndex, Words

KEYWORD, FUSED, ENGINE = "keyword", "fused", "engine"
DEPTH = 100


def keyword_ranking(index: KeywordIndex, asked: Words, top: int) -> list[tuple[str, float]]:
    return index.rank(asked, max(top, DEPTH))


def fused_ranking(found: Retrieval) -> list[tuple[str, float]]:
    """Every note that took part in the fusion. It begins with `found.fused`."""
    lists = [note_id for note_id, _ in found.by_keyword], [match.note_id for match in found.by_text]
    return [(fused.note_id, fused.score) for fused in fuse(lists)]
