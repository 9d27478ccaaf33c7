"""What the safe fixes do to the gold rows."""

from __future__ import annotations

from kbcheck.fleet.fleet import Fleet
from kbcheck.suggest.result import Effect


def gold_cost(fleet: Fleet, files: dict[str, bytes]) -> Effect:
    from kbcheck.index.build import changed_notes, open_index
    from kbcheck.suggest.trial.effect import Effects, usable_gold

    if not (gold := usable_gold(fleet)):
        return Effect()
    index = open_index(fleet)
    notes = {note_id: note for note_id, note in changed_notes(fleet, fleet.patched(files)).items() if note}
    return Effects(fleet, index, gold).on_gold(index.what_if(notes), notes)
