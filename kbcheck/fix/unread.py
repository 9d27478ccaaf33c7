"""Mend one reason why keys are not read. The caller reads the note again."""

import re
from collections.abc import Iterator, Mapping

from kbcheck.files.paths import join, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.front_matter import flow_list, spelled
from kbcheck.fix.key_edits import LABEL, parted, under_title, written_lists
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.linting.rules.unread import SPACED_TAGS
from kbcheck.note import unread
from kbcheck.note.front_matter import YAML, find_block
from kbcheck.note.key_lists import NARROWEST_WRAP, find_near_label
from kbcheck.note.model import SEARCH_FOR, Note, ParseError, Span
from kbcheck.note.suppressions import comment

_SHIELD = r"(?:<!--|\{/\*)\s*prettier-ignore(?:-start)?\s*(?:-->|\*/\})"
_WRAPS = rb"""(?m)^(?![ \t]*(?:#|//)).*?proseWrap["']?[ \t]*[:=]\s*["']?always"""
_HAS_SETTINGS = rb"""(?m)"prettier"\s*:\s*\{|^prettier:"""


def wraps_prose(snapshot: Snapshot, path: str) -> bool:
    """Whether Prettier would wrap this note's lines. It goes by the nearest config."""
    for directory in upwards(parent(path)):
        for name in sorted(snapshot.listing(directory).files):
            is_package = name in ("package.json", "package.yaml")
            if is_package or name.startswith((".prettierrc", "prettier.config.")):
                data = snapshot.read(join(directory, name), MAX_SETTINGS_BYTES)
                if not is_package or re.search(_HAS_SETTINGS, data):
                    return bool(re.search(_WRAPS, data))
    return False


def prettier_ignore(document: EditableText, note: Note, path: str = "") -> list[Splice]:
    """Return the splice that keeps Prettier off the `Search for` line, unless that comment is there."""
    if not note.keys or note.keys[0].source != SEARCH_FOR or note.keys[0].line < note.front_matter_end:
        return []
    line = note.keys[0].line
    above = [text.strip() for text in document.lines[: line - 1] if text.strip()]
    if above and re.fullmatch(_SHIELD, above[-1]):
        return []
    start = document.offset(line)
    return [Splice(start, start, comment("prettier-ignore", path) + document.newline)]


# In the order to mend them: a line is made whole before it is moved or split into keys.
_SUMMARIES = {
    unread.COMMENT_ON_LINE: "move the comment above the line",
    unread.JOINED_LABEL: "start the label on a line of its own",
    unread.WRAPPED: "join the wrapped keys",
    unread.BULLET_LIST: "move the listed keys onto the line",
    unread.MISSPELT_LABEL: "mend the label",
    unread.SECOND_LABEL: "merge the second line into the first",
    unread.SEPARATOR: "put commas between the keys",
    unread.BELOW_SECTION: "move the keys above the first section",
    unread.HASH_COMMENT: "put quotes around the keys that start with `#`",
    unread.FIELD_SEPARATOR: "part the keys that were read as one",
}
# Mending one of these brings more keys onto the line.
MERGING = (
    *(unread.WRAPPED, unread.BULLET_LIST, unread.SECOND_LABEL, unread.JOINED_LABEL),
    *(unread.MISSPELT_LABEL, unread.BELOW_SECTION),
)

_PORTUGUESE_LABEL = "**Buscar por:**"


def unread_mends(
    document: EditableText, note: Note, causes: Mapping[Span, str], includes_unsure: bool
) -> Iterator[tuple[str, str, list[Splice]]]:
    """Yield each of the causes with its summary and its splices, of which it has none if no way is sure."""
    for cause, summary in _SUMMARIES.items():
        # Keys under a heading may be meant for that section alone.
        if includes_unsure or cause != unread.BELOW_SECTION:
            for issue in note.unread:
                if issue.cause == cause and issue.span in causes:
                    yield cause, summary, _mend(document, note, issue)
    for span, cause in causes.items():
        if cause == SPACED_TAGS:
            yield cause, "write the tags as a list", _split_key(document, note, span, None)


def _mend(document: EditableText, note: Note, issue: ParseError) -> list[Splice]:
    start, end = document.offsets(issue.span)
    newline = document.newline
    alike = [other for other in note.unread if other.cause == issue.cause]
    match issue.cause:
        case unread.COMMENT_ON_LINE if issue.detail.endswith("-->"):
            top = document.offset(issue.line)
            return [Splice(top, top, issue.detail + newline), Splice(_words_end(document, start), end, "")]
        case unread.JOINED_LABEL:
            return [Splice(_words_end(document, start), start, newline * 2)]
        case unread.WRAPPED | unread.BULLET_LIST:
            return _joined(document, _run_of(document, note, issue))
        case unread.SEPARATOR:
            return [_separated(document, other) for other in alike]
        case unread.MISSPELT_LABEL if not note.keys:
            return _relabelled(document, issue.line)
        case unread.MISSPELT_LABEL | unread.SECOND_LABEL | unread.BELOW_SECTION:
            return _moved(document, note, issue, document.text[start:end])
        case unread.HASH_COMMENT:
            return [splice for other in alike for splice in _quoted(document, other)]
        case unread.FIELD_SEPARATOR:
            return _split_key(document, note, issue.span, issue.detail)
    return []


def _words_end(document: EditableText, offset: int) -> int:
    """Return where the text before this offset ends, white space aside."""
    while offset and document.text[offset - 1].isspace():
        offset -= 1
    return offset


def _run_of(document: EditableText, note: Note, first: ParseError) -> list[ParseError]:
    """Return this error, and those of the same cause on the lines right after it."""
    run = [first]
    for issue in note.unread:
        if issue.cause == first.cause and issue.line > first.line:
            if any(line.strip() for line in document.lines[run[-1].line : issue.line - 1]):
                break
            run.append(issue)
    return run


def _joined(document: EditableText, run: list[ParseError]) -> list[Splice]:
    start = _words_end(document, document.offset(run[0].line))
    line = head = document.lines[document.position(start)[0] - 1].rstrip()
    previous, has_keys = line, any(map(str.isalnum, line.partition(":")[2]))
    for issue in run:
        written = document.lines[issue.line - 1]
        if issue.cause == unread.BULLET_LIST:
            keys = issue.detail
            is_open = not has_keys or line.endswith((",", ";"))
        else:
            keys = written[: issue.end_column - 1 if issue is run[-1] else None].strip()
            # A formatter breaks at a space, which may be inside a key; a short line was broken by hand.
            in_key = line.count("`") % 2 == 1 or (len(previous) >= NARROWEST_WRAP and previous[-1].isalnum())
            is_open = not has_keys or in_key or line.endswith((",", ";")) or keys.startswith((",", ";"))
        line += ("" if keys.startswith((",", ";")) else " " if is_open else ", ") + keys
        previous, has_keys = written.rstrip(), True
    last = run[-1]
    rest = document.lines[last.line - 1][last.end_column - 1 :].lstrip(" \t,;")
    tail = document.newline if rest else ""
    return [Splice(start, document.end_of(last.line) - len(rest), line[len(head) :] + tail)]


def _separated(document: EditableText, issue: ParseError) -> Splice:
    start, end = document.offsets(issue.span)
    text, quote = document.text[start:end], document.text[start - 1]
    mark = issue.detail.strip()
    if quote in '`"' and quote in text:
        gap = rf"(?<=[^\s]){quote}\s*{re.escape(mark)}\s*{quote}"
        return Splice(start, end, re.sub(gap, f"{quote}, {quote}", text))
    pieces = text.split(mark if mark and mark != "/" else issue.detail)
    comma = f"{quote}, {quote}" if quote in '`"' else ", "
    return Splice(start, end, comma.join(piece.strip() for piece in pieces if piece.strip()))


def _relabelled(document: EditableText, number: int) -> list[Splice]:
    line = document.lines[number - 1]
    label = find_near_label(line)
    if label is None:
        return []
    written, keys = line[: label.end], line[label.end :].strip()
    right = _PORTUGUESE_LABEL if re.search(r"(?i)bu\w*c|bus|pesq|proc|por\b", written) else LABEL
    if not label.is_emphasised and not line.startswith("#"):
        right = right.strip("*")
    end = document.offset(number) + (line.index(keys, label.end) if keys else len(line))
    return [Splice(document.offset(number), end, f"{right} " if keys else right)]


def _moved(document: EditableText, note: Note, issue: ParseError, keys: str) -> list[Splice]:
    line = document.lines[issue.line - 1]
    if ":" not in line[: issue.column - 1] and not (issue.column > 1 and find_near_label(line)):
        return []  # the keys are under the label, not beside it
    lines, number = document.lines, issue.line
    if issue.cause == unread.BELOW_SECTION and line.rstrip().endswith((",", ";")):
        return []  # more of them may follow
    stands_alone = not lines[number - 2].strip() and not "".join(lines[number : number + 1]).strip()
    removal = Splice(document.end_of(max(number - 1 - stands_alone, 1)), document.end_of(number), "")
    if number <= 1 + stands_alone:
        removal = Splice(document.offset(number), document.offset(number + 1), "")
    if not note.keys:
        return [] if note.label else [under_title(document, note, line.strip()), removal]
    if note.keys[0].source != SEARCH_FOR:
        return []
    first = lines[note.keys[0].line - 1].rstrip().removesuffix(".")
    end = document.offset(note.keys[0].line) + len(first)
    joined = (" " if first.endswith((",", ";")) else ", ") + keys
    return [Splice(end, document.end_of_words(note.keys[0].line), joined), removal]


def _split_key(document: EditableText, note: Note, span: Span, separator: str | None) -> list[Splice]:
    """Split the front-matter key at this place at a separator or, with none, into a list of tags."""
    places = {written.key.span: (keys, written) for keys in written_lists(document, note) for written in keys}
    if span not in places:  # `split-at-spaces` has made other keys of that text
        return []
    keys, written = places[span]
    pieces = [piece.strip() for piece in written.key.text.split(separator) if piece.strip()]
    if separator:
        return [parted(document, keys, written, pieces)]
    quotes, tags = len(written.enclosing_quote), flow_list(pieces, find_block(document.lines).syntax)
    return [Splice(written.start - quotes, written.end + quotes, tags)]


def _quoted(document: EditableText, issue: ParseError) -> list[Splice]:
    """Quote hashtags that are a whole value. Other words after a `#` may be a real comment."""
    before = document.lines[issue.line - 1][: issue.column - 1]
    if not unread.are_hashtags(issue.detail):
        return []
    start, end = document.offsets(issue.span)
    tags = re.split("[ ,]+", issue.detail)
    if before.strip() == "-":
        return [Splice(start, end, (document.newline + before).join(spelled(tag, YAML) for tag in tags))]
    return [Splice(start, end, flow_list(tags, YAML))] if before.rstrip().endswith(":") else []
