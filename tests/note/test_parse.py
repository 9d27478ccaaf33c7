import codecs
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_NOTE_BYTES
from kbcheck.note import header
from kbcheck.note.model import Note, ParseOptions
from kbcheck.note.parse import parse_note, parse_text

READING = ParseOptions(("search-for", "keywords", "tags"))
LONG = "dns, " * (MAX_HEADER_LINE_CHARS // 5)
PARTS = [
    *["\n", "\n", "\n", " ", "  ", ", ", ", ", "dns", "ação", "code review", "# ", "## ", "- ", "> "] * 2,
    *("\n**Search for:** ", "\nSerach for: ", "Exists to: ", "\nkeywords: ", "\ntags:\n- ", "\n---\n", "```"),
    *("[[", "]]", "<!-- ", " -->", "kbcheck-disable-key W07 ", "%%", "&a ", "*a", "<<<<<<< ", "\\n", "\\x41"),
    *"`\"'|>;:[]{}!*_\\\t\u00a0",
]


def random_notes(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        front_matter, body = ("".join(rng.choices(PARTS, k=rng.randint(0, most))) for most in (6, 25))
        yield rng.choice([f"---\nkeywords: {front_matter}\n---\n{body}", f"Search for: {body}", body])


def test_an_empty_file_is_an_empty_note():
    assert parse_note(b"", READING) == Note()


def test_a_byte_order_mark_does_not_hide_the_front_matter():
    note = parse_note("\ufeff---\nkeywords: [dns]\n---\n# T\n".encode(), READING)
    assert ([key.text for key in note.keys], note.title) == (["dns"], "T")


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"a" * (MAX_NOTE_BYTES + 1), header.TOO_LARGE, 1),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", header.BINARY, 3),
        ("# Ação\n".encode() + b"\xff", header.UNDECODABLE, 2),
        (f"# T\nSearch for: {LONG}\nSearch for: x1".encode(), header.LINE_TOO_LONG, 2),
        (f"---\nkeywords: {LONG}\n---".encode(), header.LINE_TOO_LONG, 2),
        (b"#\n<<<<<<< HEAD\nSearch for: a1\n=======\nSearch for: b2\n>>>>>>> x", header.MERGE_CONFLICT, 2),
        (b"---\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> x\n---", header.MERGE_CONFLICT, 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_fault_for_one_cause(data, cause, line):
    note = parse_note(data, READING)
    assert [(fault.cause, fault.line) for fault in note.faults] == [(cause, line)]
    assert note.unread == ()


@pytest.mark.parametrize(
    "text",
    ["Title\n=======\n", "```\n<<<<<<< HEAD\n```", "## S\n<<<<<<< HEAD", f"![]({LONG})"],
    ids=["underline", "example", "body", "long prose"],
)
def test_no_fault(text):
    assert parse_text(text, READING).faults == ()


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"---\ntags: ", b"Search for: ", codecs.BOM_UTF16_LE]), st.binary(max_size=60))
def test_any_bytes_give_a_note_that_can_be_stored(start, data):
    note = parse_note(start + data + b"\n---\n", READING)
    texts = [note.title, *(part[0] for part in note.keys), *(part[1] for part in note.fields + note.faults)]
    assert all(text.encode(errors="replace").decode() == text for text in texts)


def test_every_span_is_in_its_line_and_a_keys_span_holds_its_text():
    keys = 0
    for text in random_notes(1, 3000):
        lines, note = text.split("\n"), parse_text(text, READING)
        for part in note.keys + note.fields + note.links + note.suppressions + note.unread + note.faults:
            assert 1 <= part.column <= part.end_column <= len(lines[part.line - 1]) + 1, text
        for key in note.keys:
            keys += 1
            line = lines[key.line - 1]
            written = line[key.column - 1 : key.end_column - 1]
            is_escaped = key.source != "search-for" and ("\\" in written or "''" in written)
            wraps = not line[key.end_column - 1 :].strip() and key.text.split()[0] == written.split()[0]
            assert written == key.text or wraps or is_escaped, text
    assert keys > 1000


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_byte_order_mark_and_line_ends_do_not_matter(encoding, line_end):
    for text in random_notes(2, 60):
        assert parse_note(text.replace("\n", line_end).encode(encoding), READING) == parse_text(text, READING)
