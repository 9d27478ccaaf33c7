"""The gate for a person at a terminal: what broke, where, and what to do."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest

from kbcheck.ask.summary import separation_of
from kbcheck.gating.result import (
    Change,
    FleetResult,
    GateResult,
    Kind,
    Loss,
    NoteLoss,
    Part,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.gating.secrecy import without_secret_words
from kbcheck.report.gate import (
    DRIFTS,
    MEANINGS,
    accept_command,
    add_command,
    advice_for,
    backticked,
    by_cause,
    by_path,
    cause_groups,
    count_kinds,
    describe_cause,
    describe_example,
    describe_note_finding,
    describe_outcome,
    effects_section,
    listings,
    place_of,
    shortened,
    term_rows,
    totals,
    typed_path,
    verdict_line,
)
from kbcheck.report.terminal import Line, Piece, Terminal, cell_width, is_in_ci, plural, printable

_WIDEST = 78
_LABEL = len("before misses ")
_FLOOR = "|"
_MARKS = ((10, "#"), (3, "O"), (1, "o"))  # by the fewest scores that each stands for
_LEGEND = f"{_FLOOR} floor, o 1-2, O 3-9, # 10+"


def strip_plot(fleet: FleetResult, width: int = _WIDEST) -> list[str]:
    """Plain ASCII, and nothing if no answerable question has a score."""
    sides = [
        ("before", separation_of(fleet.before), fleet.floor_before),
        ("after", separation_of(fleet.after), fleet.floor_after),
    ]
    scores = [score for _, separation, _ in sides for score in (*separation.hits, *separation.misses)]
    if not any(scores):
        return []
    top = max(*scores, fleet.floor_before, fleet.floor_after)
    cells = min(width, _WIDEST) - _LABEL - 1
    lines = []
    for side, (hits, misses), floor in sides:
        lines.append(f"{side:<7}hits".ljust(_LABEL) + _strip(hits, floor, top, cells))
        lines.append(f"{'':<7}misses".ljust(_LABEL) + _strip(misses, floor, top, cells))
    return [*lines, f"{'':<7}score".ljust(_LABEL) + f"0{top:>{cells}.0f}", _LEGEND.rjust(_LABEL + cells + 1)]


def _strip(scores: Sequence[float], floor: float, top: float, cells: int) -> str:
    """The floor has a column of its own, so a score is never drawn on its wrong side."""
    below = min(max(round(floor / top * cells), 1), cells - 1)
    counts = Counter(
        min(int(score / top * cells), below - 1)
        if score < floor
        else min(max(int(score / top * cells), below), cells - 1)
        for score in scores
    )
    marks = [next((mark for least, mark in _MARKS if counts[at] >= least), ".") for at in range(cells)]
    return "".join([*marks[:below], _FLOOR, *marks[below:]])


_IN_FULL = 3  # regressions shown with their scores
_ONE_BY_ONE = 10  # with more regressions than this, the rest are counted by cause
_CAUSES = 6
_OTHER_CAUSES = 2
_TERMS = 5
_ITEMS = 5
_LEAD = r"  = |  [a-z ]{7} (?=\S)(?<=  )|[a-z ]+[\d.]+ -> +[\d.]+  +"  # advice, a label or two scores


def show_gate(terminal: Terminal, result: GateResult, verbose: bool = False, is_shared: bool = False) -> None:
    """`is_shared` says that others will read the text, as they do in CI."""
    if is_shared or is_in_ci():
        result = without_secret_words(result)
    # A pipe or a log keeps each line whole, for searching.
    wraps = terminal.is_terminal or "COLUMNS" in os.environ
    terminal.show(_GateLines(result, terminal.width, wraps, verbose).lines())


def _is_layout(found: Loss) -> bool:
    return any(cause.part == Part.LAYOUT for cause in found.causes[:1])


class _GateLines:
    def __init__(self, result: GateResult, width: int, wraps: bool, verbose: bool) -> None:
        self._result = result
        self._width = width
        self._wraps = wraps
        self._verbose = verbose
        self._is_roomy = verbose or not result.passed or not (result.request.hook or result.request.accept)
        self._locate = partial(typed_path, result)

    def lines(self) -> Iterator[Line]:
        result = self._result
        on_questions = [found for found in result.regressions if isinstance(found, QuestionLoss)]
        on_notes = [found for found in result.regressions if isinstance(found, NoteLoss)]
        yield from self._fitted(
            chain(
                self._regressions(on_questions),
                self._notes(on_notes, is_warning=False),
                self._notes(result.warnings, is_warning=True),
                self._listings(),
            )
        )
        if result.uncompared is None and (self._verbose or any(f.kind == Kind.OVERLAP for f in on_questions)):
            yield from self._plots()
        if not result.passed:
            if _can_suggest(result):
                yield from self._fitted(["`kbcheck --fix-suggest` looks for an edit that passes."])
            yield from self._fitted(["To keep the change as it is, record why:"])
            yield ["  ", (accept_command(result), "bold")]
        elif result.records:
            yield from self._fitted(["Recorded. It counts once it is committed with this change:"])
            yield ["  ", (add_command(result), "bold")]
        elif result.request.accept is not None:
            yield "There is no regression to accept, so nothing was recorded."
            if not result.request.staged and result.request.base is None:
                yield "For a commit that was refused add --staged, and for a whole branch --base."
        word, rest = verdict_line(result)
        yield [(f"Gate {word}", "bold green" if result.passed else "bold red"), f": {rest}."]

    def _regressions(self, regressions: Sequence[QuestionLoss]) -> Iterator[Line]:
        # One of each cause in turn, so that the few shown in full tell different stories.
        groups = by_cause(regressions)
        # A file that changes how the fleet is found does the same to every question, so one tells it all.
        told = [group[:1] if _is_layout(group[0]) and not self._verbose else group for group in groups]
        ordered = [found for found in chain(*zip_longest(*told)) if found is not None]
        is_few = self._verbose or len(ordered) <= _ONE_BY_ONE
        for at, found in enumerate(ordered if is_few else ordered[:_IN_FULL]):
            yield from self._block(found, with_scores=self._verbose or at < _IN_FULL)
        if not is_few:
            yield from self._tally(regressions)
        elif untold := len(regressions) - len(ordered):
            yield from (f"And {untold:,} more for the same cause (--verbose shows each).", "")

    def _block(self, found: QuestionLoss, with_scores: bool) -> Iterator[Line]:
        first = found.causes[0] if found.causes else None
        place: list[Piece] = [(f"{place_of(first, self._locate(first.path))}:", "bold")] if first else []
        what = describe_cause(first) if first else MEANINGS[found.kind]
        yield [*place, (" " * bool(first) + found.kind, "bold red"), f": {what}"]
        if found.before is not None and found.after is not None:
            yield ["  asked   ", (shortened(found.after.row.question), "bold")]
            yield f"  before  {describe_outcome(found.before, found.kind)}"
            yield f"  after   {describe_outcome(found.after, found.kind)}"
        if with_scores and found.sheets:
            yield [("  points before -> after, for each note and then for each word that it matches", "dim")]
        for sheet in found.sheets if with_scores else ():
            yield from self._sheet(sheet)
        for cause in found.causes[1 : None if self._verbose else 1 + _OTHER_CAUSES]:
            yield f"  also    {place_of(cause, self._locate(cause.path))}: {describe_cause(cause)}"
        yield " ".join(["  =", *self._remarks(found)])
        yield ""

    def _notes(self, findings: Sequence[NoteLoss], is_warning: bool) -> Iterator[Line]:
        most = _IN_FULL if is_warning else _ONE_BY_ONE
        if findings and all(map(_is_layout, findings)):
            most = 0 if any(isinstance(found, QuestionLoss) for found in self._result.regressions) else 1
        shown = findings if self._verbose else findings[:most]
        for found in shown:
            yield from self._note_block(found, is_warning)
        if rest := findings[len(shown) :]:
            yield from (
                f"And {plural(len(rest), 'more note')}: {count_kinds(rest)} (--verbose shows each).",
                "",
            )

    def _note_block(self, found: NoteLoss, is_warning: bool) -> Iterator[Line]:
        name = by_path(found, self._locate)
        groups = cause_groups(found, in_full=self._verbose, name=name)
        places = [f"{place_of(group.first, self._locate(group.first.path))}: " for group in groups]
        kind = (f"warning, {found.kind}", "bold yellow") if is_warning else (found.kind, "bold red")
        yield [("".join(places[:1]), "bold"), kind, f": {describe_note_finding(found, name)}"]
        for at, group in enumerate(groups[: None if self._verbose else 1 + _OTHER_CAUSES]):
            yield f"  also    {places[at]}{group.sentence}" if at else f"  cause   {group.sentence}"
        for example in found.examples:
            yield f"  asked   {describe_example(example, found, backticked, name)}"
        yield from (f"  = {group.advice}" for group in groups[:1])
        yield ""

    def _remarks(self, found: QuestionLoss) -> Iterator[str]:
        for remark in (found.detail or MEANINGS[found.kind], found.drift and DRIFTS[found.drift]):
            if remark:
                yield f"{remark[0].upper()}{remark[1:]}."
        for first in found.causes[:1]:
            yield advice_for(first)
            # This is how a note that is being split looks, before its rows are moved.
            if found.kind == Kind.LOST and first.change == Change.ADDED and found.after and not found.detail:
                row = found.after.row
                yield f"If the rival is now the right answer, say so at {self._locate(row.path)}:{row.line}."

    def _sheet(self, sheet: ScoreSheet) -> Iterator[Line]:
        before, after = totals(sheet)
        role = "answer" if sheet.is_answer else "rival"
        yield f"  {role:<8}{before:5.1f} -> {after:5.1f}  {sheet.note_id}"
        rows = term_rows(sheet)
        shown = rows if self._verbose or len(rows) <= _TERMS + 1 else rows[:_TERMS]
        pad = max((cell_width(printable(row.term)) for row in shown), default=0)
        for term, fields, was, now in shown:
            gap = " " * min(pad - cell_width(printable(term)), 20)
            line = f"{'':10}{was:5.1f} -> {now:5.1f}    {shortened(term)}{gap}  {fields}"
            yield [(line, "dim" if f"{was:.1f}" == f"{now:.1f}" else "")]
        if len(shown) < len(rows):
            yield [(f"{'':28}and {len(rows) - len(shown)} more terms", "dim")]

    def _tally(self, regressions: Sequence[QuestionLoss]) -> Iterator[Line]:
        groups = by_cause(regressions)
        yield [(f"All {len(regressions):,} by cause", "bold"), " (--verbose shows each):"]
        for group in groups[:_CAUSES]:
            first = next(iter(group[0].causes), None)
            cause = (
                f"{place_of(first, self._locate(first.path))}: {describe_cause(first)}"
                if first
                else "no one change"
            )
            yield f"  {cause} ({count_kinds(group)})"
        if rest := groups[_CAUSES:]:
            yield f"  and {plural(len(rest), 'more cause')} ({count_kinds(chain(*rest))})"
        yield ""

    def _listings(self) -> Iterator[Line]:
        sections = listings(self._result, backticked, str, self._locate, self._verbose)
        for heading, items, is_warning in (effects_section(self._result, self._locate), *sections):
            # A hook that passes has its one line, which counts the rest.
            if not items or not (self._is_roomy or is_warning or self._result.request.accept):
                continue
            shown = items if self._verbose or len(items) <= _ITEMS + 1 else items[:_ITEMS]
            yield [(f"{heading}:", "bold yellow" if is_warning else "bold")]
            yield from (f"  {item}" for item in shown)
            if len(shown) < len(items):
                yield f"  and {len(items) - len(shown):,} more"
            if self._is_roomy:
                yield ""

    def _plots(self) -> Iterator[Line]:
        for fleet in self._result.fleets:
            if plot := strip_plot(fleet, self._width):
                if len(self._result.fleets) > 1:
                    yield [(f"Fleet {self._locate(fleet.root) or '.'}", "bold")]
                yield from (*plot, "")

    def _fitted(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Long lines broken between words, and carried on under their own text."""
        for line in lines:
            pieces = [
                (piece, "") if isinstance(piece, str) else piece
                for piece in ([line] if isinstance(line, str) else line)
            ]
            whole = printable("".join(text for text, _ in pieces))
            if not self._wraps or cell_width(whole) <= self._width:
                yield line
                continue
            lead = re.match(_LEAD, whole)
            indent = min(lead.end(), self._width // 2) if lead else 4
            row: list[Piece] = []
            used = 0
            for word, style in (
                (w, style) for text, style in pieces for w in re.findall(r" *[^ ]+| +", text)
            ):
                size = cell_width(printable(word))
                if used > indent and word.startswith(" ") and used + size > self._width:
                    yield row
                    word = word.lstrip(" ")
                    row, used, size = [" " * indent], indent, cell_width(printable(word))
                row.append((word, style))
                used += size
            yield row


def _can_suggest(result: GateResult) -> bool:
    """`--fix-suggest` mends only uncommitted edits, and cannot bring back a deleted note."""
    causes = (
        cause for found in result.regressions if isinstance(found, QuestionLoss) for cause in found.causes
    )
    is_note_gone = any((cause.part, cause.change) == (Part.NOTE, Change.REMOVED) for cause in causes)
    return result.request.base is None and result.request.head is None and not is_note_gone
