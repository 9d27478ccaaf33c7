"""One self-contained HTML page, with its tables and charts. A plain string is always text."""

from __future__ import annotations

import base64
import hashlib
import html
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import Served, Sweep
from kbcheck.report.terminal import printable
from kbcheck.search.keywords import Routing
from kbcheck.search.terms import GUESS, HIT, NOTHING
from kbcheck.version import __version__


class Html(str):
    """Safe as it stands. Any other string is escaped on its way into the page."""


Content = str | Iterable["Content"]


def markup(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(html.escape(printable(content)))
    return Html("".join(map(markup, content)))


def tag(name: str, *content: Content, **attributes: object) -> Html:
    """`class_` is `class` and `data_x` is `data-x`. An attribute that is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{markup(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{written}>" + ("" if name == "input" else f"{markup(content)}</{name}>"))


def section(heading: str, *content: Content) -> Html:
    return tag("section", tag("h2", heading), content)


def aside(*content: Content) -> Html:
    return tag("p", content, class_="aside")


def tiles(*figures: tuple[str, str]) -> Html:
    """Headline figures, each with what it counts."""
    return tag(
        "dl", (tag("div", tag("dt", label), tag("dd", value)) for label, value in figures), class_="tiles"
    )


def folded(summary: str, *content: Content) -> Html:
    return tag("details", tag("summary", summary), content)


def bullets(items: Iterable[Content]) -> Html:
    return tag("ul", (tag("li", item) for item in items))


def document(title: str, *body: Content) -> str:
    style, script = ((files("kbcheck.report") / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}\n<style>{style}</style>\n</head>\n<body>\n"
        f"{tag('main', body)}\n{tag('footer', f'kbcheck {__version__}')}\n"
        f"<script>{script}</script>\n</body>\n</html>\n"
    )


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


GOOD, BAD, UNSURE, PLAIN = "good", "bad", "unsure", "plain"

_ROWS_AT_ONCE = 300
_DECLINED = {NOTHING: ("refused", GOOD), GUESS: ("hedged", GOOD), HIT: ("answered off-topic", BAD)}


class QuestionRow(NamedTuple):
    kinds: Sequence[str]  # what the menu finds it under
    cells: Sequence[Content]


def figures_table(cells: Sequence[Sequence[str]]) -> Html:
    """The first row and the first column are headings."""
    head = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in cells[0])))
    rows = (
        tag("tr", tag("th", row[0], scope="row"), (tag("td", cell) for cell in row[1:])) for row in cells[1:]
    )
    return tag("div", tag("table", head, tag("tbody", rows), class_="figures"), class_="scrolls")


def questions_table(headings: Sequence[str], rows: Sequence[QuestionRow]) -> Html:
    counts = Counter(kind for row in rows for kind in row.kinds)
    options = (tag("option", f"{kind} ({count:,})", value=kind) for kind, count in sorted(counts.items()))
    controls = tag(
        "div",
        tag("input", type="search", placeholder="Filter by question or note", aria_label="Filter"),
        tag("select", tag("option", "all questions", value=""), options, aria_label="Outcome"),
        tag("output", aria_live="polite"),
        class_="filters",
    )
    # Rows past the first few start hidden, so that the browser never lays out thousands unasked.
    body = (
        tag(
            "tr",
            (tag("td", cell, data_label=heading) for heading, cell in zip(headings, row.cells, strict=True)),
            data_kinds="|".join(row.kinds),
            hidden="" if at >= _ROWS_AT_ONCE else None,
        )
        for at, row in enumerate(rows)
    )
    head = tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings)))
    more = tag("button", "Show more", type="button", hidden="")
    return tag(
        "div",
        controls,
        tag("table", head, tag("tbody", body)),
        more,
        class_="questions",
        data_at_once=_ROWS_AT_ONCE,
    )


def result(outcome: Outcome) -> tuple[str, str]:
    """A name for how the question fared, and its tone."""
    if not outcome.row.answers:
        return _DECLINED[outcome.routing.verdict]
    if outcome.is_right:
        return ("right", GOOD) if outcome.is_hit else ("right but unsure", UNSURE)
    if outcome.routing.top is None:
        return "found nothing", BAD
    return ("wrong", BAD) if outcome.is_hit else ("wrong but unsure", UNSURE)


def badge(name: str, tone: str) -> Html:
    return tag("span", name, class_=f"badge {tone}")


def notes(*note_ids: str | None) -> Content:
    """Each may wrap after a slash."""
    return [
        tag("code", Html(markup(note_id).replace("/", "/<wbr>"))) for note_id in note_ids if note_id
    ] or "-"


RIGHT, WRONG, DECLINES, CONTROLS = "right", "wrong", "declines", "controls"

_NAMES = {
    RIGHT: "right note first",
    WRONG: "wrong note first",
    DECLINES: "to decline",
    CONTROLS: "control prompts",
}
_LEFT, _RIGHT = 2.0, 97.0  # percent
_TOP, _AXIS, _LANE, _LABEL, _SWEEP_HEIGHT = 22, 26, 66, 22, 240
_TICK_GAP = 10.0  # percent
_CROWDED = 400
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread dots evenly, the same way each time


class Lane(NamedTuple):
    kind: str
    side: str  # "before", "after" or ""
    floor: float
    asked: Sequence[tuple[str, Routing]]


def lanes_of(outcomes: Sequence[Outcome], floor: float, side: str = "") -> list[Lane]:
    asked: dict[str, list[tuple[str, Routing]]] = {RIGHT: [], WRONG: [], DECLINES: []}
    for outcome in outcomes:
        kind = RIGHT if outcome.is_right else WRONG if outcome.row.answers else DECLINES
        asked[kind].append((outcome.row.question, outcome.routing))
    return [Lane(kind, side, floor, group) for kind, group in asked.items()]


class _Scale:
    """By square root: scores have a long tail, and what matters happens near the floor."""

    def __init__(self, highest: float) -> None:
        self._highest = max(highest, 1.0) * 1.02

    def at(self, score: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.sqrt(max(score, 0.0) / self._highest), 2)

    def axis(self, bottom: int) -> Iterator[Html]:
        last = -_TICK_GAP
        for tick in (0, *(step * 10**power for power in range(9) for step in (1, 2, 5))):
            if tick <= self._highest and (x := self.at(tick)) >= last + _TICK_GAP:
                last = x
                yield _upright(x, _TOP, bottom, "grid")
                yield tag("text", f"{tick:g}", x=f"{x}%", y=bottom + 17, class_="tick")


def score_plot(lanes: Sequence[Lane], ringed: frozenset[str] = frozenset()) -> Html:
    """A dot for each question's top score. Those in `ringed` stand out."""
    scale = _Scale(max(max([lane.floor, *(routing.score for _, routing in lane.asked)]) for lane in lanes))
    bottom = _TOP + _LANE * len(lanes)
    drawn = (_lane(lane, scale, _TOP + _LANE * at, ringed) for at, lane in enumerate(lanes))
    floors = dict.fromkeys(f"{lane.floor:.2f}" for lane in lanes)
    label = _floor_label(" → ".join(floors), scale.at(lanes[-1].floor))
    return tag(
        "figure",
        _svg("Top scores against the floor", bottom, scale.axis(bottom), label, drawn),
        aside("Each dot is one question's top score, on a square-root scale. From the floor up it is a hit."),
    )


def _lane(lane: Lane, scale: _Scale, top: int, ringed: frozenset[str]) -> Iterator[Html]:
    scored = [(question, routing) for question, routing in lane.asked if routing.top is not None]
    silent = len(lane.asked) - len(scored)
    label = f"{_NAMES[lane.kind]}{lane.side and ', ' + lane.side}: {len(scored):,}"
    dots = [
        tag(
            "circle",
            tag("title", f"{routing.score:.1f}: {question}"),
            cx=f"{scale.at(routing.score)}%",
            cy=round(top + _LABEL + 7 + (_LANE - _LABEL - 14) * ((0.5 + at * _GOLDEN) % 1), 1),
            r=2 if len(scored) > _CROWDED and question not in ringed else 4,
            class_="ringed" if question in ringed else None,
        )
        for at, (question, routing) in sorted(enumerate(scored), key=lambda dot: dot[1][0] in ringed)
    ]
    yield tag("g", dots, class_=f"dots {lane.kind}")
    yield _upright(scale.at(lane.floor), top + _LABEL, top + _LANE, "floor")
    yield tag("text", label + (f" ({silent:,} unmatched)" if silent else ""), x=f"{_LEFT}%", y=top + 16)


def sweep_plot(sweep: Sweep, before: Sweep | None = None) -> Html:
    """The share of each kind of question that is a hit, as the floor rises."""
    sweeps = [(sweep, "")] if before is None else [(before, "before"), (sweep, "")]
    scale = _Scale(max(drawn.steps[-1].floor for drawn, _ in sweeps))
    bottom = _TOP + _SWEEP_HEIGHT
    curves = [
        tag("path", d=_steps(drawn.steps, scale, kind, total), class_=f"curve {kind} {side}")
        for drawn, side in sweeps
        for kind, total in drawn.totals.items()
    ]
    stretched = tag(
        "svg",
        curves,
        y=_TOP,
        width="100%",
        height=_SWEEP_HEIGHT,
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
    )
    floor = scale.at(sweep.current.floor)
    marks = _upright(floor, _TOP, bottom, "floor"), _floor_label(f"{sweep.current.floor:.2f}", floor)
    legend = [tag("span", _NAMES[kind], class_=f"key {kind}") for kind in sweep.totals]
    dashed = "" if before is None else " Dashed lines are before the change."
    return tag(
        "figure",
        _svg("Share of hits at each floor", bottom, scale.axis(bottom), _shares(), stretched, marks),
        tag("p", legend, class_="legend"),
        aside(f"The share of hits at each floor. Right and wrong are of the answerable questions.{dashed}"),
    )


def _steps(steps: Sequence[Served], scale: _Scale, kind: str, total: int) -> str:
    # Of steps too close to tell apart, the last is drawn.
    heights = {
        round(scale.at(step.floor), 1): round(100 - 100 * getattr(step, kind) / total, 1) for step in steps
    }
    return f"M{_LEFT} {100 - 100 * getattr(steps[0], kind) / total:.1f}" + "".join(
        f"H{x}V{y}" for x, y in heights.items()
    )


def _shares() -> Iterator[Html]:
    for percent in (25, 50, 75, 100):
        y = _TOP + _SWEEP_HEIGHT * (100 - percent) // 100
        yield tag("line", x1=f"{_LEFT}%", x2="100%", y1=y, y2=y, class_="grid")
        yield tag("text", f"{percent}%", x="100%", y=y + 14, class_="tick end")


def _floor_label(floor: str, x: float) -> Html:
    return tag("text", f"floor {floor}", x=f"{x}%", y=_TOP - 7, class_="end" if x > 50 else None)


def _upright(x: float, top: int, bottom: int, kind: str) -> Html:
    return tag("line", x1=f"{x}%", x2=f"{x}%", y1=top, y2=bottom, class_=kind)


def _svg(label: str, bottom: int, *content: Content) -> Html:
    return tag("svg", content, width="100%", height=bottom + _AXIS, role="img", aria_label=label)
