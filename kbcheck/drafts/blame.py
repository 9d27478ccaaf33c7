"""The gate's findings in a sentence each, at the change that is to blame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.gating.result import Cause, GateRegression
from kbcheck.report.gate.note_wording import cause_groups, describe_example
from kbcheck.report.gate.wording import backticked, describe_finding

_NAMED = 2


class Blamed(NamedTuple):
    cause: Cause
    kind: str
    message: str
    advice: str


def blamed_in(path: str, findings: Iterable[GateRegression]) -> list[Blamed]:
    """Every change in this file that has a part in a finding. Keys removed from one line count as one."""
    by_place: dict[object, list[tuple[Cause, GateRegression]]] = {}
    for found in findings:
        for cause in found.causes:
            if cause.path == path:
                by_place.setdefault((cause.span, cause.part, cause.change), []).append((cause, found))
    blamed = []
    for pairs in by_place.values():
        causes, harmed = [*dict.fromkeys(cause for cause, _ in pairs)], [found for _, found in pairs]
        first, sentence, advice = cause_groups(harmed[0]._replace(causes=causes))[0]
        blamed.append(Blamed(first, harmed[0].kind, f"{describe_harm(harmed)}, because {sentence}", advice))
    return blamed


def describe_harm(findings: Iterable[GateRegression]) -> str:
    sentences = list(dict.fromkeys(map(_with_example, findings)))
    more = f" (and {len(sentences) - _NAMED:,} more)" if len(sentences) > _NAMED else ""
    return "; ".join(sentences[:_NAMED]) + more


def _with_example(found: GateRegression) -> str:
    example = f" ({describe_example(found.examples[0], found, backticked)})" if found.examples else ""
    return describe_finding(found) + example
