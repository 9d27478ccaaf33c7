"""Keys that the author wrote and the index never reads.

A remark's span is the unread text. Its `detail` is that text too, except where a cause says otherwise.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.header import NO_BREAK_SPACE, PURPOSE_LABELS, SEARCH_LABELS, Header, label_of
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
)
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import SEARCH_FOR, Note, ParseError

WRAPPED = "wrapped"  # one remark for each continuation line
BULLET_LIST = "bullet-list"  # one remark for each item
SECOND_LABEL = "second-label"
BELOW_SECTION = "below-section"
FENCED_LABEL = "fenced-label"  # an example that `kb` takes for the real line
MISSPELT_LABEL = "misspelt-label"  # detail: the label as written
SEPARATOR = "separator"  # detail: the separator, a space for `a` `b`; the span is the key that it makes
JOINED_LABEL = "joined-label"  # detail: the label as written; the span runs from it to the end of the line
COMMENT_ON_LINE = "comment-on-line"

_JOINED_PURPOSE = rf"(?i)[*_]{{0,3}}(?<![^\W_])(?:{'|'.join(PURPOSE_LABELS)})[*_]{{0,3}}:[*_]{{0,3}}"
_JOINED_SEARCH = rf"(?i:[*_]{{1,3}}(?:{ANY_SEARCH_LABEL})[*_]{{0,3}}:[*_]{{0,3}})|(?:Search for|Buscar por):"
_USUAL_HEADER_LINES = 30
_BULLET = r"\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+"
_OTHER_BLOCK = r"[#>|<\[!{]|```|~~~|%%|[^`,;:]{1,40}:[*_]{0,3}(?:\s|$)"


def find_unread(markup: MarkdownSpans, header: Header, key_fields: frozenset[str]) -> tuple[ParseError, ...]:
    """`key_fields` names, in lower case, the front-matter fields whose keys are read."""
    return tuple(sorted(_Finder(markup, header, key_fields).find(), key=lambda issue: issue.span))


class _Finder:
    def __init__(self, markup: MarkdownSpans, header: Header, key_fields: frozenset[str]) -> None:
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
            label = label_of(line) if ":" in line else ""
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
        if has_keys and (is_emphasised or is_key_list(issue.detail) or _is_bare_label(line, issue.detail)):
            yield issue
        elif not has_keys and is_emphasised and (first := next(self._keys_under(index, ""), None)):
            yield first._replace(cause=BELOW_SECTION)

    def _misspelt_label(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        label = None if index + 1 == self._header.title_line else find_near_label(line)
        if not label or not self._is_prose(index):
            return
        written, keys = line[: label.end].strip(), self._remark(MISSPELT_LABEL, index, label.end)
        if keys.detail:
            if self._vouches_for(label, keys.detail):
                yield keys._replace(detail=written)
        elif line.startswith("##") or (
            (label.is_emphasised or (label.has_colon and not label.is_list_item))
            and next(self._keys_under(index, ""), None)
        ):
            yield self._remark(MISSPELT_LABEL, index, 0)

    def _vouches_for(self, label: NearLabel, text: str) -> bool:
        """The less a line looks like a label, the more its text must look like keys."""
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
        first = self._next_filled(index) if is_empty else index + 1
        if not self._readable(first):
            return
        if re.match(_BULLET, self._readable(first)):
            yield from self._listed_keys(first, is_promised=previous.endswith((",", ";")))
        elif first == index + 1 or is_key_list(self._readable(first).strip()):
            yield from self._wrapped_keys(first, previous, in_code_span=keys_on_line.count("`") % 2 == 1)

    def _listed_keys(self, index: int, is_promised: bool) -> Iterator[ParseError]:
        marker, gaps = _list_marker(self._readable(index)), []
        while (bullet := re.match(_BULLET, self._readable(index))) and _list_marker(bullet[0]) == marker:
            item = self._remark(BULLET_LIST, index, bullet.end())
            if not (_is_listed_key(item.detail) if is_promised else is_only_code(item.detail)):
                return
            yield item
            gaps.append(self._next_filled(index) - index)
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
            yield self._remark(WRAPPED, index, start, start + len(keys))
            yield from joined
            if joined or keys != text:
                return
            index, previous = index + 1, line
            in_code_span ^= text.count("`") % 2 == 1

    def _next_filled(self, index: int) -> int:
        index += 1
        while index < len(self._lines) and not self._lines[index].strip():
            index += 1
        return index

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
                    yield ParseError(
                        JOINED_LABEL, label[0], index + 1, label.start() + 1, len(line.rstrip()) + 1
                    )
                    return

    def _comment(self, index: int) -> Iterator[ParseError]:
        line = self._lines[index]
        start = line.find("<!--")
        if start >= 0 and line.count("`", 0, start) % 2 == 0:
            end = line.find("-->", start)
            yield self._remark(COMMENT_ON_LINE, index, start, end + len("-->") if end >= 0 else None)

    def _after_label(self, cause: str, index: int) -> ParseError:
        line = self._lines[index]
        return self._remark(cause, index, len(line) - len(line.partition(":")[2].lstrip("*_")))

    def _remark(self, cause: str, index: int, start: int, end: int | None = None) -> ParseError:
        """Return a remark on part of a line, less the spaces and commas around it."""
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


def _is_bare_label(line: str, keys: str) -> bool:
    return not line.lstrip().startswith("* ") and could_be_keys(keys)


def _is_listed_key(text: str) -> bool:
    return could_be_keys(text) and not re.match(_OTHER_BLOCK, text)


def lines_of_keys(lines: list[str], note: Note) -> set[int]:
    """Return the numbers of the lines that hold keys beyond doubt. A fix may change no other line."""
    key_line = next((lines[key.line - 1] for key in note.keys if key.source == SEARCH_FOR), "")
    doubtful = {issue.line for issue in note.unread if not _is_beyond_doubt(issue, lines, key_line)}
    numbers = {issue.line for issue in note.unread} - doubtful
    is_example = any(issue.cause == FENCED_LABEL for issue in note.unread)
    if note.label and not is_example and not _is_sentence(key_line):
        numbers.add(note.label.line)
    return numbers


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
        is_promised = above.endswith((",", ";", ":", ":**")) or before.strip() != "" or "`" in keys
        is_whole = not rest or bool(re.match(_JOINED_PURPOSE, rest))
        closes_key = "`" in keys and is_only_code(f"`{keys}")
        return is_whole and is_promised and is_in_style and (closes_key or is_surely_keys(keys))
    if issue.cause == BULLET_LIST:
        is_apart = not above and any(
            re.match(_BULLET, text) for text in lines[issue.line - 3 : issue.line - 2]
        )
        is_step = before.lstrip()[0].isdigit()
        return is_in_style and is_surely_keys(keys) and ("`" in keys or not (is_step or is_apart))
    if issue.cause == MISSPELT_LABEL and not before:  # a heading or a label, with its keys below it
        below = next((text for text in lines[issue.line :] if text.strip()), "")
        return is_only_code(re.sub(f"^{_BULLET}", "", below)) or (
            bool(re.match(r"\s*[-*+] ", below)) and is_surely_keys(below.strip()[2:])
        )
    if issue.cause == JOINED_LABEL and not re.match(_JOINED_PURPOSE, issue.detail):
        before, keys = issue.detail, keys.removeprefix(issue.detail).strip()
    elif issue.cause not in (SECOND_LABEL, BELOW_SECTION, MISSPELT_LABEL):
        return True
    # A sentence may open with "Search for:", so the label must look like the one that is read.
    is_label = _is_emphasised(before) == _is_emphasised(key_line) if key_line else True
    is_list = "`" in keys or is_terse_list(keys) or (_is_emphasised(before) and is_key_list(keys))
    return is_label and is_list and is_in_style and is_surely_keys(keys) and not re.match(_BULLET, line)


def _is_emphasised(label: str) -> bool:
    return bool(re.match(r"\s*(?:[*_]\S|<b>|<strong>)", label))
