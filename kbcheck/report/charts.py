"""The pictures in a report, drawn as SVG for a page and, where they can be, in ASCII."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import Served, Sweep
from kbcheck.gating.result import FleetResult, QuestionLoss
from kbcheck.report.html import Content, aside, tag
from kbcheck.report.model import Chart
from kbcheck.search.keywords import Routing

if TYPE_CHECKING:
    from kbcheck.gating.health import LostWords
    from kbcheck.gating.trend import Point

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
_TREND_HEIGHT = 90
_MOST_ARCS, _ARC_ROW, _ARC_ROOM = 12, 26, 120
_WIDEST_STRIP = 78
_STRIP_MARKS = ((10, "#"), (3, "O"), (1, "o"), (0, "."))  # by the fewest scores that each stands for
_STRIP_LEGEND = "| floor, o 1-2, O 3-9, # 10+"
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
    """Places scores by their square root, since what matters happens near the floor."""

    def __init__(self, highest: float) -> None:
        self._highest = max(highest, 1.0) * 1.02

    def at(self, score: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.sqrt(max(score, 0.0) / self._highest), 2)

    def axis(self, bottom: int) -> Iterator[Markup]:
        last = -_TICK_GAP
        for tick in (0, *(step * 10**power for power in range(9) for step in (1, 2, 5))):
            if tick <= self._highest and (x := self.at(tick)) >= last + _TICK_GAP:
                last = x
                yield _upright(x, _TOP, bottom, "grid")
                yield tag("text", f"{tick:g}", x=f"{x}%", y=bottom + 17, class_="tick")


class ScorePlot(Chart):
    """Each question's top score against the floor. The questions in `ringed` stand out."""

    def __init__(self, lanes: Sequence[Lane], ringed: Collection[str | None] = ()) -> None:
        self._lanes = lanes
        self._ringed = ringed

    @classmethod
    def of_change(cls, fleet: FleetResult) -> ScorePlot:
        before = lanes_of(fleet.before, fleet.floor_before, "before")
        pairs = zip(before, lanes_of(fleet.after, fleet.floor_after, "after"), strict=True)
        ringed = {loss.question for loss in fleet.regressions if isinstance(loss, QuestionLoss)}
        return cls([lane for pair in pairs if pair[0].asked or pair[1].asked for lane in pair], ringed)

    def as_text(self, width: int) -> list[str]:
        """Return a strip of hits and one of misses for each side; nothing if no answerable row scores."""
        scores = {
            (lane.side, lane.kind): [routing.score for _, routing in lane.asked] for lane in self._lanes
        }
        floors = {lane.side: lane.floor for lane in self._lanes}
        answerable = [score for (_, kind), lane in scores.items() if kind in (RIGHT, WRONG) for score in lane]
        if not any(answerable):
            return []
        top, cells = max(*answerable, *floors.values()), min(width, _WIDEST_STRIP) - len("before misses  ")
        lines = []
        for side, floor in floors.items():
            lines.append(f"{side:<7}hits   {_strip(scores.get((side, RIGHT), []), floor, top, cells)}")
            lines.append(f"{'':<7}misses {_strip(scores.get((side, WRONG), []), floor, top, cells)}")
        return [*lines, f"{'':<7}score  0{top:>{cells}.0f}", _STRIP_LEGEND.rjust(len(lines[0]))]

    def as_html(self) -> Markup:
        lanes = self._lanes
        scale = _Scale(
            max(max([lane.floor, *(routing.score for _, routing in lane.asked)]) for lane in lanes)
        )
        bottom = _TOP + _LANE * len(lanes)
        drawn = (_lane(lane, scale, _TOP + _LANE * number, self._ringed) for number, lane in enumerate(lanes))
        floors = dict.fromkeys(f"{lane.floor:.2f}" for lane in lanes)
        label = _floor_label(" → ".join(floors), scale.at(lanes[-1].floor))
        return tag(
            "figure",
            _svg("Top scores against the floor", bottom, scale.axis(bottom), label, drawn),
            aside(
                "Each dot is one question's top score, on a square-root scale. From the floor up it is a hit."
            ),
            aside("Ringed dots regressed.") if any(self._ringed) else "",
        )


def _strip(scores: Sequence[float], floor: float, top: float, cells: int) -> str:
    """The floor has a column of its own, so a score is never drawn on its wrong side."""
    below = min(max(round(floor / top * cells), 1), cells - 1)
    counts = Counter(
        min(int(score / top * cells), below - 1)
        if score < floor
        else min(max(int(score / top * cells), below), cells - 1)
        for score in scores
    )
    marks = [next(mark for least, mark in _STRIP_MARKS if counts[cell] >= least) for cell in range(cells)]
    return "".join([*marks[:below], "|", *marks[below:]])


def _lane(lane: Lane, scale: _Scale, top: int, ringed: Collection[str | None]) -> Iterator[Markup]:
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


class SweepPlot(Chart):
    """The share of each kind of question that is a hit, as the floor rises."""

    def __init__(self, sweep: Sweep, before: Sweep | None = None) -> None:
        self._sweep = sweep
        self._before = before

    def as_html(self) -> Markup:
        sweep, before = self._sweep, self._before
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
            aside(
                f"The share of hits at each floor. Right and wrong are of the answerable questions.{dashed}"
            ),
        )


def _steps(steps: Sequence[Served], scale: _Scale, kind: str, total: int) -> str:
    # Of steps too close to tell apart, the last is drawn.
    heights = {
        round(scale.at(step.floor), 1): round(100 - 100 * getattr(step, kind) / total, 1) for step in steps
    }
    return f"M{_LEFT} {100 - 100 * getattr(steps[0], kind) / total:.1f}" + "".join(
        f"H{x}V{y}" for x, y in heights.items()
    )


def _shares() -> Iterator[Markup]:
    for percent in (25, 50, 75, 100):
        y = _TOP + _SWEEP_HEIGHT * (100 - percent) // 100
        yield tag("line", x1=f"{_LEFT}%", x2="100%", y1=y, y2=y, class_="grid")
        yield tag("text", f"{percent}%", x="100%", y=y + 14, class_="tick end")


def _floor_label(floor: str, x: float) -> Markup:
    return tag("text", f"floor {floor}", x=f"{x}%", y=_TOP - 7, class_="end" if x > 50 else None)


def _upright(x: float, top: int, bottom: int, kind: str) -> Markup:
    return tag("line", x1=f"{x}%", x2=f"{x}%", y1=top, y2=bottom, class_=kind)


def _svg(label: str, bottom: int, *content: Content) -> Markup:
    return tag("svg", content, width="100%", height=bottom + _AXIS, role="img", aria_label=label)


class TrendPlot(Chart):
    """The share of probes, and of gold questions, that find their note at each commit."""

    def __init__(self, points: Sequence[Point], gold_rows: int) -> None:
        self._commits = [point.commit for point in points]
        self._series = {(RIGHT, "probes"): [point.findable or 0.0 for point in points]}
        if gold_rows:
            self._series[DECLINES, "gold questions"] = [point.gold_right / gold_rows for point in points]

    def as_html(self) -> Markup:
        """Each series has a scale of its own, since a fall of one point is much for a whole fleet."""
        if len(self._commits) < 2:
            return Markup()
        return tag("figure", (self._line(*name, shares) for name, shares in self._series.items()))

    def _line(self, kind: str, name: str, shares: Sequence[float]) -> Markup:
        low, high, bottom = min(shares), max(shares), _TOP + _TREND_HEIGHT
        step = (_RIGHT - _LEFT) / (len(shares) - 1)
        places = [
            (
                f"{_LEFT + step * number:.2f}%",
                round(bottom - _TREND_HEIGHT * (share - low) / (high - low or 1), 1),
            )
            for number, share in enumerate(shares)
        ]
        lines = (
            tag("line", x1=x1, y1=y1, x2=x2, y2=y2, class_="curve") for (x1, y1), (x2, y2) in pairwise(places)
        )
        dots = (
            tag("circle", tag("title", f"{share:.1%} at {commit.id[:7]}: {commit.subject}"), cx=x, cy=y, r=3)
            for (x, y), share, commit in zip(places, shares, self._commits, strict=True)
        )
        return _svg(
            f"Trend of {name}",
            bottom,
            tag("line", x1=f"{_LEFT}%", x2=f"{_RIGHT}%", y1=bottom, y2=bottom, class_="grid"),
            tag("g", lines, dots, class_=f"dots {kind}"),
            tag("text", f"{name}, between {low:.1%} and {high:.1%}", x=f"{_LEFT}%", y=_TOP - 9),
            tag("text", self._commits[0].date, x=f"{_LEFT}%", y=bottom + 17, class_="tick start"),
            tag("text", self._commits[-1].date, x=f"{_RIGHT}%", y=bottom + 17, class_="tick end"),
        )


class TakingsPlot(Chart):
    """An arc from each note to one that takes its words, for the largest few such losses."""

    def __init__(self, takings: Sequence[tuple[str, LostWords]]) -> None:
        self._takings = sorted(takings, key=lambda taking: -taking[1].share)[:_MOST_ARCS]

    def as_html(self) -> Markup:
        paths = dict.fromkeys(name for path, loss in self._takings for name in (path, loss.to or ""))
        heights = {path: _ARC_ROW * number + _ARC_ROW // 2 for number, path in enumerate(paths)}
        arcs = []
        for path, (taker, share, words) in self._takings:
            start, end = heights[path], heights[taker or ""]
            reach = max(_ARC_ROOM - 30 - abs(end - start) // 2, -20)
            arc = f"M{_ARC_ROOM} {start}C{reach} {start} {reach} {end} {_ARC_ROOM - 9} {end}"
            title = tag("title", f"{path} loses {share:.0%} of its probes to {taker}: {', '.join(words)}")
            width = round(1 + 7 * share / self._takings[0][1].share, 1)
            arcs.append(tag("path", title, d=arc, stroke_width=width, class_="arc"))
            arcs.append(tag("path", d=f"M{_ARC_ROOM + 3} {end}l-13 -7v14z"))
        labels = (tag("text", path, x=_ARC_ROOM + 8, y=y + 4) for path, y in heights.items())
        drawing = tag(
            "svg",
            tag("g", arcs, class_=f"dots {WRONG}"),
            labels,
            width=_ARC_ROOM + 8 * max(map(len, paths)),
            height=_ARC_ROW * len(paths),
            role="img",
            aria_label="Notes that take each other's words",
        )
        caption = "An arrow points to the note that takes the words. It is thicker for a larger share."
        return tag("figure", tag("div", drawing, class_="scrolls"), aside(caption))
