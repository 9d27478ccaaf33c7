"""The `[[links]]` that a reader would see as links."""

from __future__ import annotations

import unicodedata

from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import Link

_TABLES_OF_CONTENTS = ("_TOC_", "_TOSP_")  # GitLab's and Azure's
_NEVER_IN_A_NAME = ("[", "{{", "<%")  # an array, or a template's placeholder


def read_links(markup: MarkdownSpans) -> tuple[Link, ...]:
    """Each span runs from the `!` or `[[` to the `]]`."""
    text = markup.text
    if "[[" not in text:
        return ()
    links = []
    for start, end in markup.inline.links:
        inside = text[start + 2 : end - 2]
        target = _target_of(inside)
        # `[[1]](url)` is an ordinary link with brackets in its text.
        if text.startswith("(", end) or _is_other_syntax(inside, target):
            continue
        is_embed = text[start - 1 : start] == "!"
        links.append(Link(target, is_embed, *markup.positions.span(start - is_embed, end)))
    return tuple(links)


def _target_of(inside: str) -> str:
    path = inside.partition("|")[0].removesuffix("\\").partition("#")[0].partition("^")[0]
    return unicodedata.normalize("NFC", path.strip())


def _is_other_syntax(inside: str, target: str) -> bool:
    text = inside.strip()
    if not text or target in _TABLES_OF_CONTENTS or any(sign in target for sign in _NEVER_IN_A_NAME):
        return True
    is_shell_test = inside[0] == inside[-1] == " " and (text[0] in "-$\"'!" or "= " in text)
    is_character_class = text[0] == text[-1] == ":"
    return is_shell_test or is_character_class
