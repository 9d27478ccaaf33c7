"""Why there is no suggestion for a finding, a failing gold row or a frequent miss."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.evaluation.grading import grade
from kbcheck.index.keywords import KeywordIndex
from kbcheck.linting.finding import LintFinding
from kbcheck.misses.log import Miss
from kbcheck.suggest.moves import CONTESTED, FAILING, KEYLESS, MISSED, THIN, WEAK
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.propose.titles import general_title_words
from kbcheck.suggest.result import Suggestion, Unhelped

_FREQUENT = 2
_NO_EVIDENCE = "a key that works is removed only if that mends two or more gold questions"


def unhelped(
    context: ProposalContext,
    after: KeywordIndex,
    findings: Sequence[LintFinding],
    suggestions: Sequence[Suggestion],
    misses: Sequence[Miss],
) -> list[Unhelped]:
    """`after` is the index with the suggestions applied."""
    mended = {finding for one in suggestions for finding in one.findings}
    found = [
        Unhelped(one.code, one.path, one.key or one.subject, _reason(context, one), one)
        for one in findings
        if one not in mended
    ]
    found += [
        Unhelped(MISSED, "", miss.question, reason)
        for miss in misses
        if miss.times >= _FREQUENT and (reason := context.reasons.get(("", miss.question)))
        if not after.top_note(after.expand(miss.question))
    ]
    if context.options.lint.select is None:
        found += [*_failing_rows(context, after), *general_title_words(context, after)]
    return found


def _failing_rows(context: ProposalContext, after: KeywordIndex) -> Iterator[Unhelped]:
    editable, rows = context.editable.keys(), (one.row for one in context.trials.gold)
    concerned = [row for row in rows if not row.answers or not editable.isdisjoint(row.answers)]
    for outcome in grade(after, concerned).outcomes:
        row, top = outcome.row, outcome.routing.top
        if not outcome.is_good and (row.answers or top in editable):
            tried = context.reasons.get(("", row.question))
            stays = (
                f"it goes to {top}, and {_NO_EVIDENCE}" if top else "no key that would mend it is safe to add"
            )
            yield Unhelped(FAILING, "", row.question, tried or stays)


def _reason(context: ProposalContext, finding: LintFinding) -> str:
    subject = "" if finding.code in (THIN, KEYLESS) else finding.key
    if subject is not None and (reason := context.reasons.get((finding.note_id or "", subject))):
        return reason
    return (
        _NO_EVIDENCE if finding.code in (CONTESTED, WEAK) else f"this needs your judgement: {finding.advice}"
    )
