"""Every suggestion for one fleet, and why a note without keys was given none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import GateRegression
from kbcheck.index.similar_keys import SimilarKeys
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.registry import rule_named
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import NOTE, FleetView
from kbcheck.linting.selection import Selection
from kbcheck.misses.log import read_misses
from kbcheck.note.model import Note
from kbcheck.progress import Track
from kbcheck.suggest.edit.disk import file_changes
from kbcheck.suggest.edit.first_line import foreign_front_matter_end
from kbcheck.suggest.edit.safe_fixes import UNREAD, mend_notes
from kbcheck.suggest.gate_repair import (
    AliasRemoval,
    GateRepair,
    OpenGate,
    Option,
    failing_gate,
    without_lines,
)
from kbcheck.suggest.grouping import Prepared, SuggestionBuilder
from kbcheck.suggest.moves import GATE, KEYLESS, THIN, Move
from kbcheck.suggest.propose.bad_keys import narrower_phrases
from kbcheck.suggest.propose.context import KeyCountRange, ProposalContext
from kbcheck.suggest.propose.more_keys import can_reach_minimum, has_keys_of_its_own
from kbcheck.suggest.propose.questions import moves_towards
from kbcheck.suggest.result import Plan, Step
from kbcheck.suggest.search.loop import Brief, Search, SearchLoop
from kbcheck.suggest.search.verify import every_rule, takes_short_lines, view_of
from kbcheck.suggest.trial.draft import change_to
from kbcheck.suggest.trial.effect import (
    GoldEffects,
    SentenceEffects,
    accepted_questions,
    is_good,
    usable_gold,
)
from kbcheck.suggest.trial.trials import Terms


def why_left_keyless(context: ProposalContext, moves: Sequence[Move], allow_trades: bool) -> Iterator[str]:
    """One notice for each reason."""
    fleet, opened = context.fleet, {move.note_id for move in moves}
    by_reason: dict[str, list[str]] = {}
    for note_id in context.editable:
        if note_id not in opened and not fleet.note(note_id).keys:
            by_reason.setdefault(_reason(context, note_id, allow_trades), []).append(note_id)
    for reason, note_ids in by_reason.items():
        yield no_keys_for([fleet.workspace.shown(fleet.paths[note_id]) for note_id in note_ids], reason)


def no_keys_for(paths: Sequence[str], reason: str) -> str:
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return f"no keys for {paths[0]}{more}: {reason}"


def _reason(context: ProposalContext, note_id: str, allow_trades: bool) -> str:
    if note_id in context.trials.stopped_by_gate:
        is_trade = not allow_trades and note_id in context.trials.tradable
        return "a line would fail the gate" + " (see --allow-trades)" * is_trade
    if not has_keys_of_its_own(context, note_id):
        return "its text has no telling key that it would win; write some by hand"
    minimum = context.editable[note_id].minimum
    if minimum and (note_id in context.trials.banned or not can_reach_minimum(context, note_id)):
        advice = f"`--ignore {THIN}` allows a shorter one"
        return f"fewer than {minimum} telling words, so a line would raise {THIN}; {advice}"
    return "its keys or its title would take or weaken another note's key (K04, K05); write some by hand"


class SuggestOptions(NamedTuple):
    lint: LintRequest
    allow_trades: bool = False
    use_misses: bool = True


class Planner:
    def __init__(self, fleet: Fleet, note_ids: Sequence[str], wishes: SuggestOptions, track: Track) -> None:
        self._start = FleetView(fleet)
        self._fleet = fleet
        self._note_ids = note_ids
        self._wishes = wishes
        self._track = track
        self._unrepaired: OpenGate | None = None
        self._obstacle = ""
        self._foreign: dict[str, None] = {}  # the paths of pages with front matter in TOML or JSON
        self._gold = usable_gold(fleet)
        self._accepted = accepted_questions(fleet) if self._gold else frozenset()
        self._yardstick = GoldEffects(self._start.index, self._gold, fleet.settings.gate)

    def plan(self, findings: Sequence[LintFinding]) -> Plan:
        fleet, wishes = self._fleet, self._wishes
        prepared = self._mended(findings)
        base, found, search = self._begin(prepared, findings)
        repair = self._repair(base, search) if self._gold and wishes.lint.select is None else []
        if shorter := without_lines(base.fleet, repair):
            for path, data in shorter.items():
                gone = [one.text for one in repair if isinstance(one, AliasRemoval) and one.path == path]
                prepared[path] = Prepared(
                    data, GATE, [Step(text, None, "added since the last commit") for text in gone]
                )
            base, found, search = self._begin(prepared, findings)
        moves = [option for option in repair if isinstance(option, Move)]
        settled = SearchLoop(base, search, self._yardstick, moves, wishes.lint).settle(found)
        if self._foreign:
            fleet.workspace.notice(
                no_keys_for(list(self._foreign), "only front matter in YAML is read or edited")
            )
        if settled.has_given_up:
            fleet.workspace.notice("no set of suggestions was sound as a whole; try fewer notes at a time")
        else:
            for notice in why_left_keyless(search.context, settled.moves, wishes.allow_trades):
                fleet.workspace.notice(notice)
        offering = SuggestionBuilder(self._start, prepared, base.fleet, settled.moves)
        plan = Plan(
            fleet.workspace.shown(fleet.root),
            gold_rows=len(self._gold),
            languages=search.corpus.languages.codes,
        )
        if self._unrepaired:
            passes = self._unrepaired.verdict(fleet.patched(offering.files)).passed
            outcome = "it passes with all the suggestions" if passes else "see `kbcheck gate`"
            why = f": {self._obstacle}" if self._obstacle and not passes else ""
            fleet.workspace.notice(f"the gate fails, and no small edit of keys mends it{why}; {outcome}")
        if not offering.files:
            return plan
        yardstick = self._yardstick if self._gold else SentenceEffects(self._start.index, search.sentences)
        return plan._replace(
            suggestions=offering.suggestions(findings, yardstick, wishes.allow_trades, self._track),
            files=file_changes(fleet, offering.files),
            effect=yardstick.effect_of(offering.whole_change()),
            sentences=0 if self._gold else len(search.sentences),
            kept_back=settled.kept_back,
        )

    def _mended(self, findings: Sequence[LintFinding]) -> dict[str, Prepared]:
        """Keys that are written and not read come first, since everything else depends on them."""
        fleet = self._fleet
        mended = mend_notes(fleet, findings, self._wishes.lint, [UNREAD], is_bold=True)
        after = fleet.patched({fleet.paths[note_id]: one.data for note_id, one in mended.items()})
        prepared: dict[str, Prepared] = {}
        notes: dict[str, Note] = {}
        for note_id, (data, steps) in mended.items():
            change = change_to(self._start.index, {**notes, note_id: after.note(note_id)}, (), None)
            effect = self._yardstick.effect_of(change)
            if effect.fails_gate and not (self._wishes.allow_trades and effect.net > 0):
                shown = fleet.workspace.shown(fleet.paths[note_id])
                fleet.workspace.notice(
                    f"{shown}: reading its unread keys would fail the gate; `--fix` says how"
                )
                continue
            notes[note_id] = after.note(note_id)
            prepared[fleet.paths[note_id]] = Prepared(
                data, UNREAD, [Step(None, None, text) for _, text in steps]
            )
        return prepared

    def _begin(
        self, prepared: dict[str, Prepared], findings: Sequence[LintFinding]
    ) -> tuple[FleetView, Sequence[LintFinding], Search]:
        base, request = self._start, self._wishes.lint
        if prepared:
            base = view_of(base, self._fleet.patched({path: one.data for path, one in prepared.items()}))
            findings = lint_files(base, [self._fleet.paths[note_id] for note_id in self._note_ids], request)
        only_findings = request.select is not None
        brief = Brief(
            dict(self._editable(base.fleet, findings)),
            read_misses(base.fleet) if self._wishes.use_misses and not only_findings else (),
            only_findings,
            Terms(self._wishes.allow_trades, base.fleet.settings.gate.overlap_tolerance, self._accepted),
        )
        return base, findings, Search(base.fleet, base.index, brief, self._track)

    def _editable(self, fleet: Fleet, findings: Sequence[LintFinding]) -> Iterator[tuple[str, KeyCountRange]]:
        selection = Selection(fleet.settings, every_rule(self._wishes.lint))
        found = {(finding.note_id, finding.code) for finding in findings}
        thin = rule_named(THIN)
        usual = KeyCountRange(0, thin.options["target"] if thin else 0)
        for note_id in self._note_ids:
            note, rules = fleet.note(note_id), selection.for_file(fleet.paths[note_id], NOTE).rules
            has_keys = bool(note.keys) or ((note_id, KEYLESS) in found and not note.unread)
            if has_keys and not note.keys and foreign_front_matter_end(fleet.lines(fleet.paths[note_id])):
                self._foreign[fleet.workspace.shown(fleet.paths[note_id])] = None
            elif rules and has_keys and not note.faults and (note_id, UNREAD) not in found:
                options = next((active.options for active in rules if active.rule.code == THIN), None)
                if options is None or fleet.is_exempt(note_id):
                    yield note_id, usual
                    continue
                minimum, target = options["minimum"], max(options["minimum"], options["target"])
                is_short = not note.keys and takes_short_lines(self._wishes.lint)
                yield (
                    note_id,
                    KeyCountRange(0, target, minimum) if is_short else KeyCountRange(minimum, target),
                )

    def _repair(self, base: FleetView, search: Search) -> list[Option]:
        fleet = base.fleet
        failing = failing_gate(fleet)
        if failing is None:
            return []
        opened, verdict = failing
        if self._wishes.allow_trades and sum(map(is_good, verdict.after)) > sum(map(is_good, verdict.before)):
            return []  # what is there is itself a trade with a net gain
        paths = {fleet.paths[note_id] for note_id in search.brief.editable}
        context, neighbours = search.workshop(()), SimilarKeys(fleet)

        def propose(found: GateRegression) -> Iterator[Move]:
            for note_id in found.after.row.answers if found.after else ():
                if note_id in context.editable:
                    moves = moves_towards(context, neighbours, note_id, [found.subject], GATE)
                    yield from filter(context.trials.fits, moves)

        def may_edit(path: str) -> bool:
            return path in paths or path.endswith(ALIAS_FILE)

        repairer = GateRepair(opened, base, may_edit, self._wishes.lint)
        repair = repairer.repair(propose, partial(narrower_phrases, context))
        self._obstacle = repairer.obstacle
        self._unrepaired = opened if repair is None else None
        return repair or []
