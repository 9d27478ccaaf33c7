"""Why a note that has no keys was given none, and what to do about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.suggest.moves import THIN, Move
from kbcheck.suggest.supply import can_reach_minimum, has_keys_of_its_own
from kbcheck.suggest.workshop import Workshop


def why_left_keyless(shop: Workshop, moves: Sequence[Move], allow_trades: bool) -> Iterator[str]:
    """One notice for each reason."""
    fleet, opened = shop.fleet, {move.note_id for move in moves}
    by_reason: dict[str, list[str]] = {}
    for note_id in shop.editable:
        if note_id not in opened and not fleet.note(note_id).keys:
            by_reason.setdefault(_reason(shop, note_id, allow_trades), []).append(note_id)
    for reason, note_ids in by_reason.items():
        yield no_keys_for([fleet.workspace.shown(fleet.paths[note_id]) for note_id in note_ids], reason)


def no_keys_for(paths: Sequence[str], reason: str) -> str:
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return f"no keys for {paths[0]}{more}: {reason}"


def _reason(shop: Workshop, note_id: str, allow_trades: bool) -> str:
    if note_id in shop.bench.stopped_by_gate:
        is_trade = not allow_trades and note_id in shop.bench.tradable
        return "a line would fail the gate" + " (see --allow-trades)" * is_trade
    if not has_keys_of_its_own(shop, note_id):
        return "its text has no telling key that it would win; write some by hand"
    minimum = shop.editable[note_id].minimum
    if minimum and (note_id in shop.bench.banned or not can_reach_minimum(shop, note_id)):
        advice = f"`--ignore {THIN}` allows a shorter one"
        return f"fewer than {minimum} telling words, so a line would raise {THIN}; {advice}"
    return "its keys or its title would take or weaken another note's key (K04, K05); write some by hand"
