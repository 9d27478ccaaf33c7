"""The pictures in a report, drawn as SVG for a page and, where they can be, in ASCII."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import Served, Sweep
from kbcheck.gating.result import FleetResult, QuestionLoss
from kbcheck.report.html import Content, aside, tag
from kbcheck.report.model import Chart
from kbcheck.search.keywords import Routing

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
    """By square root: scores have a long tail, and what matters happens near the floor."""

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
