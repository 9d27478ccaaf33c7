"""A note's body as blocks and sentences, without its header and its markup."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from kbcheck.note.header import PURPOSE_LABELS, SEARCH_LABELS, label_of
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import Note

GAP = " ¦ "  # stands where something was taken out, so that no phrase is read across it

_MOST_CHARS = 40_000  # of a longer note, the start says what it is about

_HEADING = r" {0,3}#{1,6}[ \t]+"
_ITEM = r"[ \t>]*(?:[-*+]|[0-9]{1,3}[.)])[ \t]+(?:\[[ xX]\] )?"
_SENTENCE_END = r"(?<=[.!?。])\s+"
_UNSEEN = r"\]\([^)\s]{0,500}\)|://\S+|<[/a-zA-Z][^<>]{0,500}>"  # a link's target, an address, a tag
_MARKUP_SIGN = r"[`\[<{*_|&]|://"
_NOT_PROSE = (
    r"`[^`]{0,300}`|!?\[\[[^\]]{0,300}\]\]|\{\{.{0,300}?\}\}|\{[#:.][^}]{0,200}\}"
    r"|<[/a-zA-Z][^>]{0,500}>|\b[a-z]{2,8}://\S+|\[![A-Za-z]{1,20}\]|&[a-z]{2,8};|\|"
)
# A picture's caption, and the label of a button to press.
_NOT_SAID = (
    r"!\[[^\]]{0,300}\]\([^)]{0,500}\)|(?i:\b(?:select|click|choose|tap)(?: on)?(?: the)?) \*\*[^*]{1,60}\*\*"
)
_LINK = r"\[([^\[\]]{0,300})\](?:\([^)]{0,500}\)|\[[^\]]{0,100}\])"
_EMPHASIS = r"\*{1,3}|(?<!\w)_{1,3}|_{1,3}(?!\w)"
_NUMBERING = r"(?i)^(?:(?:step|part|passo|parte|option|example) \w{1,5} ?[:.-]|[0-9.]{1,6}[.):])\s+"


class BlockKind(Enum):
    HEADING = "heading"
    TEXT = "text"  # a paragraph, a list item or a table row
    CODE = "code"  # one line of it


class Block(NamedTuple):
    kind: BlockKind
    text: str  # with its inline markup


def read_blocks(lines: list[str], note: Note) -> Iterator[Block]:
    """Yield the blocks of the body. The title, the keys, `Exists to` and comments are left out."""
    markup = MarkdownSpans(lines, note.front_matter_end)
    header = {note.title_line, *(key.line for key in note.keys), *(issue.line for issue in note.unread)}
    starts = re.compile(f"(?P<heading>{_HEADING})|{_ITEM}")
    paragraph: list[str] = []
    for index, line in enumerate(markup.uncommented_lines[note.front_matter_end :], note.front_matter_end):
        is_header = index + 1 in header or (":" in line and label_of(line) in SEARCH_LABELS + PURPOSE_LABELS)
        is_code = markup.is_code(index)
        start = starts.match(line)
        text = "" if is_header or is_code else line[start.end() if start else 0 :].strip(" \t>")
        if paragraph and (start or not text or text[0] == "|"):
            yield Block(BlockKind.TEXT, " ".join(paragraph))
            paragraph = []
        if is_code:
            yield Block(BlockKind.CODE, line)
        elif text and start and start["heading"]:
            yield Block(BlockKind.HEADING, text)
        elif text:
            paragraph.append(text)
    if paragraph:
        yield Block(BlockKind.TEXT, " ".join(paragraph))


def split_sentences(text: str) -> list[str]:
    return re.split(_SENTENCE_END, text)


def visible(text: str) -> str:
    """Return the text with every word that a reader sees, in links and inline code too."""
    return re.sub(_UNSEEN, " ", text)


def plain(text: str) -> str:
    """Return the text with a `GAP` in place of inline code and markup."""
    if re.search(_MARKUP_SIGN, text):
        text = re.sub(_LINK, rf"{GAP}\1{GAP}", re.sub(_NOT_SAID, GAP, text))
        text = re.sub(_EMPHASIS, GAP, re.sub(_NOT_PROSE, GAP, text))
    return " ".join(text.split())


class Prose(NamedTuple):
    headings: list[str]
    sentences: list[str]


def read_prose(lines: list[str], note: Note) -> Prose:
    """Return what the note says in its own words, with a `GAP` where code or a link stood."""
    headings: list[str] = []
    sentences: list[str] = []
    room = _MOST_CHARS
    for kind, whole in read_blocks(lines, note):
        if kind is BlockKind.CODE:
            continue
        text = whole[:room]
        if kind is BlockKind.HEADING:
            # Code in a heading is usually the very thing that people search for.
            headings.append(re.sub(_NUMBERING, "", plain(text.replace("`", "").rstrip("# "))))
        else:
            # A link's text names what another page is about.
            own = plain(re.sub(_LINK, GAP, re.sub(_NOT_SAID, GAP, text)) if "[" in text else text)
            sentences += [sentence for sentence in split_sentences(own) if sentence.strip(f"{GAP}.,")]
        room -= len(text)
        if not room:
            break
    return Prose(headings, list(dict.fromkeys(sentences)))
