"""Suggestions and fixes for a person: the keys that change, not the long lines that hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from kbcheck.linting.finding import INFO
from kbcheck.linting.request import LintResult
from kbcheck.report.fixes.wording import cost_lines, summary_of
from kbcheck.report.terminal import Line, cell_width, plural
from kbcheck.suggest.moves import FAILING, GATE, MISSED
from kbcheck.suggest.result import Effect, FileChange, Plan, Step, Suggestion

_TOPIC_WIDTH = 10
_MARGIN = " " * (2 + _TOPIC_WIDTH)
_MOST_QUESTIONS = 2
_SOURCES = ("title", "headings", "purpose", "text")


def plan_lines(
    plans: Sequence[Plan], written: Sequence[FileChange] | None, width: int, is_brief: bool
) -> Iterator[Line]:
    for plan in plans:
        by_path: dict[str, list[Suggestion]] = {}
        for one in sorted(plan.suggestions, key=_urgency):
            by_path.setdefault(one.edits[0].path, []).append(one)
        for path, suggestions in by_path.items():
            yield from (
                _brief_lines(path, suggestions) if is_brief else _file_lines(path, suggestions, plan, width)
            )
        yield from _together(plan, len(plans) > 1) if plan.suggestions else ()
    count = sum(len(plan.suggestions) for plan in plans)
    if not count:
        yield "Nothing to suggest."
    elif written is None:
        yield f"{plural(count, 'suggestion')}. Add --apply to write {_them(count)}, or --diff for a patch."
    else:
        yield f"{plural(count, 'suggestion')}; wrote {plural(len(written), 'file')}."


def unmended_lines(result: LintResult, plans: Sequence[Plan]) -> Iterator[Line]:
    mended = {finding for plan in plans for one in plan.suggestions for finding in one.findings}
    left = [finding for finding in result.findings if finding not in mended]
    if serious := [finding for finding in left if finding.severity != INFO]:
        yield ""
        yield [(f"No suggestion for {plural(len(serious), 'finding')}:", "bold")]
        yield from (f"{one.path}:{one.line}:{one.column}: {one.code} {one.message}" for one in serious)
    if hints := len(left) - len(serious):
        yield f"No suggestion for {plural(hints, 'info finding')}; `kbcheck --info` lists {_them(hints)}."


def baselined_lines(result: LintResult) -> Iterator[Line]:
    if count := result.baselined:
        found = plural(count, "finding")
        yield f"Left out: {found} in the baseline. Add --no-baseline to include {_them(count)}."


def _urgency(suggestion: Suggestion) -> tuple[int, str]:
    """Misses keep their order, which is by how often they were asked."""
    if suggestion.topic == MISSED:
        return 1, ""
    return 0 if suggestion.topic == GATE else 2, suggestion.edits[0].path


def _them(count: int) -> str:
    return "it" if count == 1 else "them"


def _brief_lines(path: str, suggestions: Iterable[Suggestion]) -> Iterator[Line]:
    for one in suggestions:
        place = f"{path}:{one.edits[0].line}:{one.edits[0].column}"
        yield f"{place}: {one.topic} {summary_of(one)} ({_counts(one.effect)})"


def _file_lines(path: str, suggestions: Sequence[Suggestion], plan: Plan, width: int) -> Iterator[Line]:
    yield [(path, "bold")]
    # Twenty dead keys that go for one reason, and change no answer, are one thing to read.
    blocks: dict[object, list[Suggestion]] = {}
    for at, one in enumerate(suggestions):
        step = one.steps[0]
        is_quiet = len(one.steps) == 1 and one.effect == Effect() and not one.questions
        blocks.setdefault((one.topic, step.origin, not step.new) if is_quiet else at, []).append(one)
    for block in blocks.values():
        first = block[0]
        lines = list(_step_lines([step for one in block for step in one.steps], width - len(_MARGIN)))
        lines += _measured(first, plan)
        yield ["  ", (first.topic.ljust(_TOPIC_WIDTH), "cyan"), lines[0]]
        for line in lines[1:]:
            yield [_MARGIN, line]
    yield ""


def _step_lines(steps: Sequence[Step], width: int) -> Iterator[tuple[str, str]]:
    by_origin: dict[str, list[Step]] = {}
    for step in steps:
        by_origin.setdefault(step.origin, []).append(step)
    for origin, own in by_origin.items():
        yield from ((line, "red") for line in _listed("-", [step.old for step in own if step.old], width))
        yield from ((line, "green") for line in _listed("+", [step.new for step in own if step.new], width))
        has_keys = any(step.old or step.new for step in own)
        said = f"from the note's {origin}" if origin in _SOURCES else origin
        yield (f"  {said}", "dim") if has_keys else (f"~ {origin}", "yellow")


def _listed(sign: str, keys: Sequence[str], width: int) -> Iterator[str]:
    line = ""
    for key in keys:
        if line and cell_width(line + key) + len(", ``,") > width:
            yield f"{line},"
            line = ""
        line += f", `{key}`" if line else f"{sign} `{key}`"
    if line:
        yield line


def _measured(suggestion: Suggestion, plan: Plan) -> Iterator[tuple[str, str]]:
    effect = suggestion.effect
    if suggestion.topic == GATE:
        yield "  with this, the gate passes", "bold"
    elif suggestion.topic != FAILING or not effect.gained:
        yield from ((f'  for "{question}"', "") for question in suggestion.questions[:_MOST_QUESTIONS])
    noun = "gold" if plan.gold_rows else "sentences"
    among = ", with the other suggestions applied" if suggestion.needs_others else ""
    yield f"  {noun}: {_counts(effect)}{among}", "" if effect.gained or effect.lost else "dim"
    if plan.gold_rows:
        yield from ((f'  gains "{one.row.question}"', "") for one in effect.gained[:_MOST_QUESTIONS])
        yield from (
            (f'  costs "{one.after.row.question}" ({one.kind})', "yellow") for one in effect.regressions
        )


def _counts(effect: Effect) -> str:
    promoted = f", {effect.promoted:,} now a hit" if effect.promoted else ""
    rise = effect.overlap[1] - effect.overlap[0] if effect.overlap else 0.0
    overlap = f"{rise:+.4f}" if round(rise, 4) else "the same"
    return f"{len(effect.gained):,} gained, {len(effect.lost):,} lost{promoted}, overlap {overlap}"


def _together(plan: Plan, names_fleet: bool) -> Iterator[Line]:
    where = f" in {plan.root}" if names_fleet else ""
    if plan.gold_rows:
        basis = plural(plan.gold_rows, "gold row")
    else:
        basis = f"{plural(plan.sentences, 'sentence')} of the notes themselves"
    yield [(f"All together{where}", "bold"), f", on {basis}: {_counts(plan.effect)}."]
    if not plan.gold_rows:
        yield "With no gold file, each sentence was asked as a question that its own note should answer."
        yield "The keys come from those sentences too, so real questions will gain less."
    if kept := plan.kept_back:
        yield (
            f"On {plural(kept.rows, 'gold row')} not used to choose, the first pass took right-note-first "
            f"from {kept.right_before:,} to {kept.right_after:,}."
        )
    if plan.effect.fails_gate and all(one.topic != GATE for one in plan.suggestions):
        yield [("The gate will ask you to accept this cost:", "yellow")]
        yield from cost_lines(plan.effect)
        yield '  kbcheck gate --accept --reason "why it is worth it"'
