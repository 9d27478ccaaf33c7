"""All the words, else all but one, else any word where BM25 stands out from the median."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

from kbcheck.fleet.ids import tie_order
from kbcheck.index.text import TextIndex, quoted
from kbcheck.scorers.ranked import Ranked

TIMES_THE_MEDIAN = 1.2


def cascade(text: TextIndex, own_words: Collection[str], asked: Sequence[str]) -> list[Ranked]:
    """The chunks of the first step that finds any, best first.

    `asked` also has the words that aliases add. They score but are not required: a passage that uses
    either name for a thing seldom uses both.
    """
    required = frozenset(own_words)
    scores: dict[tuple[str, int], float] = {}
    found: Counter[tuple[str, int]] = Counter()
    # BM25 is a sum over words, so a search for each gives both the score and how many a chunk has.
    for word, times in Counter(asked).items():
        for note_id, ordinal, score in text.search_expression(quoted(word), text.chunk_count):
            scores[note_id, ordinal] = scores.get((note_id, ordinal), 0.0) + times * score
            found[note_id, ordinal] += word in required
    if not scores:
        return []
    most = max(found.values())
    if most >= len(required) - 1:
        kept = [chunk for chunk in scores if found[chunk] == most]
    else:
        bar = TIMES_THE_MEDIAN * median(scores.values())
        kept = [chunk for chunk, score in scores.items() if score >= bar]
    kept.sort(key=lambda chunk: (-scores[chunk], tie_order(chunk[0]), chunk[1]))
    return [Ranked(*chunk, scores[chunk]) for chunk in kept]
