"""What an edit does to the gold rows, to the gate's probes and to the lint."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import Grading
from kbcheck.fix.rendering import Rendered
from kbcheck.fix.result import EditImpact
from kbcheck.fix.safe import Mended
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold
from kbcheck.gating.changes import note_change
from kbcheck.gating.note_losses_by_keys import Prober
from kbcheck.gating.probes import Profile, Source, probes_of
from kbcheck.gating.question_losses import KeyComparison
from kbcheck.gating.result import Loss, NoteLoss, QuestionLoss, ScoreOverlap
from kbcheck.gating.verdict import verdict
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import INFO, Finding, LintContext
from kbcheck.linting.targets import LintRequest
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import derive_index


def view_of(start: LintContext, files: Mapping[str, Mended | Rendered]) -> LintContext:
    """Return the fleet and its index as they would be with these files written."""
    fleet = start.fleet.patched({path: file.data for path, file in files.items()})
    return LintContext(fleet, derive_index(start.index, start.fleet, fleet))


def new_findings(
    known: Sequence[LintContext], after: LintContext, paths: Collection[str], request: LintRequest
) -> list[Finding]:
    """Return the errors and warnings in these files and the alias files that no `known` state has."""
    # Every rule of the config counts, whatever `--select` narrowed this run to.
    request = request._replace(select=None, info=False, use_baseline=False)
    checked = sorted({*paths, *after.fleet.alias_paths})

    def findings_in(view: LintContext) -> dict[object, Finding]:
        serious = (finding for finding in lint_files(view, checked, request) if finding.severity != INFO)
        return {(finding.repository_path, finding.identity): finding for finding in serious}

    new = findings_in(after)
    old = {identity for view in known if new for identity in findings_in(view)}
    return [finding for identity, finding in new.items() if identity not in old]


def usable_gold(fleet: Fleet) -> list[GoldRow]:
    """Return the rows without a fault. Raises GoldError for a file that is named and missing."""
    rows = []
    for path in find_gold_paths(fleet):
        gold = read_gold(fleet, path)
        unknown = {answer.row for answer in gold.unknown}
        rows += [row for row in gold.rows if row not in unknown]
        if gold.faults or unknown:
            fleet.workspace.notice(f"{fleet.workspace.shown(path)} has faulty rows, which are left out")
    return rows


def gold_effect(
    fleet: Fleet, before: Grading, after: Grading, touched: Collection[str], others: Sequence[Loss] = ()
) -> EditImpact:
    """Return the gate's verdict as an effect. `others` are the losses that probes found."""
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    changed = [(old, new) for old, new in pairs if old is not new and old.routing != new.routing]
    if not (changed or others):
        return EditImpact()
    judged = verdict(KeyComparison(before, after, touched), fleet.settings.gate, others)
    overlap = ScoreOverlap.of(before.outcomes, after.outcomes)
    return EditImpact(
        gained=[new for old, new in changed if new.is_good and not old.is_good],
        lost=[new for old, new in changed if old.is_good and not new.is_good],
        regressions=[loss for loss in judged.regressions if isinstance(loss, QuestionLoss) and loss.after],
        weakened=[loss.subject for loss in judged.regressions if isinstance(loss, NoteLoss)],
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        fails_gate=not judged.passed,
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in changed),
    )


class ProbeShift(NamedTuple):
    """A probe that an edit moved."""

    note_id: str
    question: str
    change: int  # 1 if it now finds its note first, -1 if it no longer does, and 0 if it is only less sure


class Measurement:
    """What the gate's own prober and verdict make of a what-if in which some notes have other keys."""

    def __init__(self, fleet: Fleet, start: Grading, after: KeywordIndex, touched: Collection[str]) -> None:
        before, stopwords = start.index, fleet.stopwords
        notes = sorted(fleet.paths.keys() & touched)
        sides = ((note_id, note_id, before.note(note_id), after.note(note_id)) for note_id in notes)
        changes = [note_change(*side, stopwords, stopwords) for side in sides]
        prober = Prober(fleet, before)
        weighing = prober.weigh(changes, after)
        shifts: list[tuple[ProbeShift, Collection[str]]] = []
        for note in weighing.notes.values():
            for item in note.asked:
                change = item.after.is_first - item.before.is_first
                # A key that finds its note, or goes, shows nothing unless the note's text has it.
                is_only_a_key = item.probe.source is Source.KEY and (change > 0 or not item.after.score)
                if is_only_a_key and not prober.profile(note.note_id).text.uses(item.probe.words):
                    continue
                if item.takers or change:
                    shifts.append((ProbeShift(note.note_id, item.probe.question, change), item.takers))
        # The gate has nothing to guard in a note that had no keys, so it asks it nothing.
        keyless = (Profile(fleet, note_id) for note_id in notes if not before.postings.is_entry(note_id))
        first = [ProbeShift(new.note_id, probe.question, 1) for new in keyless for probe in probes_of(new)]
        shifts += [(shift, ()) for shift in first if top_of(after, shift.question) == shift.note_id]
        self.shifts: dict[str, list[ProbeShift]] = {}  # by each note that may have caused it
        for shift, takers in shifts:
            for note_id in takers or [shift.note_id]:
                self.shifts.setdefault(note_id, []).append(shift)
        self.losses = [loss for loss in weighing.losses if loss.is_clear]
        effect = gold_effect(fleet, start, start.after(after), notes, self.losses)
        asked = len(first) + sum(len(note.asked) for note in weighing.notes.values())
        self.effect = with_shifts(effect._replace(probes=asked), [shift for shift, _ in shifts])


def with_shifts(effect: EditImpact, shifts: Sequence[ProbeShift]) -> EditImpact:
    gained, lost = ([shift.question for shift in shifts if shift.change == change] for change in (1, -1))
    return effect._replace(probes=effect.probes or len(shifts), probes_gained=gained, probes_lost=lost)


def top_of(index: KeywordIndex, question: str) -> str | None:
    """Return the note that the question puts first."""
    top = index.top_note(index.expand(question))
    return top[0] if top else None
