"""Every suggestion for one fleet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from kbcheck.evaluation.grading import Grading
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.gating.result import GateRegression
from kbcheck.index.build import changed_notes
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import NOTE, FleetView
from kbcheck.linting.selection import Selection
from kbcheck.note.model import Note
from kbcheck.suggest.edit.disk import file_changes
from kbcheck.suggest.edit.safe_fixes import UNREAD, mend_notes
from kbcheck.suggest.gate_repair import (
    AliasRemoval,
    GateRepair,
    OpenGate,
    Option,
    gate_from,
    open_gate,
    without_lines,
)
from kbcheck.suggest.grouping import SuggestionBuilder
from kbcheck.suggest.moves import GATE, KEYLESS, MORE_KEYS, Move
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.propose.bad_keys import narrower_phrases
from kbcheck.suggest.propose.context import ProposalContext, editable_notes
from kbcheck.suggest.propose.questions import moves_towards
from kbcheck.suggest.propose.unhelped import unhelped
from kbcheck.suggest.result import TAKE, TAKE_REST, Effect, Offer, Plan, Step, Suggestion
from kbcheck.suggest.search.bundles import BundleEffects, Prepared, bundles_of
from kbcheck.suggest.search.loop import SearchLoop
from kbcheck.suggest.search.review import KeyReview
from kbcheck.suggest.search.verify import Faults, Gate, Verifier, every_rule, view_of
from kbcheck.suggest.trial.draft import index_with
from kbcheck.suggest.trial.effect import Effects, is_good, usable_gold
from kbcheck.suggest.trial.trials import MoveTrials
from kbcheck.suggest.trial.wordings import Wordings

_CLEAR_GAIN = 3  # probes


class Planner:
    def __init__(
        self, start: FleetView, note_ids: Sequence[str], options: SuggestOptions, gate: OpenGate | None = None
    ) -> None:
        """`gate` stands in for that of the last commit."""
        self._start = start
        self._fleet = start.fleet
        self._note_ids = note_ids
        self._options = options
        self._effects = Effects(start.fleet, start.index, usable_gold(start.fleet))
        self._gate = gate or (open_gate(start.fleet) if options.use_git else None)
        self._prepared: dict[str, Prepared] = {}
        self._obstacle: str | None = None  # set if the gate fails, and no repair was found

    def plan(self, findings: Sequence[LintFinding]) -> Plan:
        self._read_unread_keys(findings)
        repair = self._repair_gate(findings)
        base, found = self._base(findings)
        context, trials_from, start = self._begin(base, found, repair)
        loop = SearchLoop(context, found, repair)
        verifier = Verifier(
            base,
            self._effects.on(start.index),
            context.trials.wordings,
            self._judge(base),
            self._options.lint,
        )
        pinned = self._effects.on(self._start.index.what_if(size=start.index.size))
        measured = BundleEffects(pinned, base.fleet, self._options.allow_trades)
        known = [FleetView(self._gate.control)] if self._gate and repair else []

        def faults_of(moves: Sequence[Move]) -> Faults:
            if len(moves) == len(repair):
                return {}
            return verifier.faults(moves, known) or self._losses(moves, verifier, measured)

        moves = [*repair, *loop.search(start, trials_from)]
        context.start_over(trials_from(start))
        moves = loop.settle(moves, faults_of)
        if self._options.ask:
            context.start_over(self._begin(base, found, [])[0].trials)
            moves = self._writable(
                KeyReview(context, self._effects, self._options.ask).choose(moves), verifier
            )
        builder = SuggestionBuilder(self._fleet, findings, self._prepared, verifier.renderer, moves)
        bundles = bundles_of(moves, self._prepared, verifier.renderer)
        suggestions: list[Suggestion] = []
        for bundle in bundles:
            effect, needs_others = measured.of(bundle, bundles)
            suggestions.append(builder.suggestion(bundle)._replace(effect=effect, needs_others=needs_others))
        after = view_of(self._start, self._fleet.patched(builder.files))
        self._notice_failing_gate(after)
        self._notice_keyless(context)
        effect = (
            self._effects.of(after.index, changed_notes(self._fleet, after.fleet))
            if moves or self._prepared
            else Effect()
        )
        return Plan(
            self._fleet.workspace.shown(self._fleet.root),
            suggestions,
            file_changes(self._fleet, builder.files),
            effect,
            gold_rows=len(self._effects.gold),
            sentences=0 if self._effects.gold else effect.probes,
            kept_back=loop.kept_back if suggestions and not self._options.ask else None,
            languages=context.corpus.languages,
            unhelped=[]
            if self._options.ask
            else unhelped(context, after.index, findings, suggestions, loop.misses),
        )

    def _read_unread_keys(self, findings: Sequence[LintFinding]) -> None:
        """Keys that are written and not read come first, since everything else depends on them."""
        fleet, index = self._fleet, self._start.index
        mended = mend_notes(fleet, findings, self._options.lint, [UNREAD], is_bold=True)
        after = fleet.patched({fleet.paths[note_id]: one.data for note_id, one in mended.items()})
        notes: dict[str, Note] = {}
        for note_id, one in mended.items():
            path, tried = fleet.paths[note_id], {**notes, note_id: after.note(note_id)}
            effect = self._effects.on_gold(index.what_if(tried), tried) if self._effects.gold else Effect()
            if effect.fails_gate and not (self._options.allow_trades and effect.net > 0):
                shown = fleet.workspace.shown(path)
                fleet.workspace.notice(
                    f"{shown}: reading its unread keys would fail the gate; `--fix` says how"
                )
            elif self._prepare(
                path, Prepared(one.data, UNREAD, [Step(None, None, text) for _, text in one.steps])
            ):
                notes = tried

    def _prepare(self, path: str, prepared: Prepared) -> bool:
        if ask := self._options.ask:
            step = Step(
                None,
                None,
                "; ".join(f"remove `{one.old}`" if one.old else one.origin for one in prepared.steps),
            )
            after = view_of(self._start, self._fleet.patched({path: prepared.data}))
            effect = self._effects.of(after.index, changed_notes(self._fleet, after.fleet))
            if ask(Offer(self._fleet.workspace.shown(path), prepared.topic, step, effect)).action not in (
                TAKE,
                TAKE_REST,
            ):
                return False
        self._prepared[path] = prepared
        return True

    def _base(self, findings: Sequence[LintFinding]) -> tuple[FleetView, Sequence[LintFinding]]:
        """The fleet with the prepared files, and its findings."""
        if not self._prepared:
            return self._start, findings
        base = view_of(
            self._start, self._fleet.patched({path: one.data for path, one in self._prepared.items()})
        )
        return base, lint_files(
            base, [self._fleet.paths[note_id] for note_id in self._note_ids], self._options.lint
        )

    def _begin(
        self, base: FleetView, findings: Sequence[LintFinding], repair: Sequence[Move]
    ) -> tuple[ProposalContext, Callable[[Grading], MoveTrials], Grading]:
        fleet, options = base.fleet, self._options
        repaired = {move.note_id for move in repair}
        editable = editable_notes(fleet, self._note_ids, findings, every_rule(options.lint), repaired)
        # Moves are tried at the N that the fleet will have, once the notes without keys have some.
        size = base.index.size + sum(not fleet.note(note_id).keys for note_id in editable)
        index = index_with(base.index.what_if(size=size), repair)
        start = self._effects.on(index).grading
        trials_from = partial(
            MoveTrials,
            fleet,
            wordings=Wordings(index, fleet.paths),
            allow_trades=options.allow_trades,
            accepted=self._gate.accepted_questions(fleet) if self._gate else (),
        )
        return ProposalContext(fleet, editable, options, trials_from(start)), trials_from, start

    def _repair_gate(self, findings: Sequence[LintFinding]) -> list[Move]:
        base, found = self._base(findings)
        if self._gate is None or self._gate.verdict(base.fleet, quick=True).passed:
            return []
        verdict = self._gate.verdict(base.fleet)
        is_trade = sum(map(is_good, verdict.after)) > sum(map(is_good, verdict.before))
        if self._options.lint.select is not None or (self._options.allow_trades and is_trade):
            self._gate = None
            return []
        context = self._begin(base, found, [])[0]
        # Text may have moved to a note that the config lets go without keys.
        request = every_rule(self._options.lint)
        every_note = editable_notes(base.fleet, self._note_ids, found, request, set(self._note_ids))
        paths = {base.fleet.paths[note_id] for note_id in every_note}

        def propose(regression: GateRegression) -> Iterator[Move]:
            for note_id in regression.after.row.answers if regression.after and regression.subject else ():
                if note_id in context.editable:
                    yield from moves_towards(context, note_id, regression.subject, GATE)

        repairer = GateRepair(
            self._gate, base, lambda path: path in paths or path.endswith(ALIAS_FILE), self._options.lint
        )
        repair: list[Option] | None = repairer.repair(propose, partial(narrower_phrases, context))
        if repair is None:
            self._obstacle = repairer.obstacle
            return []
        for path, data in without_lines(base.fleet, repair).items():
            gone = [one.text for one in repair if isinstance(one, AliasRemoval) and one.path == path]
            self._prepare(
                path, Prepared(data, GATE, [Step(text, None, "added since the last commit") for text in gone])
            )
        return [option for option in repair if isinstance(option, Move)]

    def _judge(self, base: FleetView) -> Gate:
        """The gate that the next commit meets or, where that fails already, the same one from here on."""
        gate = self._gate if self._gate and self._obstacle is None else gate_from(base)
        if self._options.allow_trades:
            return gate.verdict_on_notes
        return partial(gate.verdict, quick=True)

    def _losses(self, moves: Sequence[Move], verifier: Verifier, measured: BundleEffects) -> Faults:
        bundles, faults = bundles_of(moves, self._prepared, verifier.renderer), {}
        for bundle in self._options.track(bundles, "Measuring"):
            effect, _ = measured.of(bundle, bundles)
            # A line that passes was somebody's choice, and is not worth their time for a slight gain.
            is_slight = bundle.topic == MORE_KEYS and effect.net <= 0 and effect.probes_net < _CLEAR_GAIN
            if effect.is_loss or is_slight:
                faults.update(
                    dict.fromkeys(bundle.moves, "it gains too few questions for those that it loses")
                )
        return faults

    def _writable(self, moves: Sequence[Move], verifier: Verifier) -> list[Move]:
        unwritable = verifier.renderer.files(moves)[1]
        for move in unwritable:
            shown = self._fleet.workspace.shown(verifier.renderer.path_of(move))
            self._fleet.workspace.notice(
                f"{shown} cannot hold `{move.new or move.origin}`, so that is left out"
            )
        return [move for move in moves if move not in unwritable]

    def _notice_keyless(self, context: ProposalContext) -> None:
        fleet, request = context.fleet, self._options.lint
        selection = Selection(fleet.settings, request)
        left = [
            fleet.paths[note_id]
            for note_id in self._note_ids
            if not fleet.note(note_id).keys and not fleet.is_exempt(note_id)
        ]
        rules = (selection.for_file(path, NOTE).rules for path in left)
        count = sum(bool(own) and all(one.rule.code != KEYLESS for one in own) for own in rules)
        if count and request.select is None and not request.ignore:
            fleet.workspace.notice(
                f"notes without keys ({count:,}) are left alone, since the config turns {KEYLESS} off; "
                f"add `--extend-select {KEYLESS}` to give them some"
            )

    def _notice_failing_gate(self, after: FleetView) -> None:
        if self._gate and self._obstacle is not None:
            passes = self._gate.verdict(after.fleet, quick=True).passed
            why = f": {self._obstacle}" if self._obstacle and not passes else ""
            outcome = "it passes with all the suggestions" if passes else "see `kbcheck gate`"
            self._fleet.workspace.notice(
                f"the gate fails, and no small edit of keys mends it{why}; {outcome}"
            )
