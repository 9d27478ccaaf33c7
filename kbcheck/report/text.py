"""A report for a person at a terminal: what is wrong, where, and what to do."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, zip_longest

from kbcheck.linting.rule import ERROR, INFO, WARNING
from kbcheck.report.model import Diagnostic, Place, Report, Section, by_reason, count_codes, first_few
from kbcheck.report.terminal import Line, Paragraph, Piece, cell_width, plural, printable

COLOURS = {ERROR: "red", WARNING: "yellow", INFO: "cyan"}  # the worst first

_FOLD_FROM = 3  # findings of one rule in one file
_ONE_BY_ONE = {ERROR: 10, WARNING: 3}  # more losses than this are counted by cause
_IN_FULL = 3  # losses that are shown with their scores
_MOST_CAUSES = 8
_MOST_ITEMS = 5
_LEAST_ROOM = 20
_LONGEST_WORD = 12  # a cut moves this far, at most, to fall between words
_CUT = "..."
_MARGIN = "blue"


def text_lines(report: Report, width: int, verbose: bool = False) -> Iterator[Line]:
    for findings in _folded([finding for finding in report.diagnostics if not finding.harm]):
        yield from _findings(findings, width)
    for severity, most in _ONE_BY_ONE.items():
        losses = [loss for loss in report.diagnostics if loss.harm and loss.severity == severity]
        yield from _losses(losses, most, verbose)
    for section in report.sections:
        yield from _section(section, verbose)
    for step in report.steps:
        yield Paragraph([], step.sentence, 4)
        if step.command:
            yield ["  ", (step.command, "bold")]
    if report.leads_with_verdict:
        yield [(report.title, "bold green" if report.passed else "bold red"), f": {report.summary}"]
    else:
        yield Paragraph([], report.summary)
    yield from (Paragraph([], hint, style="dim") for hint in report.hints)


def _findings(findings: Sequence[Diagnostic], width: int) -> Iterator[Line]:
    """Yield one finding, or several of one rule in one file."""
    first = findings[0]
    places = [finding.place for finding in findings if finding.place]
    indent = len(str(places[0].span.line)) + 1
    message = first.message if len(findings) == 1 else f"{first.rule_name}, {len(findings):,} times"
    yield Paragraph(heading(first), f"{message} [{first.severity}]", indent + 2)
    yield from _source(places, indent, width, f"bold {COLOURS[first.severity]}")
    labels = [f"{place.span.line}:{place.span.column} " for place in places]
    label_width = max(map(len, labels))
    by_advice: dict[str, list[Line]] = {}
    for label, finding in zip(labels, findings, strict=True):
        opening: list[Piece] = [" " * indent, ("- ", _MARGIN), (label.ljust(label_width), "bold")]
        item = Paragraph(opening, finding.message, indent + 2 + label_width)
        by_advice.setdefault(finding.advice, []).append(item)
    for advice, items in by_advice.items():
        if len(findings) > 1:
            yield from items
        yield Paragraph([" " * indent, ("= help: ", "bold cyan")], advice, indent + 2)
    yield ""


def _source(places: Sequence[Place], indent: int, width: int, style: str) -> Iterator[Line]:
    (number, column, end_column), text = places[0].span, places[0].source_line
    if column >= min(end_column, len(text) + 1):
        return
    spans = [place.span for place in places if place.span.line == number]
    marks = [(span.column - 1, span.end_column - 1) for span in spans]
    line, underline = excerpt(text, marks, max(width - indent - 2, _LEAST_ROOM), style)
    yield [(f"{number} | ", _MARGIN), *line]
    yield [(" " * indent + "| ", _MARGIN), *underline]


def _losses(losses: Sequence[Diagnostic], most: int, verbose: bool) -> Iterator[Line]:
    groups = by_reason(losses)
    # One of each cause comes in turn, so that the few shown in full tell different stories.
    in_turn = [loss for loss in chain(*zip_longest(*groups)) if loss is not None]
    shows_all = verbose or len(losses) <= most
    for number, loss in enumerate(in_turn if shows_all else in_turn[:_IN_FULL]):
        yield from _loss(loss, with_scores=verbose or number < _IN_FULL)
    if not shows_all:
        count = plural(len(losses), "warning") if losses[0].severity == WARNING else f"{len(losses):,}"
        yield [(f"All {count} by cause", "bold"), " (--verbose shows each):"]
        yield from _indented(first_few([*map(_cause, groups)], _MOST_CAUSES))


def _cause(losses: Sequence[Diagnostic]) -> str:
    reasons = (f"{reason.place}: {reason.sentence}" for reason in losses[0].reasons)
    return f"{next(reasons, 'no one change')} ({count_codes(losses)})"


def _loss(loss: Diagnostic, with_scores: bool) -> Iterator[Line]:
    place: list[Piece] = [(f"{loss.place}:", "bold"), " "] if loss.place else []
    kind = loss.code if loss.severity == ERROR else f"{loss.severity}, {loss.code}"
    yield Paragraph([*place, (kind, f"bold {COLOURS[loss.severity]}"), ": "], loss.message, 4)
    yield from (Paragraph([f"  {label:<8}"], text, 10) for label, text in loss.facts)
    if with_scores:
        yield from (Paragraph([], f"  {line}", 10, "dim") for line in loss.scores)
    if loss.advice:
        yield Paragraph(["  = "], loss.advice, 4)
    yield ""


def _section(section: Section, verbose: bool) -> Iterator[Line]:
    if not section.lines:
        return
    yield Paragraph([], f"{section.heading}:", 2, "bold yellow" if section.is_warning else "bold")
    if section.is_aligned:
        yield from (*section.lines, "")
    else:
        yield from _indented(section.lines if verbose else first_few(section.lines, _MOST_ITEMS))


def _indented(lines: Sequence[str]) -> list[Line]:
    return [*(Paragraph(["  "], line, 4) for line in lines), ""]


def heading(finding: Diagnostic) -> list[Piece]:
    return [(f"{finding.place}:", "bold"), " ", (finding.code, f"bold {COLOURS[finding.severity]}"), " "]


def _folded(findings: Sequence[Diagnostic]) -> Iterator[Sequence[Diagnostic]]:
    """Yield each finding alone, but many of one rule in one file together, in the first one's place."""
    groups: dict[object, list[Diagnostic]] = {}
    keys = [(finding.place and finding.place.path, finding.code) for finding in findings]
    for key, finding in zip(keys, findings, strict=True):
        groups.setdefault(key, []).append(finding)
    for key, finding in zip(keys, findings, strict=True):
        if len(groups[key]) < _FOLD_FROM:
            yield [finding]
        elif finding is groups[key][0]:
            yield groups[key]


def excerpt(
    line: str, marks: Sequence[tuple[int, int]], room: int, style: str
) -> tuple[list[Piece], list[Piece]]:
    """Return the line and its underline in `room` cells. The first of the `marks` is always in view."""
    start, end = _window(line, marks[0], room)
    pieces: list[tuple[str, str]] = [(_CUT if start else "", "dim")]
    underline, at = "", start
    for mark_start, mark_end in marks:
        if at <= mark_start < min(mark_end, end):
            pieces.append((printable(line[at:mark_start]), ""))
            indent = sum(cell_width(text) for text, _ in pieces)
            at = min(mark_end, end)
            pieces.append((printable(line[mark_start:at]), style))
            underline = underline.ljust(indent) + "^" * max(cell_width(pieces[-1][0]), 1)
    pieces += [(printable(line[at:end]), ""), (_CUT if end < len(line) else "", "dim")]
    return [*pieces], [(underline, style)]


def _window(line: str, mark: tuple[int, int], room: int) -> tuple[int, int]:
    """Return the offsets of the part of the line that fits, round the mark."""

    def width(text: str) -> int:
        return cell_width(printable(text))

    if len(line) <= 2 * room and width(line) <= room:
        return 0, len(line)
    room -= 2 * len(_CUT)

    def fitting(text: str, cells: int) -> int:
        """Return how many characters from the start of the text fit."""
        if text.isascii() and text.isprintable():
            return min(len(text), max(cells, 0))
        return sum(used <= cells for used in accumulate(map(width, text)))

    start, end = mark
    marked = width(line[start : min(end, start + 2 * room)])
    after = width(line[end : end + room])
    left = max(room - marked, 0)
    first = start - fitting(line[max(start - room, 0) : start][::-1], max(left // 2, left - after))
    if first <= len(_CUT) and left >= start:
        first = 0
    elif (space := line.find(" ", max(first - 1, 0), min(first + _LONGEST_WORD, start))) >= 0:
        first = space + 1
    last = first + fitting(line[first : first + 2 * room], room + (0 if first else len(_CUT)))
    if last < len(line) and (space := line.rfind(" ", max(last - _LONGEST_WORD, end), last + 1)) >= 0:
        last = space
    return first, max(last, start + 1)
