"""K04: keys that, asked as questions, go to another note."""

from __future__ import annotations

from collections.abc import Iterator
from math import isclose

from kbcheck.index.explain import explain
from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.model import DEAD, PHRASE, Key

# Notes on near subjects always share words and tie on some keys. That matters only once a note
# loses this share of its keys.
_OVERSHADOWED = 0.5
_NAMED = 3


def contested_key(view: NoteView, options: Options) -> Iterator[Problem]:
    keys = {key.term: key for key in reversed(view.note.keys) if key.kind != DEAD}
    winners = {key: view.fleet_view.shared(_winner, key.term)[0] for key in sorted(keys.values(), key=_place)}
    lost = [key for key, winner in winners.items() if winner != view.id]
    by_winner: dict[str, list[Key]] = {}
    for key in lost:
        is_claimed = key.kind == PHRASE or key.term in view.note.title_words
        if len(lost) >= _OVERSHADOWED * len(keys) or (is_claimed and not _is_tie(view, key)):
            by_winner.setdefault(winners[key], []).append(key)
    for first, *others in by_winner.values():
        advice = "keep the key on the note that should answer it, and remove or narrow it on the other"
        yield Problem(first.span, _describe_loss(view, first) + _list_others(others), advice, first)


def _place(key: Key) -> tuple[int, int]:
    return key.line, key.column


def _describe_loss(view: NoteView, key: Key) -> str:
    winner, score = view.fleet_view.shared(_winner, key.term)
    how = (
        f"on a tie at {score:.1f}" if _is_tie(view, key) else f"by {score:.1f} to {_own_score(view, key):.1f}"
    )
    return f"asked as a question, `{key.text}` goes to {winner}, {how}"


def _list_others(keys: list[Key]) -> str:
    if not keys:
        return ""
    more = f" and {len(keys) - _NAMED:,} more" if len(keys) > _NAMED else ""
    return f"; that note also wins {', '.join(f'`{key.text}`' for key in keys[:_NAMED])}{more}"


def _is_tie(view: NoteView, key: Key) -> bool:
    return isclose(_own_score(view, key), view.fleet_view.shared(_winner, key.term)[1])


def _own_score(view: NoteView, key: Key) -> float:
    index = view.fleet_view.index
    return sum(term.points for term in explain(index, index.aliases.expand(tuple(key.words)), view.id))


def _winner(fleet_view: FleetView, term: str) -> tuple[str, float]:
    winner = fleet_view.index.top_note(fleet_view.index.aliases.expand(tuple(term.split())))
    assert winner is not None  # a live key scores for its own note
    return winner
