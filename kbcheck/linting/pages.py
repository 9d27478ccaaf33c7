"""Each rule's page, which is also where its one-line summary stands."""

from __future__ import annotations

import os
from typing import NamedTuple

from kbcheck.files.disk import read_file
from kbcheck.files.shipped import shipped_path
from kbcheck.linting.rule import Rule


class Page(NamedTuple):
    text: str  # Markdown
    summary: str
    why: str


def read_page(rule: Rule) -> Page:
    folder = shipped_path("rule_pages", "rules")
    text = read_file(os.path.join(folder, f"{rule.code}.md")).decode().replace("\r\n", "\n")
    _title, summary, _ = text.split("\n\n", 2)
    why = text.partition("\n## Why\n\n")[2].partition("\n\n")[0]
    return Page(text, " ".join(summary.split()), " ".join(why.split()))
