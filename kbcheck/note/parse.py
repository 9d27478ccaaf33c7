"""From a note's bytes to its value. This never raises: what cannot be read becomes a fault."""

import re

from kbcheck.files.decoding import BinaryError, UndecodableError, decode_utf8, split_lines
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.front_matter import YAML, FrontMatter, find_block, find_kb_block, read_front_matter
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
from kbcheck.note.model import SEARCH_FOR, Field, Note, ParseError, ParseOptions
from kbcheck.note.suppressions import read_suppressions
from kbcheck.note.unread import unread_below_the_top, unread_in_front_matter, unread_in_header
from kbcheck.note.words import words

_HEADING = r"(?m)^[ \t]*(#{1,6})[ \t]+\S|^([^\s#>|<{*+-].*)\n=+[ \t]*$"
_AFTER_TITLE = r" (?:#+|\{[#:.][^{}]*\})$"  # closing hashes, or an id for the heading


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
    key_fields = reading.key_fields
    # With no keys in front matter, only the block that `kb` knows is read. Any other is still no prose.
    read_block = find_block(lines) if key_fields else find_kb_block(lines)
    block = read_block if key_fields or read_block.end else find_block(lines)
    markup = MarkdownSpans(lines, block.end)
    front_matter = read_front_matter(lines, read_block, reading)
    header = read_header(lines, read_block.end, reading.stopwords)
    if SEARCH_FOR not in reading.keys_from:
        header = header._replace(label=None, keys=(), overlong_line=0)
    if key_fields:
        header = _as_a_site_reads(header, front_matter, markup)
    conflict = find_merge_conflict(markup, header.end)
    faults = [] if conflict and conflict.line < block.end else list(front_matter.faults)
    if header.overlong_line:
        faults.append(line_too_long(header.overlong_line))
    if conflict:
        faults.append(conflict)
    unread = list(unread_in_front_matter(front_matter, key_fields))
    # Both sides of a conflict have a `Search for` line, and that is not the thing to mend.
    if SEARCH_FOR in reading.keys_from and not conflict:
        unread += unread_in_header(markup, header, key_fields)
    if key_fields and (block.end or not block.start):
        unread += unread_below_the_top(markup, reading)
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
        unread=tuple(unread),
        faults=tuple(sorted(faults, key=lambda fault: fault.line)),
        file_links=read_file_links(markup),
        aliases=front_matter.aliases,
        has_false_title=_has_false_title(header, front_matter, markup),
    )


def unreadable_note(cause: str, detail: str, line: int = 1) -> Note:
    return Note(faults=(ParseError(cause, detail, line, 1, 1),))


def _as_a_site_reads(header: Header, front_matter: FrontMatter, markup: MarkdownSpans) -> Header:
    """Return the header with the title and purpose that a site generator would give it."""
    field, description = front_matter.find("title"), front_matter.find("description")
    # A `Search for` note keeps the title that `kb` gives it, unless that is none, or code beside a field.
    if not header.keys or (field and (not header.title or markup.is_code(header.title_line - 1))):
        title, line = _page_title(markup, field)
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


def _page_title(markup: MarkdownSpans, field: Field | None) -> tuple[str, int]:
    """Return the title and its line. A level-one heading wins over the field if no heading precedes it."""
    may_have_heading = re.search(r"(?m)\n[ \t]*#[ \t]|\n=+[ \t]*$", f"\n{markup.text}")
    # A heading that is all inline code is still a heading, though its prose is blank.
    prose = re.sub(r"(?m)^#(?=  +$)  ", "# _", markup.prose) if may_have_heading else ""
    for heading in re.finditer(_HEADING, prose):
        if heading[1] in ("#", None):
            line = markup.positions.line(heading.start())
            text = " ".join(markup.uncommented_lines[line - 1].split()).removeprefix("#").lstrip()
            if text := re.sub(_AFTER_TITLE, "", text):
                return text, line
        if field:
            break
    return (" ".join(field.value.split()), field.line) if field else ("", 0)


def _has_false_title(header: Header, front_matter: FrontMatter, markup: MarkdownSpans) -> bool:
    """Whether the line that `kb` takes for the title is in a comment, or in code above the real title."""
    field, line = front_matter.find("title"), header.title_line
    is_hash_heading = header.title and markup.lines[line - 1].lstrip().startswith("#")
    if not header.keys or not is_hash_heading or (field and field.line == line):
        return False
    if line <= markup.front_matter_end:
        return True
    if not "".join(markup.lines[markup.front_matter_end : line - 1]).strip():
        return False  # the usual case, which needs no scan
    if markup.is_code(line - 1):
        return _page_title(markup, None)[1] > line
    return markup.prose[markup.positions.offset(line - 1, markup.lines[line - 1].index("#"))] != "#"
