"""A report as one self-contained page. A plain string is always text, and is escaped on its way in."""

from __future__ import annotations

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import chain

from markupsafe import Markup, escape

from kbcheck.linting.rule import ERROR
from kbcheck.report.model import (
    Block,
    Cell,
    Diagnostic,
    Figures,
    Items,
    Report,
    Section,
    Table,
    by_reason,
    capitalised,
)
from kbcheck.report.terminal import printable
from kbcheck.version import __version__

Content = str | Iterable["Content"]

_OPEN_CARDS = 5
_ROWS_AT_ONCE = 300


def page(report: Report) -> str:
    style, script = ((files("kbcheck.report") / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', report.title)}\n<style>{style}</style>\n</head>\n<body>\n"
        f"{tag('main', _body(report))}\n{tag('footer', f'kbcheck {__version__}')}\n"
        f"<script>{script}</script>\n</body>\n</html>\n"
    )


def tag(name: str, *content: Content, **attributes: object) -> Markup:
    """Return an element. `class_` stands for `class` and `data_x` for `data-x`, and None for nothing."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{markup(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>" if name == "input" else f"<{name}{written}>{markup(content)}</{name}>")


def markup(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return escape(printable(content))
    return Markup("".join(map(markup, content)))


def aside(*content: Content) -> Markup:
    return tag("p", content, class_="aside")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _body(report: Report) -> Iterator[Content]:
    yield tag("h1", report.title, class_={True: "good", False: "bad", None: None}[report.passed])
    yield aside(capitalised(report.summary))
    if report.notices:
        yield _block(Items(report.notices))
    cards = [_card(diagnostic) for diagnostic in chain(*by_reason(report.diagnostics))]
    yield cards[:_OPEN_CARDS]
    if rest := cards[_OPEN_CARDS:]:
        yield _folded(f"{len(rest):,} more", rest)
    yield (tag("p", _prose(step.sentence), " ", tag("code", step.command)) for step in report.steps)
    yield map(_section, report.sections)


def _card(diagnostic: Diagnostic) -> Markup:
    kind = Cell(diagnostic.code, "bad" if diagnostic.severity == ERROR else "unsure")
    place = [Cell(diagnostic.place.in_repository, "name")] if diagnostic.place else []
    scores = tag("pre", Markup("\n").join(map(markup, diagnostic.scores)))
    return tag(
        "article",
        tag("p", _cell([kind, *place]), " ", _prose(diagnostic.message)),
        _block(Items([f"{label}: {text}" for label, text in diagnostic.facts])),
        tag("p", _prose(diagnostic.advice)),
        _folded("Scores, term by term", scores) if diagnostic.scores else "",
    )


def _section(section: Section) -> Markup:
    blocks = map(_block, section.blocks)
    if section.is_folded:
        return _folded(section.heading, blocks)
    return tag("section", tag("h2", section.heading) if section.heading else "", blocks)


def _folded(summary: str, content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)


def _block(block: Block) -> Content:
    if isinstance(block, str):
        return tag("p", _prose(block))
    if isinstance(block, Items):
        return tag("ul", (tag("li", _prose(line)) for line in block.lines))
    if isinstance(block, Figures):
        tiles = (tag("div", tag("dt", label), tag("dd", value)) for label, value in block.labelled)
        return tag("dl", tiles, class_="tiles")
    if isinstance(block, Table):
        return _long_table(block) if block.of else _short_table(block)
    return block.as_html()


def _prose(text: str) -> Iterator[Content]:
    for number, part in enumerate(re.split("`([^`]+)`", text)):
        yield tag("code", part, class_="quote") if number % 2 else part


def _short_table(table: Table) -> Markup:
    head = tag("tr", (tag("th", heading, scope="col") for heading in table.headings))
    rows = (
        tag("tr", tag("th", _cell(first), scope="row"), (tag("td", _cell(cell)) for cell in others))
        for (first, *others), _ in table.rows
    )
    return tag(
        "div", tag("table", tag("thead", head), tag("tbody", rows), class_="figures"), class_="scrolls"
    )


def _long_table(table: Table) -> Markup:
    counts = Counter(kind for row in table.rows for kind in row.kinds)
    options = (tag("option", f"{kind} ({count:,})", value=kind) for kind, count in sorted(counts.items()))
    controls = tag(
        "div",
        tag("input", type="search", placeholder=f"Filter the {table.of}", aria_label="Filter"),
        tag("select", tag("option", f"all {table.of}", value=""), options, aria_label="Outcome"),
        tag("output", aria_live="polite"),
        class_="filters",
    )
    head = tag("tr", (tag("th", tag("button", name, type="button"), scope="col") for name in table.headings))
    # Rows past the first few start hidden, so that the browser never lays out thousands unasked.
    body = (
        tag(
            "tr",
            (
                tag("td", _cell(cell), data_label=name)
                for name, cell in zip(table.headings, cells, strict=True)
            ),
            data_kinds="|".join(kinds),
            hidden="" if number >= _ROWS_AT_ONCE else None,
        )
        for number, (cells, kinds) in enumerate(table.rows)
    )
    return tag(
        "div",
        controls,
        tag("table", tag("thead", head), tag("tbody", body)),
        tag("button", "Show more", type="button", hidden="", class_="more"),
        class_=f"long {table.of}",
        data_at_once=_ROWS_AT_ONCE,
    )


def _cell(cell: str | Sequence[str | Cell]) -> Markup:
    return markup(cell) if isinstance(cell, str) else Markup(" ").join(map(_piece, cell))


def _piece(piece: str | Cell) -> Markup:
    if isinstance(piece, str):
        return markup(piece)
    if piece.tone == "name":
        return tag("code", markup(piece.text).replace("/", Markup("/<wbr>")))
    return tag("span", piece.text, class_=f"badge {piece.tone}")
