"""Text that is in two places: where a note's text went in a change, and which notes copy each other."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import nlargest, nsmallest
from itertools import chain
from zlib import crc32

from kbcheck.files.paths import parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes import NoteText

COPIED_SHARE = 0.7  # of a text's word pairs; a copy with new figures and a new sentence keeps more
_MOVED_SHARE = 0.1  # less than that in another note is a quotation or a stock phrase
_MOST_HOLDERS = 10  # words that more notes have come from a template
_SAMPLED = 32
_FEWEST_PAIRS = 20  # a shorter text is a stub, and stubs are all alike
_MOST_COMPARED = 3
_SUBJECT_USES = 3
_MOST_READ = 500  # notes in which a deleted text is sought; those beside it come first
_SHORTEST_LINE = 30

TextOf = Callable[[str], NoteText]


def overlap(text: NoteText, other: NoteText) -> float:
    """Return the share of the text's word pairs that the other has too."""
    return len(text.pairs.keys() & other.pairs.keys()) / len(text.pairs) if text.pairs else 0.0


def duplicates(texts: Iterable[tuple[str, NoteText]], text_of: TextOf) -> list[list[str]]:
    """Return the groups of notes that say nearly the same, apart from what a template says.

    Each text is first kept only as its few lowest checksums, which copies have in common. The notes
    that look alike by those are then read again with `text_of`, and compared in full.
    """
    samples = {
        note_id: nsmallest(_SAMPLED, _checksums(text))
        for note_id, text in texts
        if len(text.pairs) >= _FEWEST_PAIRS
    }
    whole: dict[str, Sequence[int]] = {}
    subjects: dict[str, set[int]] = {}
    for note_id in chain(*_alike(samples, len)):
        text = text_of(note_id)
        whole[note_id] = array("L", _checksums(text))
        subjects[note_id] = {
            crc32(word.encode()) for word, uses in text.counts.items() if uses >= _SUBJECT_USES
        }
    holders = Counter(chain(*whole.values()))

    def weight(parts: Collection[int]) -> float:
        """Return their weight. What many notes say counts for little, since it is a template's."""
        return sum(1 / max(holders[part] - 1, 1) ** 2 for part in parts)

    def share_a_subject(first: str, second: str) -> bool:
        """Return False if each page repeats a word that the other lacks, as forms for two things do."""
        return subjects[first].issubset(whole[second]) or subjects[second].issubset(whole[first])

    return _alike(whole, weight, share_a_subject)


def _checksums(text: NoteText) -> Iterator[int]:
    return map(crc32, map(str.encode, chain(text.counts, map(" ".join, text.pairs))))


def _alike(
    notes: Mapping[str, Sequence[int]],
    weight: Callable[[Collection[int]], float],
    may_match: Callable[[str, str], bool] = lambda *_: True,
) -> list[list[str]]:
    """Group the notes. Each is compared only with the few that were the first to have most of its parts."""
    first_holders: dict[int, str] = {}
    groups: dict[str, list[str]] = {}
    for note_id, parts in notes.items():
        by_holder: dict[str, list[int]] = {}
        for part in parts:
            by_holder.setdefault(first_holders.setdefault(part, note_id), []).append(part)
        likeness = {other: weight(shared) for other, shared in by_holder.items() if other != note_id}
        groups[note_id] = []
        for other in nlargest(_MOST_COMPARED, likeness, key=likeness.__getitem__):
            shared = set(parts).intersection(notes[other])
            least = COPIED_SHARE * max(weight(parts), weight(notes[other]))
            if weight(shared) >= least and may_match(note_id, other):
                groups[note_id] = groups[other]
                break
        groups[note_id].append(note_id)
    return sorted(sorted(group) for note_id, group in groups.items() if group[0] == note_id and group[1:])


def moved_text(changes: Changes, old_text: TextOf, new_text: TextOf) -> dict[str, list[str]]:
    """Return, by a note's old id, the other notes that now hold its text. The one with most comes first."""
    rewritten = list(filter(changes.is_edited, changes.notes))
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
        holders = (given.get(pair, ()) for pair in pairs)
        shared = Counter(note_id for notes in holders if len(notes) <= _MOST_HOLDERS for note_id in notes)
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
