"""Moves on a note's keys, and the edits that make them, in the style that the fleet's keys are written in."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.front_matter import BLOCK_LIST, FLOW_LIST, STRING, new_field, spelled
from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.sites import is_published, site_of
from kbcheck.note.front_matter import YAML, find_block
from kbcheck.note.header import make_key
from kbcheck.note.model import ALIAS_FIELDS, SEARCH_FOR, TAG_FIELDS, Key, Note, last_name

LABEL = "**Search for:**"

_NOTES_READ = 40
# These fields are lists. Links, redirects and tag pages depend on each entry, exactly as it is written.
LINKED_FIELDS = (*ALIAS_FIELDS, *TAG_FIELDS)


class Comment(NamedTuple):
    """A suppression comment."""

    rule: str
    keys: tuple[str, ...] = ()
    reason: str = ""


class Step(NamedTuple):
    """One key or line that goes, comes, or both."""

    old: str | None
    new: str | None
    origin: str
    path: str = ""  # the file that it is made in, once it is part of a suggestion


class Move(NamedTuple):
    """Remove, add or replace one key of a note; or add a line to its base's aliases, or a comment to it."""

    note_id: str
    old: Key | None
    new: str | None
    topic: str  # a rule's code, or a reason that belongs to no rule
    origin: str  # where the new words came from, or why the old ones go
    alias: Alias | None = None
    questions: tuple[str, ...] = ()  # it must send one of these to the note
    comment: Comment | None = None
    drops_alias: bool = False  # the line of `alias` is removed and not added
    is_proposed: bool = False  # a writer offered the key

    @property
    def step(self) -> Step:
        if self.alias and self.drops_alias:
            return Step(self.alias.text, None, self.origin)
        return Step(
            self.old.text if self.old else None, self.alias.text if self.alias else self.new, self.origin
        )


def with_moves(note: Note, moves: Iterable[Move], stopwords: frozenset[str]) -> Note:
    keys = list(note.keys)
    for move in moves:
        if move.old:
            keys.remove(move.old)
        if move.new:
            keys.append(make_key(move.new, stopwords))
    return note._replace(keys=tuple(keys))


def by_note(moves: Iterable[Move]) -> dict[str, list[Move]]:
    grouped: dict[str, list[Move]] = {}
    for move in moves:
        grouped.setdefault(move.note_id, []).append(move)
    return grouped


def must_stay(key: Key, keys: Sequence[Key]) -> bool:
    """Return whether links or tag pages depend on the key, and no earlier entry says exactly the same."""
    return last_name(key.source) in LINKED_FIELDS and not any(
        (other.source, other.text) == (key.source, key.text) and other.span < key.span for other in keys
    )


class HouseStyle(NamedTuple):
    """Where and how a fleet writes its keys, so that new ones look the same."""

    source: str = SEARCH_FOR
    label: str = LABEL
    wrapper: str = "`"
    form: str = STRING  # of a front-matter field
    syntax: str = YAML  # of the front matter given to a note that has none
    published: frozenset[str] = frozenset()  # the sources, in lower case, that a site shows; they gain no key


def house_style(fleet: Fleet) -> HouseStyle:
    entries = (note_id for note_id in fleet.paths if fleet.note(note_id).keys)
    styles = Counter(_style_of(fleet, note_id) for note_id in islice(entries, _NOTES_READ))
    sources = fleet.settings.reading.keys_from
    sites = {site_of(fleet.snapshot, path) for path in fleet.paths.values()}
    published = frozenset(name.lower() for name in sources if any(is_published(name, site) for site in sites))
    source = min(sources, key=lambda name: (name.lower() in published, last_name(name) in TAG_FIELDS))
    for style, _ in styles.most_common():
        is_for_tags = last_name(style.source) in TAG_FIELDS or style.source.lower() in published
        if style.source == source or not is_for_tags:
            return style._replace(published=published)
    # Every generator takes a list. Docusaurus refuses a text of keywords, and Hugo splits one at its spaces.
    form = BLOCK_LIST if last_name(source) in LINKED_FIELDS else FLOW_LIST
    pages = (fleet.lines(path) for path in islice(fleet.paths.values(), _NOTES_READ))
    syntaxes = Counter(block.syntax for block in map(find_block, pages) if block.end)
    syntax = max(syntaxes, key=syntaxes.__getitem__, default=YAML)
    return HouseStyle(source, form=form, syntax=syntax, published=published)


def _style_of(fleet: Fleet, note_id: str) -> HouseStyle:
    note = fleet.note(note_id)
    key = note.keys[0]
    lines = fleet.lines(fleet.paths[note_id])
    before = lines[key.line - 1][: key.column - 1]
    if key.source == SEARCH_FOR:
        label = re.match(r"[^:]*:[*_]*(?= |$)|[^:]*:", before)
        wrapper = "`" if before.endswith("`") else ""
        return HouseStyle(SEARCH_FOR, label[0].strip() if label else LABEL, wrapper)
    is_text = any(field.value and field.name.lower() == key.source.lower() for field in note.fields)
    form = STRING if is_text else BLOCK_LIST if before.lstrip().startswith("-") else FLOW_LIST
    return HouseStyle(key.source, form=form, syntax=find_block(lines).syntax)


def starts_in_a_field(note: Note, style: HouseStyle) -> bool:
    """Whether the note's first keys go in front matter."""
    return note.label.line <= note.front_matter_end if note.label else style.source != SEARCH_FOR


def new_keys(document: EditableText, note: Note, keys: Sequence[str], style: HouseStyle) -> Splice:
    if starts_in_a_field(note, style):
        name = _labelled_field(note, style)
        form = FLOW_LIST if style.form == STRING and last_name(name) in LINKED_FIELDS else style.form
        if name != SEARCH_FOR:
            return new_field(document, name, keys, form, style.syntax)
    listed = ", ".join(f"{style.wrapper}{key}{style.wrapper}" for key in keys)
    if note.label:
        end = document.end_of_words(note.label.line)
        return Splice(end, document.end_of(note.label.line), f" {listed}")
    return under_title(document, note, f"{style.label} {listed}")


def _labelled_field(note: Note, style: HouseStyle) -> str:
    """Return the note's empty field for keys, unless that is for tags and the fleet prefers another."""
    label = note.label
    from_label = [field for field in note.fields if label and (field.line, field.column) >= label[:2]]
    field = min(from_label, key=lambda field: field.span, default=None)
    if not field or field.name.lower() in style.published:
        return style.source
    return style.source if last_name(field.name) in TAG_FIELDS and style.source != SEARCH_FOR else field.name


def under_title(document: EditableText, note: Note, line: str) -> Splice:
    """Insert a paragraph at the top of the header."""
    lines = document.lines
    is_first = not any(text.lstrip().startswith(("##", "```", "~~~")) for text in lines[: note.title_line])
    above = max(note.title_line if is_first else 0, note.front_matter_end or document.metadata_end)
    opening = next((at for at in range(above, len(lines) - 1) if lines[at].strip()), None)
    if not note.title_line and opening is not None and re.fullmatch(r"=+\s*", lines[opening + 1]):
        above = opening + 2  # a title that is underlined
    return document.new_paragraph(above, line)


_WRAPPERS = '`"*'


class Written(NamedTuple):
    """One key, from its opening backtick or quote to its closing one."""

    key: Key
    start: int
    end: int
    opening: str
    is_item: bool  # a value of its own in a list, not a part of a line or a string
    enclosing_quote: str = ""  # of the string that it is a part of
    syntax: str = YAML

    def spell(self, text: str) -> str:
        """Return another key, written as this one is."""
        quote = self.opening
        if self.key.source == SEARCH_FOR:
            return f"{quote}{text}{quote[::-1]}"
        if self.is_item:
            return spelled(text, self.syntax, quote[:1])
        if self.enclosing_quote == '"':
            return json.dumps(text, ensure_ascii=False)[1:-1]
        return text.replace("'", "''") if (self.enclosing_quote, self.syntax) == ("'", YAML) else text


def written_lists(document: EditableText, note: Note) -> list[list[Written]]:
    """Return the keys of the `Search for` line, and of each front-matter field."""
    lists: dict[str, list[Written]] = {}
    scalars = {field.name.lower(): field for field in note.fields if field.value}
    syntax = find_block(document.lines).syntax
    for key in note.keys:
        start, end = document.offsets(key.span)
        if key.source == SEARCH_FOR:
            written = _on_the_line(document.text, key, start, end)
        elif field := scalars.get(key.source.lower()):
            before = document.text[document.offset(field.line, field.column) - 1]
            end = _end_in_yaml(document.text, key, start, end)
            written = Written(key, start, end, "", False, before if before in "'\"" else "", syntax)
        else:
            written = _item(document.text, key, start, _end_in_yaml(document.text, key, start, end), syntax)
        lists.setdefault(key.source, []).append(written)
    return list(lists.values())


def _item(text: str, key: Key, start: int, end: int, syntax: str) -> Written:
    # Spaces just inside the quotes are no part of the key, and TOML's quotes may be triple.
    quotes = "[\"']" if syntax == YAML else "\"\"\"|'''|[\"']"
    before = re.search(rf"({quotes}) *\Z", text[max(start - 9, 0) : start])
    after = before and re.compile(rf" *{before[1]}").match(text, end)
    if before and after:
        return Written(key, start - len(before[0]), after.end(), before[1], True, syntax=syntax)
    return Written(key, start, end, "", True, syntax=syntax)


def _on_the_line(text: str, key: Key, start: int, end: int) -> Written:
    # The parser drops dots and dashes from a key's ends; inside its backticks they are still part of it.
    before = re.search(r"`[ .*+-]{0,8}$", text[max(start - 9, 0) : start])
    after = re.match(r"[ .*]{0,8}`", text[end : end + 9])
    if before and after:
        start, end, opening = start - len(before[0]), end + len(after[0]), "`"
    else:
        opening = ""
    while start and text[start - 1] in _WRAPPERS and text[end : end + 1] == text[start - 1]:
        start, end, opening = start - 1, end + 1, text[start - 1] + opening
    return Written(key, start, end, opening, False)


def _end_in_yaml(text: str, key: Key, start: int, end: int) -> int:
    """Return where the key ends. Its span stops at its first line, and YAML may fold it onto more."""
    if text[end : end + 200].lstrip(" \t")[:1] not in ("\r", "\n") or text[start:end] == key.text:
        return end
    pattern = r"\s+".join(re.escape(part).replace("'", "''?") for part in key.text.split())
    whole = re.compile(pattern).match(text, start)
    return whole.end() if whole else end


_AFTER_NAME = r"[:=]\s*$"
_BEFORE_BLOCK_ITEM = r"[ \t]*-[ \t]+"
_AFTER_STACKED_ITEM = re.compile(r",[ \t]*(?:#|\r|\n)")


def splices_for(
    document: EditableText, note: Note, moves: Sequence[Move], style: HouseStyle
) -> tuple[list[list[Splice]], bool]:
    """Return the splices of each move, and whether any of the moves can be applied without the rest."""
    splices: list[list[Splice]] = [[] for _ in moves]
    added = [at for at, move in enumerate(moves) if not move.old]
    changed = {move.old: at for at, move in enumerate(moves) if move.old}
    lists = written_lists(document, note)
    unpublished = [keys for keys in lists if keys[0].key.source.lower() not in style.published]
    # A tag cannot hold a space, so new keys go anywhere else first.
    receiving = min(unpublished, key=lambda keys: last_name(keys[0].key.source) in TAG_FIELDS, default=None)
    are_separable = True
    if added and receiving is None:
        splices[added[0]] = [new_keys(document, note, [moves[at].new or "" for at in added], style)]
        are_separable = False
    texts = {old: moves[at].new for old, at in changed.items()}
    for keys in lists:
        staying = [at for at, written in enumerate(keys) if texts.get(written.key, written.key.text)]
        if not staying and added and keys is receiving:
            texts[keys[0].key], staying, are_separable = moves[added.pop(0)].new, [0], False
        for at, written in enumerate(keys):
            if written.key not in texts:
                continue
            if text := texts[written.key]:
                edit = [Splice(written.start, written.end, written.spell(text))]
            else:
                edit = _removal(document, keys, at, staying[0] if staying else 0)
            if not staying and written is keys[-1]:
                edit += _trailing_comma_removal(document, keys)
            splices[changed[written.key]] = edit
        if keys is receiving:
            for at in added:
                splices[at] = [_addition(document, keys, moves[at].new or "")]
    return splices, are_separable


def _own_line(document: EditableText, keys: list[Written], written: Written) -> tuple[str, str] | None:
    """Return the indentation, dash and comma around an item, if it has a line to itself."""
    margin = _margin(document, written)
    if written.is_item and re.fullmatch(_BEFORE_BLOCK_ITEM, margin):
        return margin, ""
    start_lines = all(key.is_item and not _margin(document, key).strip() for key in keys)
    end_lines = all(_AFTER_STACKED_ITEM.match(document.text, key.end) for key in keys)
    return (margin, ",") if start_lines and end_lines else None


def _margin(document: EditableText, written: Written) -> str:
    line, column = document.position(written.start)
    return document.lines[line - 1][: column - 1]


def _removal(document: EditableText, keys: list[Written], at: int, anchor: int) -> list[Splice]:
    """Remove a key with its separator on the side of `anchor`, which stays, so no two removals overlap."""
    written, text = keys[at], document.text
    if written.is_item and re.search(_AFTER_NAME, _margin(document, written)):
        return []  # the label of a mapping, whose other fields would be left behind
    if form := _own_line(document, keys, written):
        margin, end = form[0], written.end + len(form[1])
        last_line = document.position(end)[0]
        rest = text[end : document.end_of(last_line)]
        if rest.strip():  # a comment, which stays
            return [Splice(written.start - len(margin.lstrip()), end + len(rest) - len(rest.lstrip()), "")]
        return [Splice(written.start - len(margin), document.offset(last_line + 1), "")]
    if at == anchor:
        return [Splice(written.start, written.end, "")]
    start, end = (written.end, keys[at + 1].start) if at < anchor else (keys[at - 1].end, written.start)
    gap = text[start:end]
    if "`" in gap and (shared := _gap_within_backticks(text, keys, at)):
        return [Splice(min(shared[0], written.start), max(shared[1], written.end), "")]
    if not gap.strip(",; \t\r\n"):
        return [Splice(min(start, written.start), max(end, written.end), "")]
    comma = re.search("[,;] *(?=`)|[,;]", gap)
    separator = [Splice(start + comma.start(), start + comma.end(), "")] if comma else []
    return [*separator, Splice(written.start, written.end, "")]


def _gap_within_backticks(text: str, keys: list[Written], at: int) -> tuple[int, int] | None:
    """Return the gap to the neighbour that shares this key's backticks, if there is one."""
    pairs = pairwise(keys[max(at - 1, 0) : at + 2])
    gaps = [(left.end, right.start) for left, right in pairs if not (left.opening or right.opening)]
    return next((gap for gap in gaps if "`" not in text[slice(*gap)]), None)


def _trailing_comma_removal(document: EditableText, keys: list[Written]) -> list[Splice]:
    """Remove the comma after the last item of a list that is emptied, since `[,]` is no list."""
    last = keys[-1]
    comma = re.compile(r"[ \t]*,").match(document.text, last.end)
    is_in_brackets = last.is_item and not _own_line(document, keys, last)
    return [Splice(*comma.span(), "")] if comma and is_in_brackets else []


def parted(document: EditableText, keys: list[Written], written: Written, texts: list[str]) -> Splice:
    """Return the splice that puts several keys in the place of one."""
    form = _own_line(document, keys, written)
    gap = f"{form[1]}{document.newline}{form[0]}" if form else ", "
    return Splice(written.start, written.end, gap.join(map(written.spell, texts)))


def _addition(document: EditableText, keys: list[Written], text: str) -> Splice:
    last = keys[-1]
    if form := _own_line(document, keys, last):
        after = document.offset(document.position(last.end)[0] + 1)
        return Splice(after, after, f"{form[0]}{last.spell(text)}{form[1]}{document.newline}")
    gaps = [document.text[left.end : right.start] for left, right in pairwise(keys)]
    plain = [gap for gap in gaps if not gap.strip(",; \t\r\n")]
    margin = _margin(document, last)
    usual = f",{document.newline}{margin}" if last.is_item and not margin.strip() else ", "
    gap = max(dict.fromkeys(plain), key=plain.count, default=usual)
    if last.key.source == SEARCH_FOR and not gap.strip():
        gap = ", "
    if last.key.source == SEARCH_FOR and not last.opening and document.text.startswith("`", last.end):
        # The last key shares its backticks with those before it, as in `Fees, dues and rent`.
        return Splice(last.end + 1, last.end + 1, f", `{text}`")
    return Splice(last.end, last.end, gap + last.spell(text))
