"""Which notes a change edits, adds, removes or renames, as the index sees them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from kbcheck.files.paths import name_of
from kbcheck.files.snapshot import content_id
from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import pair_off
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.model import PHRASE, Note
from kbcheck.note.words import words
from kbcheck.search.terms import LINK_PREFIX, terms_of
from kbcheck.search.text import passages_in

_RENAME_LIKENESS = 0.5  # the share of marks in common; git asks the same of a file's text
_COMMON_MARK = 20  # a mark on more new notes than this tells none of them apart

Marks = Callable[[Fleet, str], frozenset[str]]  # what a note is known by after a rename


class NoteChange(NamedTuple):
    """`old_id` is None for a new note, and `new_id` for one that is gone."""

    old_id: str | None
    new_id: str | None
    old: Note | None
    new: Note | None
    terms: dict[str, tuple[int, int]]  # those that differ: a word's field bits or a phrase's count, each side

    @property
    def ids(self) -> list[str]:
        return [note_id for note_id in (self.old_id, self.new_id) if note_id is not None]

    @property
    def had_keys(self) -> bool:
        return bool(self.old and self.old.keys)

    @property
    def has_keys(self) -> bool:
        return bool(self.new and self.new.keys)

    @property
    def gained(self) -> list[str]:
        return [term for term, (before, after) in self.terms.items() if _has_more(term, after, before)]

    @property
    def lost(self) -> list[str]:
        return [term for term, (before, after) in self.terms.items() if _has_more(term, before, after)]


def _has_more(term: str, this: int, that: int) -> bool:
    return this > that if " " in term else bool(this & ~that)


class Changes:
    def __init__(self, control: Fleet, candidate: Fleet, by_text: bool = False) -> None:
        """With `by_text`, a note is known by its text and not by its keys."""
        self.by_text = by_text
        self.control = control
        self.candidate = candidate
        old, new = control.content_ids, candidate.content_ids
        self.is_read_alike = control.settings.reading == candidate.settings.reading
        edited = [
            note_id
            for note_id, content in new.items()
            if (old.get(note_id, content) != content if self.is_read_alike else note_id in old)
        ]
        gone, arrived = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
        self.renames = dict(_find_renames(control, candidate, gone, arrived, _wording if by_text else _keys))
        self.old_ids = {new_id: old_id for old_id, new_id in self.renames.items()}
        self.added_aliases = _only_in(candidate.aliases, control.aliases)
        self.removed_aliases = _only_in(control.aliases, candidate.aliases)
        self._pairs: list[tuple[str | None, str | None]] = [
            *((note_id, note_id) for note_id in edited),
            *((note_id, self.renames.get(note_id)) for note_id in gone),
            *((None, note_id) for note_id in arrived if note_id not in self.old_ids),
        ]

    @cached_property
    def notes(self) -> list[NoteChange]:
        return [change for change in (self._change(*pair) for pair in self._pairs) if self._differs(change)]

    @cached_property
    def by_id(self) -> dict[str | None, NoteChange]:
        """Each change under the note's old id and its new one."""
        return {note_id: change for change in self.notes for note_id in change.ids}

    @cached_property
    def touched(self) -> frozenset[str]:
        """The ids, on either side, of the notes that are scored differently. A mere move is not one."""
        scored_anew = (
            change for change in self.notes if change.terms or (self.by_text and self.is_edited(change))
        )
        return frozenset(note_id for change in scored_anew for note_id in change.ids)

    def is_edited(self, change: NoteChange) -> bool:
        """Return False for a note that was only moved."""
        old, new = self.control.content_ids, self.candidate.content_ids
        return old.get(change.old_id or "") != new.get(change.new_id or "")

    @property
    def is_empty(self) -> bool:
        is_routed_alike = self.is_read_alike and self.control.agents == self.candidate.agents
        return is_routed_alike and not (self.notes or self.added_aliases or self.removed_aliases)

    def _change(self, old_id: str | None, new_id: str | None) -> NoteChange:
        old = None if old_id is None else self.control.note(old_id)
        new = None if new_id is None else self.candidate.note(new_id)
        if old_id == new_id and old == new and self.is_read_alike:
            return NoteChange(old_id, new_id, old, new, {})
        return note_change(old_id, new_id, old, new, self.control.stopwords, self.candidate.stopwords)

    def _differs(self, change: NoteChange) -> bool:
        """Return whether the note changed. Unequal ids are no proof, since git's depend on its settings."""
        if change.terms or change.old != change.new or change.old_id != change.new_id:
            return True
        old, new = (
            content_id(fleet.snapshot.read(fleet.paths[change.ids[0]], MAX_NOTE_BYTES))
            for fleet in (self.control, self.candidate)
        )
        return old != new


def note_change(
    old_id: str | None,
    new_id: str | None,
    old: Note | None,
    new: Note | None,
    old_stopwords: frozenset[str],
    new_stopwords: frozenset[str],
) -> NoteChange:
    before, after = _weights(old_id, old, old_stopwords), _weights(new_id, new, new_stopwords)
    differing = sorted({term for term, _ in before.items() ^ after.items()})
    terms = {term: (before.get(term, 0), after.get(term, 0)) for term in differing}
    return NoteChange(old_id, new_id, old, new, terms)


def _weights(note_id: str | None, note: Note | None, stopwords: frozenset[str]) -> dict[str, int]:
    if note_id is None or note is None:
        return {}
    terms = terms_of(note_id, note, stopwords)
    weights = {term: bits for term, bits in terms.items() if " " not in term and term[:2] != LINK_PREFIX}
    return weights | Counter(key.term for key in note.keys if key.kind == PHRASE)


def _only_in(these: Sequence[Alias], those: Sequence[Alias]) -> list[Alias]:
    known = {(alias.trigger, alias.adds) for alias in those}
    return [alias for alias in these if (alias.trigger, alias.adds) not in known]


def _find_renames(
    control: Fleet, candidate: Fleet, gone: list[str], arrived: list[str], read_marks: Marks
) -> Iterator[tuple[str, str]]:
    """Yield old and new ids. git cannot say: it knows no untracked file, nor what a search reads."""
    if not gone or not arrived:
        return
    marks = cache(read_marks)
    signs: list[Callable[[Fleet, str], object]] = [
        lambda fleet, note_id: fleet.paths[note_id],  # its base has another name
        lambda fleet, note_id: (name_of(note_id), marks(fleet, note_id)),
        lambda fleet, note_id: marks(fleet, note_id) and (fleet.note(note_id).title, marks(fleet, note_id)),
    ]
    old, new = dict.fromkeys(gone), dict.fromkeys(arrived)
    for sign_of in signs:
        waiting: dict[object, list[str]] = {}
        for note_id in reversed(new):
            waiting.setdefault(sign_of(candidate, note_id), []).append(note_id)
        for old_id in list(old):
            if (sign := sign_of(control, old_id)) and (alike := waiting.get(sign)):
                new_id = alike.pop()
                del old[old_id], new[new_id]
                yield old_id, new_id
    yield from _similar(control, candidate, list(old), list(new), marks).items()


def _keys(fleet: Fleet, note_id: str) -> frozenset[str]:
    return frozenset(key.term for key in fleet.note(note_id).keys)


def _wording(fleet: Fleet, note_id: str) -> frozenset[str]:
    """Return the pairs of neighbouring words in the note's text."""
    text = " ".join(passage.text for passage in passages_in(fleet, note_id))
    return frozenset(map(" ".join, pairwise(words(text))))


def _similar(
    control: Fleet, candidate: Fleet, gone: list[str], arrived: list[str], marks: Marks
) -> dict[str, str]:
    """Return the new id of each note that kept half of its marks, or its title and some of them."""
    holders: dict[str, list[str]] = {}
    for new_id in arrived:
        for mark in marks(candidate, new_id):
            holders.setdefault(mark, []).append(new_id)
    likely = []
    for old_id in gone:
        old = marks(control, old_id)
        telling = (notes for mark in old if len(notes := holders.get(mark, [])) <= _COMMON_MARK)
        alike = []
        for new_id, count in Counter(new_id for notes in telling for new_id in notes).items():
            new = marks(candidate, new_id)
            if 2 * count >= _RENAME_LIKENESS * min(len(old), len(new)):
                alike.append((len(old & new) / max(len(old), len(new)), new_id))
        alike.sort(reverse=True)
        # Marks that suit several new notes equally are common to the site, and single out none of them.
        if len(alike) > 1 and alike[0][0] == alike[1][0]:
            continue
        title = control.note(old_id).title_words
        for likeness, new_id in alike:
            if likeness >= _RENAME_LIKENESS or (title and title == candidate.note(new_id).title_words):
                likely.append((-likeness, old_id, new_id))
    return pair_off((old_id, new_id) for _, old_id, new_id in sorted(likely))
