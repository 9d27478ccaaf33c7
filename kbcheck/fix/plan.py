"""Every suggestion for one fleet: propose moves, try each, check the whole, and drop what is to blame."""

import gc
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby

from kbcheck.ask.grading import grade
from kbcheck.errors import KbcheckError
from kbcheck.fix.edit import file_changes
from kbcheck.fix.gate_repair import GateRepair
from kbcheck.fix.key_by_key import KeyReview
from kbcheck.fix.key_edits import Move, Step, by_note
from kbcheck.fix.measurement import Measurement, gold_effect, new_findings, usable_gold, view_of, with_shifts
from kbcheck.fix.proposals import add_proposed, ask_proposer
from kbcheck.fix.questions import answer_gold, answer_misses, unhelped
from kbcheck.fix.rendering import Bundle, Renderer, bundles_of, suggestions_of
from kbcheck.fix.result import (
    GATE,
    KEYLESS,
    LONG_PHRASE,
    MORE_KEYS,
    THIN,
    EditImpact,
    KeptBack,
    Offer,
    Plan,
    SuggestOptions,
)
from kbcheck.fix.rewrites import mend_keys, remove_strays, shorten_phrases
from kbcheck.fix.run import FleetScope, fleets_in_scope
from kbcheck.fix.safe import UNREAD, Mended, mend_notes
from kbcheck.fix.suggester import Suggester, editable_notes
from kbcheck.fix.trials import Trials, index_with, moved_notes, takes_suggestions
from kbcheck.gating.blame import blame
from kbcheck.gating.result import Loss, NoteLoss
from kbcheck.gating.run import OpenGate, gate_from_head
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import Finding, LintContext
from kbcheck.note.words import tokens, words
from kbcheck.search.base import KEYWORD

_KEPT_BACK_ONE_IN = 5
_FEWEST_ROWS_TO_KEEP_BACK = 20
_MOST_ROUNDS = 12
_MOST_REFILLS = 3  # After these, moves are only dropped, so that the checks come to an end.
_CLEAR_GAIN = 3  # probes


def suggest(options: SuggestOptions, findings: Sequence[Finding], notices: list[str]) -> list[Plan]:
    """Return a plan for each fleet. `findings` are those of the options' lint request."""
    scopes = fleets_in_scope(options.lint, findings, notices)
    plans = [_plan(scope, options) for scope in scopes if scope.note_ids]
    gc.collect()  # Indexes refer to themselves, and the report needs their room.
    return plans


def _plan(scope: FleetScope, options: SuggestOptions) -> Plan:
    fleet, request, view = scope.fleet, options.lint, LintContext(scope.fleet)
    if request.select is None and not request.ignore and fleet.settings.reads_keys:
        bare = (note_id for note_id in scope.note_ids if not fleet.note(note_id).keys)
        with_keyless = request._replace(extend_select=(*request.extend_select, KEYLESS))
        findings = lint_files(view, [fleet.paths[note_id] for note_id in bare], with_keyless)
        keyless = {finding for finding in findings if finding.code == KEYLESS}.difference(scope.findings)
        if not view.index.size:  # Where no note has keys, first keys are all that there is to ask for.
            scope, options = scope._replace(findings=findings), options._replace(lint=with_keyless)
        elif keyless:
            left = f"notes without keys ({len(keyless):,}) are left alone, as the config turns {KEYLESS} off"
            fleet.workspace.notice(f"{left}; add `--extend-select {KEYLESS}` to give them some")
    try:
        gate = gate_from_head(fleet, view.index)
        gate = gate if gate and gate.can_judge(fleet) else None
    except KbcheckError as error:
        gate = None
        fleet.workspace.notice(f"could not see whether the gate passes: {error}")
    return Planner(view, scope, options, gate).plan()


def suggest_for_note(view: LintContext, note_id: str, gate: OpenGate | None = None) -> Plan:
    """Return the plan for a note that need not be saved. If the fleet fails `gate`, that is mended first."""
    findings = lint_files(view, [view.fleet.paths[note_id]], SuggestOptions().lint)
    return Planner(view, FleetScope(view.fleet, [note_id], findings), SuggestOptions(), gate).plan()


class Planner:
    def __init__(
        self, start: LintContext, scope: FleetScope, options: SuggestOptions, gate: OpenGate | None
    ) -> None:
        """`gate` is the one that the next commit meets, if there is one."""
        self._start, self._scope, self._options, self._gate = start, scope, options, gate
        self._notice, self._gold = start.fleet.workspace.notice, usable_gold(start.fleet)
        # Moves are tried at the N that the fleet will have, once the notes without keys have some.
        wanting = {finding.note_id for finding in scope.findings if finding.code in (KEYLESS, UNREAD)}
        size = start.index.size + sum(not start.fleet.note(note_id).keys for note_id in wanting if note_id)
        self._gold_before = grade(start.index, self._gold)
        self._unmoved = self._gold_before.after(start.index.what_if(size=size))
        # Keys that are written and not read come first, since everything else depends on them.
        self._base, self._findings, self._mended = start, scope.findings, self._read_unread_keys()
        if self._mended:
            self._base = view_of(start, self._mended)
            paths = [start.fleet.paths[note_id] for note_id in scope.note_ids]
            self._findings = lint_files(self._base, paths, options.lint)
        self._fleet, self._renderer = self._base.fleet, Renderer(self._base.fleet)
        self._repair: list[Move] = []
        self._obstacle: str | None = None  # set if the gate fails and no repair was found
        self._has_changes = False  # since the last commit
        self._measured: tuple[Sequence[Move], Measurement] | None = None
        self._suggester = self._new_suggester()

    def plan(self) -> Plan:
        fleet, ask, findings = self._start.fleet, self._options.ask, self._scope.findings
        self._repair_gate()
        proposed = ask_proposer(self._suggester)
        kept_back, moves = self._search(proposed), self._settle(proposed)
        if ask:
            self._repair, kept_back = [], None
            self._suggester = self._new_suggester()
            moves = KeyReview(self._suggester, ask).choose(moves, self._renderer)
        files = self._mended | self._renderer.files(moves)[0]
        measured = self._measure(moves)
        effect, effect_of = measured.effect, partial(self._effect, measured)
        suggestions = suggestions_of(moves, self._mended, self._renderer, fleet, findings, effect_of)
        if self._gate and (ask or self._obstacle is not None):
            self._notice_failing_gate(self._gate.verdict(view_of(self._start, files).fleet).passed)
        return Plan(
            fleet.workspace.shown(fleet.root),
            suggestions,
            file_changes(fleet, {path: file.data for path, file in files.items()}),
            effect,
            gold_rows=len(self._gold),
            sentences=0 if self._gold else effect.probes,
            kept_back=kept_back if suggestions else None,
            languages=self._suggester.corpus.languages,
            unhelped=[] if ask else list(unhelped(self._suggester, findings, suggestions)),
        )

    def _read_unread_keys(self) -> dict[str, Mended]:
        """Return each note that is worth mending, by its path."""
        fleet, options, taken = self._start.fleet, self._options, {}
        notes = mend_notes(fleet, self._scope.findings, options.lint, [UNREAD], includes_unsure=True)
        for note_id in [note_id for note_id in notes if takes_suggestions(fleet.note(note_id))]:
            path, mended = fleet.paths[note_id], notes[note_id]
            after = view_of(self._start, {path: mended}).index
            effect = Measurement(fleet, self._gold_before, after, [note_id]).effect
            step = Step(None, None, "; ".join(text for _, text in mended.steps))
            offer = Offer(fleet.workspace.shown(path), UNREAD, step, effect)
            if not effect.is_allowed(options.allow_trades):
                self._notice(f"{offer.path}: reading its unread keys would fail the gate; `--fix` says how")
            elif not options.ask or options.ask(offer).action.takes:
                taken[path] = mended
        return taken

    def _new_suggester(self) -> Suggester:
        """Return one whose trials start from the fleet with the gate's repair made."""
        fleet, options, repaired = self._fleet, self._options, by_note(self._repair)
        limits = editable_notes(fleet, self._scope.note_ids, self._findings, options.lint, repaired)
        index = index_with(self._base.index.what_if(size=self._unmoved.index.size), self._repair)
        start = grade(index, self._gold)
        accepted = self._gate.accepted_questions(fleet) if self._gate else ()
        return Suggester(fleet, limits, options, Trials(fleet, start, options.allow_trades, accepted))

    def _repair_gate(self) -> None:
        options, note_ids = self._options, self._scope.note_ids
        failure = self._gate and self._gate.verdict(self._fleet)
        self._has_changes = bool(failure and failure.tracer)
        if not self._gate or not failure or failure.passed:
            return
        is_trade = sum(new.is_good for new in failure.after) > sum(old.is_good for old in failure.before)
        if options.lint.select is not None or (options.allow_trades and is_trade):
            self._gate = None
            return
        # Text may have moved to a note that the config lets go without keys.
        editable = editable_notes(self._fleet, note_ids, self._findings, options.lint, set(note_ids))
        repairer = GateRepair(self._gate, self._base, self._suggester, editable)
        if repair := repairer.repair(failure):
            self._repair = repair
            self._suggester = self._new_suggester()
            self._suggester.unwanted = {(move.note_id, move.old.term) for move in repair if move.old}
        else:
            self._obstacle = repairer.obstacle

    def _search(self, proposed: Mapping[str, Sequence[str]]) -> KeptBack | None:
        """Take every sound move. A fifth of the gold sits out a first pass, to show what it gains unseen."""
        trials, kept_back = self._suggester.trials, None
        hidden = [outcome for outcome in trials.gold if _is_kept_back(outcome.row.question)]
        if hidden and len(trials.gold) >= _FEWEST_ROWS_TO_KEEP_BACK:
            trials.restart([outcome for outcome in trials.gold if not _is_kept_back(outcome.row.question)])
            self._propose(proposed)
            after = grade(trials.index, [outcome.row for outcome in hidden if outcome.row.answers]).outcomes
            right = [sum(outcome.is_right for outcome in side) for side in (hidden, after)]
            kept_back = KeptBack(len(after), *right)
            self._retry(trials.taken)
        self._propose(proposed)
        return kept_back

    def _propose(self, proposed: Mapping[str, Sequence[str]]) -> None:
        """Go on until nothing is added, as a move that failed in its turn may be sound after others."""
        trials = self._suggester.trials
        for turn in range(_MOST_ROUNDS):
            taken = len(trials.taken)
            self._propose_once(dict.fromkeys(proposed, ()) if turn else proposed)
            if len(trials.taken) == taken:
                break

    def _propose_once(self, proposed: Mapping[str, Sequence[str]]) -> None:
        suggester, track, repaired = self._suggester, self._options.track, by_note(self._repair)
        terms, only_findings = suggester.trials.terms, self._options.lint.select is not None
        findings = [finding for finding in self._findings if finding.note_id in suggester.limits]
        mend_keys(suggester, track(findings, "Trying rewrites"))
        remove_strays(suggester, findings, only_findings)
        thin = {finding.note_id: finding.code for finding in findings if finding.code in (THIN, KEYLESS)}
        add_proposed(suggester, proposed, thin)
        for note_id, (minimum, target) in track(sorted(suggester.limits.items()), "Trying keys"):
            if not (only_findings or note_id in repaired):
                shorten_phrases(suggester, note_id)
            is_chosen = note_id in repaired or note_id in proposed  # Then few more keys are added.
            if not self._fleet.note(note_id).keys:
                suggester.fill_line(note_id, KEYLESS, minimum if is_chosen else target)
            elif note_id in thin or any(move.old for move in repaired.get(note_id, ())):
                suggester.fill_line(note_id, THIN, minimum if is_chosen else target)
            elif not (only_findings or is_chosen) and 0 < minimum <= len(terms(note_id)) < target:
                suggester.fill_line(note_id, MORE_KEYS, target)
        if not only_findings:
            answer_gold(suggester)
            answer_misses(suggester)

    def _retry(self, moves: Sequence[Move]) -> None:
        """Start the trials again, on all the gold, and take those of the moves that are still sound."""
        self._suggester.trials.restart()
        for _, own in groupby(self._options.track(moves, "Trying them again"), lambda move: move.note_id):
            self._suggester.drop(self._suggester.trials.offer_all(list(own)))

    def _settle(self, proposed: Mapping[str, Sequence[str]]) -> list[Move]:
        """Return the moves that are sound together, with the comments that they need. The repair stays."""
        suggester = self._suggester
        for turn in range(_MOST_REFILLS + _MOST_ROUNDS):
            taken = suggester.trials.taken
            moves = [*self._repair, *taken]
            moves += filter(None, [suggester.short_line_comment(*own) for own in by_note(moves).items()])
            if moves == self._repair:
                return moves
            for check in (self._gate_faults, self._losing_moves, self._lint_faults):
                if faults := {move: reason for move, reason in check(moves).items() if move.topic != GATE}:
                    break
            else:
                return moves
            # A line cannot be offered without the comment that it needs.
            closed = {move.note_id: reason for move, reason in faults.items() if move.comment}
            faults |= {move: closed[move.note_id] for move in taken if move.note_id in closed}
            suggester.drop(faults)
            suggester.trials.ruled_out |= faults
            self._retry(taken)
            if turn < _MOST_REFILLS:
                self._propose(dict.fromkeys(proposed, ()))
        self._notice("no set of suggestions was sound as a whole; try fewer notes at a time")
        suggester.trials.restart()
        return self._repair

    def _lint_faults(self, moves: Sequence[Move]) -> dict[Move, str]:
        """Return the moves to blame, and why, if their files cannot be written or raise a finding."""
        files, unwritable = self._renderer.files(moves)
        faults = dict.fromkeys(unwritable, "the file cannot hold it as it is written and encoded")
        known = [self._base, LintContext(self._gate.control)] if self._gate and self._repair else [self._base]
        by_id = by_note(moves)
        for finding in new_findings(known, view_of(self._base, files), files, self._options.lint):
            own, term = by_id.get(finding.note_id or "", []), words(finding.key or "")
            suspects = [move for move in moves if term and words(move.new or "") == term]
            suspects = suspects or [move for move in own if move.old] or own
            suspects = suspects or _sharing_words(moves, [finding.source_line])
            faults |= dict.fromkeys(suspects, f"it would raise {finding.code}: {finding.message}")
        return faults

    def _gate_faults(self, moves: Sequence[Move]) -> dict[Move, str]:
        """Return the moves to blame, with the reasons, if together they fail the gate."""
        measured, gate, by_id = self._measure(moves), self._gate, by_note(moves)
        settings = self._fleet.settings.gate
        losses: Sequence[Loss] = measured.losses if settings.probes == "fail" else ()
        # With nothing else for the gate to judge, the measurement is its verdict.
        is_by_keys = self._fleet.settings.search == KEYWORD
        has_more = self._has_changes or settings.strict or settings.metrics or not is_by_keys
        if gate and self._obstacle is None and (has_more or any(move.alias for move in moves)):
            judge = gate.verdict_on_notes if self._options.allow_trades else gate.verdict
            losses = blame(judge(view_of(self._base, self._renderer.files(moves)[0]).fleet)).regressions
        faults: dict[Move, str] = {}
        for loss in losses:
            own, asked = list(moves), [cause.text for cause in loss.causes] or [loss.subject]
            if isinstance(loss, NoteLoss):
                shifts = measured.shifts.get(loss.taker or loss.subject, [])
                own = by_id.get(loss.taker or loss.subject, own)
                asked += [
                    shift.question for shift in shifts if shift.note_id in (loss.note, *loss.taken_from)
                ]
            reason = f"it would fail the gate ({loss.kind} {loss.subject}".strip() + ")"
            faults |= dict.fromkeys(_sharing_words(own, asked) or own, reason)
        return faults

    def _losing_moves(self, moves: Sequence[Move]) -> dict[Move, str]:
        """Return the moves to blame, with the reasons, in each suggestion that is not worth offering."""
        faults: dict[Move, str] = {}
        measured = self._measure(moves)
        for bundle in self._options.track(bundles_of(moves, self._mended, self._renderer), "Measuring"):
            effect, _ = self._effect(measured, bundle)
            if effect.is_loss:
                lost = [*effect.probes_lost, *(outcome.row.question for outcome in effect.lost)]
                suspects = _sharing_words(bundle.moves, lost) or bundle.moves
                faults |= dict.fromkeys(suspects, "it loses more questions than it gains")
            elif bundle.topic == MORE_KEYS and effect.net <= 0 and effect.probes_net < _CLEAR_GAIN:
                faults |= dict.fromkeys(bundle.moves, "it gains too few questions")
            elif bundle.topic == LONG_PHRASE:
                # A phrase and its words share their origin, and the words do not come without its removal.
                replaced = {move.origin for move in bundle.moves if move.old}
                faults |= {move: "its phrase stays" for move in bundle.moves if move.origin not in replaced}
        return faults

    def _measure(self, moves: Sequence[Move]) -> Measurement:
        """Return what the moves, all taken, do together. Probes are asked once for all suggestions."""
        if self._measured is None or self._measured[0] != moves:
            fleet, after = self._start.fleet, self._suggester.trials.index
            touched = {*by_note(moves), *filter(None, map(fleet.id_at, self._mended))}
            self._measured = moves, Measurement(fleet, self._gold_before, after, touched)
            gc.collect()  # The prober refers to itself, and holds the text of every note that it asked.
        return self._measured[1]

    def _effect(self, measured: Measurement, bundle: Bundle) -> tuple[EditImpact, bool]:
        """Return the bundle's effect, and whether it needs the other moves to be sound on the gold."""
        whole = {self._fleet.id_at(path) or "" for path in bundle.whole_files} & self._fleet.paths.keys()
        note_ids = whole.union(move.note_id for move in bundle.moves if move.old or move.new)
        notes = {note_id: self._fleet.note(note_id) for note_id in sorted(note_ids)}
        effect, before, trials = EditImpact(), self._unmoved, self._suggester.trials
        if self._gold:
            notes |= moved_notes(self._base.index, bundle.moves)
            alone = before.after(index_with(before.index, bundle.moves, notes))
            effect = gold_effect(self._fleet, before, alone, notes)
        is_sound = effect.net >= 0 and effect.is_allowed(self._options.allow_trades)
        if needs_others := bool(notes) and bundle.topic != GATE and not is_sound:
            together = trials.grading(trials.index, {})
            undone = {note_id: self._start.fleet.note(note_id) for note_id in notes}
            without = together.after(index_with(trials.index, [], undone))
            effect = gold_effect(self._fleet, without, together, notes)
        own = set(words(" ".join(f"{move.step.old or ''} {move.new or ''}" for move in bundle.moves)))
        shifts = [shift for note_id in notes for shift in measured.shifts.get(note_id, ())]
        shifts = [shift for shift in shifts if whole or own.intersection(words(shift.question))]
        return with_shifts(effect, shifts), needs_others

    def _notice_failing_gate(self, passes: bool) -> None:
        if self._options.ask and not passes:
            self._notice("the gate fails with what you took; `kbcheck gate` says why")
        elif self._obstacle is not None:
            why = f": {self._obstacle}" if self._obstacle and not passes else ""
            outcome = "it passes with all the suggestions" if passes else "see `kbcheck gate`"
            self._notice(f"the gate fails, and no small edit of keys mends it{why}; {outcome}")


def _sharing_words(moves: Iterable[Move], texts: Iterable[str]) -> list[Move]:
    asked = set(words(" ".join(texts)))
    return [move for move in moves if asked.intersection(words(move.step.new or move.step.old or ""))]


def _is_kept_back(question: str) -> bool:
    return zlib.crc32(" ".join(tokens(question)).encode("utf-8", "replace")) % _KEPT_BACK_ONE_IN == 0
