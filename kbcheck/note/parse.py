"""From a note's bytes to its value. This never raises: what cannot be read becomes a fault."""

from __future__ import annotations

from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.header import find_front_matter_end, read_header
from kbcheck.note.model import SEARCH_FOR, Note, Reading, Remark
from kbcheck.note.words import words


def parse_note(data: bytes, reading: Reading) -> Note:
    if len(data) > MAX_NOTE_BYTES:
        return unreadable_note("too-large", f"the file is over the limit of {MAX_NOTE_BYTES >> 20} MiB")
    try:
        text = decode(data).text
    except UndecodableError as error:
        return unreadable_note("undecodable", error.reason, error.line)
    return parse_text(text, reading)


def parse_text(text: str, reading: Reading) -> Note:
    lines = split_lines(text)
    front_matter_end = find_front_matter_end(lines)
    header = read_header(lines, front_matter_end, reading.stopwords)
    return Note(
        title=header.title,
        purpose=header.purpose,
        title_words=words(header.title, reading.stopwords),
        purpose_words=words(header.purpose, reading.stopwords),
        title_line=header.title_line,
        label=header.label,
        front_matter_end=front_matter_end,
        keys=header.keys if SEARCH_FOR in reading.keys_from else (),
    )


def unreadable_note(cause: str, detail: str, line: int = 1) -> Note:
    return Note(faults=(Remark(cause, detail, line, 1, 1),))
