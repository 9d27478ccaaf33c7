"""Give a note its first keys, written as the fleet's other notes write theirs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.front_matter.block import YAML, find_block
from kbcheck.note.model import ALIAS_FIELDS, SEARCH_FOR, TAG_FIELDS, Note, last_name
from kbcheck.suggest.edit.front_matter import BLOCK_LIST, FLOW_LIST, STRING, new_field
from kbcheck.suggest.edit.text import EditableText, Splice

LABEL = "**Search for:**"

_NOTES_READ = 40
_ALWAYS_LISTS = (*ALIAS_FIELDS, *TAG_FIELDS)


class HouseStyle(NamedTuple):
    source: str = SEARCH_FOR
    label: str = LABEL
    wrapper: str = "`"
    form: str = STRING  # of a front-matter field
    syntax: str = YAML  # of the front matter given to a note that has none


def house_style(fleet: Fleet) -> HouseStyle:
    entries = (note_id for note_id in fleet.paths if fleet.note(note_id).keys)
    styles = Counter(_style_of(fleet, note_id) for note_id in islice(entries, _NOTES_READ))
    sources = fleet.settings.reading.keys_from
    source = next((name for name in sources if last_name(name) not in TAG_FIELDS), sources[0])
    for style, _ in styles.most_common():
        if style.source == source or last_name(style.source) not in TAG_FIELDS:
            return style
    # Every generator takes a list. Docusaurus refuses a text of keywords, and Hugo splits one at its spaces.
    form = BLOCK_LIST if last_name(source) in _ALWAYS_LISTS else FLOW_LIST
    pages = (fleet.lines(path) for path in islice(fleet.paths.values(), _NOTES_READ))
    syntaxes = Counter(block.syntax for block in map(find_block, pages) if block.end)
    return HouseStyle(source, form=form, syntax=max(syntaxes, key=syntaxes.__getitem__, default=YAML))


def _style_of(fleet: Fleet, note_id: str) -> HouseStyle:
    note = fleet.note(note_id)
    key = note.keys[0]
    lines = fleet.lines(fleet.paths[note_id])
    before = lines[key.line - 1][: key.column - 1]
    if key.source == SEARCH_FOR:
        label = re.match(r"[^:]*:[*_]*(?= |$)|[^:]*:", before)
        return HouseStyle(
            SEARCH_FOR, label[0].strip() if label else LABEL, "`" if before.endswith("`") else ""
        )
    is_text = any(field.value and field.name.lower() == key.source.lower() for field in note.fields)
    form = STRING if is_text else BLOCK_LIST if before.lstrip().startswith("-") else FLOW_LIST
    return HouseStyle(key.source, form=form, syntax=find_block(lines).syntax)


def starts_in_a_field(note: Note, style: HouseStyle) -> bool:
    """Whether its first keys go in front matter."""
    return note.label.line <= note.front_matter_end if note.label else style.source != SEARCH_FOR


def new_keys(document: EditableText, note: Note, keys: Sequence[str], style: HouseStyle) -> Splice:
    if starts_in_a_field(note, style):
        name = _labelled_field(note, style)
        form = FLOW_LIST if style.form == STRING and last_name(name) in _ALWAYS_LISTS else style.form
        if name != SEARCH_FOR:
            return new_field(document, name, keys, form, style.syntax)
    listed = ", ".join(f"{style.wrapper}{key}{style.wrapper}" for key in keys)
    if note.label:
        end = document.end_of_words(note.label.line)
        return Splice(end, document.end_of(note.label.line), f" {listed}")
    return under_title(document, note, f"{style.label} {listed}")


def _labelled_field(note: Note, style: HouseStyle) -> str:
    """The empty field that the note has for keys, unless that is for tags and the fleet prefers another."""
    label = note.label
    from_label = [field for field in note.fields if label and (field.line, field.column) >= label[:2]]
    field = min(from_label, key=lambda one: one[2:], default=None)
    if not field or (last_name(field.name) in TAG_FIELDS and style.source != SEARCH_FOR):
        return style.source
    return field.name


def under_title(document: EditableText, note: Note, line: str) -> Splice:
    """Insert a paragraph at the top of the header."""
    lines, newline = document.lines, document.newline
    is_first = not any(text.lstrip().startswith(("##", "```", "~~~")) for text in lines[: note.title_line])
    above = max(note.title_line if is_first else 0, note.front_matter_end)
    opening = next((at for at in range(above, len(lines) - 1) if lines[at].strip()), None)
    if not note.title_line and opening is not None and re.fullmatch(r"=+\s*", lines[opening + 1]):
        above = opening + 2  # a title that is underlined
    if not above:
        start = document.offset(1)
        return Splice(start, start, f"{line}{newline}{newline}")
    is_followed = above < len(lines) and bool(lines[above].strip())
    end = document.end_of(above)
    return Splice(end, end, f"{newline}{newline}{line}{newline if is_followed else ''}")
