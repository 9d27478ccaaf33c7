"""Give a note its first keys, written as the fleet's other notes write theirs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import SEARCH_FOR, Note
from kbcheck.suggest.edit.text import EditableText, Splice

LABEL = "**Search for:**"
STRING, FLOW_LIST, BLOCK_LIST = "string", "flow", "block"

_NOTES_READ = 40
_FOREIGN_FENCES = {"+++": "+++", "{": "}", ";;;": ";;;"}
_ALWAYS_LISTS = ("aliases", "tags")
_BARE_IN_YAML = r"[^\W\d_][\w '’./+-]*"
_NOT_TEXT_IN_YAML = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})


class HouseStyle(NamedTuple):
    source: str = SEARCH_FOR
    label: str = LABEL
    wrapper: str = "`"
    form: str = STRING  # of a front-matter field


def house_style(fleet: Fleet) -> HouseStyle:
    entries = (note_id for note_id in fleet.paths if fleet.note(note_id).keys)
    styles = Counter(_style_of(fleet, note_id) for note_id in islice(entries, _NOTES_READ))
    sources = fleet.settings.reading.keys_from
    source = next((name for name in sources if name.lower() != "tags"), sources[0])
    usual = (style for style, _ in styles.most_common() if style.source.lower() != "tags")
    return next(usual, HouseStyle(source, form=BLOCK_LIST if source.lower() in _ALWAYS_LISTS else STRING))


def _style_of(fleet: Fleet, note_id: str) -> HouseStyle:
    key = fleet.note(note_id).keys[0]
    before = fleet.lines(fleet.paths[note_id])[key.line - 1][: key.column - 1]
    if key.source == SEARCH_FOR:
        label = re.match(r"[^:]*:[*_]*(?= |$)|[^:]*:", before)
        return HouseStyle(
            SEARCH_FOR, label[0].strip() if label else LABEL, "`" if before.endswith("`") else ""
        )
    form = BLOCK_LIST if before.lstrip().startswith("-") else FLOW_LIST if "[" in before else STRING
    return HouseStyle(key.source, form=form)


def foreign_front_matter_end(lines: Sequence[str]) -> int:
    """The last line of front matter in TOML or JSON, which is not read and must stay on top; else 0."""
    closing = _FOREIGN_FENCES.get(lines[0].strip()) if lines else None
    return next((at for at, line in enumerate(lines[1:], 2) if line.rstrip() == closing), 0) if closing else 0


def starts_in_a_field(note: Note, style: HouseStyle) -> bool:
    """Whether its first keys go in front matter."""
    return note.label.line < note.front_matter_end if note.label else style.source != SEARCH_FOR


def new_keys(document: EditableText, note: Note, keys: Sequence[str], style: HouseStyle) -> Splice:
    if starts_in_a_field(note, style):
        return _new_field(document, note, keys, style)
    listed = ", ".join(f"{style.wrapper}{key}{style.wrapper}" for key in keys)
    if note.label:
        end = document.end_of_words(note.label.line)
        return Splice(end, document.end_of(note.label.line), f" {listed}")
    return under_title(document, note, f"{style.label} {listed}")


def under_title(document: EditableText, note: Note, line: str) -> Splice:
    """Insert a paragraph at the top of the header."""
    lines, newline = document.lines, document.newline
    is_first = not any(text.lstrip().startswith(("##", "```", "~~~")) for text in lines[: note.title_line])
    above = max(note.title_line if is_first else 0, note.front_matter_end, foreign_front_matter_end(lines))
    if not above:
        start = document.offset(1)
        return Splice(start, start, f"{line}{newline}{newline}")
    is_followed = above < len(lines) and bool(lines[above].strip())
    end = document.end_of(above)
    return Splice(end, end, f"{newline}{newline}{line}{newline if is_followed else ''}")


def _new_field(document: EditableText, note: Note, keys: Sequence[str], style: HouseStyle) -> Splice:
    newline = document.newline
    if note.label:
        line, start = document.lines[note.label.line - 1], document.offset(note.label.line)
        empty = re.compile(r""":(?:[ \t]*(?:\[[ \t]*\]|""|''|~|null))?""").search(line)
        at, end = empty.span() if empty else (len(line), len(line))
        is_list = "[" in line[at:end] or line[:at].strip().lower() in _ALWAYS_LISTS
        form = FLOW_LIST if is_list or style.form != STRING else STRING
        return Splice(start + at, start + end, f":{_value(keys, form, newline)}")
    field = f"{style.source}:{_value(keys, style.form, newline)}{newline}"
    at = document.offset(note.front_matter_end or 1)
    return Splice(at, at, field if note.front_matter_end else f"---{newline}{field}---{newline}{newline}")


def _value(keys: Sequence[str], form: str, newline: str) -> str:
    if form == STRING:
        joined = ", ".join(keys)
        return f" {joined}" if is_bare_in_yaml(joined.replace(",", "")) else f' "{joined}"'
    items = [key if is_bare_in_yaml(key) else f'"{key}"' for key in keys]
    return (
        f" [{', '.join(items)}]" if form == FLOW_LIST else "".join(f"{newline}  - {item}" for item in items)
    )


def is_bare_in_yaml(text: str) -> bool:
    return bool(re.fullmatch(_BARE_IN_YAML, text)) and text.lower() not in _NOT_TEXT_IN_YAML
