"""From a note's bytes to its value. This never raises: what cannot be read becomes a fault."""

from __future__ import annotations

from kbcheck.files.decoding import BinaryError, UndecodableError, decode, split_lines
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.faults import BINARY, TOO_LARGE, UNDECODABLE, find_merge_conflict, line_too_long
from kbcheck.note.front_matter.block import find_block
from kbcheck.note.front_matter.read import FrontMatter, read_front_matter
from kbcheck.note.header import Header, find_front_matter_end, read_header
from kbcheck.note.markdown.file_links import read_file_links
from kbcheck.note.markdown.links import read_links
from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import SEARCH_FOR, Note, ParseIssue, ParseOptions
from kbcheck.note.suppressions import read_suppressions
from kbcheck.note.unread import find_unread
from kbcheck.note.words import words


def parse_note(data: bytes, reading: ParseOptions) -> Note:
    if len(data) > MAX_NOTE_BYTES:
        return unreadable_note(TOO_LARGE, f"the file is over the limit of {MAX_NOTE_BYTES >> 20} MiB")
    try:
        text = decode(data).text
    except UndecodableError as error:
        cause = BINARY if isinstance(error, BinaryError) else UNDECODABLE
        return unreadable_note(cause, error.reason, error.line)
    return parse_text(text, reading)


def parse_text(text: str, reading: ParseOptions) -> Note:
    lines = split_lines(text.lstrip("\ufeff"))
    markup = MarkdownSpans(lines, find_front_matter_end(lines))
    front_matter = read_front_matter(lines, markup.front_matter_end, reading)
    header = read_header(lines, markup.front_matter_end, reading.stopwords)
    key_fields = frozenset([name.lower() for name in reading.keys_from if name != SEARCH_FOR])
    if SEARCH_FOR not in reading.keys_from:
        header = header._replace(label=None, keys=(), overlong_line=0)
    if key_fields:
        header = _completed(header, front_matter, markup)
    conflict = find_merge_conflict(markup, header.end)
    # Both sides of a conflict have a `Search for` line, and that is not the thing to mend.
    checks_keys = SEARCH_FOR in reading.keys_from and not conflict
    uses_field = not header.keys and (front_matter.keys or not header.label)
    return Note(
        title=header.title,
        purpose=header.purpose,
        title_words=words(header.title, reading.stopwords),
        purpose_words=words(header.purpose, reading.stopwords),
        title_line=header.title_line,
        label=front_matter.label if uses_field else header.label,
        front_matter_end=markup.front_matter_end,
        keys=header.keys + front_matter.keys,
        fields=front_matter.fields,
        links=read_links(markup, find_block(lines)),
        file_links=read_file_links(markup),
        aliases=front_matter.aliases,
        suppressions=read_suppressions(markup, header.keys[0].line if header.keys else 0),
        unread=find_unread(markup, header, key_fields) if checks_keys else (),
        faults=_faults(header, front_matter, conflict, markup.front_matter_end),
    )


def unreadable_note(cause: str, detail: str, line: int = 1) -> Note:
    return Note(faults=(ParseIssue(cause, detail, line, 1, 1),))


def _completed(header: Header, front_matter: FrontMatter, markup: MarkdownSpans) -> Header:
    """The header with the title and purpose that a site generator would give it."""
    title, description = front_matter.find("title"), front_matter.find("description")
    # On such pages the first `# ` line is often a comment in a shell example.
    if title and (not header.title or markup.is_code(header.title_line - 1)):
        header = header._replace(title=" ".join(title.value.split()), title_line=title.line)
    if description and not header.purpose:
        header = header._replace(purpose=" ".join(description.value.split()))
    return header


def _faults(
    header: Header, front_matter: FrontMatter, conflict: ParseIssue | None, front_matter_end: int
) -> tuple[ParseIssue, ...]:
    faults = [] if conflict and conflict.line < front_matter_end else list(front_matter.faults)
    if header.overlong_line:
        faults.append(line_too_long(header.overlong_line))
    if conflict:
        faults.append(conflict)
    return tuple(sorted(faults, key=lambda fault: fault.line))
