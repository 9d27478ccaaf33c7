"""A report as one self-contained page. A plain string is always text, and is escaped on its way in."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import chain

from markupsafe import Markup, escape

from kbcheck.linting.rule import ERROR
from kbcheck.report.model import Diagnostic, Report, by_reason, capitalised
from kbcheck.report.terminal import printable
from kbcheck.version import __version__

Content = str | Iterable["Content"]
Row = tuple[Sequence[Content], Sequence[str]]  # the cells, and the names that the menu finds the row under

_OPEN_CARDS = 5
_ROWS_AT_ONCE = 300


def page(report: Report, above: Content = (), below: Content = ()) -> str:
    """Return the page, with the charts and tables that go above and below the report's sections."""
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
        f"{tag('main', _body(report, above, below))}\n{tag('footer', f'kbcheck {__version__}')}\n"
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


def _body(report: Report, above: Content, below: Content) -> Iterator[Content]:
    yield tag("h1", report.title, class_={True: "good", False: "bad", None: None}[report.passed])
    yield aside(capitalised(report.summary))
    yield items(report.notices)
    cards = [_card(diagnostic) for diagnostic in chain(*by_reason(report.diagnostics))]
    yield cards[:_OPEN_CARDS]
    if rest := cards[_OPEN_CARDS:]:
        yield folded(f"{len(rest):,} more", rest)
    yield (tag("p", _prose(step.sentence), " ", tag("code", step.command)) for step in report.steps)
    yield above
    for heading, lines, _, is_aligned in report.sections:
        if lines:
            yield section(heading, _fixed_width(lines) if is_aligned else items(lines))
    yield below


def _card(diagnostic: Diagnostic) -> Markup:
    kind = badge(diagnostic.code, "bad" if diagnostic.severity == ERROR else "unsure")
    place = file_name(diagnostic.place.in_repository) if diagnostic.place else ""
    return tag(
        "article",
        tag("p", kind, " ", place, " ", _prose(diagnostic.message)),
        items([f"{label}: {text}" for label, text in diagnostic.facts]),
        tag("p", _prose(diagnostic.advice)),
        folded("Scores, term by term", _fixed_width(diagnostic.scores)) if diagnostic.scores else "",
    )


def _prose(text: str) -> Iterator[Content]:
    for number, part in enumerate(re.split("`([^`]+)`", text)):
        yield tag("code", part, class_="quote") if number % 2 else part


def _fixed_width(lines: Sequence[str]) -> Markup:
    return tag("pre", Markup("\n").join(map(markup, lines)))


def section(heading: str, *content: Content) -> Markup:
    return tag("section", tag("h2", heading), content)


def folded(summary: str, content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)


def items(lines: Sequence[str]) -> Content:
    return tag("ul", (tag("li", _prose(line)) for line in lines)) if lines else ""


def tiles(figures: Mapping[str, str]) -> Markup:
    """Return headline figures, each under what it counts."""
    pairs = (tag("div", tag("dt", label), tag("dd", value)) for label, value in figures.items())
    return tag("dl", pairs, class_="tiles")


def badge(text: str, tone: str) -> Markup:
    return tag("span", text, class_=f"badge {tone}")


def file_name(path: str) -> Markup:
    return tag("code", markup(path).replace("/", Markup("/<wbr>")))


def table(subject: str, headings: Sequence[str], rows: Sequence[Row]) -> Markup:
    """Return a table of "questions" or "notes" that the reader can sort and filter."""
    counts = Counter(kind for _, kinds in rows for kind in kinds)
    options = (tag("option", f"{kind} ({count:,})", value=kind) for kind, count in sorted(counts.items()))
    controls = tag(
        "div",
        tag("input", type="search", placeholder=f"Filter the {subject}", aria_label="Filter"),
        tag("select", tag("option", f"all {subject}", value=""), options, aria_label="Outcome"),
        tag("output", aria_live="polite"),
        class_="filters",
    )
    head = tag("tr", (tag("th", tag("button", name, type="button"), scope="col") for name in headings))
    body = []
    for number, (cells, kinds) in enumerate(rows):
        labelled = (tag("td", cell, data_label=name) for name, cell in zip(headings, cells, strict=True))
        # Rows past the first few start hidden, so that the browser never lays out thousands unasked.
        body.append(
            tag("tr", labelled, data_kinds="|".join(kinds), hidden="" if number >= _ROWS_AT_ONCE else None)
        )
    return tag(
        "div",
        controls,
        tag("table", tag("thead", head), tag("tbody", body)),
        tag("button", "Show more", type="button", hidden="", class_="more"),
        class_=f"long {subject}",
        data_at_once=_ROWS_AT_ONCE,
    )
