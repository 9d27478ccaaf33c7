"""The HTML pages of the eval, the gate and health: each one's report, with charts and a table."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from kbcheck.ask.evaluate import EvaluatedQuestion, Evaluation
from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import Served, Sweep, summarise, sweep_floors
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.health import Health, LostWords
from kbcheck.gating.result import FleetResult, GateResult, Kind, QuestionLoss, ScoreOverlap
from kbcheck.gating.trend import Point
from kbcheck.report.evaluation import right_first, totals, what_was_graded
from kbcheck.report.gate import gate_report
from kbcheck.report.health import describe_lost_words, health_report
from kbcheck.report.html import (
    Content,
    Row,
    aside,
    badge,
    file_name,
    folded,
    items,
    page,
    section,
    table,
    tag,
    tiles,
)
from kbcheck.report.model import Report, Section, score_text
from kbcheck.report.terminal import figure, share
from kbcheck.search.base import KEYWORD
from kbcheck.search.keyword_index import Routing
from kbcheck.search.terms import GUESS, HIT, NOTHING

Mark = tuple[str, str]  # a word for what became of a question, and its tone

_DECLINED = {NOTHING: ("refused", "good"), GUESS: ("hedged", "good"), HIT: ("answered off-topic", "bad")}
_UNCHANGED = ("unchanged", "plain")
_WORST_FIRST = ("bad", "unsure", "good", "plain")
_EVAL_HEADINGS = {
    "SWEEP": "The sweep as a table",
    "AGENT": "The right agent",
    "GATE": "How well the floor works",
    "RANK": "Ranking",
    "TIES": "Ties",
    "COVER": "Coverage",
}


def eval_page(evaluation: Evaluation) -> str:
    questions, unasked = evaluation.questions, evaluation.coverage.unasked
    gold_names = ", ".join(sorted({os.path.basename(question.outcome.row.path) for question in questions}))
    blocks = totals(evaluation, with_sweep=evaluation.has_verdict, with_all_ties=False)
    sections = [Section(heading, blocks[title], is_aligned=True) for title, heading in _EVAL_HEADINGS.items()]
    report = Report(
        f"Eval of {gold_names}", None, " · ".join(what_was_graded(evaluation).values()), (), sections
    )
    lanes = _lanes([question.outcome for question in questions], evaluation.floor)
    lanes.append(Lane(CONTROLS, "", evaluation.floor, evaluation.controls))
    above: list[Content] = [tiles({f"Right first, {name}": right for name, right in right_first(evaluation)})]
    if evaluation.has_verdict:
        above += [_score_plot([lane for lane in lanes if lane.asked]), _sweep_plot(evaluation.sweep())]
    headings = ("Question", "Outcome", "Expected", "First", "Score", "Margin")
    below = (
        folded("Every note with no gold question", items(unasked)) if unasked else "",
        section("Questions", table("questions", headings, [*map(_eval_row, questions)])),
    )
    return page(report, above, below)


def _eval_row(question: EvaluatedQuestion) -> Row:
    row, routing, marks = question.outcome.row, question.outcome.routing, [_fate(question.outcome)]
    if KEYWORD in question.ties and question.hangs_on_name(KEYWORD):
        marks.append(("hangs on a name", "plain"))
    badges = Markup(" ").join(badge(*mark) for mark in marks)
    figures = score_text(routing.score), f"{routing.margin:.2f}"
    return (row.question, badges, _names(*row.answers), _names(routing.top), *figures), [
        text for text, _ in marks
    ]


def gate_page(result: GateResult) -> str:
    report = gate_report(result, is_document=True)
    lists = [part for part in report.sections if not part.is_aligned]  # the page draws its own plots
    fleets = (_gated_fleet(fleet, is_named=len(result.fleets) > 1) for fleet in result.fleets)
    return page(report._replace(sections=lists), below=fleets)


def _gated_fleet(fleet: FleetResult, is_named: bool) -> Iterator[Content]:
    if is_named:
        yield section(f"Fleet {fleet.root or '.'}", tag("p", fleet.uncompared or ""))
    if fleet.before and (overlap := fleet.overlap) is not None:
        yield _gate_tiles(fleet, overlap)
        sides = (fleet.before, fleet.floor_before, "before"), (fleet.after, fleet.floor_after, "after")
        paired = zip(*(_lanes(*side) for side in sides), strict=True)
        lanes = [lane for old, new in paired if old.asked or new.asked for lane in (old, new)]
        regressed = {loss.question for loss in fleet.regressions if isinstance(loss, QuestionLoss)}
        yield _score_plot(lanes, regressed)
        before, after = (sweep_floors(outcomes, (), floor) for outcomes, floor, _ in sides)
        yield _sweep_plot(after, before)
    changes = _changes(fleet)
    compared = {now.row for now in fleet.after}
    new_rows = (*(moved.now for moved in fleet.retargeted_rows), *fleet.new_rows)
    pairs: list[tuple[Outcome | None, Outcome]] = [
        *zip(fleet.before, fleet.after, strict=True),
        *((None, now) for now in new_rows if now.row not in compared),
    ]
    pairs.sort(key=lambda pair: _WORST_FIRST.index(changes.get(pair[1].row, _UNCHANGED)[1]))
    if rows := [_gate_row(was, now, changes.get(now.row, _UNCHANGED)) for was, now in pairs]:
        headings = ("Question", "Change", "Expected", "Before", "After")
        yield section("Questions", table("questions", headings, rows))


def _gate_tiles(fleet: FleetResult, overlap: ScoreOverlap) -> Markup:
    before, after = (summarise(outcomes, frozenset()) for outcomes in (fleet.before, fleet.after))
    shares = (figure(side.inverted_share if side.status else None, ".1%") for side in overlap)
    declines = after.questions - after.answerable
    figures = {
        f"Right first, of {after.answerable:,}": f"{before.keyword_right:,} → {after.keyword_right:,}",
        f"Declines answered, of {declines:,}": f"{before.answered:,} → {after.answered:,}",
        "Regressed / improved": f"{len(fleet.regressions):,} / {len(fleet.improvements):,}",
        "Inverted share, paired": " → ".join(shares),
    }
    return tiles(figures)


def _changes(fleet: FleetResult) -> dict[GoldRow, Mark]:
    """Return a mark for each row that changed. A graver mark is written later, over a lesser one."""
    removed = set(fleet.removed_rows)
    pairs = zip(fleet.before, fleet.after, strict=True)
    changes: dict[GoldRow, Mark] = {
        new.row: ("removed row", "unsure") for old, new in pairs if old.row in removed
    }
    changes.update((new.row, ("new row", "unsure")) for new in fleet.new_rows)
    changes.update((moved.now.row, ("retargeted", "unsure")) for moved in fleet.retargeted_rows)
    changes.update((gain.after.row, (gain.kind, "good")) for gain in fleet.improvements)
    changes.update((loss.after.row, ("drift", "unsure")) for loss in fleet.drift if loss.after)
    # An overlap shows the question that moved most, whose own kind says more.
    for loss in sorted(fleet.losses, key=lambda loss: loss.kind != Kind.OVERLAP):
        if isinstance(loss, QuestionLoss) and loss.after is not None:
            changes[loss.after.row] = (loss.excuse, "unsure") if loss.excuse else (loss.kind, "bad")
    return changes


def _gate_row(before: Outcome | None, after: Outcome, change: Mark) -> Row:
    sides = _routed(before) if before else "-", _routed(after)
    cells = after.row.question, badge(*change), _names(*after.row.answers), *sides
    return cells, (change[0], f"now {_fate(after)[0]}")


def _routed(outcome: Outcome) -> Content:
    fate, routing = badge(*_fate(outcome)), outcome.routing
    return fate if routing.top is None else (fate, f" {score_text(routing.score)} ", file_name(routing.top))


def _fate(outcome: Outcome) -> Mark:
    if not outcome.row.answers:
        return _DECLINED[outcome.routing.verdict]
    if outcome.is_right:
        return ("right", "good") if outcome.is_hit else ("right but unsure", "unsure")
    if outcome.routing.top is None:
        return ("found nothing", "bad")
    return ("wrong", "bad") if outcome.is_hit else ("wrong but unsure", "unsure")


def _names(*note_ids: str | None) -> Content:
    return Markup(" ").join(file_name(note_id) for note_id in note_ids if note_id) or "-"


def health_page(health: Health, verbose: bool) -> str:
    report = health_report(health, "html", verbose)
    if not health.notes:
        return page(report)
    figures = {
        "Notes": f"{len(health.notes):,}",
        "Probes found": figure(health.findable, ".0%"),
        "Gold questions right": share(health.gold_right, health.gold_rows) if health.gold_rows else "-",
        "Groups of duplicates": f"{len(health.duplicates):,}",
        "Stale notes": f"{len(health.stale):,}",
    }
    above = [tiles(figures)]
    if (points := health.history) and len(points) > 1:
        above.append(_trend_plot(points, RIGHT, "probes", [point.findable or 0.0 for point in points]))
        if health.gold_rows:
            shares = [point.gold_right / health.gold_rows for point in points]
            above.append(_trend_plot(points, DECLINES, "gold questions", shares))
    takings = [(note.path, loss) for note in health.notes for loss in note.lost if loss.to]
    notes = table("notes", ("Note", "Findable", "Gold right", "Lost words"), [*_note_rows(health)])
    return page(report, above, (_takings_plot(takings) if takings else "", section("Every note", notes)))


def _note_rows(health: Health) -> Iterator[Row]:
    duplicates = {note.note for group in health.duplicates for note in group}
    for note in health.notes:
        faults = [
            name for name, has in (("duplicate", note.note in duplicates), ("stale", note.is_stale)) if has
        ]
        name = file_name(note.path), [(" ", badge(fault, "unsure")) for fault in faults]
        gold = f"{note.gold_right:,} of {note.gold_rows:,}" if note.gold_rows else "-"
        losses = "; ".join(map(describe_lost_words, note.lost[:2]))
        yield (name, f"{note.findable:.0%}", gold, losses), faults if note.gold_rows else [*faults, "no gold"]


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
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread dots evenly, the same way each time


class Lane(NamedTuple):
    kind: str
    side: str  # "before", "after" or ""
    floor: float
    asked: Sequence[tuple[str, Routing]]


def _lanes(outcomes: Sequence[Outcome], floor: float, side: str = "") -> list[Lane]:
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


def _score_plot(lanes: Sequence[Lane], ringed: Collection[str | None] = ()) -> Markup:
    """Draw each question's top score against the floor. The questions in `ringed` stand out."""
    scale = _Scale(max(max([lane.floor, *(routing.score for _, routing in lane.asked)]) for lane in lanes))
    bottom = _TOP + _LANE * len(lanes)
    drawn = (_lane(lane, scale, _TOP + _LANE * number, ringed) for number, lane in enumerate(lanes))
    floors = dict.fromkeys(f"{lane.floor:.2f}" for lane in lanes)
    label = _floor_label(" → ".join(floors), scale.at(lanes[-1].floor))
    return section(
        "Scores against the floor",
        _svg("Top scores against the floor", bottom, scale.axis(bottom), label, drawn),
        aside("Each dot is one question's top score, on a square-root scale. From the floor up it is a hit."),
        aside("Ringed dots regressed.") if any(ringed) else "",
    )


def _lane(lane: Lane, scale: _Scale, top: int, ringed: Collection[str | None]) -> Iterator[Markup]:
    scored = [(question, routing) for question, routing in lane.asked if routing.top is not None]
    silent = len(lane.asked) - len(scored)
    label = f"{_NAMES[lane.kind]}{lane.side and ', ' + lane.side}: {len(scored):,}"
    dots = [
        tag(
            "circle",
            tag("title", f"{score_text(routing.score)}: {question}"),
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


def _sweep_plot(sweep: Sweep, before: Sweep | None = None) -> Markup:
    """Draw the share of each kind of question that is a hit, as the floor rises."""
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
    return section(
        "Other floors",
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


def _trend_plot(points: Sequence[Point], kind: str, name: str, shares: Sequence[float]) -> Markup:
    """Draw one share at each commit, on a scale of its own, since a fall of one point is much for a fleet."""
    commits = [point.commit for point in points]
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
        for (x, y), share, commit in zip(places, shares, commits, strict=True)
    )
    return _svg(
        f"Trend of {name}",
        bottom,
        tag("line", x1=f"{_LEFT}%", x2=f"{_RIGHT}%", y1=bottom, y2=bottom, class_="grid"),
        tag("g", lines, dots, class_=f"dots {kind}"),
        tag("text", f"{name}, between {low:.1%} and {high:.1%}", x=f"{_LEFT}%", y=_TOP - 9),
        tag("text", commits[0].date, x=f"{_LEFT}%", y=bottom + 17, class_="tick start"),
        tag("text", commits[-1].date, x=f"{_RIGHT}%", y=bottom + 17, class_="tick end"),
    )


def _takings_plot(takings: Sequence[tuple[str, LostWords]]) -> Markup:
    """Draw an arc from each note to one that takes its words, for the largest few such losses."""
    takings = sorted(takings, key=lambda taking: -taking[1].share)[:_MOST_ARCS]
    paths = dict.fromkeys(name for path, loss in takings for name in (path, loss.to or ""))
    heights = {path: _ARC_ROW * number + _ARC_ROW // 2 for number, path in enumerate(paths)}
    arcs = []
    for path, (taker, part, words) in takings:
        start, end = heights[path], heights[taker or ""]
        reach = max(_ARC_ROOM - 30 - abs(end - start) // 2, -20)
        arc = f"M{_ARC_ROOM} {start}C{reach} {start} {reach} {end} {_ARC_ROOM - 9} {end}"
        title = tag("title", f"{path} loses {part:.0%} of its probes to {taker}: {', '.join(words)}")
        width = round(1 + 7 * part / takings[0][1].share, 1)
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
    return section(
        "Which notes take each other's words", tag("div", drawing, class_="scrolls"), aside(caption)
    )
