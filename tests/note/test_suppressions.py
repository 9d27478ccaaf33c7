import pytest

from kbcheck.note.model import ParseOptions, Suppression
from kbcheck.note.parse import parse_text


def read(text):
    return parse_text(text, ParseOptions()).suppressions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<!--kbcheck-disable-file W06 thin-keyword-line-->", [("W06", 0, ""), ("thin-keyword-line", 0, "")]),
        ("<!-- kbcheck-disable-file W06 -- a stub, see K04 -->", [("W06", 0, "")]),
        ("<!-- kbcheck-disable-next-line W07 -->\n\n<!-- a\nb -->\n<!-- c --> text", [("W07", 5, "")]),
        ("text <!-- kbcheck-disable-next-line E01 -->\n[[x]]", [("E01", 2, "")]),
        ("> <!-- kbcheck-disable-next-line E01 -->\n>\n> [[x]]", [("E01", 3, "")]),
        ("<!-- kbcheck-disable-next-line W07 -->", [("W07", 2, "")]),
        (
            '## End\n<!-- kbcheck-disable-key W07 "nao contestar", `a -- b` -- why "not" -->',
            [("W07", 0, "nao contestar"), ("W07", 0, "a -- b")],
        ),
        ("<!-- kbcheck-disable-key W07, K01 “C#” -->", [("W07", 0, "C#"), ("K01", 0, "C#")]),
        ("---\n# kbcheck-disable-next-line W07\n# why\ntags: a\n---", [("W07", 4, "")]),
        ("<!-- kbcheck-disable-file -- why -->", [("", 0, "")]),
        ("<!-- kbcheck-disable W06 -->", [("", 0, "")]),
        ("<!-- kbcheck-disable-key W07 no quotes -->", [("", 0, "")]),
        ("`<!-- kbcheck-disable-file W06 -->`\n```\n<!-- kbcheck-disable-file W06 -->\n```", []),
        ("# kbcheck-disable-file W06\n<!-- kbcheck reads this file -->", []),
        ("Search for: dns <!-- kbcheck-disable-file K03 -->", []),
    ],
)
def test_directives(text, expected):
    assert [suppression[:3] for suppression in read(text)] == expected


def test_the_span_is_the_rule_or_else_the_directive():
    assert read("<!-- kbcheck-disable-file W06,\n  K04 -->\n<!-- kbcheck-off -->") == (
        Suppression("W06", 0, "", 1, 27, 30),
        Suppression("K04", 0, "", 2, 3, 6),
        Suppression("", 0, "", 3, 6, 17),
    )


def test_a_suppression_leaves_the_header_as_it_was():
    comment = "kbcheck-disable-file W06 -- Search for: more, later"
    note = parse_text(f"---\n# {comment}\n---\n# T\nSearch for: dns,\n<!-- {comment} -->", ParseOptions())
    assert (note.title, [key.text for key in note.keys], note.unread) == ("T", ["dns"], ())
    assert len(note.suppressions) == 2
