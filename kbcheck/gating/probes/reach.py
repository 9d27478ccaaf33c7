"""The unedited notes that a change can make harder to find."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kbcheck.fleet.aliases import Alias
from kbcheck.gating.changes import NoteChange
from kbcheck.index.keywords import KeywordIndex, best_first

_NEIGHBOURS = 3  # of a changed note, and one more for each so many terms that it gained:
_TERMS_PER_NEIGHBOUR = 8
_FEWEST_TERMS = 2  # a note that meets a new rival on fewer loses too little to matter
_MOST_HOLDERS = 20  # a term on more notes than this is what none of them is found by


def exposed_notes(control: KeywordIndex, changes: Sequence[NoteChange], aliases: Iterable[Alias]) -> set[str]:
    """Those that had most to themselves of what a note gained, or of the words of a changed alias."""
    exposed: set[str] = set()
    for change in changes:
        exposed.update(_holders(control, change.gained, _FEWEST_TERMS, besides=change.old_id))
    for alias in aliases:
        exposed.update(_holders(control, [" ".join(alias.trigger), *alias.adds], 1))
    return exposed


def _holders(
    control: KeywordIndex, terms: Sequence[str], fewest: int, besides: str | None = None
) -> list[str]:
    shares: dict[str, list[float]] = {}
    for part in dict.fromkeys([*terms, *" ".join(terms).split()]):
        holders = control.notes_with_phrase(part) if " " in part else control.postings.get(part)
        for note_id in holders if len(holders) <= _MOST_HOLDERS else ():
            shares.setdefault(note_id, []).append(1 / len(holders))
    totals = {one: sum(had) for one, had in shares.items() if one != besides and len(had) >= fewest}
    return [one for one, _ in best_first(totals, _NEIGHBOURS + len(terms) // _TERMS_PER_NEIGHBOUR)]
