"""Write keys into front matter that has none, in its own syntax and without moving anything else."""

import re
from collections.abc import Sequence

from kbcheck.files.yaml import is_bare, quoted
from kbcheck.fix.edit import EditableText, Splice
from kbcheck.note.front_matter import (
    JSON,
    TOML,
    YAML,
    Block,
    FrontMatterError,
    FrontMatterText,
    WrittenField,
    blocks_below_the_top,
    by_dotted_name,
    find_block,
)
from kbcheck.note.markdown import MarkdownSpans

STRING, FLOW_LIST, BLOCK_LIST = "string", "flow", "block"

_NO_EDIT = Splice(0, 0, "")
_INDENT = "  "
_EMPTY_VALUE = r"""(?P<sign>\s*[:=])(?:(?P<gap>[ \t]*)(?P<value>\[\s*\]|""|''|~|null\b))?"""
_OPENING_BRACE = r"\s*[:=]\s*\{"


def spelled(text: str, syntax: str, quote: str = "") -> str:
    """Return the text as one value: in `quote` if it can stand there, and bare if it needs no quotes."""
    if syntax == YAML and not quote and is_bare(text):
        return text
    if quote == "'" and (syntax == YAML or "'" not in text):
        return "'" + text.replace("'", "''") + "'"
    if syntax == TOML:
        import tomlkit

        return tomlkit.string(text).as_string()
    return quoted(text)


def flow_list(keys: Sequence[str], syntax: str) -> str:
    return f"[{', '.join(spelled(key, syntax) for key in keys)}]"


def new_field(document: EditableText, name: str, keys: Sequence[str], form: str, syntax: str) -> Splice:
    """Fill the field of this dotted name, or add it. `syntax` serves only a note with no front matter."""
    block = find_block(document.lines)
    if block.end:
        try:
            return _BlockEditor(document, block, keys, form).add(name)
        except FrontMatterError:
            return _NO_EDIT
    # A block that is left open, or stands too low, has to be mended; a second would only hide it.
    if block.start or any(blocks_below_the_top(MarkdownSpans(document.lines, 0))):
        return _NO_EDIT
    names = name.split(".")
    if syntax == TOML:
        lines = ["+++", *_toml_lines(names, keys), "+++"]
    elif syntax == JSON:
        lines = ["{", _INDENT + _member(names, keys, JSON), "}"]
    else:
        lines = ["---", *_yaml_lines(names, keys, form), "---"]
    return Splice(document.offset(1), document.offset(1), document.newline.join([*lines, "", ""]))


class _BlockEditor:
    """Adds a field. Offsets are in the front matter's text, until `_splice` makes them the document's."""

    def __init__(self, document: EditableText, block: Block, keys: Sequence[str], form: str) -> None:
        self._document, self._block, self._keys, self._form = document, block, keys, form
        self._source = FrontMatterText(document.lines, block)
        self._text = self._source.text
        self._fields = self._source.parse()
        self._is_braced = self._text.lstrip().startswith("{")

    def add(self, name: str) -> Splice:
        present = {dotted.lower(): field for dotted, field in by_dotted_name(self._fields)}
        if field := present.get(name.lower()):
            return self._fill(field)
        names = name.split(".")
        for depth in range(len(names) - 1, 0, -1):
            if parent := present.get(".".join(names[:depth]).lower()):
                return _NO_EDIT if parent.scalar or parent.items else self._add_under(parent, names, depth)
        return self._add_at_top_level(names)

    def _fill(self, field: WrittenField) -> Splice:
        empty = re.compile(_EMPTY_VALUE).match(self._text, field.name.end)
        if not empty or field.children or field.listed:
            return _NO_EDIT
        is_plain = self._block.syntax == YAML and not self._is_braced and "[" not in empty[0]
        if is_plain and self._form == STRING:
            value = _string(self._keys)
        else:
            value = flow_list(self._keys, self._block.syntax)
        return self._splice(empty.end("sign"), empty.end(), (empty["gap"] or " ") + value)

    def _add_at_top_level(self, names: list[str]) -> Splice:
        syntax = self._block.syntax
        if self._is_braced and self._fields:
            # After the last value, parted from it as the first field is from the brace.
            end = len(self._text[: self._text.rindex("}")].rstrip().removesuffix(","))
            gap = self._text[self._text.index("{") + 1 : self._fields[0].name.start] or " "
            return self._splice(end, end, f",{gap}{_member(names, self._keys, syntax)}")
        if self._is_braced:
            return self._add_in_braces(self._text.index("{") + 1, names, is_empty=True)
        if syntax == YAML:
            margin = self._margin(self._fields[0]) if self._fields else ""
            return self._add_lines(self._block.end, _yaml_lines(names, self._keys, self._form), margin)
        if syntax == JSON:
            return self._add_lines(self._block.end, [f"{{{_member(names, self._keys, JSON)}}}"])
        if len(names) > 1:
            return self._add_table(names)
        # Below a table's header, the field would be that table's.
        tables = [self._line_of(field) for field in self._fields if self._is_header(field)]
        line = min(tables, default=self._block.end)
        while tables and self._document.lines[line - 2].strip()[:1] in ("", "#"):
            line -= 1
        return self._add_lines(line, _toml_lines(names, self._keys))

    def _add_under(self, parent: WrittenField, names: list[str], depth: int) -> Splice:
        rest, line = names[depth:], self._line_of(parent)
        if brace := re.compile(_OPENING_BRACE).match(self._text, parent.name.end):
            return self._add_in_braces(brace.end(), rest, is_empty=not parent.children)
        if self._block.syntax == YAML:
            margin = self._margin(parent.children[0]) if parent.children else self._margin(parent) + _INDENT
            return self._add_lines(line + 1, _yaml_lines(rest, self._keys, self._form), margin)
        if self._block.syntax == JSON:
            return _NO_EDIT
        field = _member(rest, self._keys, TOML)
        if not self._is_header(parent):  # it is the start of a dotted name
            prefix = self._before(parent) + self._text[parent.name.start : parent.name.end]
            return self._add_lines(line, [f"{prefix}.{field}"])
        if re.compile(r"\s*\]").match(self._text, parent.name.end):
            return self._add_lines(line + 1, [field], self._margin((*parent.children, parent)[0]))
        return self._add_table(names)

    def _add_table(self, names: list[str]) -> Splice:
        gap = [""] if self._source.lines[-1].strip() else []
        return self._add_lines(self._block.end, gap + _toml_lines(names, self._keys))

    def _add_in_braces(self, after_brace: int, names: list[str], is_empty: bool) -> Splice:
        inside = self._text[after_brace:]
        gap = inside[: len(inside) - len(inside.lstrip())]
        member = _member(names, self._keys, self._block.syntax)
        comma = "," if gap else ", "
        return self._splice(after_brace, after_brace, member if is_empty else gap + member + comma)

    def _add_lines(self, above: int, lines: list[str], margin: str = "") -> Splice:
        at = self._document.offset(above)
        return Splice(at, at, "".join(margin + line + self._document.newline for line in lines))

    def _splice(self, start: int, end: int, text: str) -> Splice:
        start, end = (self._document.offset(*self._source.positions.span(at, at)[:2]) for at in (start, end))
        return Splice(start, end, text.replace("\n", self._document.newline))

    def _line_of(self, field: WrittenField) -> int:
        return self._source.positions.line(field.name.start)

    def _before(self, field: WrittenField) -> str:
        return self._text[self._text.rfind("\n", 0, field.name.start) + 1 : field.name.start]

    def _margin(self, field: WrittenField) -> str:
        before = self._before(field)
        return before[: len(before) - len(before.lstrip())]

    def _is_header(self, field: WrittenField) -> bool:
        return self._before(field).lstrip().startswith("[")


def _string(keys: Sequence[str]) -> str:
    joined = ", ".join(keys)
    return joined if is_bare(joined.replace(",", "")) else spelled(joined, YAML)


def _yaml_lines(names: list[str], keys: Sequence[str], form: str) -> list[str]:
    if len(names) > 1:
        return [f"{names[0]}:", *(_INDENT + line for line in _yaml_lines(names[1:], keys, form))]
    if form == BLOCK_LIST:
        return [f"{names[0]}:", *(f"{_INDENT}- {spelled(key, YAML)}" for key in keys)]
    return [f"{names[0]}: {_string(keys) if form == STRING else flow_list(keys, YAML)}"]


def _toml_lines(names: list[str], keys: Sequence[str]) -> list[str]:
    import tomlkit

    header = [f"[{tomlkit.key(names[:-1]).as_string()}]"] if names[1:] else []
    return [*header, _member(names[-1:], keys, TOML)]


def _member(names: list[str], keys: Sequence[str], syntax: str) -> str:
    """Return a field on one line, as it stands within braces."""
    if syntax == TOML:
        import tomlkit

        return f"{tomlkit.key(names).as_string()} = {flow_list(keys, TOML)}"
    value = f"{{{_member(names[1:], keys, syntax)}}}" if names[1:] else flow_list(keys, syntax)
    return f"{spelled(names[0], syntax)}: {value}"
