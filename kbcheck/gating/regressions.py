"""Gather one fleet's regressions of every kind, each with its blame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kbcheck.ask.grading import Grading, Outcome
from kbcheck.ask.summary import OVERLAPS, SEPARATES
from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MAP_NAMES
from kbcheck.fleet.settings import GateSettings
from kbcheck.gating.blame import changed_reading
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import (
    FLEET_SIZE,
    KINDS,
    METRIC,
    NO_GOLD,
    OVERLAP,
    TAKEOVER,
    Comparison,
    QuestionChange,
    ScoreOverlap,
    regression_kind,
)
from kbcheck.gating.result import (
    ADDED,
    CHANGED,
    GOLD,
    LAYOUT,
    LEFT,
    NOTE,
    REMOVED,
    SETTINGS,
    Cause,
    FleetResult,
    GateRegression,
    NoteOutcome,
)
from kbcheck.gating.secrecy import is_secret
from kbcheck.gating.verdict import fails
from kbcheck.note.model import Span
from kbcheck.progress import Track
from kbcheck.search.keywords import KeywordIndex

if TYPE_CHECKING:
    from kbcheck.gating.blame import Blame
    from kbcheck.gating.comparison import MetricShift
    from kbcheck.gating.note_losses import NoteFindings
    from kbcheck.gating.probes import NoteScoreChange


def blame_shared_cause(result: FleetResult, control: Fleet, candidate: Fleet) -> FleetResult:
    """No file that the change left as it was stays blamed, if one that it did touch accounts for them."""
    shared = next(_layout_causes(control, candidate), None) or changed_reading(control, candidate)
    if shared is None:
        return result

    def is_touched(cause: Cause) -> bool:
        was, now = (_content(fleet.snapshot, cause.path) for fleet in (control, candidate))
        return was != now

    def reblamed(findings: Sequence[GateRegression]) -> list[GateRegression]:
        changed = []
        for found in findings:
            own = [c for c in found.causes if is_touched(c) and (c.path != shared.path or c.part == SETTINGS)]
            if not own or own[0] != found.causes[0]:
                own.insert(0, shared)
            changed.append(found._replace(causes=list(dict.fromkeys(own))))
        return changed

    return result._replace(
        found=reblamed(result.found), warnings=reblamed(result.warnings), drift=reblamed(result.drift)
    )


def _content(files: Snapshot, path: str) -> str | None:
    return files.content_id(path) if not path.startswith("../") and files.has(path) else None


def _layout_causes(control: Fleet, candidate: Fleet) -> Iterator[Cause]:
    old, new = control.snapshot, candidate.snapshot
    kept = {base.directory for base in candidate.bases.values()}
    shown = candidate.workspace.shown
    for base in control.bases.values():
        if base.directory in kept or not new.has_directory(base.directory):
            continue
        for above in upwards(parent(base.directory)) if base.directory else ():
            for marker in [] if _markers(old, above) else _markers(new, above):
                place = f"{shown(above)}/" if above else "the repository's root"
                effect = f"{name_of(marker)} makes {place} one base, which takes in the bases under it"
                yield Cause(marker, LAYOUT, ADDED, effect)
        for above in upwards(base.directory):
            folder = join(above, AGENTS_FOLDER)
            if (
                new.has_directory(folder)
                and not old.has_directory(folder)
                and not is_within(base.directory, folder)
            ):
                effect = f"where there is a folder named `{AGENTS_FOLDER}`, only the folders in it are bases"
                for directory, names in new.walk(folder, lambda _: True):
                    yield from (Cause(join(directory, name), LAYOUT, ADDED, effect) for name in sorted(names))
        if not _markers(new, base.directory) and base.agent is None:
            for marker in _markers(old, base.directory):
                yield Cause(marker, LAYOUT, REMOVED, f"nothing else makes {shown(base.directory)}/ a base")


def _markers(files: Snapshot, directory: str) -> list[str]:
    """The files that make the directory a base."""
    return [path for name in (AGENT_CARD, *MAP_NAMES) if files.has(path := join(directory, name))]


_ROW_REMOVED = "its gold row was removed or reworded in the same change"
_ROW_RETARGETED = "its gold row has a new answer, which is not a hit"
_MOST_CAUSES = 5


class Regressions:
    def __init__(
        self,
        changes: Changes,
        control: KeywordIndex,
        candidate: KeywordIndex,
        thresholds: GateSettings,
        is_blaming: bool,
        track: Track,
    ) -> None:
        self._changes = changes
        self._control = control
        self._candidate = candidate
        self._thresholds = thresholds
        self._is_blaming = is_blaming
        self._track = track
        self.found: list[GateRegression] = []
        self.warnings: list[GateRegression] = []
        self.drift: list[GateRegression] = []
        self.takeovers: list[GateRegression] = []

    def add_comparison(
        self, comparison: Comparison, before: Grading, after: Grading, removed: Collection[GoldRow]
    ) -> None:
        shifts = sorted(
            [*comparison.regressions, *comparison.drift], key=lambda shift: KINDS.index(shift.kind)
        )
        for shift in self._track(shifts, "Tracing regressions"):
            self._add(
                self._explained(shift)._replace(detail=_ROW_REMOVED if shift.after.row in removed else "")
            )
        if comparison.is_overlap_worse or comparison.is_overlap_drift:
            drift = FLEET_SIZE if comparison.is_overlap_drift else None
            found = GateRegression(OVERLAP, detail=_describe_overlap(comparison.overlap), drift=drift)
            if self._is_blaming:
                causes, example = self._blame.of_overlap(before.outcomes, after.outcomes, comparison.overlap)
                found = found._replace(causes=causes)
                if example is not None:
                    sheets = self._blame.sheets(example)
                    found = found._replace(before=example.before, after=example.after, sheets=sheets)
            self._add(found)

    def add_retargeted(self, shift: QuestionChange, unedited: Outcome) -> None:
        row = shift.after.row
        edit = Cause(row.path, GOLD, CHANGED, "|".join(row.answers) or "-", Span(row.line, 1, 1))
        is_fleets_doing = regression_kind(shift.before, unedited) is not None
        found = self._explained(shift._replace(after=unedited) if is_fleets_doing else shift)
        causes = [*found.causes, edit] if is_fleets_doing else [edit]
        self._add(found._replace(causes=causes, detail=_ROW_RETARGETED))

    def add_metrics(self, before: Grading, after: Grading) -> list[MetricShift]:
        if not self._thresholds.metrics or not before.outcomes:
            return []
        from kbcheck.gating.comparison import compare_metrics

        changes = self._changes
        shifts = compare_metrics(changes.control, changes.candidate, before, after, self._thresholds.metrics)
        for shift in shifts:
            if shift.is_worse:
                detail = (
                    f"the metric {shift.name} went from {shift.before:.4f} to {shift.after:.4f}, "
                    f"past its tolerance of {shift.tolerance:g}"
                )
                causes = self._worst_causes() if self._is_blaming else []
                self._add(GateRegression(METRIC, shift.name, causes=causes, detail=detail))
        return shifts

    def add_no_gold(self, paths: Sequence[str]) -> None:
        """`paths` are the gold files that are gone or emptied; with none, a setting left them out."""
        causes = [Cause(path, GOLD, REMOVED) for path in paths]
        causes = causes or [self._blame.named.of_settings("gold", "roots")]
        self._add(
            GateRegression(NO_GOLD, causes=causes, detail="no gold is left, so nothing would be gated again")
        )

    def add_notes(self, shifts: Sequence[NoteScoreChange], effects: Sequence[NoteOutcome]) -> None:
        losses = sorted((shift for shift in shifts if shift.is_loss), key=lambda shift: -shift.loss)
        for shift in losses:
            found = self._marked(self._note_findings.of(shift, self._is_blaming))
            (self.found if fails(shift, self._thresholds) else self.warnings).append(found)
        # Deleting a note is plain to see. That a file is still there and no longer counts is not.
        reported = {shift.note_id for shift in losses}
        for effect in effects:
            if effect.now_at and effect.note not in reported:
                causes = [Cause(effect.now_at, NOTE, REMOVED)]
                root = self._changes.candidate.root
                self.warnings.append(
                    GateRegression(
                        LEFT,
                        effect.note,
                        causes=causes,
                        detail=effect.why,
                        fleet=root,
                        note=effect.note,
                        paths={effect.note: effect.path},
                    )
                )

    def add_takeovers(self, is_listing: bool) -> None:
        """Probes weigh what a taken key costs, so the keys are sought only to be listed or to fail."""
        policy = self._thresholds.takeovers
        if policy == "off" or (policy == "warn" and not is_listing):
            return
        from kbcheck.gating.takeovers import find_takeovers

        shifts = find_takeovers(self._changes, self._control, self._candidate, self._track)
        self.takeovers = [self._marked(self._explained(shift)._replace(kind=TAKEOVER)) for shift in shifts]
        self.found += self.takeovers if policy == "fail" else []

    def _add(self, found: GateRegression) -> None:
        found = self._marked(found._replace(fleet=self._changes.candidate.root))
        if found.drift:
            self.drift.append(found)
        if not found.drift or self._thresholds.strict:
            self.found.append(found)

    def _marked(self, found: GateRegression) -> GateRegression:
        return found._replace(is_secret=is_secret(found, self._changes))

    def _explained(self, shift: QuestionChange) -> GateRegression:
        kind, before, after, drift = shift
        found = GateRegression(
            kind, after.row.question, before, after, drift=drift, fleet=self._changes.candidate.root
        )
        if not self._is_blaming:
            return found
        return found._replace(causes=self._blame.causes(shift), sheets=self._blame.sheets(shift))

    def _worst_causes(self) -> list[Cause]:
        firsts = Counter(found.causes[0] for found in self.found if found.causes and found.kind != METRIC)
        return [cause for cause, _ in firsts.most_common(_MOST_CAUSES)] or self._blame.of_largest_changes()

    @cached_property
    def _note_findings(self) -> NoteFindings:
        from kbcheck.gating.note_losses import NoteFindings

        return NoteFindings(self._changes, self._control, self._candidate)

    @cached_property
    def _blame(self) -> Blame:
        from kbcheck.gating.blame import Blame

        return Blame(self._changes, self._control, self._candidate)


def _describe_overlap(overlap: ScoreOverlap) -> str:
    shares = f"{overlap.before.inverted_share:.4f} to {overlap.after.inverted_share:.4f}"
    if (overlap.before.status, overlap.after.status) == (SEPARATES, OVERLAPS):
        return (
            f"hit and miss scores went from {SEPARATES} to {OVERLAPS}, and the inverted share from {shares}"
        )
    return f"more misses now score as high as hits: the inverted share went from {shares}"
