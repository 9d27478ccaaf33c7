"""Where a note's text lives after a change, and so which notes are a right answer to its probes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from kbcheck.files.paths import parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.questions import TEXT, Homes, NoteText, Probe, TextOf
from kbcheck.search.keywords import Words

_MOVED_SHARE = 0.1  # of a note's text; less than that in another note is a quotation or a stock phrase
_MOST_RECEIVERS = 10  # words that more notes were given come from a template
_COPIED_SHARE = 0.9
_MOST_READ = 500  # notes in which a copy is sought; those beside the deleted one come first
_SHORTEST_LINE = 30


def moved_text(changes: Changes, old_text: TextOf, new_text: TextOf) -> dict[str, Homes]:
    """By the id that the source has in the control. The note that got most of its text comes first."""
    old_ids, new_ids = changes.control.content_ids, changes.candidate.content_ids
    rewritten = [
        one for one in changes.notes if old_ids.get(one.old_id or "") != new_ids.get(one.new_id or "")
    ]
    sources = [one for one in rewritten if one.old and one.old.keys]
    moved = dict(_given_now(sources, rewritten, old_text, new_text)) if sources and rewritten[1:] else {}
    # A merge may be made in two commits: the text is copied in one, and the note deleted in the next.
    deleted = {
        note_id: changes.control.lines(changes.control.paths[note_id])
        for note_id in (one.ids[0] for one in sources if one.new_id is None)
        if note_id not in moved
    }
    for note_id, other in _likely_copies(changes.candidate, deleted).items() if deleted else ():
        pairs = old_text(note_id).pairs
        if pairs and len(pairs & new_text(other).pairs) >= _COPIED_SHARE * len(pairs):
            moved[note_id] = {other: new_text(other)}
    return moved


def _given_now(
    sources: Sequence[NoteChange], rewritten: Sequence[NoteChange], old_text: TextOf, new_text: TextOf
) -> Iterator[tuple[str, Homes]]:
    given: dict[tuple[str, str], list[str]] = {}
    for change in rewritten:
        if change.new_id and not (change.old_id and new_text(change.new_id) is old_text(change.old_id)):
            had = old_text(change.old_id).pairs if change.old_id else frozenset()
            for pair in new_text(change.new_id).pairs - had:
                given.setdefault(pair, []).append(change.new_id)
    for change in sources if given else ():
        pairs = old_text(change.ids[0]).pairs
        holders = (given.get(pair, ()) for pair in pairs)
        shared = Counter(one for notes in holders if len(notes) <= _MOST_RECEIVERS for one in notes)
        receivers = {
            one: new_text(one)
            for one in sorted(shared, key=lambda one: (-shared[one], one))
            if one != change.new_id and shared[one] >= _MOVED_SHARE * len(pairs)
        }
        if receivers:
            yield change.ids[0], receivers


def _likely_copies(candidate: Fleet, deleted: Mapping[str, list[str]]) -> dict[str, str]:
    """For each deleted note, given with its lines, the note that has most of them, if a third or more."""
    owners: dict[str, list[str]] = {}
    sizes: Counter[str] = Counter()
    for note_id, lines in deleted.items():
        for line in {line.strip() for line in lines if len(line) >= _SHORTEST_LINE}:
            owners.setdefault(line, []).append(note_id)
            sizes[note_id] += 1
    folders, bases = set(map(parent, deleted)), set(map(base_of, deleted))
    nearest = sorted(candidate.paths, key=lambda one: (parent(one) not in folders, base_of(one) not in bases))
    best: dict[str, tuple[int, str]] = {}
    for other in nearest[:_MOST_READ] if owners else ():
        known = owners.keys() & map(str.strip, candidate.lines(candidate.paths[other]))
        for note_id, count in Counter(note_id for line in known for note_id in owners[line]).items():
            best[note_id] = max(best.get(note_id, (0, "")), (count, other))
    return {note_id: other for note_id, (count, other) in best.items() if 3 * count >= sizes[note_id]}


_REWORDED_SHARE = 0.75  # of a sentence's words, which its note must still have
_FULL_CLAIM = 0.5  # a note that uses a word half as often has as good a right to it


class MovedText:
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
