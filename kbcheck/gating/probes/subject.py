"""Where a note's text lives after a change, and so which notes are a right answer to its probes."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from kbcheck.gating.probes.questions import TEXT, Probe
from kbcheck.gating.probes.text import Homes, NoteText
from kbcheck.index.keywords import Words

_REWORDED_SHARE = 0.75  # of a sentence's words, which its note must still have
_FULL_CLAIM = 0.5  # a note that uses a word half as often has as good a right to it


class Subject:
    """One note's old text, and the notes of the candidate that hold it."""

    def __init__(
        self, old: NoteText, new_id: str | None, new: NoteText | None, receivers: Homes, keeps_title: bool
    ) -> None:
        """`new_id` is the note's own id in the candidate, and `new` its text there."""
        self._old = old
        self._new_id = new_id
        self.homes = {**({new_id: new} if new_id and new else {}), **receivers}
        self._homes_of = cache(self._find_homes)
        total = sum(map(len, old.sentences))
        kept = sum(len(sentence) for sentence in old.sentences if self._homes_of(sentence))
        if new and keeps_title:
            # Text that was replaced under the same title was reworded. Only what is missing was dropped.
            kept = max(kept, min(total, sum(map(len, new.sentences))))
        self.kept = kept / total if total else float(new_id is not None)

    def answers(self, probe: Probe) -> tuple[tuple[str, ...], float]:
        """The notes that rightly answer the probe now, and how far it still is a fair question."""
        if probe.source == TEXT:
            return self._homes_of(probe.sentence), 1.0
        if self._old.has(probe.words):
            holders = tuple(home for home, text in self.homes.items() if text.has(probe.words))
            return holders, 1.0 if self._new_id in holders else self.kept
        # Another name for the subject cannot be traced to a passage. It stands or falls with the whole.
        return tuple(self.homes), self.kept**2

    def claim_of(self, rival: NoteText, probe: Probe) -> float:
        """From 0 to 1: how much right another note has to the probe, by its own text."""
        uses = (rival.counts[word] / (self._old.counts[word] or 1) for word in probe.words)
        return sum(min(ratio / _FULL_CLAIM, 1.0) for ratio in uses) / len(probe.words)

    def _find_homes(self, sentence: Words) -> tuple[str, ...]:
        return tuple(home for home, text in self.homes.items() if self._holds(home, text, sentence))

    def _holds(self, home: str, text: NoteText, sentence: Words) -> bool:
        if text is self._old:
            return True
        # In its own note a sentence may be reworded; elsewhere only its wording shows that it moved.
        if home == self._new_id or len(sentence) == 1:
            return text.share_of(sentence) >= _REWORDED_SHARE
        return 2 * sum(pair in text.pairs for pair in pairwise(sentence)) >= len(sentence) - 1
