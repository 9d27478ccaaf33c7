"""Every suggestion for one fleet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.ask.grading import Grading
from kbcheck.errors import KbcheckError
from kbcheck.fix.apply import Renderer
from kbcheck.fix.choose import (
    Bundle,
    BundleEffects,
    Faults,
    Gate,
    KeyReview,
    Prepared,
    SearchLoop,
    Verifier,
    bundles_of,
    every_rule,
    step_of,
    view_of,
)
from kbcheck.fix.edit import Splice, file_changes
from kbcheck.fix.proposals import ProposalContext, editable_notes, narrower_phrases
from kbcheck.fix.questions import moves_towards, unhelped
from kbcheck.fix.repair import AliasRemoval, GateRepair, without_lines
from kbcheck.fix.result import (
    GATE,
    KEYLESS,
    TAKE,
    TAKE_REST,
    THIN,
    EditImpact,
    Move,
    Offer,
    Plan,
    Step,
    Suggestion,
    SuggestOptions,
    refusals_in,
)
from kbcheck.fix.safe import UNREAD, mend_notes
from kbcheck.fix.trials import ImpactMeter, MoveTrials, Wordings, index_with, usable_gold
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.gating.result import Loss, NoteLoss
from kbcheck.gating.run import OpenGate, gate_from, gate_from_head
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import NOTE, Edit, LintContext, LintFinding
from kbcheck.linting.selection import Selection
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import Note
from kbcheck.search.build import changed_notes


class SuggestionBuilder:
    def __init__(
        self,
        fleet: Fleet,
        findings: Sequence[LintFinding],
        prepared: Mapping[str, Prepared],
        renderer: Renderer,
        moves: Sequence[Move],
    ) -> None:
        """`fleet` has the files as they are, and `renderer` has them prepared."""
        self._fleet = fleet
        self._prepared = prepared
        self._originals = Renderer(fleet)
        self._rendered = renderer.files(moves)[0]
        self._findings: dict[str | None, list[LintFinding]] = {}
        for finding in findings:
            self._findings.setdefault(finding.note_id, []).append(finding)
        self.files = {path: one.data for path, one in prepared.items()}
        self.files.update((path, one.data) for path, one in self._rendered.items())

    def suggestion(self, bundle: Bundle, effect: EditImpact, needs_others: bool) -> Suggestion:
        fleet = self._fleet
        prepared = [self._prepared[path] for path in bundle.whole_files if path in self._prepared]
        steps = [*(step for one in prepared for step in one.steps), *map(step_of, bundle.moves)]
        note_ids = [*(move.note_id for move in bundle.moves), *map(fleet.id_at, bundle.whole_files)]
        note_id = next((one for one in note_ids if one in fleet.paths), None)
        mended = [one for one in self._findings.get(note_id, ()) if note_id and _mends(bundle, one)]
        questions = [question for move in bundle.moves if not move.old for question in move.questions]
        edits, distinct = tuple(self._edits(bundle)), list(dict.fromkeys(questions))
        return Suggestion(bundle.topic, note_id, steps, edits, mended, distinct, effect, needs_others)

    def _edits(self, bundle: Bundle) -> Iterator[Edit]:
        for path in bundle.whole_files:
            yield self._edit(path, self._originals.document(path).splice_to(self.files[path]))
        splices: list[tuple[str, Splice]] = []
        for move in bundle.moves:
            path = self._originals.path_of(move)
            for splice in [] if path in bundle.whole_files else (self._rendered[path].splices or {})[move]:
                if splices and splices[-1][0] == path and splices[-1][1][:2] == splice[:2]:
                    splice = splice._replace(replacement=splices.pop()[1].replacement + splice.replacement)
                splices.append((path, splice))
        yield from (self._edit(path, splice) for path, splice in splices)

    def _edit(self, path: str, splice: Splice) -> Edit:
        document, workspace = self._originals.document(path), self._fleet.workspace
        shown = workspace.shown(path)
        places = (*document.position(splice.start), *document.position(splice.end))
        return Edit(shown, path if workspace.repository else shown, *places, splice.replacement)


def _mends(bundle: Bundle, finding: LintFinding) -> bool:
    if finding.key is None:
        if bundle.topic == GATE and finding.code in (THIN, KEYLESS):
            return any(move.new and not move.old for move in bundle.moves)
        return finding.code in (bundle.topic, *(move.topic for move in bundle.moves))
    changed = [move.old for move in bundle.moves if move.old]
    if bundle.whole_files:
        return any(key.text == finding.key for key in changed)
    return any((key.line, key.column) == (finding.line, finding.column) for key in changed)


class SearchStart(NamedTuple):
    context: ProposalContext
    grading: Grading
    new_trials: Callable[[Grading], MoveTrials]


class Preparation:
    def __init__(
        self,
        start: LintContext,
        note_ids: Sequence[str],
        findings: Sequence[LintFinding],
        options: SuggestOptions,
        gate: OpenGate | None,
    ) -> None:
        """`gate` stands in for that of the last commit."""
        self.effects = ImpactMeter(start.fleet, start.index, usable_gold(start.fleet))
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
        return gate.verdict_on_notes if self._options.allow_trades else gate.verdict

    def notice_failing_gate(self, after: LintContext) -> None:
        if self.gate is None or not (self._options.ask or self._obstacle is not None):
            return
        passes, notice = self.gate.verdict(after.fleet).passed, self._fleet.workspace.notice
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
            effect = self.effects.on_gold(index.what_if(tried), tried) if self.effects.gold else EditImpact()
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
        if self.gate is None or self.gate.verdict(base.fleet).passed:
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

        def propose(regression: Loss) -> Iterator[Move]:
            if isinstance(regression, NoteLoss) or not (regression.after and regression.subject):
                return
            for note_id in regression.after.row.answers:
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


def _gate_of_last_commit(view: LintContext) -> OpenGate | None:
    try:
        gate = gate_from_head(view.fleet, view.index)
        return gate if gate and gate.can_judge(view.fleet) else None
    except KbcheckError as error:
        view.fleet.workspace.notice(f"could not see whether the gate passes: {error}")
        return None


def plan_fleet(
    start: LintContext,
    note_ids: Sequence[str],
    findings: Sequence[LintFinding],
    options: SuggestOptions,
    gate: OpenGate | None = None,
) -> Plan:
    """`gate` stands in for that of the last commit."""
    fleet, prepared = start.fleet, Preparation(start, note_ids, findings, options, gate)
    base, effects, repair = prepared.base, prepared.effects, prepared.repair
    context, grading, new_trials = prepared.start_search(repair)
    loop = SearchLoop(context, prepared.findings, repair)
    wordings = context.trials.wordings
    verifier = Verifier(base, effects.on(grading.index), wordings, prepared.next_gate(), options.lint)
    renderer = verifier.renderer
    pinned = effects.on(start.index.what_if(size=grading.index.size))
    measured = BundleEffects(pinned, base.fleet, options.allow_trades)
    known = [LintContext(prepared.gate.control)] if prepared.gate and repair else []

    def faults_of(moves: Sequence[Move]) -> Faults:
        if len(moves) == len(repair):
            return {}
        return verifier.faults(moves, known) or measured.losses(
            bundles_of(moves, prepared.files, renderer), options.track
        )

    moves = [*repair, *loop.search(grading, new_trials)]
    context.start_over(new_trials(grading))
    moves = loop.settle(moves, faults_of)
    if options.ask:
        context.start_over(prepared.start_search([]).context.trials)
        moves = _writable(fleet, KeyReview(context, effects, options.ask).choose(moves), renderer)
    builder = SuggestionBuilder(fleet, findings, prepared.files, renderer, moves)
    bundles = bundles_of(moves, prepared.files, renderer)
    suggestions = [builder.suggestion(bundle, *measured.of(bundle, bundles)) for bundle in bundles]
    after = view_of(start, fleet.patched(builder.files))
    prepared.notice_failing_gate(after)
    _notice_keyless(base.fleet, note_ids, options.lint)
    effect = effects.of(after.index, changed_notes(fleet, after.fleet)) if bundles else EditImpact()
    return Plan(
        fleet.workspace.shown(fleet.root),
        suggestions,
        file_changes(fleet, builder.files),
        effect,
        gold_rows=len(effects.gold),
        sentences=0 if effects.gold else effect.probes,
        kept_back=loop.kept_back if suggestions and not options.ask else None,
        languages=context.corpus.languages,
        unhelped=[] if options.ask else unhelped(context, after.index, findings, suggestions, loop.misses),
    )


def _writable(fleet: Fleet, moves: Sequence[Move], renderer: Renderer) -> list[Move]:
    unwritable = renderer.files(moves)[1]
    for move in unwritable:
        shown = fleet.workspace.shown(renderer.path_of(move))
        fleet.workspace.notice(f"{shown} cannot hold `{move.new or move.origin}`, so that is left out")
    return [move for move in moves if move not in unwritable]


def _notice_keyless(fleet: Fleet, note_ids: Sequence[str], request: LintRequest) -> None:
    selection = Selection(fleet.settings, request)
    left = [fleet.paths[one] for one in note_ids if not fleet.note(one).keys and not fleet.is_exempt(one)]
    rules = (selection.for_file(path, NOTE).rules for path in left)
    count = sum(bool(own) and all(one.rule.code != KEYLESS for one in own) for own in rules)
    if count and request.select is None and not request.ignore:
        fleet.workspace.notice(
            f"notes without keys ({count:,}) are left alone, since the config turns {KEYLESS} off; "
            f"add `--extend-select {KEYLESS}` to give them some"
        )
