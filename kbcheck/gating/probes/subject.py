"""Where a note's text lives after a change, and so which notes are a right answer to its probes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise

from kbcheck.gating.probes.questions import TEXT, Probe
from kbcheck.gating.probes.text import NoteText
from kbcheck.index.keywords import Words

Pair = tuple[str, str]

_MOVED_SHARE = 0.1  # of a note's text; less than that in another note is a quotation or a stock phrase
_REWORDED_SHARE = 0.75
_MOST_COPIES = 10  # words that more notes were given come from a template


class NewText:
    """The text that a change put into notes."""

    def __init__(self, notes: Iterable[tuple[str, NoteText | None, NoteText]]) -> None:
        """Each note's id in the candidate, with its text before and after."""
        self._texts: dict[str, NoteText] = {}
        self._holders: dict[Pair, list[str]] = {}
        for note_id, old, new in notes:
            self._texts[note_id] = new
            for pair in new.pairs - old.pairs if old else new.pairs:
                self._holders.setdefault(pair, []).append(note_id)

    def receivers(self, text: NoteText, besides: str | None) -> dict[str, NoteText]:
        """The notes that were given a fair part of this text, most first."""
        holders = (self._holders.get(pair, ()) for pair in text.pairs)
        shared = Counter(note_id for notes in holders if len(notes) <= _MOST_COPIES for note_id in notes)
        return {
            note_id: self._texts[note_id]
            for note_id in sorted(shared, key=lambda note_id: (-shared[note_id], note_id))
            if note_id != besides and shared[note_id] >= _MOVED_SHARE * len(text.pairs)
        }


class Subject:
    """One note's old text, and the notes of the candidate that hold it."""

    def __init__(
        self, old: NoteText, heir: str | None, new: NoteText | None, receivers: Mapping[str, NoteText]
    ) -> None:
        """`heir` is the note's own id in the candidate, and `new` its text there."""
        self._old = old
        self._heir = heir
        self.homes = {**({heir: new} if heir and new else {}), **receivers}
        self._homes_of = cache(self._find_homes)
        total = sum(map(len, old.sentences))
        kept = sum(len(sentence) for sentence in old.sentences if self._homes_of(sentence))
        self.kept = kept / total if total else float(heir is not None)

    def answers(self, probe: Probe) -> tuple[tuple[str, ...], float]:
        """The notes that rightly answer the probe now, and how far it still is a fair question."""
        if probe.source == TEXT:
            return self._homes_of(probe.sentence), 1.0
        if self._old.has(probe.words):
            holders = tuple(home for home, text in self.homes.items() if text.has(probe.words))
            return holders, 1.0 if self._heir in holders else self.kept
        # Another name for the subject cannot be traced to a passage. It stands or falls with the whole.
        return tuple(self.homes), self.kept**2

    def _find_homes(self, sentence: Words) -> tuple[str, ...]:
        return tuple(home for home, text in self.homes.items() if self._holds(home, text, sentence))

    def _holds(self, home: str, text: NoteText, sentence: Words) -> bool:
        if text is self._old:
            return True
        # In its own note a sentence may be reworded; elsewhere only its wording shows that it moved.
        if home == self._heir or len(sentence) == 1:
            return text.share_of(sentence) >= _REWORDED_SHARE
        return 2 * sum(pair in text.pairs for pair in pairwise(sentence)) >= len(sentence) - 1
