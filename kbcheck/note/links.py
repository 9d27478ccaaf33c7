"""The links that a reader would see: `[[wikilinks]]`, and links to a page's file or URL."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import FileLink, Link

_TABLES_OF_CONTENTS = ("_toc_", "_tosp_")  # GitLab's and Azure's
_TABLE_OF_CONTENTS_LINE = "[[toc]]"  # VitePress's and VuePress's; within a sentence it is a link
_NEVER_IN_A_NAME = ("[", "{{", "<%")  # an array, or a template's placeholder
# A link, a string that may hold some, or a comment. A quote within a word opens no string.
_IN_FRONT_MATTER = (
    r"""(?P<link>\[\[(?!')[^\[\]",]+\]\])"""
    r"""|(?<!\w)(?P<string>"(?:\\.|[^"\\])*"|'(?:''|[^'])*')|(?<!\S)#.*"""
)
_NUMBERS = r"[\d\s,.-]+"  # a matrix, `[[1, 2]]`, or an index in R, `rows[[1]]`
_LINK = r"\[\[[^\[\]]+\]\]"
_PROSE_FIELD = r"""(?i)\s*"?(?:title|description|summary|excerpt)"?\s*[:=]"""


def read_links(markup: MarkdownSpans, front_matter: range, is_yaml: bool) -> tuple[Link, ...]:
    """Return the wikilinks, each from its `!` or `[[`. `front_matter` holds the indexes of its lines."""
    text = markup.text
    if "[[" not in text:
        return ()
    links = []
    for start, end in (*_in_front_matter(markup, front_matter, is_yaml), *markup.inline.links):
        inside = text[start + 2 : end - 2]
        path = inside.partition("|")[0].removesuffix("\\").partition("#")[0].partition("^")[0]
        target = unicodedata.normalize("NFC", path.strip())
        # `[[1]](url)` is an ordinary link with brackets in its text.
        if text.startswith("(", end) or _is_other_syntax(inside, target):
            continue
        if re.fullmatch(_NUMBERS, inside) and ("," in inside or text[start - 1 : start].isalnum()):
            continue
        is_embed = text[start - 1 : start] == "!"
        span = markup.positions.span(start - is_embed, end)
        if markup.lines[span.line - 1].strip(" \t>").lower() != _TABLE_OF_CONTENTS_LINE:
            links.append(Link(target, is_embed, *span))
    return tuple(links)


def _in_front_matter(markup: MarkdownSpans, indexes: range, is_yaml: bool) -> Iterator[tuple[int, int]]:
    """Yield each link's offsets. Outside a string, `[[x]]` is a link only in YAML, not in TOML or JSON."""
    for index in indexes:
        line = markup.lines[index]
        if "[[" not in line or len(line) > MAX_HEADER_LINE_CHARS or re.match(_PROSE_FIELD, line):
            continue
        offset = markup.positions.offset(index, 0)
        for token in re.finditer(_IN_FRONT_MATTER, line):
            if token["string"] or (token["link"] and is_yaml):
                for link in re.compile(_LINK).finditer(line, *token.span()):
                    yield offset + link.start(), offset + link.end()


def _is_other_syntax(inside: str, target: str) -> bool:
    text = inside.strip()
    if not text or target.lower() in _TABLES_OF_CONTENTS or any(sign in target for sign in _NEVER_IN_A_NAME):
        return True
    is_shell_test = inside[0] == inside[-1] == " " and (text[0] in "-$\"'!" or "= " in text)
    is_character_class = text[0] == text[-1] == ":"
    return is_shell_test or is_character_class


_MAY_HOLD_ONE = r"\](?:\((?!https?:|#)|:(?! https?:))|\{[{%]"
_NOT_A_PAGE = r"(?i)\.(?!(?:mdx?|markdown)$)[^./]*$|^$"  # another kind of file, or only `/` or `..`
_URL_ENDING = r"(?i)(?:/|\.html?)$"
_LIQUID_LINK = r"\{%-? *(?:link|post_url) +([^\s{}%]+) *-?%\}"
_HUGO_REF = (
    r"""\{\{[<%]\s{0,80}(?:rel)?ref\s{1,80}(?![^}]{0,200}\blang=)(?:(?:\w+="\w*"\s+){0,4}path=)?"""
    r"""(?:["`]([^"`#\n]{1,1000})|([^\s"`#=>%]{1,1000})(?=[\s>%]))"""
)
_BRACKET = r"\\.|\[|\]|\n[ \t>]*\n"
_DESTINATION = r"(?:<(?P<angled>[^<>\n]{1,1000})>|(?P<bare>(?:\\\S|[^\s()\\]|\([^\s()]{0,200}\)){1,1000}))"
_TITLE = r"""(?:\s{1,80}(?:"[^"]{0,500}"|'[^']{0,500}'|\([^()]{0,500}\)))?"""
_INLINE = rf"\(\s{{0,80}}{_DESTINATION}{_TITLE}\s{{0,80}}\)"
_DEFINITION = rf"(?m):[ \t]*(?:\n[ \t]*)?{_DESTINATION}{_TITLE}[ \t]*$"
_LONGEST_LABEL = 999  # CommonMark's limit
_DEEPEST_MARGIN = 40
# A scheme or a host; or a placeholder, which is filled in when the site is built.
_NOT_A_PATH = r"^[A-Za-z][A-Za-z0-9+.-]*:|^//|^www\.|[{}]|<%"


def read_file_links(markup: MarkdownSpans) -> tuple[FileLink, ...]:
    """Return the links to pages."""
    if not re.search(_MAY_HOLD_ONE, markup.text):
        return ()
    return tuple(link for link in links_to_any_file(markup) if not re.search(_NOT_A_PAGE, link.path))


def links_to_any_file(markup: MarkdownSpans) -> list[FileLink]:
    """Return the links to images and other files too. A URL's closing `/` or `.html` is left off its path."""
    text, hidden = markup.text, dict(markup.inline.hidden)
    inline = [link.span("angled" if link["angled"] else "bare") for link in _destinations(markup.prose)]
    # A tag that is not within code or a comment starts a hidden part of its own.
    liquid = [tag.span(1) for tag in re.finditer(_LIQUID_LINK, text) if tag.start() in hidden]
    links = [_file_link(markup, *place) for place in (*inline, *liquid)]
    for ref in re.compile(_HUGO_REF).finditer(text, markup.positions.offset(markup.front_matter_end, 0)):
        if link := _file_link(markup, *ref.span(1 if ref[1] else 2)):
            if ref.start() in hidden:
                links.append(link._replace(form="ref"))
            elif ref[0].startswith("{{<") and markup.uncommented_lines[link.line - 1][link.column - 1] == " ":
                links.append(link._replace(form="ref-in-comment"))
            else:
                links.append(link._replace(form="ref-in-code"))
    return sorted(filter(None, links), key=lambda link: link.span)


def _file_link(markup: MarkdownSpans, start: int, end: int) -> FileLink | None:
    written = re.split("[#?]", markup.text[start:end], maxsplit=1)[0]
    path = re.sub(_URL_ENDING, "", written)
    if not path or re.search(_NOT_A_PATH, written):
        return None
    span = markup.positions.span(start, start + len(path))
    unescaped = re.sub(r"\\([^\w\s]|_)", r"\1", path.strip()).replace("&amp;", "&")
    decoded = unicodedata.normalize("NFC", unquote(unescaped))
    return FileLink(decoded, *span, "html" if written == f"{path}.html" else "link")


def _destinations(prose: str) -> Iterator[re.Match[str]]:
    """Yield the destinations of the inline links, and of the definitions that a reference uses."""
    inline, definition = re.compile(_INLINE), re.compile(_DEFINITION)
    openings: list[int] = []
    defined: dict[str, re.Match[str]] = {}
    used = set()
    for bracket in re.finditer(_BRACKET, prose):
        if bracket[0] == "[":
            openings.append(bracket.start())
        elif bracket[0][0] == "\n":
            openings.clear()
        elif bracket[0] == "]" and openings:
            start, end = openings.pop(), bracket.end()
            if destination := inline.match(prose, end):
                yield destination
            elif end - start <= _LONGEST_LABEL and prose[start + 1] != "^":
                label = " ".join(prose[start + 1 : end - 1].casefold().split())
                if (destination := definition.match(prose, end)) and _starts_line(prose, start):
                    defined.setdefault(label, destination)
                else:
                    used.add(label)
    yield from (destination for label, destination in defined.items() if label in used)


def _starts_line(text: str, offset: int) -> bool:
    return not text[max(offset - _DEEPEST_MARGIN, 0) : offset].rpartition("\n")[2].strip(" \t>")
