import sys

import pytest

from kbcheck.limits import MAX_YAML_DEPTH
from kbcheck.note.header import BAD_FRONT_MATTER
from kbcheck.note.model import Field, ParseOptions, Span
from kbcheck.note.parse import parse_note, parse_text

READING = ParseOptions(("search-for", "keywords", "aliases", "tags"))


@pytest.fixture(params=["C", "pure"])
def parser(request, monkeypatch):
    if request.param == "pure":
        monkeypatch.setitem(sys.modules, "_ruamel_yaml", None)


def parse(front_matter, body="", reading=READING):
    return parse_text(f"---\n{front_matter}\n---\n{body}", reading)


@pytest.mark.usefixtures("parser")
@pytest.mark.parametrize(
    ("front_matter", "expected"),
    [
        ("keywords: a1,b2", [("a1", 2, 11, 13), ("b2", 2, 14, 16)]),
        ('aliases: ["Paris, Texas", film]', [("Paris, Texas", 2, 12, 24), ("film", 2, 27, 31)]),
        ("Tags:\n  - dns # why\n  - '#ttl'\n  -", [("dns", 3, 5, 8), ("#ttl", 4, 6, 10)]),
        (
            "keywords: a1, code\n  review, b2",
            [("a1", 2, 11, 13), ("code review", 2, 15, 19), ("b2", 3, 11, 13)],
        ),
        ("keywords: 'it''s, b2'", [("it's", 2, 12, 17), ("b2", 2, 19, 21)]),
        ('keywords: "caf\\u00e9,\\tb2"', [("café", 2, 12, 21), ("b2", 2, 24, 26)]),
        ("keywords: | # a1\n  a1, b2,\n  c3", [("a1", 3, 3, 5), ("b2", 3, 7, 9), ("c3", 4, 3, 5)]),
        ("keywords: |\n  a1\n  b2 c3", [("a1", 3, 3, 5), ("b2 c3", 4, 3, 8)]),
        ("keywords: >-\n  a1, b2\n  c3", [("a1", 3, 3, 5), ("b2 c3", 3, 7, 9)]),
        ("tags: [ключ, 🚀猫, a:b]", [("ключ", 2, 8, 12), ("🚀猫", 2, 14, 16), ("a:b", 2, 18, 21)]),
        ("x: 'a\u2028b'\ntags: [dns]", [("dns", 3, 8, 11)]),
        ("keywords: &a1 !!str a1", [("a1", 2, 21, 23)]),
        ("x: &shared [dns]\ntags: *shared", [("dns", 2, 13, 16)]),
        ("tags: a1\ntags: b2", [("a1", 2, 7, 9), ("b2", 3, 7, 9)]),
        ("aliases:", []),
        ("aliases: null\ntags: []", []),
        ("params:\n  keywords: dns", []),
    ],
)
def test_keys_and_their_places(front_matter, expected):
    note = parse(front_matter)
    assert [(key.text, *key.span) for key in note.keys] == expected
    assert not note.faults


@pytest.mark.usefixtures("parser")
def test_values_stay_as_written():
    note = parse("aliases: [404, 1.10, no, 2024-01-05]")
    assert [key.text for key in note.keys] == ["404", "1.10", "no", "2024-01-05"]


def test_only_the_named_sources_are_read():
    text = "aliases:\nKeywords: dns\ntags: ttl", "Search for: zone"
    both, alone = (
        parse(*text, ParseOptions(("keywords", "search-for"))),
        parse(*text, ParseOptions(("aliases", "keywords"))),
    )
    assert [(key.text, key.source) for key in both.keys] == [("zone", "search-for"), ("dns", "keywords")]
    assert both.label == Span(6, 1, 12)
    assert [key.text for key in alone.keys] == ["dns"]
    assert alone.label == Span(3, 1, 9)


def test_fields():
    assert parse('stage: "raw"\nlist: [a]\nempty:').fields == (
        Field("stage", "raw", 2, 9, 12),
        Field("list", "", 3, 1, 5),
        Field("empty", "", 4, 1, 6),
    )


def test_title_and_description_stand_in_only_when_keys_come_from_front_matter():
    fields = "title: DNS zones\ndescription: >\n  Set up\n  zones"
    note = parse(fields, "```sh\n# a comment\n```")
    assert (note.title, note.title_line, note.purpose) == ("DNS zones", 2, "Set up zones")
    assert parse(fields, "# Own\nExists to: Be read")[:2] == ("Own", "Be read")
    assert parse(fields, reading=ParseOptions())[:2] == ("", "")


@pytest.mark.usefixtures("parser")
@pytest.mark.parametrize("line", ["see: [[A]], [[B]]", "a: b: c", "a: 'open", "a: [open", "a: *b", "a: \x01"])
def test_a_broken_line_is_a_fault_and_the_rest_is_read(line):
    note = parse(f"stage: raw\n{line}\ntags:\n- dns", "# T\nSearch for: ttl\n[[link]]")
    assert [(fault.cause, fault.line) for fault in note.faults] == [(BAD_FRONT_MATTER, 3)]
    assert [(key.text, key.line) for key in note.keys] == [("ttl", 8), ("dns", 5)]
    assert (note.title, note.links[-1].target) == ("T", "link")


@pytest.mark.parametrize("text", ["---\nkeywords: dns\n# T\n", "---\nkeywords:dns\n---\n"])
def test_front_matter_that_is_unclosed_or_has_no_fields_is_a_fault(text):
    assert [fault.cause for fault in parse_text(text, READING).faults] == [BAD_FRONT_MATTER]


@pytest.mark.parametrize(
    "text", ["# T\n\n---\nkeywords: x\n---\n", "---\n\nA rule, then prose.", "---\n---\n"]
)
def test_a_rule_is_not_front_matter(text):
    note = parse_text(text, READING)
    assert (note.keys, note.fields, note.faults) == ((), (), ())


@pytest.mark.usefixtures("parser")
def test_limits():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    deep = "a: " + "[" * 1000 * MAX_YAML_DEPTH
    for front_matter in (bomb + "tags: *a40", deep, "a: b\n" * 300_000):
        [fault] = parse(front_matter).faults
        assert "limit" in fault.detail


def test_every_keyworded_docker_page_has_its_keys_in_place(docker_docs):
    pages = 0
    for path in docker_docs.rglob("*.md"):
        lines = path.read_text(encoding="utf-8").split("\n")
        note = parse_note(path.read_bytes(), ParseOptions(("keywords",)))
        is_keyworded = any(line.startswith("keywords:") for line in lines)
        pages += is_keyworded
        assert (bool(note.keys), note.faults) == (is_keyworded, ()), path
        for key in note.keys:
            line = lines[key.line - 1]
            written = line[key.column - 1 : key.end_column - 1]
            wraps = key.end_column > len(line.rstrip()) and key.text.startswith(written + " ")
            assert written == key.text or wraps, path
    assert pages == 813
