"""Group moves into the suggestions that people see, each with its edits and its own measured effect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.gold.rows import GoldRow
from kbcheck.index.build import changed_notes, derive_index
from kbcheck.linting.finding import Edit, LintFinding
from kbcheck.linting.rule import FleetView
from kbcheck.note.model import Note
from kbcheck.progress import Track
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.edit.text import EditableText, Splice
from kbcheck.suggest.moves import FREED, GATE, KEYLESS, THIN, Move, with_moves
from kbcheck.suggest.result import Effect, Step, Suggestion
from kbcheck.suggest.trial.draft import DraftChange, change_of, change_to
from kbcheck.suggest.trial.effect import GoldEffects, SentenceEffects

# A new entry changes N, and so every score. Past this many scorings, N is held as the gate holds it.
_MOST_FULL_SCORINGS = 50_000


class Prepared(NamedTuple):
    """A file as it is after what had to come before any move: its keys made readable, or a line removed."""

    data: bytes
    topic: str
    steps: Sequence[Step]


class _Bundle(NamedTuple):
    topic: str
    moves: list[Move]
    whole_files: list[str]  # those whose edits cannot be applied apart


class SuggestionBuilder:
    def __init__(
        self, start: FleetView, prepared: Mapping[str, Prepared], base: Fleet, moves: Sequence[Move]
    ) -> None:
        self._start = start
        self._prepared = prepared
        self._moves = moves
        self._originals = Renderer(start.fleet)
        self._rendered = Renderer(base).files(moves)[0]
        self._documents: dict[str, EditableText] = {}
        self._final: GoldEffects | None = None
        self.files = {path: one.data for path, one in prepared.items()}
        self.files.update((path, one.data) for path, one in self._rendered.items())

    def suggestions(
        self,
        findings: Sequence[LintFinding],
        yardstick: GoldEffects | SentenceEffects,
        allow_trades: bool,
        track: Track,
    ) -> list[Suggestion]:
        by_note: dict[str | None, list[LintFinding]] = {}
        for finding in findings:
            by_note.setdefault(finding.note_id, []).append(finding)
        bundles = self._bundles()
        opened = sum(bundle.topic == KEYLESS for bundle in bundles)
        is_exact = opened * len(yardstick.rows) <= _MOST_FULL_SCORINGS and isinstance(yardstick, GoldEffects)
        size = None if is_exact or not yardstick.index.size else yardstick.index.size
        suggestions = []
        for bundle in track(bundles, "Measuring"):
            effect, needs_others = yardstick.effect_of(self._change(bundle, size)), False
            is_sound = not effect.fails_gate or (allow_trades and effect.net > 0) or bundle.topic == GATE
            if not is_sound and bundle.moves and len(bundles) > 1:
                effect, needs_others = self._effect_among_others(bundle, yardstick.rows), True
            suggestions.append(
                self._suggestion(bundle, by_note)._replace(effect=effect, needs_others=needs_others)
            )
        return suggestions

    def whole_change(self, size: int | None = None) -> DraftChange:
        return self._change_by_files(list(self.files), self._moves, size)

    def _effect_among_others(self, bundle: _Bundle, rows: Sequence[GoldRow]) -> Effect:
        fleet = self._start.fleet
        final = self._final = self._final or GoldEffects(self.whole_change().index, rows, fleet.settings.gate)
        notes: dict[str, Note] = {}
        for note_id in {move.note_id for move in bundle.moves if not move.alias}:
            others = [
                m for m in self._moves if m.note_id == note_id and not m.alias and m not in bundle.moves
            ]
            notes[note_id] = with_moves(fleet.note(note_id), others, fleet.stopwords)
        gone = {move.alias for move in bundle.moves}
        aliases = [alias for alias in final.index.aliases.aliases if alias not in gone] if any(gone) else None
        return final.effect_since(
            DraftChange(final.index.what_if(notes, aliases=aliases, size=final.index.size), notes, [], [])
        )

    def _bundles(self) -> list[_Bundle]:
        whole = [
            path for path in self.files if path in self._prepared or self._rendered[path].splices is None
        ]
        topics = {path: one.topic for path, one in self._prepared.items()}
        for move in self._moves:
            path = self._originals.path_of(move)
            if path in whole and (move.topic == GATE or path not in topics):
                topics[path] = move.topic
        bundles: dict[object, _Bundle] = {}
        for path in whole:
            key: object = GATE if topics[path] == GATE else path
            bundles.setdefault(key, _Bundle(topics[path], [], [])).whole_files.append(path)
        for move in self._moves:
            path = self._originals.path_of(move)
            if GATE in (move.topic, topics.get(path)):
                key = GATE
            elif path in topics:
                key = path
            else:
                key = (path, move.topic) if move.topic in (THIN, KEYLESS, FREED) else move
            bundles.setdefault(key, _Bundle(move.topic, [], [])).moves.append(move)
        return list(bundles.values())

    def _change(self, bundle: _Bundle, size: int | None) -> DraftChange:
        if any(path in self._prepared for path in bundle.whole_files):
            return self._change_by_files(bundle.whole_files, bundle.moves, size)
        return change_of(self._start.index, bundle.moves, size)

    def _change_by_files(self, paths: list[str], moves: Sequence[Move], size: int | None) -> DraftChange:
        fleet, index = self._start.fleet, self._start.index
        after = fleet.patched({path: self.files[path] for path in paths})
        notes = {note_id: note for note_id, note in changed_notes(fleet, after).items() if note}
        for move in moves:
            if not move.alias and fleet.paths[move.note_id] not in paths:
                notes[move.note_id] = with_moves(
                    notes.get(move.note_id) or fleet.note(move.note_id), [move], fleet.stopwords
                )
        change = change_to(index, notes, [move.alias for move in moves if move.alias], size)
        is_shortened = any(path in self._prepared and path in fleet.alias_paths for path in paths)
        return change._replace(index=derive_index(index, fleet, after)) if is_shortened else change

    def _suggestion(self, bundle: _Bundle, by_note: Mapping[str | None, list[LintFinding]]) -> Suggestion:
        fleet = self._start.fleet
        steps = [
            step
            for path in bundle.whole_files
            if path in self._prepared
            for step in self._prepared[path].steps
        ]
        steps += [
            Step(move.old and move.old.text, move.alias.text if move.alias else move.new, move.origin)
            for move in bundle.moves
        ]
        note_ids = [*(move.note_id for move in bundle.moves), *map(fleet.id_at, bundle.whole_files)]
        note_id = next((one for one in note_ids if one in fleet.paths), None)
        mended = [finding for finding in by_note.get(note_id, ()) if note_id and _mends(bundle, finding)]
        questions = list(dict.fromkeys(question for move in bundle.moves for question in move.questions))
        return Suggestion(bundle.topic, note_id, steps, tuple(self._edits(bundle)), mended, questions)

    def _edits(self, bundle: _Bundle) -> Iterator[Edit]:
        for path in bundle.whole_files:
            yield self._edit(path, self._document(path).splice_to(self.files[path]))
        splices: list[tuple[str, Splice]] = []
        for move in bundle.moves:
            path = self._originals.path_of(move)
            for splice in [] if path in bundle.whole_files else (self._rendered[path].splices or {})[move]:
                if splices and splices[-1][0] == path and splices[-1][1][:2] == splice[:2]:
                    splice = splice._replace(replacement=splices.pop()[1].replacement + splice.replacement)
                splices.append((path, splice))
        yield from (self._edit(path, splice) for path, splice in splices)

    def _document(self, path: str) -> EditableText:
        if path not in self._documents:
            self._documents[path] = self._originals.document(path)
        return self._documents[path]

    def _edit(self, path: str, splice: Splice) -> Edit:
        document, workspace = self._document(path), self._start.fleet.workspace
        shown = workspace.shown(path)
        places = (*document.position(splice.start), *document.position(splice.end))
        return Edit(shown, path if workspace.repository else shown, *places, splice.replacement)


def _mends(bundle: _Bundle, finding: LintFinding) -> bool:
    if finding.key is None:
        return finding.code in (bundle.topic, *(move.topic for move in bundle.moves))
    changed = [move.old for move in bundle.moves if move.old]
    if bundle.whole_files:
        return any(key.text == finding.key for key in changed)
    return any((key.line, key.column) == (finding.line, finding.column) for key in changed)
