"""The unedited notes that a change can make harder to find."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from kbcheck.fleet.aliases import Alias
from kbcheck.gating.changes import NoteChange
from kbcheck.index.keywords import KeywordIndex, best_first

_MOST_NEIGHBOURS = 4  # of one changed note
_MOST_HOLDERS = 20  # a term on more notes than this is what none of them is found by


def exposed_notes(control: KeywordIndex, changes: Sequence[NoteChange], aliases: Iterable[Alias]) -> set[str]:
    """Those that had most to themselves of what a note gained, or of the words of a changed alias."""
    exposed: set[str] = set()
    for change in changes:
        gained = [term for term, (before, after) in change.terms.items() if _is_gain(term, before, after)]
        exposed.update(_holders(control, gained, change.old_id))
    for alias in aliases:
        exposed.update(_holders(control, [" ".join(alias.trigger), *alias.adds], None))
    return exposed


def _is_gain(term: str, before: int, after: int) -> bool:
    return after > before if " " in term else bool(after & ~before)


def _holders(control: KeywordIndex, terms: Sequence[str], besides: str | None) -> list[str]:
    shared: Counter[str] = Counter()
    for term in dict.fromkeys([*terms, *" ".join(terms).split()]):
        holders = control.notes_with_phrase(term) if " " in term else control.postings.get(term)
        if len(holders) <= _MOST_HOLDERS:
            shared.update(
                {note_id: _MOST_HOLDERS // len(holders) for note_id in holders if note_id != besides}
            )
    return [note_id for note_id, _ in best_first(dict(shared), _MOST_NEIGHBOURS)]
