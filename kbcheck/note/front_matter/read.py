"""The front matter: its fields, and the keys in those that are named as a source of keys."""

from __future__ import annotations

import re

from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.faults import BAD_FRONT_MATTER, line_too_long
from kbcheck.note.front_matter.block import JSON, TOML, YAML, Block
from kbcheck.note.front_matter.source import FrontMatterText
from kbcheck.note.front_matter.tree import FrontMatterError, WrittenField, by_dotted_name
from kbcheck.note.front_matter.unread_fields import find_unread_fields
from kbcheck.note.front_matter.yaml_fields import read_kb_fields, read_yaml_fields, salvage_fields
from kbcheck.note.keys import make_key
from kbcheck.note.model import ALIAS_FIELDS, Field, FrontMatter, Key, ParseIssue, ParseOptions, Span

# The parser's own words for these name what it expected, and not what was written.
_USUAL_SLIPS = (
    (r"[^\[#]*\[(?:.*?[, ])??(#[^\s#][^\s,\]]*)", "a `#` starts a comment, unless its value is in quotes"),
    (r"\s*(-)[^\s-][^:]*$", "an item of a list needs a space after its `-`"),
    (r"\s*[\w-]+(:)[^\s/][^:]*$", "a field needs a space after its `:`"),
)


def read_front_matter(lines: list[str], block: Block, reading: ParseOptions) -> FrontMatter:
    """Where no keys come from it, front matter is never at fault: `kb` takes any `name: value` lines."""
    sources = reading.key_fields
    if not block.end:
        if not (block.start and sources):
            return FrontMatter()
        opening = lines[block.start - 1].rstrip()
        closing = "}" if not block.is_fenced else opening[:3]
        span = Span(block.start, 1, len(opening) + 1)
        return FrontMatter(faults=(_fault(block.syntax, f"no `{closing}` line closes it", span),))
    source = FrontMatterText(lines, block)
    faults = []
    try:
        written = parse_fields(source)
    except FrontMatterError as error:
        faults.append(_fault(block.syntax, *_cause(source, error)))
        if not sources:
            written = read_kb_fields(source.text)
        else:
            written = salvage_fields(source.text) if block.syntax == YAML and not error.is_past_limit else []
    found = _collected(source, written, reading)
    if not sources:
        return found
    faults += map(line_too_long, sorted(source.overlong_lines))
    unread = () if faults else find_unread_fields(source, written, found.keys, sources)
    return found._replace(faults=tuple(faults), unread=unread)


def parse_fields(source: FrontMatterText) -> list[WrittenField]:
    """Raises FrontMatterError."""
    if len(source.text) > MAX_SETTINGS_BYTES:
        raise FrontMatterError(f"it is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB", 0, True)
    if source.syntax == TOML:
        from kbcheck.note.front_matter.toml_fields import read_toml_fields

        return read_toml_fields(source.text)
    if source.syntax == JSON:
        from kbcheck.note.front_matter.json_fields import read_json_fields

        return read_json_fields(source.text)
    return read_yaml_fields(source.text)


def _collected(source: FrontMatterText, written: list[WrittenField], reading: ParseOptions) -> FrontMatter:
    sources = reading.key_fields
    fields: dict[str, Field] = {}
    keys: list[Key] = []
    aliases: list[str] = []
    label = None
    for name, field in by_dotted_name(written):
        # A field set twice has its last value, as in Hugo, and the keys of both.
        value = field.scalar.value.strip() if field.scalar else ""
        fields[name] = Field(name, value, *source.span(field.scalar or field.name))
        if name.lower() in ALIAS_FIELDS:
            aliases += [text for text, _ in source.entries(field)]
        if origin := sources.get(name.lower()):
            entries = source.entries(field, name.lower() in map(str.lower, reading.split_at_spaces))
            found = [make_key(text, reading.stopwords, *span, origin) for text, span in entries]
            if label is None or (found and not keys):
                label = source.span(field.name)
            keys += found
    return FrontMatter(tuple(fields.values()), tuple(keys), label, aliases=tuple(aliases))


def _cause(source: FrontMatterText, error: FrontMatterError) -> tuple[str, Span]:
    span = source.positions.span(error.offset, len(source.text))
    if source.syntax == YAML and not error.is_past_limit:
        line = source.line(span.line)
        for pattern, reason in _USUAL_SLIPS:
            if slip := re.match(pattern, line):
                return reason, Span(span.line, slip.start(1) + 1, slip.end(1) + 1)
    return error.reason, span


def _fault(syntax: str, reason: str, span: Span) -> ParseIssue:
    name = "" if syntax == YAML else f"{syntax} "
    return ParseIssue(BAD_FRONT_MATTER, f"the {name}front matter does not parse: {reason}", *span)
