"""Every suggestion for one fleet."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.open_gate import OpenGate
from kbcheck.index.build import changed_notes
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import NOTE, FleetView
from kbcheck.linting.selection import Selection
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.edit.disk import file_changes
from kbcheck.suggest.grouping import SuggestionBuilder
from kbcheck.suggest.moves import KEYLESS, Move
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.preparation import Preparation
from kbcheck.suggest.propose.unhelped import unhelped
from kbcheck.suggest.result import Effect, Plan
from kbcheck.suggest.search.bundles import BundleEffects, bundles_of
from kbcheck.suggest.search.loop import SearchLoop
from kbcheck.suggest.search.review import KeyReview
from kbcheck.suggest.search.verify import Faults, Verifier, view_of


def plan_fleet(
    start: FleetView,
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
    known = [FleetView(prepared.gate.control)] if prepared.gate and repair else []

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
    effect = effects.of(after.index, changed_notes(fleet, after.fleet)) if bundles else Effect()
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
