"""The gate's findings in a sentence each, at the change that is to blame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.gating.result import Cause, GateRegression
from kbcheck.report.gate.wording import describe_cause, describe_finding

_NAMED = 2


class Blamed(NamedTuple):
    causes: list[Cause]  # of one kind, at one place
    findings: list[GateRegression]

    @property
    def message(self) -> str:
        parts = (map(describe_cause, self.causes), map(describe_finding, self.findings))
        return ": ".join(filter(None, map(_first_few, parts)))


def blamed_in(path: str, findings: Iterable[GateRegression]) -> list[Blamed]:
    """Every change in this file that has a part in a finding. Keys removed from one line count as one."""
    by_place: dict[object, Blamed] = {}
    for found in findings:
        for cause in found.causes:
            if cause.path == path:
                blamed = by_place.setdefault((cause.span, cause.part, cause.change), Blamed([], []))
                blamed.causes.append(cause)
                blamed.findings.append(found)
    return list(by_place.values())


def _first_few(sentences: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(sentences))
    more = f" (and {len(distinct) - _NAMED:,} more)" if len(distinct) > _NAMED else ""
    return "; ".join(distinct[:_NAMED]) + more
