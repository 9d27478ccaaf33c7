"""The title that a page's readers see. `kb` takes the first `# ` line, even one in a comment or in code."""

from __future__ import annotations

import re

from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import Field

_HEADING = r"(?m)^[ \t]*(#{1,6})[ \t]+\S|^([^\s#>|<{*+-].*)\n=+[ \t]*$"
_AFTER_TITLE = r" (?:#+|\{[#:.][^{}]*\})$"  # closing hashes, or an id for the heading


def page_title(markup: MarkdownSpans, field: Field | None) -> tuple[str, int]:
    """With its line. A level-one heading wins over the `title` field only if no other heading precedes it."""
    may_have_heading = re.search(r"(?m)\n[ \t]*#[ \t]|\n=+[ \t]*$", f"\n{markup.text}")
    for heading in re.finditer(_HEADING, _shown_text(markup) if may_have_heading else ""):
        if heading[1] in ("#", None):
            line = markup.positions.line(heading.start())
            text = " ".join(markup.uncommented_lines[line - 1].split()).removeprefix("#").lstrip()
            if text := re.sub(_AFTER_TITLE, "", text):
                return text, line
        if field:
            break
    return (" ".join(field.value.split()), field.line) if field else ("", 0)


def is_false_title(markup: MarkdownSpans, line: int) -> bool:
    """Whether this `# ` line is in a comment, or in code above the real title."""
    if line <= markup.front_matter_end:
        return True
    if not "".join(markup.lines[markup.front_matter_end : line - 1]).strip():
        return False  # the usual case, which needs no scan
    if markup.is_code(line - 1):
        return page_title(markup, None)[1] > line
    return markup.prose[markup.positions.offset(line - 1, markup.lines[line - 1].index("#"))] != "#"


def _shown_text(markup: MarkdownSpans) -> str:
    """A heading that is all inline code is still a heading, though its prose is blank."""
    return re.sub(r"(?m)^#(?=  +$)  ", "# _", markup.prose)
