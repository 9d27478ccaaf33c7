"""The `[[links]]` that a reader would see as links."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import Link

_TABLES_OF_CONTENTS = ("_toc_", "_tosp_")  # GitLab's and Azure's
_TABLE_OF_CONTENTS_LINE = "[[toc]]"  # VitePress's and VuePress's; within a sentence it is a link
_NEVER_IN_A_NAME = ("[", "{{", "<%")  # an array, or a template's placeholder
# A link, a string that may hold some, or a comment. A quote within a word opens no string.
_IN_FRONT_MATTER = (
    r"""(?P<link>\[\[(?!')[^\[\]",]+\]\])"""
    r"""|(?<!\w)(?P<string>"(?:\\.|[^"\\])*"|'(?:''|[^'])*')|(?<!\S)#.*"""
)
_NUMBERS = r"[\d\s,.-]+"  # a matrix, `[[1, 2]]`, or an index in R, `rows[[1]]`
_LINK = r"\[\[[^\[\]]+\]\]"
_PROSE_FIELD = r"""(?i)\s*"?(?:title|description|summary|excerpt)"?\s*[:=]"""


def read_links(markup: MarkdownSpans, front_matter: range, is_yaml: bool) -> tuple[Link, ...]:
    """Each span runs from the `!` or `[[` to the `]]`. `front_matter` holds the indexes of its lines."""
    text = markup.text
    if "[[" not in text:
        return ()
    links = []
    for start, end in (*_in_front_matter(markup, front_matter, is_yaml), *markup.inline.links):
        inside = text[start + 2 : end - 2]
        target = _target_of(inside)
        # `[[1]](url)` is an ordinary link with brackets in its text.
        if text.startswith("(", end) or _is_other_syntax(inside, target):
            continue
        if re.fullmatch(_NUMBERS, inside) and ("," in inside or text[start - 1 : start].isalnum()):
            continue
        if text[start:end].lower() == _TABLE_OF_CONTENTS_LINE and _is_alone(markup, start, end):
            continue
        is_embed = text[start - 1 : start] == "!"
        links.append(Link(target, is_embed, *markup.positions.span(start - is_embed, end)))
    return tuple(links)


def _in_front_matter(markup: MarkdownSpans, indexes: range, is_yaml: bool) -> Iterator[tuple[int, int]]:
    """Outside a string, `[[x]]` is a table in TOML and a list in JSON; in YAML people mean a link by it."""
    for index in indexes:
        line = markup.lines[index]
        if "[[" not in line or len(line) > MAX_HEADER_LINE_CHARS or re.match(_PROSE_FIELD, line):
            continue
        offset = markup.positions.offset(index, 0)
        for token in re.finditer(_IN_FRONT_MATTER, line):
            if token["string"] or (token["link"] and is_yaml):
                for link in re.compile(_LINK).finditer(line, *token.span()):
                    yield offset + link.start(), offset + link.end()


def _is_alone(markup: MarkdownSpans, start: int, end: int) -> bool:
    return len(markup.lines[markup.positions.line(start) - 1].strip(" \t>")) == end - start


def _target_of(inside: str) -> str:
    path = inside.partition("|")[0].removesuffix("\\").partition("#")[0].partition("^")[0]
    return unicodedata.normalize("NFC", path.strip())


def _is_other_syntax(inside: str, target: str) -> bool:
    text = inside.strip()
    if not text or target.lower() in _TABLES_OF_CONTENTS or any(sign in target for sign in _NEVER_IN_A_NAME):
        return True
    is_shell_test = inside[0] == inside[-1] == " " and (text[0] in "-$\"'!" or "= " in text)
    is_character_class = text[0] == text[-1] == ":"
    return is_shell_test or is_character_class
