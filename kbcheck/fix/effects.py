"""What an edit does to the gold rows, to the gate's probes and to the lint."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from kbcheck.ask.grading import Grading
from kbcheck.fix.result import EditImpact
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold
from kbcheck.gating.changes import note_change
from kbcheck.gating.probes import probes_of
from kbcheck.gating.result import Loss, QuestionLoss, ScoreOverlap
from kbcheck.gating.verdict import verdict
from kbcheck.gating.weighing import Prober
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import INFO, Finding, LintContext
from kbcheck.linting.targets import LintRequest
from kbcheck.search.build import derive_index
from kbcheck.search.keywords import KeywordIndex


def view_of(start: LintContext, files: Mapping[str, bytes]) -> LintContext:
    """Return the fleet and its index as they would be with these files written."""
    fleet = start.fleet.patched(files)
    return LintContext(fleet, derive_index(start.index, start.fleet, fleet))


def new_findings(
    known: Sequence[LintContext], after: LintContext, paths: Collection[str], request: LintRequest
) -> list[Finding]:
    """Return the errors and warnings in these files and the alias files that no `known` state has."""
    # Every rule of the config counts, whatever `--select` narrowed this run to.
    request = request._replace(select=None, info=False, use_baseline=False)
    checked = sorted({*paths, *after.fleet.alias_paths})
    findings = [finding for finding in lint_files(after, checked, request) if finding.severity != INFO]
    for view in known:
        if findings:
            old = {
                (finding.repository_path, finding.identity) for finding in lint_files(view, checked, request)
            }
            findings = [
                finding for finding in findings if (finding.repository_path, finding.identity) not in old
            ]
    return findings


def usable_gold(fleet: Fleet) -> list[GoldRow]:
    """Return the rows without a fault. Raises GoldError for a file that is named and missing."""
    rows = []
    for path in find_gold_paths(fleet):
        gold = read_gold(fleet, path)
        unknown = {answer.row for answer in gold.unknown}
        rows += [row for row in gold.rows if row not in unknown]
        if gold.faults or unknown:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)} has faulty rows, which are not measured on"
            )
    return rows


def gold_effect(
    fleet: Fleet, before: Grading, after: Grading, touched: Collection[str], others: Sequence[Loss] = ()
) -> EditImpact:
    """Return the gate's verdict as an effect. `others` are the losses that probes found."""
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    changed = [(old, new) for old, new in pairs if old is not new and old.routing != new.routing]
    if not (changed or others):
        return EditImpact()
    judged = verdict(before, after, fleet.settings.gate, touched=touched, others=others)
    overlap = ScoreOverlap.of(before.outcomes, after.outcomes)
    return EditImpact(
        gained=[new for old, new in changed if new.is_good and not old.is_good],
        lost=[new for old, new in changed if old.is_good and not new.is_good],
        regressions=[loss for loss in judged.regressions if isinstance(loss, QuestionLoss) and loss.after],
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        fails_gate=not judged.passed,
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in changed),
    )


class ImpactMeter:
    """Measures edits to one state of a fleet, with the gate's own prober and verdict."""

    def __init__(self, fleet: Fleet, start: Grading) -> None:
        self.start = start
        self._fleet = fleet
        self._prober = Prober(fleet, start.index)

    def of(self, after: KeywordIndex, touched: Collection[str]) -> EditImpact:
        """Return the effect of `after`, a what-if in which these notes have other keys."""
        before, stopwords, profile = self.start.index, self._fleet.stopwords, self._prober.profile
        notes = [note_id for note_id in touched if note_id in self._fleet.paths]
        changes = [
            note_change(note_id, note_id, before.note(note_id), after.note(note_id), stopwords, stopwords)
            for note_id in notes
        ]
        weighing = self._prober.weigh(changes, after)
        asked = [item for note in weighing.notes.values() for item in note.asked]
        gains = [
            (item.answers[0], item.probe) for item in asked if item.after.is_first > item.before.is_first
        ]
        lost = [item.probe.question for item in asked if item.after.is_first < item.before.is_first]
        # The gate has nothing to guard in a note that had no keys, so it asks it nothing.
        keyless = [note_id for note_id in notes if not before.postings.is_entry(note_id)]
        first = [(note_id, probe) for note_id in keyless for probe in probes_of(profile(note_id))]
        gains += [(note_id, probe) for note_id, probe in first if top_of(after, probe.question) == note_id]
        # That a new key finds its note shows nothing, unless the note's text has it.
        gained = [probe.question for note_id, probe in gains if profile(note_id).text.uses(probe.words)]
        effect = gold_effect(self._fleet, self.start, self.start.after(after), notes, weighing.losses)
        return effect._replace(probes=len(asked) + len(first), probes_gained=gained, probes_lost=lost)


def top_of(index: KeywordIndex, question: str) -> str | None:
    """Return the note that the question puts first."""
    top = index.top_note(index.expand(question))
    return top[0] if top else None
