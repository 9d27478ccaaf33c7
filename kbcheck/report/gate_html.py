"""The gate as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import summarise, sweep_floors
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.result import (
    FleetResult,
    GateResult,
    Kind,
    Loss,
    NoteLoss,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.gating.secrecy import without_secret_words
from kbcheck.report.gate import (
    MEANINGS,
    accept_command,
    advice_for,
    backticked,
    by_cause,
    cause_groups,
    describe_cause,
    describe_example,
    describe_note_finding,
    effects_section,
    listings,
    place_of,
    term_rows,
    totals,
    verdict_line,
)
from kbcheck.report.html import (
    BAD,
    GOOD,
    PLAIN,
    UNSURE,
    Content,
    Html,
    QuestionRow,
    aside,
    badge,
    bullets,
    document,
    figures_table,
    folded,
    lanes_of,
    notes,
    questions_table,
    result,
    score_plot,
    section,
    sweep_plot,
    tag,
    tiles,
)
from kbcheck.report.terminal import figure

_HEADINGS = ("Question", "Change", "Expected", "Before", "After")
_UNCHANGED = "unchanged", PLAIN
_TONES = (BAD, UNSURE, GOOD, PLAIN)
_OPEN_CARDS = 5


def gate_html(result: GateResult) -> str:
    result = without_secret_words(result)
    effects = effects_section(result, str)
    verdict, summary = verdict_line(result)
    return document(
        f"Gate {verdict}",
        tag("h1", "Gate ", badge(verdict, GOOD if result.passed else BAD)),
        aside(summary),
        bullets(result.notices) if result.notices else "",
        _regressions(result) if result.regressions else "",
        section("Warnings", [_note_card(found, UNSURE) for found in result.warnings])
        if result.warnings
        else "",
        section(effects.heading, bullets(effects.items)) if effects.items else "",
        (
            folded(f"{heading} ({len(items):,})", bullets(items))
            for heading, items, _ in listings(result, backticked, str, str)
        ),
        (_fleet(fleet, is_named=len(result.fleets) > 1) for fleet in result.fleets),
    )


def _fleet(fleet: FleetResult, is_named: bool) -> Iterator[Content]:
    if is_named:
        yield section(f"Fleet {fleet.root or '.'}", aside(fleet.uncompared or ""))
    if fleet.before:
        yield _headline(fleet)
        yield from _plots(fleet)
    if rows := _rows(fleet):
        yield section("Questions", questions_table(_HEADINGS, rows))


def _headline(fleet: FleetResult) -> Html:
    before, after = (summarise(outcomes, frozenset()) for outcomes in (fleet.before, fleet.after))
    figures = [
        (f"Right first, of {after.answerable:,}", f"{before.keyword_right:,} → {after.keyword_right:,}"),
        (
            f"Declines answered, of {after.questions - after.answerable:,}",
            f"{before.answered:,} → {after.answered:,}",
        ),
        ("Regressed / improved", f"{len(fleet.regressions):,} / {len(fleet.improvements):,}"),
    ]
    if fleet.overlap is not None:
        shares = (figure(side.inverted_share if side.status else None, ".1%") for side in fleet.overlap)
        figures.append(("Inverted share, paired", " → ".join(shares)))
    return tiles(*figures)


def _regressions(result: GateResult) -> Html:
    cards = [_card(found) for group in by_cause(result.regressions) for found in group]
    rest = cards[_OPEN_CARDS:]
    return section(
        "Regressions",
        cards[:_OPEN_CARDS],
        folded(f"{len(rest):,} more", rest) if rest else "",
        tag("p", "To record this as a deliberate trade, run ", tag("code", accept_command(result))),
    )


def _note_card(found: NoteLoss, tone: str) -> Html:
    causes = [
        (notes(place_of(group.first)), f": {group.sentence}. {group.advice}")
        for group in cause_groups(found, in_full=True)
    ]
    examples = [describe_example(example, found, backticked) for example in found.examples]
    return tag(
        "article",
        tag("p", badge(found.kind, tone), " ", describe_note_finding(found)),
        bullets(causes) if causes else "",
        aside("; ".join(examples)) if examples else "",
    )


def _card(found: Loss) -> Html:
    if isinstance(found, NoteLoss):
        return _note_card(found, BAD)
    moved: Content = ""
    if found.before is not None and found.after is not None:
        moved = tag("p", _routed(found.before), " → ", _routed(found.after))
    causes = [
        (notes(place_of(cause)), f": {describe_cause(cause)}. {advice_for(cause)}") for cause in found.causes
    ]
    return tag(
        "article",
        tag("p", badge(found.kind, BAD), " ", found.question or found.subject),
        aside("; ".join(filter(None, (MEANINGS[found.kind], found.detail)))),
        moved,
        bullets(causes) if causes else "",
        folded("Scores, term by term", map(_sheet, found.sheets)) if found.sheets else "",
    )


def _sheet(sheet: ScoreSheet) -> Content:
    rows = [(f"{row.term} ({row.fields})", row.before, row.after) for row in term_rows(sheet)]
    cells = [
        (name, f"{before:.1f}", f"{after:.1f}") for name, before, after in (*rows, ("in all", *totals(sheet)))
    ]
    return (
        tag("p", "The answer, " if sheet.is_answer else "The rival, ", notes(sheet.note_id)),
        figures_table([("", "before", "after"), *cells]),
    )


def _plots(fleet: FleetResult) -> Iterator[Content]:
    pairs = zip(
        lanes_of(fleet.before, fleet.floor_before, "before"),
        lanes_of(fleet.after, fleet.floor_after, "after"),
        strict=True,
    )
    lanes = [lane for pair in pairs if pair[0].asked or pair[1].asked for lane in pair]
    ringed = frozenset(
        found.question for found in fleet.regressions if isinstance(found, QuestionLoss) and found.question
    )
    yield section(
        "Scores against the floor",
        score_plot(lanes, ringed),
        aside("Ringed dots regressed.") if ringed else "",
    )
    before = sweep_floors(fleet.before, (), fleet.floor_before)
    yield section("Other floors", sweep_plot(sweep_floors(fleet.after, (), fleet.floor_after), before))


def _rows(fleet: FleetResult) -> list[QuestionRow]:
    """What changed comes first, the worst at the top."""
    changes = _changes(fleet)
    pairs: list[tuple[Outcome | None, Outcome]] = [
        *zip(fleet.before, fleet.after, strict=True),
        *((None, now) for now in (*(moved.now for moved in fleet.retargeted_rows), *fleet.new_rows)),
    ]
    pairs.sort(key=lambda pair: _TONES.index(changes.get(pair[1].row, _UNCHANGED)[1]))
    return [_row(before, after, *changes.get(after.row, _UNCHANGED)) for before, after in pairs]


def _changes(fleet: FleetResult) -> dict[GoldRow, tuple[str, str]]:
    """A name and a tone for each row that changed. What matters more is written later."""
    removed = set(fleet.removed_rows)
    changes: dict[GoldRow, tuple[str, str]] = {
        new.row: ("removed row", UNSURE)
        for old, new in zip(fleet.before, fleet.after, strict=True)
        if old.row in removed
    }
    changes.update((new.row, ("new row", UNSURE)) for new in fleet.new_rows)
    changes.update((moved.now.row, ("retargeted", UNSURE)) for moved in fleet.retargeted_rows)
    changes.update((shift.after.row, (shift.kind, GOOD)) for shift in fleet.improvements)
    changes.update((found.after.row, ("drift", UNSURE)) for found in fleet.drift if found.after)
    # An overlap shows the question that moved most, whose own kind says more.
    for found in sorted(fleet.losses, key=lambda found: found.kind != Kind.OVERLAP):
        if isinstance(found, QuestionLoss) and found.after is not None:
            changes[found.after.row] = (found.excuse, UNSURE) if found.excuse else (found.kind, BAD)
    return changes


def _row(before: Outcome | None, after: Outcome, change: str, tone: str) -> QuestionRow:
    sides = "-" if before is None else _routed(before), _routed(after)
    cells = after.row.question, badge(change, tone), notes(*after.row.answers), *sides
    return QuestionRow((change, f"now {result(after)[0]}"), cells)


def _routed(outcome: Outcome) -> Iterator[Content]:
    yield badge(*result(outcome))
    if outcome.routing.top is not None:
        yield f" {outcome.routing.score:.1f} ", notes(outcome.routing.top)
