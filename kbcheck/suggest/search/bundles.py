"""The moves that make one suggestion, and what each such bundle does."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.index.keywords import KeywordIndex
from kbcheck.note.model import Note
from kbcheck.progress import Track
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.moves import FILLING, GATE, MORE_KEYS, Move, with_moves
from kbcheck.suggest.result import Effect, Step
from kbcheck.suggest.trial.effect import Effects

_CLEAR_GAIN = 3  # probes
_TOO_FEW = "it gains too few questions for those that it loses"


class Prepared(NamedTuple):
    """A file as it is after what had to come before any move: its keys made readable, or a line removed."""

    data: bytes
    topic: str
    steps: Sequence[Step]


class Bundle(NamedTuple):
    topic: str
    moves: tuple[Move, ...]
    whole_files: tuple[str, ...]  # those whose edits cannot be applied apart


def step_of(move: Move) -> Step:
    return Step(move.old and move.old.text, move.alias.text if move.alias else move.new, move.origin)


def bundles_of(moves: Sequence[Move], prepared: Mapping[str, Prepared], renderer: Renderer) -> list[Bundle]:
    """A line's new keys are one bundle, as is the gate's repair. Other moves stand alone if they can."""
    topics = {path: one.topic for path, one in prepared.items()}
    inseparable = {path for path, one in renderer.files(moves)[0].items() if one.splices is None}
    for move in sorted(moves, key=lambda move: move.topic not in FILLING):
        path = renderer.path_of(move)
        if (path in inseparable and path not in topics) or (path in topics and move.topic == GATE):
            topics[path] = move.topic
    groups: dict[object, tuple[str, list[Move], list[str]]] = {}
    for path, topic in topics.items():
        groups.setdefault(GATE if topic == GATE else path, (topic, [], []))[2].append(path)
    for move in moves:
        path = renderer.path_of(move)
        group: object = (path, move.topic) if move.topic in FILLING else move
        if path in topics or move.topic == GATE:
            group = GATE if GATE in (move.topic, topics.get(path)) else path
        groups.setdefault(group, (move.topic, [], []))[1].append(move)
    return [Bundle(topic, tuple(own), tuple(paths)) for topic, own, paths in groups.values()]


class BundleEffects:
    """A bundle's effect is its own, on the files as they are, unless it is sound only beside the others."""

    def __init__(self, effects: Effects, base: Fleet, allow_trades: bool) -> None:
        self._effects = effects
        self._base = base  # with the prepared files
        self._allow_trades = allow_trades
        self._alone: dict[Bundle, Effect] = {}
        self._together: tuple[Sequence[Bundle], Effects] | None = None

    def of(self, bundle: Bundle, bundles: Sequence[Bundle]) -> tuple[Effect, bool]:
        """With whether it needs the others."""
        if bundle not in self._alone:
            self._alone[bundle] = self._effects.of(self._index([bundle]), self._notes([bundle]))
        effect = self._alone[bundle]
        is_trade = self._allow_trades and effect.net > 0
        is_sound = bundle.topic == GATE or not (effect.is_loss or (effect.fails_gate and not is_trade))
        if is_sound or len(bundles) == 1 or not bundle.moves:
            return effect, False
        return self._beside(bundle, bundles), True

    def losses(self, bundles: Sequence[Bundle], track: Track) -> dict[Move, str]:
        """The moves of each bundle that is not worth offering, with the reason."""
        faults: dict[Move, str] = {}
        for bundle in track(bundles, "Measuring"):
            effect, _ = self.of(bundle, bundles)
            # A line that passes was somebody's choice, and is not worth their time for a slight gain.
            is_slight = bundle.topic == MORE_KEYS and effect.net <= 0 and effect.probes_net < _CLEAR_GAIN
            if effect.is_loss or is_slight:
                faults.update(dict.fromkeys(bundle.moves, _TOO_FEW))
        return faults

    def _beside(self, bundle: Bundle, bundles: Sequence[Bundle]) -> Effect:
        if self._together is None or self._together[0] is not bundles:
            self._together = bundles, self._effects.on(self._index(bundles))
        together, touched = self._together[1], self._notes([bundle])
        others = [
            one for one in bundles if one is not bundle and one.moves and one.moves[0].note_id in touched
        ]
        notes = {note_id: self._effects.index.note(note_id) for note_id in touched} | self._notes(others)
        gone = {move.alias for move in bundle.moves}
        aliases = [one for one in together.index.aliases.aliases if one not in gone] if any(gone) else None
        return together.of_undoing(
            together.index.what_if(notes, aliases=aliases, size=together.index.size), touched
        )

    def _index(self, bundles: Sequence[Bundle]) -> KeywordIndex:
        start, base = self._effects.index, self._base
        added = [move.alias for bundle in bundles for move in bundle.moves if move.alias]
        is_shortened = any(path in base.alias_paths for bundle in bundles for path in bundle.whole_files)
        kept = base.aliases if is_shortened else start.aliases.aliases
        aliases = (*kept, *added) if added or is_shortened else None
        return start.what_if(self._notes(bundles), aliases=aliases, size=start.size)

    def _notes(self, bundles: Collection[Bundle]) -> dict[str, Note]:
        base = self._base
        whole = (base.id_at(path) or "" for bundle in bundles for path in bundle.whole_files)
        by_note: dict[str, list[Move]] = {note_id: [] for note_id in whole if note_id in base.paths}
        for move in (move for bundle in bundles for move in bundle.moves if not move.alias):
            by_note.setdefault(move.note_id, []).append(move)
        return {
            note_id: with_moves(base.note(note_id), own, base.stopwords) for note_id, own in by_note.items()
        }
