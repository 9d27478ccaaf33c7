"""Write a comment that silences a rule for a note or for some of its keys."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.note.front_matter.block import JSON, find_block
from kbcheck.note.model import Note
from kbcheck.note.suppressions import DISABLE_FILE, DISABLE_KEY
from kbcheck.suggest.edit.text import EditableText, Splice, comment


def suppression_splice(
    document: EditableText, note: Note, rule: str, keys: Sequence[str] = (), reason: str = "", path: str = ""
) -> Splice:
    """With no `keys`, the comment covers the whole note. It goes beside the note's keys."""
    parts = [DISABLE_KEY if keys else DISABLE_FILE, rule, *map(_quoted, keys)]
    text = " ".join(parts + ["--", reason] * bool(reason))
    lines, newline = document.lines, document.newline
    label_line = note.label.line if note.label else 0
    block = find_block(lines)
    if block.end and block.syntax != JSON and label_line < note.front_matter_end:
        start = document.offset(block.start + 1)  # a comment in front matter is never published
        return Splice(start, start, f"# {text}{newline}")
    written = comment(text, path)
    above = max(label_line or note.title_line, note.front_matter_end)
    if not above:
        return Splice(document.offset(1), document.offset(1), f"{written}{newline}{newline}")
    # Past the end of the paragraph, so that keys wrapped onto the next line stay beside theirs.
    while label_line and above < len(lines) and lines[above].strip()[:1] not in ("", "#", "`", "~"):
        above += 1
    is_followed = above < len(lines) and bool(lines[above].strip())
    end = document.end_of(above)
    return Splice(end, end, f"{newline}{newline}{written}{newline if is_followed else ''}")


def _quoted(key: str) -> str:
    text = key.replace("-->", "- ->").replace("*/", "* /")
    return f'"{text}"' if '"' not in text else f"`{text.replace('`', ' ')}`"
