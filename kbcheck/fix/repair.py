"""The smallest edit that makes a failing gate pass."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.fix.apply import Renderer
from kbcheck.fix.choose import new_findings, view_of
from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.proposals import WAS_THERE, lost_keys, origin_of
from kbcheck.fix.result import GATE, THIN, Move, must_stay
from kbcheck.fleet.aliases import ALIAS_FILE, aliases_from, parse_pairs
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.blame import blame
from kbcheck.gating.result import Cause, Change, Loss, Part
from kbcheck.gating.run import OpenGate
from kbcheck.linting.rule import LintContext, LintFinding
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import Key

_MOST_OPTIONS = 40
_MOST_ROUNDS = 6


class AliasRemoval(NamedTuple):
    path: str
    line: int
    text: str


Option = Move | AliasRemoval
Proposer = Callable[[Loss], Iterable[Move]]
Narrower = Callable[[str, Key], Iterable[str]]  # from a note's id and a key of it, to phrases for its place


def without_lines(fleet: Fleet, options: Iterable[Option]) -> dict[str, bytes]:
    lines: dict[str, list[int]] = {}
    for option in options:
        if isinstance(option, AliasRemoval):
            lines.setdefault(option.path, []).append(option.line)
    documents = {path: EditableText(fleet.snapshot.read(path)) for path in lines}
    return {
        path: one.spliced(Splice(one.offset(line), one.offset(line + 1), "") for line in lines[path])
        for path, one in documents.items()
    }


def _narrowed(undoing: Iterable[Option], narrow: Narrower) -> Iterator[Move]:
    """For a key that cannot simply go, as from a line with none to spare."""
    for move in undoing:
        if isinstance(move, Move) and move.old:
            origin = f"{move.origin}; the narrower phrase is from the note"
            yield from (move._replace(new=text, origin=origin) for text in narrow(move.note_id, move.old))


def _raising(options: Sequence[Option], finding: LintFinding) -> str:
    last = options[-1]
    edit = "an edit"
    if len(options) == 1 and isinstance(last, Move) and last.old and not last.new:
        edit = f"removing `{last.old.text}`"
    return f"{edit} would pass it, but raises {finding.code} in {finding.path} ({finding.message})"


class GateRepair:
    def __init__(
        self,
        opened: OpenGate,
        start: LintContext,
        editable: Collection[str],
        refusal: Callable[[Move], str],
        request: LintRequest,
    ) -> None:
        self._gate = opened
        self._start = start
        self._fleet = start.fleet
        self._editable = editable
        self._refusal = refusal
        self._request = request
        self._head = LintContext(opened.control)
        self.obstacle = ""  # what ruled out an edit that was called for

    def repair(self, propose: Proposer, narrow: Narrower) -> list[Option] | None:
        """One edit if one will do; else a set from which none can be left out; None if nothing was found."""
        chosen: list[Option] = []
        if restored := self._deleted_lines:
            if not (remaining := self._left(restored)):
                return restored
            if remaining < self._left([]):
                chosen = restored
        for _ in range(_MOST_ROUNDS):
            patched = self._patched(chosen) if chosen else None
            regressions = blame(self._gate.verdict(patched)).regressions if patched else self._regressions
            undoing = self._fresh(
                (o for found in regressions for c in found.causes for o in self._undo(c, found)), chosen
            )
            narrowing = self._fresh(_narrowed(undoing, narrow), chosen)
            adding = self._fresh((move for found in regressions for move in propose(found)), chosen)
            left = {}
            for option in (*undoing, *narrowing, *adding):
                left[option] = self._left([*chosen, option])
                if not left[option]:
                    return self._pruned([*chosen, option])
            fewest, before = float(len(regressions)), len(chosen)
            for option in sorted(left, key=left.__getitem__):
                count = self._left([*chosen, option])
                # A question may need two causes undone before it comes back.
                if count < fewest or (count == fewest and option in undoing):
                    chosen, fewest = [*chosen, option], count
                if not fewest:
                    return self._pruned(chosen)
            if len(chosen) == before:
                break
        return None

    @cached_property
    def _regressions(self) -> Sequence[Loss]:
        """Before any repair."""
        return blame(self._gate.verdict(self._fleet)).regressions

    @cached_property
    def _deleted_lines(self) -> list[Option]:
        moves = lost_keys(self._gate.control, self._fleet, self._regressions)
        return [move for move in moves if self._is_allowed(move)]

    def _fresh(self, options: Iterable[Option], chosen: list[Option]) -> list[Option]:
        fresh = [one for one in dict.fromkeys(options) if one not in chosen and self._is_allowed(one)]
        return fresh[:_MOST_OPTIONS]

    def _is_allowed(self, option: Option) -> bool:
        if not isinstance(option, Move):
            return True
        refusal = self._refusal(option)
        self.obstacle = self.obstacle or refusal
        return not refusal and (option.alias is not None or option.note_id in self._editable)

    def _pruned(self, chosen: list[Option]) -> list[Option]:
        for option in [one for one in chosen[:-1] if one not in self._deleted_lines]:
            if not self._left(fewer := [other for other in chosen if other != option]):
                chosen = fewer
        return chosen

    def _files(self, options: Sequence[Option]) -> dict[str, bytes] | None:
        shorter = without_lines(self._fleet, options)
        moves = [option for option in options if isinstance(option, Move)]
        changed = [(move.note_id, move.old) for move in moves if move.old]
        if len(set(changed)) < len(changed):
            return None
        files, unwritable = Renderer(self._fleet.patched(shorter)).files(moves)
        return None if unwritable else {**shorter, **{path: one.data for path, one in files.items()}}

    def _patched(self, options: Sequence[Option]) -> Fleet | None:
        files = self._files(options)
        return None if files is None else self._fleet.patched(files)

    def _left(self, options: Sequence[Option]) -> float:
        """How many regressions remain; infinity where the edit cannot be written or raises a finding."""
        if (files := self._files(options)) is None:
            return float("inf")
        after = view_of(self._start, self._fleet.patched(files))
        found = new_findings((self._start, self._head), after, files, self._request)
        # A first line may start thin, since it is filled up afterwards.
        if raised := [one for one in found if one.code != THIN or self._fleet.note(one.note_id or "").keys]:
            if not self.obstacle and self._gate.verdict(after.fleet).passed:
                self.obstacle = _raising(options, raised[0])
            return float("inf")
        return len(self._gate.verdict(after.fleet).regressions)

    def _undo(self, cause: Cause, found: Loss) -> Iterator[Option]:
        fleet = self._fleet
        note_id = fleet.id_at(cause.path) or ""
        if cause.part == Part.ALIAS and cause.path.endswith(ALIAS_FILE):
            yield from self._undo_alias(cause, note_id)
        elif note_id in fleet.paths and cause.text and cause.part in (Part.KEY, Part.TITLE, Part.PURPOSE):
            keys = fleet.note(note_id).keys
            written = next((key for key in reversed(keys) if key.text == cause.text), None)
            if cause.change == Change.ADDED and written and cause.part == Part.KEY:
                if not must_stay(written, keys):
                    yield Move(note_id, written, None, GATE, "added since the last commit")
                elif not self.obstacle:
                    self.obstacle = f"`{written.text}` is to blame, and `{written.source}` is never cut"
            elif cause.change in (Change.REMOVED, Change.MADE_DEAD):
                origin = origin_of(self._gate.control, found, note_id)
                for text in self._lost_texts(note_id, cause, written.term if written else ""):
                    yield Move(note_id, None, text, GATE, origin)

    def _lost_texts(self, note_id: str, cause: Cause, dead_term: str) -> list[str]:
        if not dead_term or note_id not in self._gate.control.paths:
            return [cause.text]
        now = {key.text for key in self._fleet.note(note_id).keys}
        return [
            k.text
            for k in self._gate.control.note(note_id).keys
            if k.text not in now and dead_term in k.words
        ]

    def _undo_alias(self, cause: Cause, file_id: str) -> Iterator[Option]:
        if cause.change == Change.ADDED:
            yield AliasRemoval(cause.path, cause.span.line, cause.text)
        else:
            pairs = parse_pairs(cause.text.encode(), cause.path)
            for alias in aliases_from(pairs, cause.path, self._fleet.stopwords):
                yield Move(file_id, None, None, GATE, WAS_THERE, alias)
