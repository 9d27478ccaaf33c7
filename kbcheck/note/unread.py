"""Keys that the author wrote and the index never reads.

Each is a `ParseError` whose span is the unread text. So is its `detail`, unless its cause says otherwise.
"""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.front_matter import (
    LABEL_FIELD,
    YAML,
    FrontMatter,
    FrontMatterText,
    WrittenField,
    blocks_below_the_top,
    read_front_matter,
)
from kbcheck.note.header import PURPOSE_LABELS, SEARCH_LABELS, Header, label_of
from kbcheck.note.key_lists import (
    ANY_SEARCH_LABEL,
    NearLabel,
    continuing_keys,
    could_be_keys,
    find_near_label,
    find_separators,
    is_key_list,
    is_only_code,
    is_surely_keys,
    is_terse_list,
    is_within_one_slip,
    separator_in_field,
)
from kbcheck.note.markdown import MarkdownSpans, next_filled
from kbcheck.note.model import ALIAS_FIELDS, SEARCH_FOR, TAG_FIELDS, Note, ParseError, ParseOptions, last_name

WRAPPED = "wrapped"  # one for each continuation line
BULLET_LIST = "bullet-list"  # one for each item
SECOND_LABEL = "second-label"
BELOW_SECTION = "below-section"
FENCED_LABEL = "fenced-label"  # an example that `kb` takes for the real line
MISSPELT_LABEL = "misspelt-label"  # detail: the label as written
SEPARATOR = "separator"  # detail: the separator, a space for `a` `b`; the span is the key that it makes
JOINED_LABEL = "joined-label"  # detail: the label as written; the span runs from it to the end of the line
COMMENT_ON_LINE = "comment-on-line"
NO_BREAK_SPACE = "no-break-space"  # detail: what stands before it
# These are found only in front matter.
HASH_COMMENT = "hash-comment"  # the span and detail are the comment
FIELD_SEPARATOR = "field-separator"  # detail: the separator; the span is the key that it makes
NOT_TEXT = "not-text"  # a mapping where a key should be; detail: its first name
OTHER_FIELD = "other-field"  # misspelt, or nested elsewhere; detail: the field that is read
NOT_AT_TOP = "not-at-top"  # the span is the opening fence
SECOND_BLOCK = "second-block"  # likewise

_OTHER_LABELS = (SECOND_LABEL, BELOW_SECTION, MISSPELT_LABEL)
_JOINED_PURPOSE = rf"(?i)[*_]{{0,3}}(?<![^\W_])(?:{'|'.join(PURPOSE_LABELS)})[*_]{{0,3}}:[*_]{{0,3}}"
_JOINED_SEARCH = rf"(?i:[*_]{{1,3}}(?:{ANY_SEARCH_LABEL})[*_]{{0,3}}:[*_]{{0,3}})|(?:Search for|Buscar por):"
_HEADER_LINE = rf"{_JOINED_PURPOSE}|<!--|=+$"
_USUAL_HEADER_LINES = 30
_BULLET = r"\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+"
_OTHER_BLOCK = r"[#>|<\[!{]|```|~~~|%%|[^`,;:]{1,40}:[*_]{0,3}(?:\s|$)"


def unread_in_header(markup: MarkdownSpans, header: Header, key_fields: Collection[str]) -> list[ParseError]:
    """Return the keys that miss the `Search for` line. `key_fields` names the fields that are read."""
    return sorted(_Finder(markup, header, key_fields).find(), key=lambda issue: issue.span)


class _Finder:
    def __init__(self, markup: MarkdownSpans, header: Header, key_fields: Collection[str]) -> None:
        self._markup = markup
        self._lines = markup.lines
        self._header = header
        self._key_fields = key_fields
        self._keys_index = header.label.line - 1 if header.label and header.keys else -1

    def find(self) -> Iterator[ParseError]:
        header_end = self._header.end
        for index, line in enumerate(self._lines):
            is_plain_body = index >= header_end and ":" not in line and "##" not in line
            if is_plain_body or not line or len(line) > MAX_HEADER_LINE_CHARS:
                continue
            label = label_of(line)
            if "\u00a0" in line and index < header_end:
                yield from self._no_break_space(index)
            if index == self._keys_index:
                yield from self._on_keys_line(index)
            elif label in self._key_fields and index < self._markup.front_matter_end:
                continue
            elif label in SEARCH_LABELS:
                if self._is_prose(index):
                    yield from self._on_other_label(index)
            elif index < header_end and label in PURPOSE_LABELS:
                if self._is_prose(index):
                    yield from self._joined_label(index, _JOINED_SEARCH)
            elif index < header_end or (not self._header.keys and line.startswith("##")):
                yield from self._misspelt_label(index)

    def _no_break_space(self, index: int) -> Iterator[ParseError]:
        """Yield the space that keeps this line from being the title or the purpose."""
        line = self._lines[index]
        plain = line.replace("\u00a0", " ")
        is_title = not self._header.title and plain.lstrip().startswith("# ")
        is_purpose = not self._header.purpose and label_of(plain) in PURPOSE_LABELS
        if (is_title or is_purpose) and self._is_prose(index) and index >= self._markup.front_matter_end:
            column = line.index("\u00a0") + 1
            yield ParseError(NO_BREAK_SPACE, line[: column - 1].strip("*_ "), index + 1, column, column + 1)

    def _on_keys_line(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        if self._is_fenced(index):
            yield self._after_label(FENCED_LABEL, index)
            return
        extras = [*self._joined_label(index, _JOINED_PURPOSE), *self._comment(index)]
        yield from extras
        end_column = min([extra.column for extra in extras], default=len(line) + 1)
        for key, separator in find_separators(self._header.keys, line):
            if key.end_column <= end_column:
                yield ParseError(SEPARATOR, separator, *key.span)
        if not any(extra.cause == JOINED_LABEL for extra in extras):
            yield from self._keys_under(index, line[line.index(":") + 1 : end_column - 1])

    def _on_other_label(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        issue = self._after_label(SECOND_LABEL if index < self._header.end else BELOW_SECTION, index)
        has_keys = any(map(str.isalnum, issue.detail))
        if index < self._header.end:
            # After a fenced example this is the real line, and the example is what must go.
            if self._keys_index not in self._markup.code.fenced and not self._header.overlong_line:
                if has_keys:
                    yield issue
                yield from self._keys_under(index, issue.detail)
            return
        is_emphasised = line.partition(":")[0].lstrip().removeprefix("* ").startswith(("*", "_"))
        is_bare_label = not line.lstrip().startswith("* ") and could_be_keys(issue.detail)
        if has_keys and (is_emphasised or is_bare_label or is_key_list(issue.detail)):
            yield issue
        elif not has_keys and is_emphasised and (first := next(self._keys_under(index, ""), None)):
            yield first._replace(cause=BELOW_SECTION)

    def _misspelt_label(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        label = None if index + 1 == self._header.title_line else find_near_label(line)
        if not label or not self._is_prose(index):
            return
        written, keys = line[: label.end].strip(), self._error_at(MISSPELT_LABEL, index, label.end)
        if keys.detail:
            if self._looks_like_keys(label, keys.detail):
                yield keys._replace(detail=written)
        elif line.startswith("##") or (
            (label.is_emphasised or (label.has_colon and not label.is_list_item))
            and next(self._keys_under(index, ""), None)
        ):
            yield self._error_at(MISSPELT_LABEL, index, 0)

    def _looks_like_keys(self, label: NearLabel, text: str) -> bool:
        """Whether the text after a near label is keys. The worse the label, the clearer the keys must be."""
        if label.has_colon and label.is_emphasised:
            return could_be_keys(text) or "," in text
        if label.has_colon:
            return is_terse_list(text) if label.is_list_item else could_be_keys(text)
        if label.is_emphasised:
            return is_terse_list(text) if label.is_list_item else is_key_list(text)
        return not label.is_list_item and not self._header.keys and is_terse_list(text)

    def _keys_under(self, index: int, keys_on_line: str) -> Iterator[ParseError]:
        """Yield the keys in the lines that follow a label."""
        is_empty = not any(map(str.isalnum, keys_on_line))
        previous = "," if is_empty else self._lines[index].partition("<!--")[0].rstrip()
        first = next_filled(self._lines, index + 1) if is_empty else index + 1
        if not self._readable(first):
            return
        if re.match(_BULLET, self._readable(first)):
            yield from self._listed_keys(first, expects_more=previous.endswith((",", ";")))
        elif first == index + 1 or is_key_list(self._readable(first).strip()):
            yield from self._wrapped_keys(first, previous, in_code_span=keys_on_line.count("`") % 2 == 1)

    def _listed_keys(self, index: int, expects_more: bool) -> Iterator[ParseError]:
        marker, gaps = _list_marker(self._readable(index)), []
        while (bullet := re.match(_BULLET, self._readable(index))) and _list_marker(bullet[0]) == marker:
            item = self._error_at(BULLET_LIST, index, bullet.end())
            may_be_keys = could_be_keys(item.detail) and not re.match(_OTHER_BLOCK, item.detail)
            if not (may_be_keys if expects_more else is_only_code(item.detail)):
                return
            yield item
            gaps.append(next_filled(self._lines, index + 1) - index)
            if gaps[-1] > gaps[0]:  # a blank line after close-set items starts another list
                return
            index += gaps[-1]

    def _wrapped_keys(self, index: int, previous: str, in_code_span: bool) -> Iterator[ParseError]:
        while line := self._readable(index).rstrip():
            joined = list(self._joined_label(index, _JOINED_PURPOSE))
            text = line[: joined[0].column - 1 if joined else None].strip()
            starts_block = not in_code_span and (re.match(_OTHER_BLOCK, text) or re.match(_BULLET, text))
            if not text or starts_block or label_of(text) in SEARCH_LABELS:
                return
            keys = continuing_keys(previous, text, in_code_span)
            if not keys.strip(",; "):
                return
            start = line.index(keys)
            yield self._error_at(WRAPPED, index, start, start + len(keys))
            yield from joined
            if joined or keys != text:
                return
            index, previous = index + 1, line
            in_code_span ^= text.count("`") % 2 == 1

    def _readable(self, index: int) -> str:
        """Return the line, or nothing if it cannot hold keys."""
        line = self._lines[index] if index < len(self._lines) else ""
        return "" if len(line) > MAX_HEADER_LINE_CHARS or (line and self._is_fenced(index)) else line

    def _joined_label(self, index: int, pattern: str) -> Iterator[ParseError]:
        line = self._lines[index]
        # Colons are rare in keys, and far cheaper to count than the pattern is to search for.
        if line.count(":") > bool(label_of(line) in SEARCH_LABELS + PURPOSE_LABELS):
            for label in re.finditer(pattern, line.partition("<!--")[0]):
                if line[label.start() - 1 : label.start()] != "`" or label[0][0] in "*_":
                    end_column = len(line.rstrip()) + 1
                    yield ParseError(JOINED_LABEL, label[0], index + 1, label.start() + 1, end_column)
                    return

    def _comment(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        start = line.find("<!--")
        if start >= 0 and line.count("`", 0, start) % 2 == 0:
            end = line.find("-->", start)
            yield self._error_at(COMMENT_ON_LINE, index, start, end + len("-->") if end >= 0 else None)

    def _after_label(self, cause: str, index: int) -> ParseError:
        line = self._lines[index]
        return self._error_at(cause, index, len(line) - len(line.partition(":")[2].lstrip("*_")))

    def _error_at(self, cause: str, index: int, start: int, end: int | None = None) -> ParseError:
        """Return an error on part of a line, less the spaces and commas around it."""
        part = self._lines[index][start:end]
        column = start + len(part) - len(part.lstrip(" \t,;")) + 1
        text = part.strip(" \t,;")
        return ParseError(cause, text, index + 1, column, column + len(text))

    def _is_fenced(self, index: int) -> bool:
        # A header seldom has a fence, and this saves finding those of the body.
        if index < _USUAL_HEADER_LINES:
            above = "".join(self._lines[: index + 1])
            if "```" not in above and "~~~" not in above:
                return False
        return index in self._markup.code.fenced

    def _is_prose(self, index: int) -> bool:
        return not self._markup.is_code(index) and bool(self._markup.uncommented_lines[index].strip())


def _list_marker(item: str) -> str:
    """Return the indentation and the bullet, or the mark after the number. Another starts another list."""
    text = item.lstrip()
    return item.removesuffix(text) + text.lstrip("0123456789")[:1]


_COMMENT = r"(#[^\s#].*)"  # a real comment has a space after its `#`, and a hashtag has none
_HASHTAGS = r"#[^\s#,]+(?:[ ,]+#[^\s#,]+)*"
_SHORTEST_NAME_TO_SPELL = 7  # `tabs` is no slip for `tags`


def unread_in_front_matter(front_matter: FrontMatter, key_fields: Collection[str]) -> Iterator[ParseError]:
    """Yield the keys that miss their field. `key_fields` names, in lower case, the fields that are read."""
    source, keys = front_matter.source, front_matter.keys
    if source is None or front_matter.faults:
        return
    absent = sorted(set(key_fields) - {key.source.lower() for key in keys})
    for dotted_name, field in front_matter.written:
        name = dotted_name.lower()
        if name in key_fields:
            yield from _run_together(source, name, field)
            if field.scalar and field.scalar.value.startswith("-\u00a0"):  # YAML takes this list for one text
                yield ParseError(NO_BREAK_SPACE, "-", *source.span(field.scalar))
            if source.syntax == YAML and "#" in source.text:
                yield from _commented_out(source, name, field)
            is_labelled = any(part.name.value == LABEL_FIELD for part in field.listed)
            has_key_fields = any(other.startswith(f"{name}.") for other in key_fields)
            if (inner := field.children or field.listed) and not is_labelled and not has_key_fields:
                yield ParseError(NOT_TEXT, inner[0].name.value, *source.span(inner[0].name))
        elif field.scalar or field.items:
            meant = [other for other in absent if _is_meant_as(name, field, other, has_keys=bool(keys))]
            if meant:
                yield ParseError(OTHER_FIELD, meant[0], *source.span(field.name))


def unread_below_the_top(markup: MarkdownSpans, reading: ParseOptions) -> Iterator[ParseError]:
    """Yield the first block of keys that would be front matter if it stood at the top."""
    for block in blocks_below_the_top(markup):
        if read_front_matter(markup.lines, block, reading).keys:
            cause = SECOND_BLOCK if markup.front_matter_end else NOT_AT_TOP
            fence = markup.lines[block.start - 1].rstrip()
            yield ParseError(cause, fence, block.start, 1, len(fence) + 1)
            return


def are_hashtags(text: str) -> bool:
    return bool(re.fullmatch(_HASHTAGS, text))


def _run_together(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseError]:
    # Someone who wrote several items knows how to part them, and an alias may be any title.
    is_item = not field.scalar
    if is_item and (len(field.items) != 1 or name in ALIAS_FIELDS):
        return
    entries = list(source.entries(field))
    for text, span in entries:
        is_whole = span.end_column - span.column == len(text)
        if is_whole and (mark := separator_in_field(text, len(entries) == 1, is_item)):
            yield ParseError(FIELD_SEPARATOR, mark, *span)


def _commented_out(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseError]:
    comments: list[re.Match[str] | None] = []
    for scalar in (field.scalar,) if field.scalar else field.items:
        after = None if scalar.style else re.compile(rf"[ \t]+{_COMMENT}").match(source.text, scalar.end)
        if after and (
            scalar.value.endswith(",")
            or after[1][1].isdigit()
            or (last_name(name) in TAG_FIELDS and field.scalar and are_hashtags(after[1].rstrip()))
        ):
            comments.append(after)
    if not field.scalar:
        # The lines of the list go on until one that is no item, comment or blank.
        at = field.name.end
        rest = re.compile(r".*(?:\n[ \t]*(?:[-#].*)?$)*", re.MULTILINE).match(source.text, at)
        item = re.compile(rf"(?m)^[ \t]*-[ \t]+{_COMMENT}")
        comments += item.finditer(source.text, at, rest.end() if rest else at)
        if not (comments or field.items or field.children or field.listed):
            comments.append(re.compile(rf"[ \t]*:[ \t]+{_COMMENT}").match(source.text, at))
    for comment in filter(None, comments):
        text, start = comment[1].rstrip(), comment.start(1)
        yield ParseError(HASH_COMMENT, text, *source.positions.span(start, start + len(text)))


def _is_meant_as(name: str, field: WrittenField, key_field: str, has_keys: bool) -> bool:
    written, meant = last_name(name), last_name(key_field)
    is_list = bool(field.items) or bool(field.scalar and "," in field.scalar.value)
    if name.removesuffix(written) != key_field.removesuffix(meant):
        is_a_themes_own = written in TAG_FIELDS and written != name  # such as `params.tags`
        return written == meant and is_list and not has_keys and not is_a_themes_own
    if meant in (f"{written}s", f"{written}es"):
        return is_list or (len(meant) >= _SHORTEST_NAME_TO_SPELL and not has_keys)
    return len(meant) >= _SHORTEST_NAME_TO_SPELL and is_within_one_slip(written, meant)


def lines_of_keys(lines: list[str], note: Note) -> set[int]:
    """Return the numbers of the lines that hold keys beyond doubt. A fix may change no other line."""
    key_line = next((lines[key.line - 1] for key in note.keys if key.source == SEARCH_FOR), "")
    doubtful = {issue.line for issue in note.unread if not _is_beyond_doubt(issue, lines, key_line)}
    labels = (issue for issue in note.unread if issue.cause in _OTHER_LABELS)
    doubtful.update(issue.line for issue in labels if _follows_prose(issue.line, lines, note))
    numbers = {issue.line for issue in note.unread} - doubtful
    is_example = any(issue.cause == FENCED_LABEL for issue in note.unread)
    if note.label and not is_example and not _is_sentence(key_line):
        numbers.add(note.label.line)
    return numbers


def _follows_prose(number: int, lines: list[str], note: Note) -> bool:
    """Whether body text stands between this line and the heading or the key line above it."""
    unread, key_line = {issue.line for issue in note.unread}, note.label and note.label.line
    for above in range(number - 1, note.front_matter_end, -1):
        text = lines[above - 1].strip()
        if above in (note.title_line, key_line) or text.startswith("#"):
            break
        if text and above not in unread and not re.match(_HEADER_LINE, text):
            return True
    return False


def _is_list_interrupted(lines: list[str], number: int) -> bool:
    """Whether nested lines part this item from later ones, which a fix would leave behind unreported."""
    marker = _list_marker(lines[number - 1])
    below = takewhile(str.strip, lines[number : number + _USUAL_HEADER_LINES])
    are_items = [_list_marker(line) == marker for line in below]
    return any(are_items) and not are_items[0]


def _is_sentence(key_line: str) -> bool:
    """Whether the line that `kb` takes the keys from is prose that happens to open with "Search for:"."""
    text = key_line.partition(":")[2].strip()
    is_marked = _is_emphasised(key_line) or "`" in text
    return not is_marked and text.endswith(".") and not is_surely_keys(text.removesuffix("."))


def _is_beyond_doubt(issue: ParseError, lines: list[str], key_line: str) -> bool:
    """Whether the text is written as keys, in the manner of the note's own line, and something says it is."""
    line = lines[issue.line - 1]
    before, keys = line[: issue.column - 1], line[issue.column - 1 : issue.end_column - 1]
    above = lines[issue.line - 2].rstrip()
    is_in_style = not key_line or ("`" in keys) == ("`" in key_line)
    if issue.cause in (NO_BREAK_SPACE, FENCED_LABEL):
        return False
    if issue.cause == WRAPPED:
        rest = line[issue.end_column - 1 :].strip(" \t,;")
        expects_more = above.endswith((",", ";", ":", ":**")) or before.strip() != "" or "`" in keys
        is_whole = not rest or bool(re.match(_JOINED_PURPOSE, rest))
        closes_key = "`" in keys and is_only_code(f"`{keys}")
        return is_whole and expects_more and is_in_style and (closes_key or is_surely_keys(keys))
    if issue.cause == BULLET_LIST:
        is_apart = not above and re.match(_BULLET, lines[issue.line - 3])
        is_step = before.lstrip()[0].isdigit()
        if _is_list_interrupted(lines, issue.line):
            return False
        return is_in_style and is_surely_keys(keys) and ("`" in keys or not (is_step or is_apart))
    if issue.cause == MISSPELT_LABEL and not before:  # a heading or a label, with its keys below it
        below = next((text for text in lines[issue.line :] if text.strip()), "")
        return is_only_code(re.sub(f"^{_BULLET}", "", below)) or (
            bool(re.match(r"\s*[-*+] ", below)) and is_surely_keys(below.strip()[2:])
        )
    if issue.cause == JOINED_LABEL and not re.match(_JOINED_PURPOSE, issue.detail):
        before, keys = issue.detail, keys.removeprefix(issue.detail).strip()
    elif issue.cause not in _OTHER_LABELS:
        return True
    # A sentence may open with "Search for:", so the label must look like the one that is read.
    is_label = _is_emphasised(before) == _is_emphasised(key_line) if key_line else True
    is_list = "`" in keys or is_terse_list(keys) or (_is_emphasised(before) and is_key_list(keys))
    return is_label and is_list and is_in_style and is_surely_keys(keys) and not re.match(_BULLET, line)


def _is_emphasised(label: str) -> bool:
    return bool(re.match(r"\s*(?:[*_]\S|<b>|<strong>)", label))
