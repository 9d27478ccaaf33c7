"""Which notes now hold text that another note had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from kbcheck.files.paths import parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes.text import Homes, TextOf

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
