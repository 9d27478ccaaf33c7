import json

from kbcheck.note.codec import note_from_json
from kbcheck.note.model import Reading
from kbcheck.note.parse import parse_text

EVERYTHING = """---
stage: raw
see: [[a]], [[b]]
---
<!-- kbcheck-disable-file W06 -->
# Título

**Search for:** `ação`, `code review`
**Search for:** `second`
**Exists to:** hold one of everything, like a [[link]]
"""


def test_a_note_comes_back_with_the_same_values_and_types():
    note = parse_text(EVERYTHING, Reading())
    assert all(note)
    assert repr(note_from_json(json.loads(json.dumps(note)))) == repr(note)
