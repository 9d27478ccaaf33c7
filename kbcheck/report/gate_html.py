"""The gate as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.evaluation.grading import Outcome
from kbcheck.evaluation.summary import summarise
from kbcheck.evaluation.sweep import sweep_floors
from kbcheck.gating.result import Cause, FleetResult, GateResult, Regression, ScoreSheet, Side
from kbcheck.index.explain import ScoreTerm
from kbcheck.report.columns import figure
from kbcheck.report.page.charts import lanes_of, score_plot, sweep_plot
from kbcheck.report.page.markup import Content, Markup, aside, bullets, document, folded, section, tag, tiles
from kbcheck.report.page.tables import (
    BAD,
    GOOD,
    UNSURE,
    QuestionRow,
    badge,
    figures_table,
    notes,
    questions_table,
    standing,
)
from kbcheck.report.terminal import plural

_HEADINGS = ("Question", "Change", "Expected", "Before", "After")
_UNCHANGED = "unchanged"
_OPEN_CARDS = 10
_SHORT_COMMIT = 8


def gate_html(result: GateResult) -> str:
    verdict, tone = ("passed", GOOD) if result.passed else ("failed", BAD)
    compared = result.uncompared or f"{plural(result.questions, 'question')} compared"
    notices = dict.fromkeys(
        [*result.notices, *(notice for fleet in result.fleets for notice in fleet.notices)]
    )
    return document(
        f"Gate {verdict}",
        tag("h1", "Gate ", badge(verdict, tone)),
        aside(f"{_side(result.control)} → {_side(result.candidate)} · {compared}"),
        bullets(notices) if notices else "",
        (_fleet(fleet, is_named=len(result.fleets) > 1) for fleet in result.fleets),
    )


def _side(side: Side) -> str:
    if side.commit is None:
        return side.source.replace("-", " ")
    short = side.commit[:_SHORT_COMMIT]
    return short if side.commit.startswith(side.ref) else f"{side.ref} ({short})"


def _fleet(fleet: FleetResult, is_named: bool) -> Iterator[Content]:
    if is_named:
        yield section(f"Fleet {fleet.root or '.'}", aside(fleet.uncompared or ""))
    if fleet.before:
        yield _headline(fleet)
    groups = (
        ("Regressions", fleet.regressions, BAD),
        ("Excused", [found for found in fleet.found if found.excuse], UNSURE),
        ("Drift", [found for found in fleet.drift if found not in fleet.found], UNSURE),
        ("Takeovers", [found for found in fleet.takeovers if found not in fleet.found], UNSURE),
    )
    for heading, listed, tone in groups:
        if listed:
            yield section(f"{heading} ({len(listed):,})", _cards(listed, tone))
    if fleet.metrics:
        yield section("Metrics", _metrics(fleet))
    if fleet.before:
        yield from _plots(fleet)
    if fleet.uncovered:
        yield section("Changed notes with no gold question", bullets(map(notes, fleet.uncovered)))
    if rows := list(_rows(fleet)):
        yield section("Questions", questions_table(_HEADINGS, rows))


def _headline(fleet: FleetResult) -> Markup:
    before, after = (summarise(outcomes, frozenset()) for outcomes in (fleet.before, fleet.after))
    figures = [
        (f"Right first, of {after.answerable:,}", f"{before.keyword_right:,} → {after.keyword_right:,}"),
        (
            f"Declines answered, of {after.questions - after.answerable:,}",
            f"{before.answered:,} → {after.answered:,}",
        ),
        ("Worse / better", f"{len(fleet.regressions):,} / {len(fleet.improvements):,}"),
    ]
    if fleet.overlap is not None:
        shares = (figure(side.inverted_share if side.status else None, ".1%") for side in fleet.overlap)
        figures.append(("Inverted share, paired", " → ".join(shares)))
    return tiles(*figures)


def _cards(listed: Sequence[Regression], tone: str) -> Iterator[Content]:
    cards = [_card(found, tone) for found in listed]
    yield cards[:_OPEN_CARDS]
    if rest := cards[_OPEN_CARDS:]:
        yield folded(f"{len(rest):,} more", rest)


def _card(found: Regression, tone: str) -> Markup:
    remarks = found.detail, found.drift and f"drift: {found.drift}", found.excuse, found.reason
    moved: Content = ""
    if found.before is not None and found.after is not None:
        moved = tag("p", _routed(found.before), " → ", _routed(found.after))
    return tag(
        "article",
        tag("p", badge(found.kind, tone), " ", found.subject),
        moved,
        (aside(remark) for remark in remarks if remark),
        bullets(map(_cause, found.causes)) if found.causes else "",
        folded("Scores, term by term", map(_sheet, found.sheets)) if found.sheets else "",
    )


def _cause(cause: Cause) -> Content:
    return (
        notes(f"{cause.path}:{cause.span.line}"),
        f" {cause.part} {cause.change}",
        cause.text and (": ", notes(cause.text)),
    )


def _sheet(sheet: ScoreSheet) -> Content:
    def points(terms: Sequence[ScoreTerm], wanted: str | None = None) -> str:
        return f"{sum(term.points for term in terms if wanted in (None, term.term)):.1f}"

    sides = sheet.before, sheet.after
    named = dict.fromkeys(term.term for terms in sides for term in terms)
    rows = [[name, *(points(terms, name) for terms in sides)] for name in named]
    return (
        tag("p", "The answer, " if sheet.is_answer else "The rival, ", notes(sheet.note_id)),
        figures_table([["", "before", "after"], *rows, ["in all", *map(points, sides)]]),
    )


def _metrics(fleet: FleetResult) -> Markup:
    rows = (
        [
            shift.name,
            figure(shift.before),
            figure(shift.after),
            figure(shift.tolerance),
            "worse" if shift.is_worse else "ok",
        ]
        for shift in fleet.metrics
    )
    return figures_table([["", "before", "after", "tolerance", ""], *rows])


def _plots(fleet: FleetResult) -> Iterator[Content]:
    pairs = zip(
        lanes_of(fleet.before, fleet.floor_before, "before"),
        lanes_of(fleet.after, fleet.floor_after, "after"),
        strict=True,
    )
    lanes = [lane for pair in pairs if pair[0].asked or pair[1].asked for lane in pair]
    ringed = frozenset(found.question for found in fleet.regressions if found.question)
    yield section(
        "Scores against the floor",
        score_plot(lanes, ringed),
        aside("Ringed dots regressed.") if ringed else "",
    )
    before = sweep_floors(fleet.before, (), fleet.floor_before)
    yield section("Other floors", sweep_plot(sweep_floors(fleet.after, (), fleet.floor_after), before))


def _rows(fleet: FleetResult) -> Iterator[QuestionRow]:
    """What changed comes first."""
    changes = {shift.after.row: (shift.kind, GOOD) for shift in fleet.improvements}
    changes.update((found.after.row, ("drift", UNSURE)) for found in fleet.drift if found.after)
    changes.update(
        (found.after.row, (found.excuse, UNSURE) if found.excuse else (found.kind, BAD))
        for found in fleet.found
        if found.after
    )
    paired = [
        (*changes.get(after.row, (_UNCHANGED, "")), before, after)
        for before, after in zip(fleet.before, fleet.after, strict=True)
    ]
    unpaired = [
        *(
            (*changes.get(moved.now.row, ("retargeted", UNSURE)), None, moved.now)
            for moved in fleet.retargeted_rows
        ),
        *(("new row", UNSURE, None, outcome) for outcome in fleet.new_rows),
    ]
    listed: list[tuple[str, str, Outcome | None, Outcome]] = [*paired, *unpaired]
    for change, tone, before, after in sorted(listed, key=lambda row: (BAD, UNSURE, GOOD, "").index(row[1])):
        cells = (
            after.row.question,
            badge(change, tone),
            notes(*after.row.answers),
            _routed(before) if before else "-",
            _routed(after),
        )
        yield QuestionRow((change, f"now {standing(after)[0]}"), cells)
    for row in fleet.removed_rows:
        yield QuestionRow(
            ("removed row",), (row.question, badge("removed row", UNSURE), notes(*row.answers), "-", "-")
        )


def _routed(outcome: Outcome) -> Content:
    routing = outcome.routing
    return badge(*standing(outcome)), "" if routing.top is None else (
        f" {routing.score:.1f} ",
        notes(routing.top),
    )
