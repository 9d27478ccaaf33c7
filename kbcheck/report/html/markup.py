"""HTML built so that a plain string is always text, and the page that holds it."""

from __future__ import annotations

import base64
import hashlib
import html
from collections.abc import Iterable
from importlib.resources import files

from kbcheck.report.terminal import printable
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
    style, script = (
        (files("kbcheck.report.html") / name).read_text("utf-8") for name in ("page.css", "page.js")
    )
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
