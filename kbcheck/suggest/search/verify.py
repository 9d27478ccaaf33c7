"""Lint and gate the fleet as it would be, and find the moves to blame for anything new."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import FleetResult, GateRegression
from kbcheck.index.build import derive_index
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.linting.finding import INFO, LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.note.words import words
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.moves import Move
from kbcheck.suggest.trial.effect import Effects, found_by
from kbcheck.suggest.trial.trials import narrows_lead
from kbcheck.suggest.trial.wordings import Wordings, given_up_by

Gate = Callable[[Fleet], FleetResult]
Faults = dict[Move, str]  # each with the reason


def view_of(start: FleetView, fleet: Fleet) -> FleetView:
    """`fleet` is a patch on the start's."""
    return FleetView(fleet, derive_index(start.index, start.fleet, fleet))


def every_rule(request: LintRequest) -> LintRequest:
    """What the config asks for, whatever `--select` narrowed this run to."""
    return request._replace(select=None, info=False, use_baseline=False)


def new_findings(
    known: Sequence[FleetView], after: FleetView, paths: Collection[str], request: LintRequest
) -> list[LintFinding]:
    """The errors and warnings in these files and the alias files that none of the `known` states has."""
    checked, request = sorted({*paths, *after.fleet.alias_paths}), every_rule(request)
    found = [one for one in lint_files(after, checked, request) if one.severity != INFO]
    for view in known:
        if found:
            old = {(one.repository_path, one.identity) for one in lint_files(view, checked, request)}
            found = [one for one in found if (one.repository_path, one.identity) not in old]
    return found


class Verifier:
    """Each move passed in its turn. This checks the files that they come to together."""

    def __init__(
        self, base: FleetView, effects: Effects, wordings: Wordings, gate: Gate | None, request: LintRequest
    ) -> None:
        self.renderer = Renderer(base.fleet)
        self._base = base
        self._effects = effects
        self._wordings = wordings
        self._gate = gate
        self._request = request

    def faults(self, moves: Sequence[Move], known: Sequence[FleetView] = ()) -> Faults:
        """`known` are other states whose findings are not held against the moves."""
        files, unwritable = self.renderer.files(moves)
        if unwritable:
            return dict.fromkeys(unwritable, "the file cannot hold it as it is written and encoded")
        fleet = self._base.fleet
        after = view_of(self._base, fleet.patched({path: one.data for path, one in files.items()}))
        blame = _Blame(moves, after.index)
        found = self._from_findings(new_findings([self._base, *known], after, files, self._request), blame)
        return dict(found) or dict(self._from_wordings(moves, blame)) or dict(self._from_gate(after, blame))

    def _from_findings(self, findings: Iterable[LintFinding], blame: _Blame) -> Iterator[tuple[Move, str]]:
        for finding in findings:
            own = blame.of_note(finding.note_id)
            named = words(finding.key or finding.source_line, self._base.fleet.stopwords)
            exact = [move for move in own if finding.key and move.new == finding.key]
            removals = [move for move in own if move.old and not finding.key]
            for move in exact or removals or (blame.sharing(named) if finding.key or not own else own):
                yield move, f"it would raise {finding.code}: {finding.message}"

    def _from_wordings(self, moves: Sequence[Move], blame: _Blame) -> Iterator[tuple[Move, str]]:
        after = blame.index.what_if(size=self._effects.index.size)
        given_up = {wording for move in moves for wording in given_up_by(move)}
        for note_id, key in self._wordings.broken_by(after, blame.index.changed_terms, given_up):
            for move in blame.of_question(tuple(key.words)):
                yield move, f"the key `{key.text}` would no longer find {note_id}"

    def _from_gate(self, after: FleetView, blame: _Blame) -> Iterator[tuple[Move, str]]:
        result = self._gate(after.fleet) if self._gate else None
        for found in result.regressions if result else ():
            asked = self._questions_of(found, result, after.index) if result else []
            reason = f"it would fail the gate ({' '.join(filter(None, (found.kind, found.subject)))})"
            moves = [move for one in asked for move in blame.of_question(one)]
            for move in moves or self._near(found.note, blame) or blame.moves:
                yield move, reason

    def _near(self, note_id: str | None, blame: _Blame) -> list[Move]:
        """A note can be weakened by narrower leads alone, with no probe that turns to another note."""
        if not note_id:
            return []
        note = self._base.fleet.note(note_id)
        own = {*note.title_words, *(word for key in note.keys for word in key.words)}
        rivals = [move for move in blame.sharing(tuple(own)) if move.new and move.note_id != note_id]
        return rivals or blame.of_note(note_id)

    def _questions_of(self, found: GateRegression, result: FleetResult, after: KeywordIndex) -> list[Words]:
        if note_id := found.note:
            before = self._base.index
            probes = self._effects.probes(note_id)
            return [one for one in probes if found_by(before, one) == note_id != found_by(after, one)]
        if found.subject:
            return [after.expand(found.subject)]
        pairs = [pair for pair in zip(result.before, result.after, strict=True) if narrows_lead(*pair)]
        pairs.sort(key=lambda pair: -abs(pair[0].routing.score - pair[1].routing.score))
        return [new.asked for _, new in pairs[: len(pairs) // 3 + 1]]


class _Blame:
    """Finds moves by their notes and words."""

    def __init__(self, moves: Sequence[Move], index: KeywordIndex) -> None:
        self.moves = moves
        self.index = index
        self._by_note: dict[str | None, list[Move]] = {}
        self._by_word: dict[str, list[Move]] = {}
        for move in moves:
            self._by_note.setdefault(move.note_id, []).append(move)
            texts = (move.old and move.old.text, move.new, move.alias and move.alias.text)
            for word in set(words(" ".join(filter(None, texts)), index.stopwords)):
                self._by_word.setdefault(word, []).append(move)

    def of_note(self, note_id: str | None) -> list[Move]:
        return self._by_note.get(note_id, [])

    def sharing(self, asked: Words) -> list[Move]:
        return [move for word in asked for move in self._by_word.get(word, ())]

    def of_question(self, asked: Words) -> list[Move]:
        """The winner's keys that match it; else any that do; else the winner's, as it may be new."""
        winner, joined = found_by(self.index, asked), " ".join(asked)
        matching = [
            move
            for move in self.sharing(asked)
            if move.old or " ".join(words(move.new or "", self.index.stopwords)) in joined
        ]
        return [move for move in matching if move.note_id == winner] or matching or self.of_note(winner)
