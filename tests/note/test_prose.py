from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note
from kbcheck.note.prose import BlockKind, read_blocks, read_prose, visible

NOTE = """\
# Ovens

**Search for:** `oven`, `preheat`

**Exists to:** Keep the ovens running.

## Step 1: Set `temp`

Heat it first. See [the grinder](grinder.md)
for beans. <!-- not yet -->

- Run `bake --now` twice
- Wait

```sh
# bake
```
"""
LINES, PARSED = NOTE.split("\n"), parse_note(NOTE.encode(), ParseOptions())


def test_blocks_leave_out_the_header_and_comments():
    assert [(kind, text) for kind, text in read_blocks(LINES, PARSED) if not text.startswith("```")] == [
        (BlockKind.HEADING, "Step 1: Set `temp`"),
        (BlockKind.TEXT, "Heat it first. See [the grinder](grinder.md) for beans."),
        (BlockKind.TEXT, "Run `bake --now` twice"),
        (BlockKind.TEXT, "Wait"),
        (BlockKind.CODE, "# bake"),
    ]


def test_prose_has_a_gap_where_code_or_a_link_stood():
    prose = read_prose(LINES, PARSED)
    assert prose.headings == ["Set temp"]
    assert prose.sentences == ["Heat it first.", "See ¦ for beans.", "Run ¦ twice", "Wait"]


def test_a_link_is_visible_without_its_target():
    assert visible("See [the grinder](mill.md) <b>now</b>").split() == ["See", "[the", "grinder", "now"]
