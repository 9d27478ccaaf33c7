"""Moves for the keys that are there: repeated, dead, or drawing questions that belong elsewhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from kbcheck.linting.finding import LintFinding
from kbcheck.note.model import DEAD, Key
from kbcheck.suggest.edit.safe_fixes import REPEATED, repeated_key
from kbcheck.suggest.moves import COLLAPSED, CONTESTED, DEAD_KEY, STRAY, WEAK, Move
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.propose.rewrites import mend_dead_key, why_collapsed_stays

_FEWEST_ROWS = 2  # one gold row is too little to give up a key that works
_MOST_NARROWINGS = 4


def mend_keys(context: ProposalContext, findings: Iterable[LintFinding]) -> None:
    """Repeats and dead keys, which are mended without changing what finds the note."""
    for finding in findings:
        note_id = finding.note_id or ""
        note = context.trials.draft.note(note_id)
        key = next((one for one in note.keys if one.span[:2] == (finding.line, finding.column)), None)
        if key is None:
            continue
        if finding.code == DEAD_KEY or (finding.code == COLLAPSED and key.kind == DEAD):
            context.reasons[note_id, key.text] = mend_dead_key(context, note_id, key, finding.code)
        elif finding.code == COLLAPSED:
            context.reasons[note_id, key.text] = why_collapsed_stays(context, note_id, key)
        elif finding.code == REPEATED and (earlier := repeated_key(note, key, context.fleet.stopwords)):
            move = Move(note_id, key, None, REPEATED, f"the search reads it as `{earlier.text}`, which stays")
            context.reasons[note_id, key.text] = context.offer(move)


def remove_strays(context: ProposalContext, findings: Iterable[LintFinding], only_findings: bool) -> None:
    """A key that works goes only if that mends several gold rows."""
    codes = {(one.note_id, one.key): one.code for one in findings if one.code in (CONTESTED, WEAK)}
    for note_id, key in _suspects(context):
        topic = codes.get((note_id, key.text), STRAY)
        if context.is_protected(note_id, key) or (only_findings and topic == STRAY):
            continue
        can_spare = context.working_keys(note_id) > context.editable[note_id].minimum
        for text in [None] if can_spare else narrower_phrases(context, note_id, key):
            move = Move(note_id, key, text, topic, "")
            trial = context.trials.attempt(move)
            gain = context.trials.net_gain(trial.gold)
            if gain >= _FEWEST_ROWS and not trial.objection and not context.refusal(move):
                origin = (
                    f"it draws {gain} gold questions that belong elsewhere or nowhere; "
                    f'this gives up "{key.text}" as a way to find the note'
                )
                context.trials.take(trial._replace(move=move._replace(origin=origin)))
                break


def narrower_phrases(context: ProposalContext, note_id: str, key: Key) -> list[str]:
    """The note's own phrases that hold the key, for a line with none to spare."""
    wider = [one for one in context.candidates(note_id) if f" {key.term} " in f" {one.term} "]
    return [one.text for one in wider if one.term != key.term][:_MOST_NARROWINGS]


def _suspects(context: ProposalContext) -> Iterator[tuple[str, Key]]:
    """The written keys that are in several questions which wrongly come to their note."""
    wrongly: Counter[tuple[str, Key]] = Counter()
    for outcome in context.trials.gold:
        note_id, asked = outcome.routing.top or "", f" {' '.join(outcome.asked)} "
        if note_id in context.editable and not outcome.is_right:
            for key in context.trials.draft.note(note_id).keys:
                if (
                    key.line
                    and key.kind != DEAD
                    and (key.term if " " in key.term else f" {key.term} ") in asked
                ):
                    wrongly[note_id, key] += 1
    return (suspect for suspect, count in wrongly.most_common() if count >= _FEWEST_ROWS)
