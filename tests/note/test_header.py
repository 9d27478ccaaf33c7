import pytest

from kbcheck.note.model import ParseOptions, Span
from kbcheck.note.parse import parse_text


def parse(text):
    return parse_text(text, ParseOptions())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Search for:** `dns`, `ttl`", ["dns", "ttl"]),
        ("  _SEARCH FOR_ : dns; ttl", ["dns", "ttl"]),
        ("Buscar por: dns", ["dns"]),
        ("**Search for:**\nSearch for: dns\nSearch for: ttl", ["dns"]),
        ("Search for: dns,\nttl", ["dns"]),
        ("  ## Section\nSearch for: dns", []),
        ("```\n## in a fence\n```\nSearch for: dns", []),
        ("```\nSearch for: dns\n```\nSearch for: ttl", ["dns"]),
        ("---\nsearch for: dns\n---\nSearch for: ttl", ["dns"]),
        ("Note: Search for: dns", []),
    ],
)
def test_the_line_that_counts(text, expected):
    assert [key.text for key in parse(text).keys] == expected


def test_title_purpose_and_label():
    note = parse(
        "---\n# a comment\n---\n# Deploy list\n\n**Search for:** dns\n**Existe para:** Ship it: safely"
    )
    assert (note.title, note.title_line, note.title_words) == ("Deploy list", 4, ("deploy", "list"))
    assert (note.purpose, note.purpose_words) == ("Ship it: safely", ("ship", "safely"))
    assert note.label == Span(6, 3, 14)
    assert note.front_matter_end == 3


def test_an_empty_label_is_still_the_label():
    assert parse("# T\nSearch for:\n").label == Span(2, 1, 12)
