"""K04: a key that another note shares, or wins."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.model import DEAD, PHRASE, Key

_NARROW = "keep it on the note that should answer it, and narrow it on the other"


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    for key in view.note.keys:
        if key.kind == DEAD:
            continue
        winner, score = view.fleet_view.shared(_winner, key.term)
        holders = view.fleet_view.shared(_holders, key.term) if key.kind == PHRASE else []
        if winner != view.id:
            yield Problem(key.span, _describe_loss(view, key, winner, score), _NARROW, key)
        elif len(holders) > 1:
            rival = holders[holders[0] == view.id]
            more = f" and {len(holders) - 2:,} more" if len(holders) > 2 else ""
            yield Problem(
                key.span, f"`{key.text}` is also a key of {rival}{more}; this note wins it", _NARROW, key
            )


def _describe_loss(view: NoteView, key: Key, winner: str, score: float) -> str:
    from kbcheck.index.explain import explain

    index = view.fleet_view.index
    own = sum(term.points for term in explain(index, index.aliases.expand(tuple(key.words)), view.id))
    how = f"on a tie at {score:.1f}" if own == score else f"by {score:.1f} to {own:.1f}"
    return f"asked as a question, `{key.text}` goes to {winner}, {how}"


def _winner(fleet_view: FleetView, term: str) -> tuple[str, float]:
    winner = fleet_view.index.top_note(fleet_view.index.aliases.expand(tuple(term.split())))
    assert winner is not None  # a live key scores for its own note
    return winner


def _holders(fleet_view: FleetView, phrase: str) -> list[str]:
    return fleet_view.index.notes_with_phrase(phrase)
