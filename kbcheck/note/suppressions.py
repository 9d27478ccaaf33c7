"""Comments that silence a rule for a file, a line or a key."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import Suppression

DISABLE_FILE = "kbcheck-disable-file"
DISABLE_NEXT_LINE = "kbcheck-disable-next-line"
DISABLE_KEY = "kbcheck-disable-key"

_DIRECTIVE = r"(?i)\s*(kbcheck(?:-|:? ?(?=disable))[\w-]*):?"
_ARGUMENT = r"""(?P<key>"[^"]*"|`[^`]*`|“[^“”]*”)|(?P<reason>--|[–—])|[^\s,;"`“]+"""
# More than there are rules. Without a bound, rules times keys would be quadratic.
_MOST_RULES = 64


def comment(text: str, path: str) -> str:
    """Return a comment for the body of this note. An HTML one would stop an MDX page from building."""
    return f"{{/* {text} */}}" if path.lower().endswith(".mdx") else f"<!-- {text} -->"


def read_suppressions(markup: MarkdownSpans, keys_line: int) -> tuple[Suppression, ...]:
    """Return what the comments silence. One on `keys_line` does not count, since `kb` reads it as keys."""
    if "kbcheck" not in markup.text.lower():
        return ()
    content_lines = _content_lines(markup)
    suppressions: list[Suppression] = []
    for start, end in _comment_texts(markup):
        directive = re.compile(_DIRECTIVE).match(markup.text, start, end)
        if directive and markup.positions.line(start) != keys_line:
            next_line = content_lines[bisect_right(content_lines, markup.positions.line(end))]
            suppressions += _read_directive(markup, directive, next_line)
    return tuple(suppressions)


def _read_directive(markup: MarkdownSpans, directive: re.Match[str], next_line: int) -> list[Suppression]:
    name = directive[1].lower()
    rules, keys = [], []
    for argument in re.compile(_ARGUMENT).finditer(markup.text, directive.end(), directive.endpos):
        if argument["reason"]:
            break
        if not argument["key"]:
            rules.append(argument)
        elif key := " ".join(argument["key"][1:-1].split()):
            keys.append(key)
    is_known = name in (DISABLE_FILE, DISABLE_NEXT_LINE) or (name == DISABLE_KEY and keys)
    if not is_known or not 0 < len(rules) <= _MOST_RULES:
        return [Suppression("", 0, "", *markup.positions.span(*directive.span(1)))]
    covers_line = next_line if name == DISABLE_NEXT_LINE else 0
    return [
        Suppression(rule[0], covers_line, key, *markup.positions.span(*rule.span()))
        for rule in rules
        for key in dict.fromkeys(keys or [""])
    ]


def _comment_texts(markup: MarkdownSpans) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the text in each comment. In YAML and TOML, `#` starts one."""
    for index, line in enumerate(markup.lines[: markup.front_matter_end]):
        if _is_yaml_comment(line):
            start = markup.positions.offset(index, 0)
            yield start + line.index("#") + 1, start + len(line)
    for start, end in markup.inline.comments:
        if markup.text[start] == "<":
            yield start + len("<!--"), end - len("-->")
        else:
            yield markup.text.index("/*", start) + len("/*"), markup.text.rindex("*/", start, end)


def _content_lines(markup: MarkdownSpans) -> list[int]:
    """Return the numbers of the lines with more than comments on them, then one that is past the end."""
    numbers = [
        number
        for number, line in enumerate(markup.uncommented_lines, 1)
        if line.replace(">", "").strip() and not (number < markup.front_matter_end and _is_yaml_comment(line))
    ]
    return [*numbers, len(markup.lines) + 1]


def _is_yaml_comment(line: str) -> bool:
    return line.lstrip().startswith("#")
