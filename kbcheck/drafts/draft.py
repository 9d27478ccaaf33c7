"""A fleet with unsaved text laid over its files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from kbcheck.errors import KbcheckError
from kbcheck.files.disk import ChangedWhileReadError
from kbcheck.fleet.fleet import Fleet
from kbcheck.index.build import derive_index
from kbcheck.linting.finding import LintFinding, in_order
from kbcheck.linting.linter import lint_files
from kbcheck.linting.lookups.gold_files import gold_paths
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.memory.view import View

if TYPE_CHECKING:
    from kbcheck.gating.open_gate import OpenGate
    from kbcheck.suggest.result import Plan

    GateOf = Callable[[View], OpenGate | None]


class Draft:
    """It costs what the texts cost, since the view's index is reused. Paths are the snapshot's."""

    def __init__(self, view: View, texts: Mapping[str, bytes]) -> None:
        view.count_draft()
        self.view = view
        self.texts = texts
        fleet: Fleet = view.fleet.patched(texts)
        self.fleet = fleet
        self.fleet_view = FleetView(fleet, lambda: derive_index(view.index, view.fleet, fleet))
        self._findings: dict[tuple[str, bool], list[LintFinding]] = {}
        self._plans: dict[tuple[str, GateOf], Plan] = {}

    def note_at(self, path: str) -> str | None:
        """The id of the note at this path, if the fleet serves one there."""
        note_id = self.fleet.id_at(path)
        return note_id if self.fleet.paths.get(note_id or "") == path else None

    def is_gold(self, path: str) -> bool:
        return not self.fleet.is_note(path) and path in self.fleet_view.shared(gold_paths)

    def findings(self, path: str, info: bool = False) -> list[LintFinding]:
        """What `kbcheck PATH` would report if the texts were saved."""
        if (path, info) not in self._findings:
            self._findings[path, info] = in_order(lint_files(self.fleet_view, [path], LintRequest(info=info)))
        return self._findings[path, info]

    def suggestions(self, note_id: str, gate_of: GateOf) -> Plan:
        """If the draft fails that gate, they begin with the smallest edit that passes it."""
        from kbcheck.suggest.note_keys import suggest_for_note

        if (note_id, gate_of) not in self._plans:
            self._plans[note_id, gate_of] = suggest_for_note(self.fleet_view, note_id, self._usable(gate_of))
        return self._plans[note_id, gate_of]

    def text_in(self, plan: Plan, note_id: str) -> bytes | None:
        """The note once all of the plan's suggestions are taken; None if none changes it."""
        full = self.fleet.workspace.absolute(self.fleet.paths[note_id])
        return next((change.new for change in plan.files if change.absolute == full), None)

    def _usable(self, gate_of: GateOf) -> OpenGate | None:
        """Keys can be suggested without a gate, and the check of the draft says why it cannot run."""
        try:
            gate = self.view.shared(gate_of)
            return gate if gate and gate.can_judge(self.fleet) else None
        except ChangedWhileReadError:
            raise
        except KbcheckError:
            return None
