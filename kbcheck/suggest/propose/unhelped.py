"""Why there is no suggestion for a finding or a frequent miss."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.index.keywords import KeywordIndex
from kbcheck.linting.finding import LintFinding
from kbcheck.misses.log import Miss
from kbcheck.suggest.moves import CONTESTED, KEYLESS, MISSED, THIN, WEAK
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
        found += general_title_words(context, after)
    return found


def _reason(context: ProposalContext, finding: LintFinding) -> str:
    subject = "" if finding.code in (THIN, KEYLESS) else finding.key
    if subject is not None and (reason := context.reasons.get((finding.note_id or "", subject))):
        return reason
    return (
        _NO_EVIDENCE if finding.code in (CONTESTED, WEAK) else f"this needs your judgement: {finding.advice}"
    )
