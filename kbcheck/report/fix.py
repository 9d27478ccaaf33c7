"""Suggestions and fixes, as text for a person."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from kbcheck.ask.grading import Outcome
from kbcheck.fix.edit import FileChange
from kbcheck.fix.key_edits import Step
from kbcheck.fix.result import (
    FAILING,
    GATE,
    GENERAL_TITLE,
    MISSED,
    PROPOSED,
    EditImpact,
    NoSuggestion,
    Offer,
    Plan,
    Suggestion,
)
from kbcheck.fix.run import SafeFixes
from kbcheck.fleet.records import REASON_PLACEHOLDER
from kbcheck.linting.rule import INFO
from kbcheck.linting.targets import HOOK, LintResult, Source
from kbcheck.report.model import as_argument, first_few, fleet_flags
from kbcheck.report.terminal import Line, Paragraph, own_command, plural

_MOST_COSTS = 20
_NOTICEABLE_OVERLAP = 0.005
_PARTS_OF_A_NOTE = ("title", "headings", "purpose", "text")
_TOPIC_WIDTH = 10
_MOST_QUESTIONS = 2
_MOST_UNHELPED = 20

_Styled = tuple[str, str]


def summary_of(suggestion: Suggestion) -> str:
    added = [step.new for step in suggestion.steps if step.new and not step.old]
    parts = [_step(step) for step in suggestion.steps if step.old or not step.new]
    if added:
        parts.append(f"add `{added[0]}`" if len(added) == 1 else f"add {plural(len(added), 'key')}")
    return "; ".join(parts)


def effect_words(effect: EditImpact) -> str:
    """Return the measured effect as one sentence, without its full stop."""
    parts = []
    if effect.gained or effect.lost or effect.promoted:
        surer = f", {effect.promoted:,} answered with more confidence" if effect.promoted else ""
        parts.append(f"gold questions: {len(effect.gained):,} gained, {len(effect.lost):,} lost{surer}")
    if effect.probes_gained or effect.probes_lost:
        counts = f"{len(effect.probes_gained):,} gained, {len(effect.probes_lost):,} lost"
        parts.append(f"questions made from the notes' text: {counts}")
    rise = overlap_change(effect)
    if abs(rise) >= _NOTICEABLE_OVERLAP:
        parts.append(
            f"right and wrong answers become {'harder' if rise > 0 else 'easier'} to tell apart by score"
        )
    return "; ".join(parts) or "no measured answer changes"


def overlap_change(effect: EditImpact) -> float:
    return effect.overlap[1] - effect.overlap[0] if effect.overlap else 0.0


def _changes_no_answer(effect: EditImpact) -> bool:
    moved = effect.gained or effect.lost or effect.promoted or effect.probes_gained or effect.probes_lost
    return not moved and abs(overlap_change(effect)) < _NOTICEABLE_OVERLAP


def _outcome_words(outcome: Outcome, is_gain: bool) -> str:
    question = f'"{outcome.row.question}"'
    if outcome.row.answers:
        return f"{'now' if is_gain else 'no longer'} finds the right note for {question}"
    return f"{'no longer' if is_gain else 'now'} answers the off-topic question {question}"


def _step(step: Step) -> str:
    if step.old and step.new:
        return f"replace `{step.old}` with `{step.new}`"
    return f"remove `{step.old}`" if step.old else step.origin


def _cost_lines(effect: EditImpact) -> Iterator[Line]:
    costs = [f'{loss.kind}: "{loss.subject}"' for loss in effect.regressions]
    costs += [f"weakened: {note_id}" for note_id in effect.weakened]
    yield from (f"  {cost}" for cost in first_few(costs, _MOST_COSTS, "--format json"))
    if not costs:
        yield "  overlap: right and wrong answers become harder to tell apart by score"


def fixed_lines(written: Sequence[FileChange], fixes: Sequence[SafeFixes], source: Source) -> Iterator[Line]:
    for change in written:
        for code, text in change.steps:
            yield [("fixed ", "green"), f"{change.path}: {code} {text}"]
    for fleet in fixes:
        if fleet.effect.fails_gate:
            yield [("These fixes cost what the gate checks:", "bold yellow")]
            yield from _cost_lines(fleet.effect)
            words = ["--staged"] if source.kind == HOOK else []
            words += fleet_flags(source.include_private, source.config)
            words += [] if fleet.root == "." else [as_argument(fleet.root)]
            yield "To keep them, stage them and run:" if source.kind == HOOK else "To keep them, run:"
            yield f'  {own_command()} gate --accept --reason "mend the keys" {shlex.join(words)}'.rstrip()


def plan_lines(plans: Sequence[Plan], written: Sequence[FileChange] | None, is_brief: bool) -> Iterator[Line]:
    for plan in plans:
        by_path: dict[str, list[Suggestion]] = {}
        for suggestion in sorted(plan.suggestions, key=_urgency):
            paths = dict.fromkeys(edit.path for edit in suggestion.edits)
            by_path.setdefault(", ".join(paths), []).append(suggestion)
        for path, suggestions in by_path.items():
            yield from map(_brief_line, suggestions) if is_brief else _file_lines(path, suggestions)
        if plan.suggestions:
            yield from _together(plan, len(plans) > 1)
    count = sum(len(plan.suggestions) for plan in plans)
    if not count:
        yield "Nothing to suggest."
    elif written is None:
        yield (
            f"{plural(count, 'suggestion')}. Add --interactive to choose key by key, "
            f"--apply to write {_them(count)}, or --diff for a patch."
        )
    else:
        yield f"Wrote {plural(count, 'suggestion')} to {plural(len(written), 'file')}."
        if any(suggestion.topic == GATE for plan in plans for suggestion in plan.suggestions):
            yield "Stage the edit with `git add` before you commit again."


def taken_lines(plans: Sequence[Plan], written: Sequence[FileChange]) -> Iterator[Line]:
    """Yield the closing lines of `--interactive`."""
    yield ""
    for plan in plans:
        if plan.suggestions:
            yield from _together(plan, len(plans) > 1, is_alone=True)
    yield f"Wrote {plural(len(written), 'file')}." if written else "Nothing was changed."


def unhelped_lines(result: LintResult, plans: Sequence[Plan]) -> Iterator[Line]:
    """Yield what is left without a suggestion, each with the reason."""
    every = [entry for plan in plans for entry in plan.unhelped]
    spoken_for = {entry.finding for entry in every}
    spoken_for.update(finding for plan in plans for offer in plan.suggestions for finding in offer.findings)
    others = [finding for finding in result.findings if finding not in spoken_for]
    every += [NoSuggestion(entry.code, entry.path, entry.subject, entry.advice, entry) for entry in others]
    hints = [entry for entry in every if entry.finding and entry.finding.severity == INFO]
    serious = [entry for entry in every if entry.finding and entry.finding.severity != INFO]
    yield from _section(f"No suggestion for {plural(len(serious), 'finding')}:", serious)
    rows = [entry for entry in every if entry.topic == FAILING]
    yield from _section(f"No suggestion for {plural(len(rows), 'failing gold question')}:", rows)
    misses = [entry for entry in every if entry.topic == MISSED]
    yield from _section(f"No suggestion for {plural(len(misses), 'logged miss', 'logged misses')}:", misses)
    titles = [entry for entry in every if entry.topic == GENERAL_TITLE]
    yield from _section("Titles that draw other notes' questions:", titles)
    if hints:
        yield ""
        yield (
            f"No suggestion for {plural(len(hints), 'info finding')}, as no edit was shown to help. "
            f"`kbcheck --info` lists {_them(len(hints))}."
        )


def dropped_lines(plans: Sequence[Plan]) -> Iterator[Line]:
    """Yield the proposed keys that were refused, each with the reason."""
    dropped = [entry for plan in plans for entry in plan.unhelped if entry.topic == PROPOSED]
    named = [entry._replace(path=f"{entry.path}: `{entry.subject}`") for entry in dropped]
    return _section(f"Dropped {plural(len(dropped), 'proposed key')}:", named)


def offer_lines(offer: Offer, is_new_file: bool) -> Iterator[Line]:
    """Yield one step of `--interactive`."""
    if is_new_file:
        yield ""
        yield [(offer.path, "bold")]
    lines = list(_step_lines([offer.step]))
    lines += [(f'  for "{question}"', "") for question in offer.questions if offer.topic == MISSED]
    if offer.step.old or offer.step.new or offer.effect != EditImpact():
        lines += _effect_lines(offer.effect)
    if offer.objection:
        lines.append((f"  not advised: {offer.objection}", "yellow"))
    yield from _under_topic(offer.topic, lines)


def _section(heading: str, entries: Sequence[NoSuggestion]) -> Iterator[Line]:
    if entries:
        yield ""
        yield [(heading, "bold")]
    shown: Counter[str] = Counter()
    for entry in entries:
        shown[entry.topic] += 1
        if shown[entry.topic] <= _MOST_UNHELPED:
            finding = entry.finding
            yield (
                f"{finding.path}:{finding.line}:{finding.column}: {finding.code} {finding.message}"
                if finding
                else entry.path or f'"{entry.subject}"'
            )
            yield Paragraph(["  "], entry.reason, 2, "dim")
    for topic, count in shown.items():
        if count > _MOST_UNHELPED:
            yield f"and {count - _MOST_UNHELPED:,} more of {topic}; --format json has them all"


def _urgency(suggestion: Suggestion) -> tuple[int, str]:
    """Misses keep their order, which is by how often they were asked."""
    if suggestion.topic == MISSED:
        return 1, ""
    return 0 if suggestion.topic == GATE else 2, suggestion.edits[0].path


def _them(count: int) -> str:
    return "it" if count == 1 else "them"


def _brief_line(suggestion: Suggestion) -> str:
    edit, effect = suggestion.edits[0], effect_words(suggestion.effect)
    return f"{edit.path}:{edit.line}:{edit.column}: {suggestion.topic} {summary_of(suggestion)} ({effect})"


def _file_lines(path: str, suggestions: Sequence[Suggestion]) -> Iterator[Line]:
    yield [(path, "bold")]
    # Twenty dead keys that go for one reason, and change no answer, are one thing to read.
    blocks: dict[object, list[Suggestion]] = {}
    for at, suggestion in enumerate(suggestions):
        step, *others = suggestion.steps
        is_quiet = not others and not suggestion.questions and _changes_no_answer(suggestion.effect)
        key = (suggestion.topic, step.origin, not step.new) if is_quiet else at
        blocks.setdefault(key, []).append(suggestion)
    for block in blocks.values():
        steps = [step for suggestion in block for step in suggestion.steps]
        yield from _under_topic(block[0].topic, [*_step_lines(steps), *_measured(block[0])])
    yield ""


def _under_topic(topic: str, lines: Sequence[_Styled]) -> Iterator[Line]:
    width = max(_TOPIC_WIDTH, len(topic) + 1)
    for at, (text, style) in enumerate(lines):
        yield Paragraph(["  ", (("" if at else topic).ljust(width), "cyan")], text, width + 4, style)


def _step_lines(steps: Sequence[Step]) -> Iterator[_Styled]:
    paths = dict.fromkeys(step.path for step in steps)
    for path in paths:
        if len(paths) > 1:
            yield f"in {path}", "bold"
        yield from _origin_lines([step for step in steps if step.path == path])


def _origin_lines(steps: Sequence[Step]) -> Iterator[_Styled]:
    for origin in dict.fromkeys(step.origin for step in steps):
        removed = ", ".join(f"`{step.old}`" for step in steps if step.old and step.origin == origin)
        added = ", ".join(f"`{step.new}`" for step in steps if step.new and step.origin == origin)
        if removed:
            yield f"- {removed}", "red"
        if added:
            yield f"+ {added}", "green"
        if removed or added:
            yield f"  from the note's {origin}" if origin in _PARTS_OF_A_NOTE else f"  {origin}", "dim"
        else:
            yield f"~ {origin}", "yellow"


def _measured(suggestion: Suggestion) -> Iterator[_Styled]:
    if suggestion.topic == GATE:
        yield "  with this, the gate passes", "bold"
    elif suggestion.topic == MISSED:
        yield from ((f'  now finds {suggestion.note_id} for "{asked}"', "") for asked in suggestion.questions)
        if _changes_no_answer(suggestion.effect):
            return
    elif suggestion.topic != FAILING or not suggestion.effect.gained:
        yield from ((f'  for "{question}"', "") for question in suggestion.questions[:_MOST_QUESTIONS])
    if suggestion.needs_others:
        yield "  it helps only beside the other suggestions, and is measured with them applied", "yellow"
    yield from _effect_lines(suggestion.effect)


def _effect_lines(effect: EditImpact) -> Iterator[_Styled]:
    yield f"  {effect_words(effect)}", "" if effect.net or effect.probes_net else "dim"
    yield from ((f"  {_outcome_words(gain, True)}", "") for gain in effect.gained[:_MOST_QUESTIONS])
    yield from ((f"  {_outcome_words(loss, False)}", "yellow") for loss in effect.lost)
    others = [loss for loss in effect.regressions if loss.after not in effect.lost]
    yield from ((f'  costs "{loss.subject}" ({loss.kind})', "yellow") for loss in others)


def _together(plan: Plan, names_fleet: bool, is_alone: bool = False) -> Iterator[Line]:
    """Yield the effect of all the suggestions. `is_alone` says that none was shown with its own."""
    where = f" in {plan.root}" if names_fleet else ""
    if len(plan.suggestions) > 1 or is_alone:
        yield [(f"All together{where}", "bold"), f", {effect_words(plan.effect)}."]
    if not plan.gold_rows and plan.effect.probes_gained:
        yield "There is no gold file. The keys come from that same text, so real questions gain less."
    if kept := plan.kept_back:
        yield (
            f"Checked on {plural(kept.rows, 'held-back question')}: "
            f"{kept.right_before:,} right before, {kept.right_after:,} after."
        )
    if plan.effect.fails_gate and all(suggestion.topic != GATE for suggestion in plan.suggestions):
        yield [("The gate will ask you to accept this cost:", "yellow")]
        yield from _cost_lines(plan.effect)
        yield f'  kbcheck gate --accept --reason "{REASON_PLACEHOLDER}"'
