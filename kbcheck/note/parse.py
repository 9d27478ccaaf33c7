"""From a note's bytes to its value. This never raises: what cannot be read becomes a fault."""

from __future__ import annotations

import re

from kbcheck.files.decoding import BinaryError, UndecodableError, decode_utf8, split_lines
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.front_matter import (
    NOT_AT_TOP,
    SECOND_BLOCK,
    YAML,
    blocks_below_the_top,
    find_block,
    find_kb_block,
    read_front_matter,
)
from kbcheck.note.header import (
    BINARY,
    TOO_LARGE,
    UNDECODABLE,
    Header,
    find_merge_conflict,
    line_too_long,
    read_header,
)
from kbcheck.note.links import read_file_links, read_links
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import SEARCH_FOR, Field, FrontMatter, Note, ParseError, ParseOptions
from kbcheck.note.suppressions import read_suppressions
from kbcheck.note.unread import find_unread
from kbcheck.note.words import words

_HEADING = r"(?m)^[ \t]*(#{1,6})[ \t]+\S|^([^\s#>|<{*+-].*)\n=+[ \t]*$"
_AFTER_TITLE = r" (?:#+|\{[#:.][^{}]*\})$"  # closing hashes, or an id for the heading


def page_title(markup: MarkdownSpans, field: Field | None) -> tuple[str, int]:
    """Return the title and its line. A level-one heading wins over the field if no heading precedes it."""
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


def parse_note(data: bytes, reading: ParseOptions) -> Note:
    if len(data) > MAX_NOTE_BYTES:
        return unreadable_note(TOO_LARGE, f"the file is over the limit of {MAX_NOTE_BYTES >> 20} MiB")
    try:
        text = decode_utf8(data)
    except UndecodableError as error:
        cause = BINARY if isinstance(error, BinaryError) else UNDECODABLE
        return unreadable_note(cause, error.reason, error.line)
    return parse_text(text, reading)


def parse_text(text: str, reading: ParseOptions) -> Note:
    lines = split_lines(text.lstrip("\ufeff"))
    key_fields = frozenset(reading.key_fields)
    # With no keys in front matter, only the block that `kb` knows is read. Any other is still no prose.
    read_block = find_block(lines) if key_fields else find_kb_block(lines)
    block = read_block if key_fields or read_block.end else find_block(lines)
    markup = MarkdownSpans(lines, block.end)
    front_matter = read_front_matter(lines, read_block, reading)
    header = read_header(lines, read_block.end, reading.stopwords)
    if SEARCH_FOR not in reading.keys_from:
        header = header._replace(label=None, keys=(), overlong_line=0)
    if key_fields:
        header = _completed(header, front_matter, markup)
    conflict = find_merge_conflict(markup, header.end)
    unread = front_matter.unread
    # Both sides of a conflict have a `Search for` line, and that is not the thing to mend.
    if SEARCH_FOR in reading.keys_from and not conflict:
        unread += find_unread(markup, header, key_fields)
    if key_fields and (block.end or not block.start):
        unread += _keys_below_the_top(markup, reading)
    uses_field = not header.keys and (front_matter.keys or not header.label)
    return Note(
        title=header.title,
        purpose=header.purpose,
        title_words=_title_words(header, front_matter, reading),
        purpose_words=words(header.purpose, reading.stopwords),
        title_line=header.title_line,
        label=front_matter.label if uses_field else header.label,
        front_matter_end=block.end,
        keys=header.keys + front_matter.keys,
        fields=front_matter.fields,
        links=read_links(markup, block.inside, block.syntax == YAML),
        suppressions=read_suppressions(markup, header.keys[0].line if header.keys else 0),
        unread=unread,
        faults=_faults(header, front_matter, conflict, block.end),
        file_links=read_file_links(markup),
        aliases=front_matter.aliases,
        has_false_title=bool(header.keys) and _has_false_title(header, front_matter, markup),
    )


def unreadable_note(cause: str, detail: str, line: int = 1) -> Note:
    return Note(faults=(ParseError(cause, detail, line, 1, 1),))


def _keys_below_the_top(markup: MarkdownSpans, reading: ParseOptions) -> tuple[ParseError, ...]:
    for block in blocks_below_the_top(markup):
        if read_front_matter(markup.lines, block, reading).keys:
            cause = SECOND_BLOCK if markup.front_matter_end else NOT_AT_TOP
            fence = markup.lines[block.start - 1].rstrip()
            return (ParseError(cause, fence, block.start, 1, len(fence) + 1),)
    return ()


def _completed(header: Header, front_matter: FrontMatter, markup: MarkdownSpans) -> Header:
    """Return the header with the title and purpose that a site generator would give it."""
    field, description = front_matter.find("title"), front_matter.find("description")
    # A `Search for` note keeps the title that `kb` gives it, unless that is none, or code beside a field.
    if not header.keys or (field and (not header.title or markup.is_code(header.title_line - 1))):
        title, line = page_title(markup, field)
        header = header._replace(title=title, title_line=line)
    if description and not header.purpose:
        header = header._replace(purpose=" ".join(description.value.split()))
    return header


def _title_words(header: Header, front_matter: FrontMatter, reading: ParseOptions) -> tuple[str, ...]:
    """Return the words of the title and, on a page whose keys are in front matter, of its `title` field."""
    own, field = words(header.title, reading.stopwords), front_matter.find("title")
    if field is None or not reading.key_fields or (header.keys and not front_matter.keys):
        return own
    return own + tuple(word for word in words(field.value, reading.stopwords) if word not in own)


def _has_false_title(header: Header, front_matter: FrontMatter, markup: MarkdownSpans) -> bool:
    field = front_matter.find("title")
    if not header.title or (field and field.line == header.title_line):
        return False
    return is_false_title(markup, header.title_line)


def _faults(
    header: Header, front_matter: FrontMatter, conflict: ParseError | None, front_matter_end: int
) -> tuple[ParseError, ...]:
    faults = [] if conflict and conflict.line < front_matter_end else list(front_matter.faults)
    if header.overlong_line:
        faults.append(line_too_long(header.overlong_line))
    if conflict:
        faults.append(conflict)
    return tuple(sorted(faults, key=lambda fault: fault.line))
