"""What comes before the search for keys: making unread keys readable, and mending a gate that fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.evaluation.grading import Grading
from kbcheck.gating.open_gate import OpenGate, gate_from, gate_from_head
from kbcheck.gating.result import GateRegression
from kbcheck.gold.rows import find_gold_paths, read_gold
from kbcheck.index.build import changed_notes
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import FleetView
from kbcheck.note.model import Note
from kbcheck.suggest.edit.safe_fixes import UNREAD, mend_notes
from kbcheck.suggest.gate_repair import AliasRemoval, GateRepair, without_lines
from kbcheck.suggest.moves import GATE, Move, refusals_in
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.propose.bad_keys import narrower_phrases
from kbcheck.suggest.propose.context import ProposalContext, editable_notes
from kbcheck.suggest.propose.questions import moves_towards
from kbcheck.suggest.result import TAKE, TAKE_REST, Effect, Offer, Step
from kbcheck.suggest.search.bundles import Prepared
from kbcheck.suggest.search.verify import Gate, every_rule, view_of
from kbcheck.suggest.trial.draft import index_with
from kbcheck.suggest.trial.effect import Effects, usable_gold
from kbcheck.suggest.trial.trials import MoveTrials
from kbcheck.suggest.trial.wordings import Wordings


class SearchStart(NamedTuple):
    context: ProposalContext
    grading: Grading
    new_trials: Callable[[Grading], MoveTrials]


class Preparation:
    def __init__(
        self,
        start: FleetView,
        note_ids: Sequence[str],
        findings: Sequence[LintFinding],
        options: SuggestOptions,
        gate: OpenGate | None,
    ) -> None:
        """`gate` stands in for that of the last commit."""
        self.effects = Effects(start.fleet, start.index, usable_gold(start.fleet))
        self.gate = gate or (_gate_of_last_commit(start) if options.use_git else None)
        self.files: dict[str, Prepared] = {}
        self.base, self.findings = start, findings  # with those files
        self._start = start
        self._fleet = start.fleet
        self._note_ids = note_ids
        self._options = options
        self._obstacle: str | None = None  # set if the gate fails, and no repair was found
        self._read_unread_keys()
        self.repair = self._repair_gate()

    def start_search(self, repair: Sequence[Move]) -> SearchStart:
        fleet, index, options = self.base.fleet, self.base.index, self._options
        repaired = {move.note_id for move in repair}
        editable = editable_notes(fleet, self._note_ids, self.findings, every_rule(options.lint), repaired)
        # Moves are tried at the N that the fleet will have, once the notes without keys have some.
        size = index.size + sum(not fleet.note(note_id).keys for note_id in editable)
        index = index_with(index.what_if(size=size), repair)
        grading = self.effects.on(index).grading
        new_trials = partial(
            MoveTrials,
            fleet,
            wordings=Wordings(index, fleet.paths),
            allow_trades=options.allow_trades,
            accepted=self.gate.accepted_questions(fleet) if self.gate else (),
        )
        return SearchStart(
            ProposalContext(fleet, editable, options, new_trials(grading)), grading, new_trials
        )

    def next_gate(self) -> Gate:
        """The one that the next commit meets or, where that fails already, the same one from here on."""
        gate = self.gate
        if gate is None or self._obstacle is not None:
            fleet = self.base.fleet
            files = {path: read_gold(fleet, path) for path in find_gold_paths(fleet)}
            sound = [path for path, gold in files.items() if gold.rows and not (gold.faults or gold.unknown)]
            gate = gate_from(fleet, self.base.index, sound)
        return gate.verdict_on_notes if self._options.allow_trades else partial(gate.verdict, quick=True)

    def notice_failing_gate(self, after: FleetView) -> None:
        if self.gate is None or not (self._options.ask or self._obstacle is not None):
            return
        passes, notice = self.gate.verdict(after.fleet, quick=True).passed, self._fleet.workspace.notice
        if self._options.ask and not passes:
            notice("the gate fails with what you took; `kbcheck gate` says why")
        elif self._obstacle is not None:
            why = f": {self._obstacle}" if self._obstacle and not passes else ""
            outcome = "it passes with all the suggestions" if passes else "see `kbcheck gate`"
            notice(f"the gate fails, and no small edit of keys mends it{why}; {outcome}")

    def _read_unread_keys(self) -> None:
        """Keys that are written and not read come first, since everything else depends on them."""
        fleet, index = self._fleet, self._start.index
        unread = [one for one in self.findings if one.code == UNREAD and one.note_id]
        wanted = [
            one for one in unread if all(said.key for said in refusals_in(fleet.note(one.note_id or "")))
        ]
        mended = mend_notes(fleet, wanted, self._options.lint, [UNREAD], is_bold=True)
        after = fleet.patched({fleet.paths[note_id]: one.data for note_id, one in mended.items()})
        notes: dict[str, Note] = {}
        for note_id, one in mended.items():
            path, tried = fleet.paths[note_id], {**notes, note_id: after.note(note_id)}
            effect = self.effects.on_gold(index.what_if(tried), tried) if self.effects.gold else Effect()
            steps = [Step(None, None, text) for _, text in one.steps]
            if effect.fails_gate and not (self._options.allow_trades and effect.net > 0):
                shown = fleet.workspace.shown(path)
                fleet.workspace.notice(
                    f"{shown}: reading its unread keys would fail the gate; `--fix` says how"
                )
            elif self._take(path, Prepared(one.data, UNREAD, steps)):
                notes = tried
        self._lint_files()

    def _repair_gate(self) -> list[Move]:
        base, request = self.base, self._options.lint
        if self.gate is None or self.gate.verdict(base.fleet, quick=True).passed:
            return []
        verdict = self.gate.verdict(base.fleet)
        is_trade = sum(one.is_good for one in verdict.after) > sum(one.is_good for one in verdict.before)
        if request.select is not None or (self._options.allow_trades and is_trade):
            self.gate = None
            return []
        context = self.start_search([]).context
        # Text may have moved to a note that the config lets go without keys.
        every_note = editable_notes(
            base.fleet, self._note_ids, self.findings, every_rule(request), set(self._note_ids)
        )

        def propose(regression: GateRegression) -> Iterator[Move]:
            for note_id in regression.after.row.answers if regression.after and regression.subject else ():
                if note_id in context.editable:
                    yield from moves_towards(context, note_id, regression.subject, GATE)

        repairer = GateRepair(self.gate, base, every_note, context.refusal, request)
        repair = repairer.repair(propose, partial(narrower_phrases, context))
        if repair is None:
            self._obstacle = repairer.obstacle
            return []
        shortened = without_lines(base.fleet, repair)
        for path, data in shortened.items():
            gone = [one.text for one in repair if isinstance(one, AliasRemoval) and one.path == path]
            steps = [Step(text, None, "added since the last commit") for text in gone]
            self._take(path, Prepared(data, GATE, steps))
        if shortened:
            self._lint_files()
        return [option for option in repair if isinstance(option, Move)]

    def _take(self, path: str, prepared: Prepared) -> bool:
        if ask := self._options.ask:
            done = "; ".join(f"remove `{one.old}`" if one.old else one.origin for one in prepared.steps)
            after = view_of(self._start, self._fleet.patched({path: prepared.data}))
            effect = self.effects.of(after.index, changed_notes(self._fleet, after.fleet))
            offer = Offer(self._fleet.workspace.shown(path), prepared.topic, Step(None, None, done), effect)
            if ask(offer).action not in (TAKE, TAKE_REST):
                return False
        self.files[path] = prepared
        return True

    def _lint_files(self) -> None:
        if self.files:
            fleet = self._fleet.patched({path: one.data for path, one in self.files.items()})
            self.base = view_of(self._start, fleet)
            paths = [self._fleet.paths[note_id] for note_id in self._note_ids]
            self.findings = lint_files(self.base, paths, self._options.lint)


def _gate_of_last_commit(view: FleetView) -> OpenGate | None:
    try:
        gate = gate_from_head(view.fleet, view.index)
        return gate if gate and gate.can_judge(view.fleet) else None
    except KbcheckError as error:
        view.fleet.workspace.notice(f"could not see whether the gate passes: {error}")
        return None
