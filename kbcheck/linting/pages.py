"""Each rule's page, which is also where its one-line summary stands."""

from __future__ import annotations

import os
from typing import NamedTuple

from kbcheck.files.disk import read_file
from kbcheck.linting.rule import Rule

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IN_WHEEL = os.path.join(_PACKAGE, "rule_pages")
_IN_CHECKOUT = os.path.join(os.path.dirname(_PACKAGE), "rules")


class Page(NamedTuple):
    text: str  # Markdown
    summary: str
    why: str


def read_page(rule: Rule) -> Page:
    folder = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else _IN_CHECKOUT
    text = read_file(os.path.join(folder, f"{rule.code}.md")).decode().replace("\r\n", "\n")
    _title, summary, _ = text.split("\n\n", 2)
    why = text.partition("\n## Why\n\n")[2].partition("\n\n")[0]
    return Page(text, " ".join(summary.split()), " ".join(why.split()))
