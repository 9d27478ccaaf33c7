import pytest

from kbcheck.fleet.note_cache import note_from_bytes, note_to_bytes
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_text

EVERYTHING = """---
stage: raw
aliases: [Other]
see: [[a]], [[b]]
---
<!-- kbcheck-disable-file W06
# Licence -->
# Título

**Search for:** `ação`, `code review`
**Search for:** `second`
**Exists to:** hold one of everything, like a [[link]] and [another](a.md)
"""


def test_the_sample_fills_every_field():
    assert all(parse_text(EVERYTHING, ParseOptions(("search-for", "tags"))))


@pytest.mark.parametrize(
    "text", [EVERYTHING, "", "Search for: how to", '---\ntags:\n- "a,\\tb"\n- the\n---\nSearch for: one two']
)
def test_a_note_comes_back_with_the_same_values_and_types(text):
    note = parse_text(text, ParseOptions(("search-for", "tags")))
    assert repr(note_from_bytes(note_to_bytes(note))) == repr(note)
