"""Text that is in two places: where a note's text went in a change, and which notes copy each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import nsmallest
from zlib import crc32

from kbcheck.files.paths import parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes import NoteText

COPIED_SHARE = 0.7  # of a text's word pairs; a copy with new figures and a new sentence keeps more
_MOVED_SHARE = 0.1  # less than that in another note is a quotation or a stock phrase
_MOST_HOLDERS = 10  # words that more notes have come from a template
_SAMPLED_PAIRS = 32
_MOST_READ = 500  # notes in which a deleted text is sought; those beside it come first
_SHORTEST_LINE = 30

TextOf = Callable[[str], NoteText]


def overlap(text: NoteText, other: NoteText) -> float:
    """Return the share of the text's word pairs that the other has too."""
    return len(text.pairs.keys() & other.pairs.keys()) / len(text.pairs) if text.pairs else 0.0


def duplicates(texts: Iterable[tuple[str, NoteText]]) -> list[list[str]]:
    """Return the groups of notes that say nearly the same, apart from what a template says.

    Each text is kept only as the few word pairs with the lowest checksums, which copies have in common.
    """
    samples = {
        note_id: nsmallest(_SAMPLED_PAIRS, (crc32(" ".join(pair).encode()) for pair in text.pairs))
        for note_id, text in texts
    }
    holders: dict[int, list[str]] = {}
    for note_id, sample in samples.items():
        for pair in sample:
            holders.setdefault(pair, []).append(note_id)
    groups: dict[str, list[str]] = {}
    for note_id, sample in samples.items():
        shared = _count_holders(holders[pair] for pair in sample)
        for other, count in shared.items():
            if other != note_id and count >= COPIED_SHARE * max(len(sample), len(samples[other])):
                group = sorted({*groups.get(note_id, [note_id]), *groups.get(other, [other])})
                groups.update(dict.fromkeys(group, group))
    return [group for note_id, group in sorted(groups.items()) if group[0] == note_id]


def _count_holders(holders: Iterable[Sequence[str]]) -> Counter[str]:
    return Counter(note_id for notes in holders if len(notes) <= _MOST_HOLDERS for note_id in notes)


def moved_text(changes: Changes, old_text: TextOf, new_text: TextOf) -> dict[str, list[str]]:
    """Return, by a note's old id, the other notes that now hold its text. The one with most comes first."""
    old_ids, new_ids = changes.control.content_ids, changes.candidate.content_ids
    rewritten = [
        change
        for change in changes.notes
        if old_ids.get(change.old_id or "") != new_ids.get(change.new_id or "")
    ]
    moved = dict(_moved_now(rewritten, old_text, new_text)) if len(rewritten) > 1 else {}
    # A merge may be made in two commits: the text is copied in one, and the note deleted in the next.
    deleted = {
        change.old_id: changes.control.lines(changes.control.paths[change.old_id])
        for change in rewritten
        if change.old_id and change.new_id is None and change.old_id not in moved
    }
    for note_id, other in _likely_copies(changes.candidate, deleted).items():
        if overlap(old_text(note_id), new_text(other)) >= COPIED_SHARE:
            moved[note_id] = [other]
    return moved


def _moved_now(
    rewritten: Sequence[NoteChange], old_text: TextOf, new_text: TextOf
) -> Iterator[tuple[str, list[str]]]:
    given: dict[tuple[str, str], list[str]] = {}
    gone: dict[str, set[tuple[str, str]]] = {}
    for old_id, new_id, *_ in rewritten:
        if old_id and new_id and old_text(old_id).sentences == new_text(new_id).sentences:
            continue
        had = set(old_text(old_id).pairs if old_id else ())
        has = set(new_text(new_id).pairs if new_id else ())
        if old_id:
            gone[old_id] = had - has
        if new_id:
            for pair in has - had:
                given.setdefault(pair, []).append(new_id)
    for old_id, pairs in gone.items():
        shared = _count_holders(given.get(pair, ()) for pair in pairs)
        least = _MOVED_SHARE * len(old_text(old_id).pairs)
        if homes := [note_id for note_id, count in shared.items() if count >= least]:
            yield old_id, sorted(homes, key=lambda note_id: (-shared[note_id], note_id))


def _likely_copies(candidate: Fleet, deleted: Mapping[str, list[str]]) -> dict[str, str]:
    """Return for each deleted note, given with its lines, the note that has most of those lines."""
    owners: dict[str, list[str]] = {}
    for note_id, lines in deleted.items():
        for line in {line.strip() for line in lines if len(line) >= _SHORTEST_LINE}:
            owners.setdefault(line, []).append(note_id)
    if not owners:
        return {}
    folders, bases = set(map(parent, deleted)), set(map(base_of, deleted))
    nearest = sorted(
        candidate.paths, key=lambda other: (parent(other) not in folders, base_of(other) not in bases)
    )
    best: dict[str, tuple[int, str]] = {}
    for other in nearest[:_MOST_READ]:
        known = owners.keys() & map(str.strip, candidate.lines(candidate.paths[other]))
        for note_id, count in Counter(note_id for line in known for note_id in owners[line]).items():
            best[note_id] = max(best.get(note_id, (0, "")), (count, other))
    return {note_id: other for note_id, (_, other) in best.items()}
