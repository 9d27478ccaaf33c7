"""A note's headings and sentences, without its code, markup and keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.note.header import PURPOSE_LABELS, SEARCH_LABELS, label_of
from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import Note

TITLE, PURPOSE, HEADING, PROSE = "title", "purpose", "headings", "text"  # where in a note a key was found
GAP = " ¦ "  # stands where something was taken out, so that no phrase is read across it

_MOST_CHARS = 40_000  # of a longer note, the start says what it is about
_MOST_LINE_CHARS = 4000

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+")
_ITEM = re.compile(r"[ \t>]*(?:[-*+]|[0-9]{1,3}[.)])[ \t]+(?:\[[ xX]\] )?")
_MARKUP_SIGN = re.compile(r"[`\[<{*_|&]|://")
_NOT_PROSE = re.compile(
    r"`[^`]{0,300}`|!?\[\[[^\]]{0,300}\]\]|\{\{.{0,300}?\}\}|\{[#:.][^}]{0,200}\}"
    r"|<[/a-zA-Z][^>]{0,500}>|\b[a-z]{2,8}://\S+|\[![A-Za-z]{1,20}\]|&[a-z]{2,8};|\|"
)
# A picture's caption, and the label of a button to press.
_NOT_SAID = re.compile(
    r"!\[[^\]]{0,300}\]\([^)]{0,500}\)|(?i:\b(?:select|click|choose|tap)(?: on)?(?: the)?) \*\*[^*]{1,60}\*\*"
)
_LINK = re.compile(r"\[([^\[\]]{0,300})\](?:\([^)]{0,500}\)|\[[^\]]{0,100}\])")
_EMPHASIS = re.compile(r"\*{1,3}|(?<!\w)_{1,3}|_{1,3}(?!\w)")
_NUMBERING = re.compile(
    r"(?i)^(?:(?:step|part|passo|parte|option|example) \w{1,5} ?[:.-]|[0-9.]{1,6}[.):])\s+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")


class Prose(NamedTuple):
    headings: list[str]
    sentences: list[str]


def read_prose(lines: list[str], note: Note) -> Prose:
    headings: list[str] = []
    sentences: list[str] = []
    for is_heading, text in _blocks(lines, note):
        if is_heading:
            # Code in a heading is usually the very thing that people search for.
            headings.append(_NUMBERING.sub("", plain(text.replace("`", "").rstrip("# "))))
        else:
            # A link's text names what another page is about.
            own = plain(_LINK.sub(GAP, _NOT_SAID.sub(GAP, text)) if "[" in text else text)
            sentences += [one for one in _SENTENCE_END.split(own) if one.strip(f"{GAP}.,")]
    return Prose(headings, list(dict.fromkeys(sentences)))


def plain(text: str) -> str:
    if _MARKUP_SIGN.search(text):
        text = _LINK.sub(rf"{GAP}\1{GAP}", _NOT_SAID.sub(GAP, text))
        text = _EMPHASIS.sub(GAP, _NOT_PROSE.sub(GAP, text))
    return " ".join(text.split())


def _blocks(lines: list[str], note: Note) -> Iterator[tuple[bool, str]]:
    """Each heading but the title, and each paragraph, list item and table row."""
    markup = MarkdownSpans(lines, note.front_matter_end)
    skipped = {note.title_line, *(key.line for key in note.keys), *(issue.line for issue in note.unread)}
    paragraph: list[str] = []
    room = _MOST_CHARS
    for number, line in enumerate(
        markup.uncommented_lines[note.front_matter_end :], note.front_matter_end + 1
    ):
        is_label = ":" in line and label_of(line) in SEARCH_LABELS + PURPOSE_LABELS
        if number in skipped or is_label or markup.is_code(number - 1) or len(line) > _MOST_LINE_CHARS:
            line = ""
        start = _HEADING.match(line) or _ITEM.match(line)
        text = line[start.end() if start else 0 :].strip(" \t>")
        if paragraph and (start or not text or text[0] == "|"):
            yield False, " ".join(paragraph)
            paragraph = []
        if start and start.re is _HEADING:
            yield True, text
        elif text:
            paragraph.append(text)
        room -= len(text)
        if room < 0:
            break
    if paragraph:
        yield False, " ".join(paragraph)
