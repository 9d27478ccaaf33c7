"""What the gate lists without failing: a heading and a line an item, for any format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, GateRegression, GateResult
from kbcheck.gold.rows import GoldRow
from kbcheck.report.gate.note_wording import describe_effect
from kbcheck.report.gate.wording import DRIFTS, Quote, describe_cause, describe_outcome, place_of

EFFECTS_HEADING = "What the change did to retrieval"
_EXCUSES = {
    ACCEPTED: "Accepted as a trade",
    ALLOWED: "Within the allowance",
    INHERITED: "Already so in what is being merged",
}


class ReportSection(NamedTuple):
    heading: str
    items: list[str]
    is_warning: bool = False


def listings(
    result: GateResult, quote: Quote, name: Quote, locate: Callable[[str], str], in_full: bool = False
) -> list[ReportSection]:
    """`quote` is for questions and keys, `name` for paths and note ids, and `locate` places a path."""
    return [listing for listing in _Lister(quote, name, locate).all(result, in_full) if listing.items]


def effects_section(result: GateResult, locate: Callable[[str], str]) -> ReportSection:
    items = [
        f"{effect.change:<8}{': '.join(filter(None, (locate(effect.path), describe_effect(effect))))}"
        for effect in result.effects
    ]
    return ReportSection(EFFECTS_HEADING, items)


class _Lister(NamedTuple):
    quote: Quote
    name: Quote
    locate: Callable[[str], str]

    def all(self, result: GateResult, in_full: bool) -> Iterator[ReportSection]:
        fleets = result.fleets
        drift = [found for fleet in fleets if not fleet.thresholds.strict for found in fleet.drift]
        yield ReportSection(
            "Drift, which fails only with --strict", [*map(self._drift, drift)], is_warning=True
        )
        for excuse, heading in _EXCUSES.items():
            yield ReportSection(heading, [self._excused(f) for f in result.excused if f.excuse == excuse])
        yield ReportSection(
            "Improved", [f"{s.kind}: {self._graded(s.after, s.kind)}" for s in result.improvements]
        )
        yield ReportSection(
            "New gold rows", [self._new_row(row) for fleet in fleets for row in fleet.new_rows]
        )
        retargeted = (row for fleet in fleets for row in fleet.retargeted_rows)
        yield ReportSection(
            "Retargeted gold rows",
            [f"{self._new_row(now)}; the answer was {self._answers(was)}" for was, now in retargeted],
        )
        removed = (row for fleet in fleets for row in fleet.removed_rows)
        yield ReportSection("Removed gold rows", [self.quote(row.question) for row in removed])
        # Probes weigh a taken key and guard a note with no row, so these are for when they are off.
        for_lack_of_probes = [fleet for fleet in fleets if in_full or fleet.thresholds.probes == "off"]
        listed = [fleet for fleet in for_lack_of_probes if fleet.thresholds.takeovers == "warn"]
        taken = [self._takeover(found) for fleet in listed for found in fleet.takeovers]
        yield ReportSection("Keys taken over from other notes", taken, is_warning=True)
        uncovered = [self.name(self.locate(path)) for fleet in for_lack_of_probes for path in fleet.uncovered]
        yield ReportSection("Changed notes that no gold row covers", uncovered)
        yield ReportSection(
            "Metrics",
            [f"{m.name} {m.before:.4f} -> {m.after:.4f}" for fleet in fleets for m in fleet.metrics],
        )

    def _takeover(self, found: GateRegression) -> str:
        assert found.after is not None
        owner, taker = self._answers(found.after.row), self.name(found.after.routing.top or "")
        causes = [
            f" ({self.name(place_of(cause, self.locate(cause.path)))}: {describe_cause(cause, self.quote)})"
            for cause in found.causes[:1]
        ]
        return f"{self.quote(found.subject)} of {owner} now leads to {taker}{''.join(causes)}"

    def _drift(self, found: GateRegression) -> str:
        return f"{self._named(found)}: {DRIFTS[found.drift or '']}"

    def _excused(self, found: GateRegression) -> str:
        return self._named(found) + (f", because {self.quote(found.reason)}" if found.reason else "")

    def _named(self, found: GateRegression) -> str:
        if found.note and found.subject in found.paths:
            return f"{found.kind}: {self.name(self.locate(found.paths[found.subject]))}"
        return f"{found.kind}: {self.quote(found.subject)}" if found.subject else found.kind

    def _graded(self, outcome: Outcome, kind: str = "") -> str:
        return f"{self.quote(outcome.row.question)}: {describe_outcome(outcome, kind, self.name)}"

    def _new_row(self, outcome: Outcome) -> str:
        return self._graded(outcome) + (
            "" if outcome.is_good else f", where {self._answers(outcome.row)} is expected"
        )

    def _answers(self, row: GoldRow) -> str:
        answers: Sequence[str] = [self.name(answer) for answer in row.answers]
        return " or ".join(answers) or "no answer"
