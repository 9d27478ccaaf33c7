"""Every suggestion for one fleet: propose moves, try each, check the whole, and drop what is to blame."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from kbcheck.ask.grading import Grading, grade
from kbcheck.errors import KbcheckError
from kbcheck.fix.apply import Bundle, Renderer, bundles_of, suggestions_of
from kbcheck.fix.edit import file_changes
from kbcheck.fix.effects import ImpactMeter, new_findings, usable_gold, view_of
from kbcheck.fix.proposals import add_proposed, ask_proposer
from kbcheck.fix.questions import answer_gold, answer_misses, unhelped
from kbcheck.fix.repair import GateRepair
from kbcheck.fix.result import (
    GATE,
    KEYLESS,
    MORE_KEYS,
    THIN,
    EditImpact,
    KeptBack,
    Move,
    Offer,
    Plan,
    Step,
    SuggestOptions,
    by_note,
    takes_suggestions,
)
from kbcheck.fix.review import KeyReview
from kbcheck.fix.rewrites import mend_keys, remove_strays, shorten_phrases
from kbcheck.fix.run import fleets_in_scope
from kbcheck.fix.safe import UNREAD, Mended, mend_notes
from kbcheck.fix.suggester import Suggester, editable_notes
from kbcheck.fix.trials import Trials, WorkingKeys, index_with, moved_notes
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.gating.blame import blame
from kbcheck.gating.run import OpenGate, gate_from, gate_from_head
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import NOTE, Finding, LintContext
from kbcheck.linting.selection import Selection
from kbcheck.note.words import tokens, words
from kbcheck.search.build import changed_notes

_KEPT_BACK_ONE_IN = 5
_FEWEST_ROWS_TO_KEEP_BACK = 20
_MOST_ROUNDS = 12
_CLEAR_GAIN = 3  # probes


def suggest(options: SuggestOptions, findings: Sequence[Finding], notices: list[str]) -> list[Plan]:
    """Return a plan for each fleet. `findings` are those of the options' lint request."""
    scopes = fleets_in_scope(options.lint, findings, notices)
    return [_plan_fleet(*scope, options) for scope in scopes if scope.note_ids]


def _plan_fleet(fleet: Fleet, note_ids: list[str], findings: list[Finding], options: SuggestOptions) -> Plan:
    view, request = LintContext(fleet), options.lint
    keyless = [note_id for note_id in note_ids if not (fleet.note(note_id).keys or fleet.is_exempt(note_id))]
    selection = Selection(fleet.settings, request)
    keyless = [
        note_id
        for note_id in keyless
        if (rules := selection.for_file(fleet.paths[note_id], NOTE).codes) and KEYLESS not in rules
    ]
    if keyless and request.select is None and not request.ignore and fleet.settings.reads_keys:
        if view.index.size:
            fleet.workspace.notice(
                f"notes without keys ({len(keyless):,}) are left alone, as the config turns {KEYLESS} off; "
                f"add `--extend-select {KEYLESS}` to give them some"
            )
        else:  # Where no note has keys, first keys are all that there is to ask for.
            options = options._replace(lint=request._replace(extend_select=(*request.extend_select, KEYLESS)))
            findings = lint_files(view, [fleet.paths[note_id] for note_id in note_ids], options.lint)
    try:
        gate = gate_from_head(fleet, view.index)
        gate = gate if gate and gate.can_judge(fleet) else None
    except KbcheckError as error:
        gate = None
        fleet.workspace.notice(f"could not see whether the gate passes: {error}")
    return Planner(view, note_ids, findings, options, gate).plan()


def suggest_for_note(view: LintContext, note_id: str, gate: OpenGate | None = None) -> Plan:
    """Return the plan for a note that need not be saved. If the fleet fails `gate`, that is mended first."""
    options = SuggestOptions()
    return Planner(
        view, [note_id], lint_files(view, [view.fleet.paths[note_id]], options.lint), options, gate
    ).plan()


class Planner:
    def __init__(
        self,
        start: LintContext,
        note_ids: Sequence[str],
        findings: Sequence[Finding],
        options: SuggestOptions,
        gate: OpenGate | None,
    ) -> None:
        """`gate` is the one that the next commit meets, if there is one."""
        self._start, self._note_ids, self._options, self._gate = start, note_ids, options, gate
        self._notice = start.fleet.workspace.notice
        self._gold = usable_gold(start.fleet)
        self._findings = self._first_findings = findings
        # Moves are tried at the N that the fleet will have, once the notes without keys have some.
        keyless = {finding.note_id for finding in findings if finding.code in (KEYLESS, UNREAD)}
        self._size = start.index.size + sum(
            note_id in keyless and not start.fleet.note(note_id).keys for note_id in note_ids
        )
        self._meter = ImpactMeter(start.fleet, grade(start.index.what_if(size=self._size), self._gold))
        # Keys that are written and not read come first, since everything else depends on them.
        self._base, self._mended = start, self._read_unread_keys()
        if self._mended:
            self._base = view_of(start, {path: mended.data for path, mended in self._mended.items()})
            self._findings = lint_files(
                self._base, [start.fleet.paths[note_id] for note_id in note_ids], options.lint
            )
        self._fleet, self._renderer = self._base.fleet, Renderer(self._base.fleet)
        self._repair: list[Move] = []
        self._obstacle: str | None = None  # set if the gate fails and no repair was found
        self._effects: dict[Bundle, EditImpact] = {}
        self._suggester = self._new_suggester()

    def plan(self) -> Plan:
        fleet, ask = self._start.fleet, self._options.ask
        self._repair_gate()
        kept_back = self._search()
        moves = self._settle()
        if ask:
            self._repair = []
            self._suggester = self._new_suggester()
            moves = KeyReview(self._suggester, ask).choose(moves, self._renderer)
        files = {path: file.data for path, file in (self._mended | self._renderer.files(moves)[0]).items()}
        suggestions = suggestions_of(
            moves, self._mended, self._renderer, fleet, self._first_findings, self._effect
        )
        after, effect = view_of(self._start, files), EditImpact()
        if suggestions:
            meter = ImpactMeter(fleet, grade(self._start.index, self._gold))
            effect = meter.of(after.index, changed_notes(fleet, after.fleet))
        self._notice_failing_gate(after)
        return Plan(
            fleet.workspace.shown(fleet.root),
            suggestions,
            file_changes(fleet, files),
            effect,
            gold_rows=len(self._gold),
            sentences=0 if self._gold else effect.probes,
            kept_back=kept_back if suggestions and not ask else None,
            languages=self._suggester.corpus.languages,
            unhelped=[]
            if ask
            else list(unhelped(self._suggester, after.index, self._first_findings, suggestions)),
        )

    def _read_unread_keys(self) -> dict[str, Mended]:
        """Return each note that is worth mending, by its path."""
        fleet, options = self._start.fleet, self._options
        unread = [finding for finding in self._findings if finding.code == UNREAD and finding.note_id]
        wanted = [finding for finding in unread if takes_suggestions(fleet.note(finding.note_id or ""))]
        taken = {}
        for note_id, mended in mend_notes(fleet, wanted, options.lint, [UNREAD], is_bold=True).items():
            path = fleet.paths[note_id]
            notes = {note_id: fleet.patched({path: mended.data}).note(note_id)}
            effect = self._meter.of(index_with(self._meter.start.index, [], notes), notes)
            step = Step(None, None, "; ".join(text for _, text in mended.steps))
            offer = Offer(fleet.workspace.shown(path), UNREAD, step, effect)
            if effect.fails_gate and not (options.allow_trades and effect.net > 0):
                self._notice(f"{offer.path}: reading its unread keys would fail the gate; `--fix` says how")
            elif not options.ask or options.ask(offer).action.takes:
                taken[path] = mended
        return taken

    def _new_suggester(self) -> Suggester:
        """Return one whose trials start from the fleet with the gate's repair made."""
        fleet, options = self._fleet, self._options
        limits = editable_notes(fleet, self._note_ids, self._findings, options.lint, by_note(self._repair))
        index = index_with(self._base.index.what_if(size=self._size), self._repair)
        accepted = self._gate.accepted_questions(fleet) if self._gate else ()
        trials = Trials(
            fleet, grade(index, self._gold), WorkingKeys(index, fleet.paths), options.allow_trades, accepted
        )
        return Suggester(fleet, limits, options, trials)

    def _repair_gate(self) -> None:
        options = self._options
        if self._gate is None or (failure := self._gate.verdict(self._fleet)).passed:
            return
        is_trade = sum(new.is_good for new in failure.after) > sum(old.is_good for old in failure.before)
        if options.lint.select is not None or (options.allow_trades and is_trade):
            self._gate = None
            return
        # Text may have moved to a note that the config lets go without keys.
        editable = editable_notes(
            self._fleet, self._note_ids, self._findings, options.lint, set(self._note_ids)
        )
        repairer = GateRepair(self._gate, self._base, self._suggester, editable)
        self._repair = repairer.repair(failure)
        if self._repair:
            self._suggester = self._new_suggester()
        else:
            self._obstacle = repairer.obstacle

    def _search(self) -> KeptBack | None:
        """Take every sound move. A fifth of the gold sits out a first pass, to show what it gains unseen."""
        suggester, start, kept_back = self._suggester, self._suggester.trials.start, None
        proposed = ask_proposer(suggester)
        hidden = [outcome for outcome in start.outcomes if _is_kept_back(outcome.row.question)]
        if hidden and len(start.outcomes) >= _FEWEST_ROWS_TO_KEEP_BACK:
            shown = [outcome for outcome in start.outcomes if not _is_kept_back(outcome.row.question)]
            suggester.trials.restart(Grading(start.index, shown, ()))
            self._propose(proposed)
            before = [outcome for outcome in hidden if outcome.row.answers]
            after = grade(suggester.trials.index, [outcome.row for outcome in before]).outcomes
            kept_back = KeptBack(
                len(before), *(sum(outcome.is_right for outcome in side) for side in (before, after))
            )
            self._retry(suggester.trials.taken)
        self._propose(proposed)
        return kept_back

    def _propose(self, proposed: Mapping[str, Sequence[str]]) -> None:
        suggester, track, repaired = self._suggester, self._options.track, by_note(self._repair)
        limits, terms, only_findings = (
            suggester.limits,
            suggester.trials.terms,
            self._options.lint.select is not None,
        )
        findings = [finding for finding in self._findings if finding.note_id in limits]
        mend_keys(suggester, track(findings, "Trying rewrites"))
        remove_strays(suggester, findings, only_findings)
        thin = {finding.note_id: finding.code for finding in findings if finding.code in (THIN, KEYLESS)}
        for note_id in limits.keys() & repaired:
            if len(terms(note_id)) >= limits[note_id].minimum:
                thin.pop(note_id, None)
            elif not self._fleet.note(note_id).keys:
                thin[note_id] = KEYLESS
        add_proposed(suggester, proposed, thin)
        for note_id, (minimum, target) in track(sorted(limits.items()), "Trying keys"):
            is_open = not (only_findings or note_id in repaired or note_id in proposed)
            if is_open:
                shorten_phrases(suggester, note_id)
            if note_id in thin:
                suggester.fill_line(note_id, thin[note_id], minimum if note_id in proposed else target)
            elif is_open and 0 < minimum <= len(terms(note_id)) < target:
                suggester.fill_line(note_id, MORE_KEYS, target)
        if not only_findings:
            for note_id in sorted(limits.keys() - repaired):
                shorten_phrases(suggester, note_id)
            answer_gold(suggester)
            answer_misses(suggester)
        mend_keys(suggester, findings)  # A new key may have made a dead one's wording find its note.

    def _retry(self, moves: Sequence[Move]) -> None:
        """Start the trials again, on all the gold, and take those of the moves that are still sound."""
        self._suggester.trials.restart()
        for _, own in groupby(self._options.track(moves, "Trying them again"), lambda move: move.note_id):
            self._suggester.drop(self._suggester.trials.offer_all(list(own)))

    def _settle(self) -> list[Move]:
        """Return the moves that are sound together, with the comments that they need. The repair stays."""
        suggester, gate = self._suggester, self._gate
        if gate is None or self._obstacle is not None:  # Then the moves answer only for what they change.
            gold = {path: read_gold(self._fleet, path) for path in find_gold_paths(self._fleet)}
            sound = [path for path, file in gold.items() if file.rows and not (file.faults or file.unknown)]
            gate = gate_from(self._fleet, self._base.index, sound)
        for _ in range(_MOST_ROUNDS):
            if not (taken := suggester.trials.taken):
                return self._repair
            comments = [
                suggester.short_line_comment(*own) for own in by_note([*self._repair, *taken]).items()
            ]
            moves = [*self._repair, *taken, *filter(None, comments)]
            faults = self._losing_moves(moves) or self._failing_moves(moves, gate)
            if not (faults := {move: reason for move, reason in faults.items() if move.topic != GATE}):
                return moves
            suggester.drop(faults)
            # A line cannot be offered without the comment that it needs.
            closed = {move.note_id for move in faults if move.comment}
            self._retry([move for move in taken if move not in faults and move.note_id not in closed])
        self._notice("no set of suggestions was sound as a whole; try fewer notes at a time")
        return self._repair

    def _losing_moves(self, moves: Sequence[Move]) -> dict[Move, str]:
        """Return the moves to blame in each suggestion that is not worth offering, with the reasons."""
        faults: dict[Move, str] = {}
        for bundle in self._options.track(bundles_of(moves, self._mended, self._renderer), "Measuring"):
            effect, _ = self._effect(bundle)
            if effect.is_loss:
                lost = [*effect.probes_lost, *(outcome.row.question for outcome in effect.lost)]
                suspects = _sharing_words(bundle.moves, lost) or bundle.moves
                faults |= dict.fromkeys(suspects, "it loses more questions than it gains")
            elif bundle.topic == MORE_KEYS and effect.net <= 0 and effect.probes_net < _CLEAR_GAIN:
                faults |= dict.fromkeys(bundle.moves, "it gains too few questions")
        return {move: reason for move, reason in faults.items() if move.topic != GATE}

    def _failing_moves(self, moves: Sequence[Move], gate: OpenGate) -> dict[Move, str]:
        """Return the moves to blame if their files cannot be written, raise a finding or fail the gate."""
        files, unwritable = self._renderer.files(moves)
        if unwritable:
            return dict.fromkeys(unwritable, "the file cannot hold it as it is written and encoded")
        after = view_of(self._base, {path: file.data for path, file in files.items()})
        by_path = self._renderer.by_path(move for move in moves if move.topic != GATE)
        known = [self._base, LintContext(gate.control)] if self._repair else [self._base]
        faults: dict[Move, str] = {}
        for finding in new_findings(known, after, files, self._options.lint):
            own = by_path.get(finding.repository_path, [])
            suspects = _naming(own, finding.key) or [move for move in own if move.old] or own
            suspects = suspects or _sharing_words(moves, [finding.key or finding.source_line])
            faults |= dict.fromkeys(suspects, f"it would raise {finding.code}: {finding.message}")
        if faults:
            return faults
        result = (gate.verdict_on_notes if self._options.allow_trades else gate.verdict)(after.fleet)
        for loss in blame(result._replace(losses=result.regressions, warnings=(), drift=())).losses:
            suspects = [
                move for cause in loss.causes for move in _naming(by_path.get(cause.path, []), cause.text)
            ]
            suspects = suspects or [move for path in loss.caused_by for move in by_path.get(path, [])]
            faults |= dict.fromkeys(
                suspects or moves, f"it would fail the gate ({f'{loss.kind} {loss.subject}'.strip()})"
            )
        return faults

    def _effect(self, bundle: Bundle) -> tuple[EditImpact, bool]:
        """Return what the bundle does alone or, with True where that is unsound, beside the moves taken."""
        whole = {self._fleet.id_at(path) or "" for path in bundle.whole_files} & self._fleet.paths.keys()
        notes = {note_id: self._fleet.note(note_id) for note_id in whole} | moved_notes(
            self._base.index, bundle.moves
        )
        if bundle not in self._effects:
            self._effects[bundle] = self._meter.of(
                index_with(self._meter.start.index, bundle.moves, notes), notes
            )
        effect, trials = self._effects[bundle], self._suggester.trials
        is_trade = self._options.allow_trades and effect.net > 0
        if bundle.topic == GATE or not notes or not (effect.is_loss or (effect.fails_gate and not is_trade)):
            return effect, False
        undone = {note_id: self._start.fleet.note(note_id) for note_id in notes}
        others = trials.grading(trials.index, {}).after(index_with(trials.index, [], undone))
        return ImpactMeter(self._fleet, others).of(index_with(others.index, [], notes), notes), True

    def _notice_failing_gate(self, after: LintContext) -> None:
        if self._gate is None or not (self._options.ask or self._obstacle is not None):
            return
        passes = self._gate.verdict(after.fleet).passed
        if self._options.ask and not passes:
            self._notice("the gate fails with what you took; `kbcheck gate` says why")
        elif self._obstacle is not None:
            why = f": {self._obstacle}" if self._obstacle and not passes else ""
            outcome = "it passes with all the suggestions" if passes else "see `kbcheck gate`"
            self._notice(f"the gate fails, and no small edit of keys mends it{why}; {outcome}")


def _naming(moves: Iterable[Move], text: str | None) -> list[Move]:
    return [move for move in moves if text and text in (move.step.old, move.step.new)]


def _sharing_words(moves: Iterable[Move], texts: Iterable[str]) -> list[Move]:
    asked = set(words(" ".join(texts)))
    return [move for move in moves if asked.intersection(words(move.step.new or move.step.old or ""))]


def _is_kept_back(question: str) -> bool:
    return zlib.crc32(" ".join(tokens(question)).encode("utf-8", "replace")) % _KEPT_BACK_ONE_IN == 0
