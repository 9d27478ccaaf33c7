"""Tables of figures, and the table of questions that page.js filters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.index.arithmetic import GUESS, HIT, NOTHING
from kbcheck.report.html.markup import Content, Html, markup, tag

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
