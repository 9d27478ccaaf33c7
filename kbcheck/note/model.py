"""A parsed note.

Lines and columns start at 1 and count characters; `end_column` is one past the last one.
"""

from typing import Literal, NamedTuple

from kbcheck.note.words import STOPWORDS

SEARCH_FOR = "search-for"

KEYWORD = "keyword"
PHRASE = "phrase"
DEAD = "dead"

ALIAS_FIELDS = ("aliases", "alias")
TAG_FIELDS = ("tags", "tag", "categories")


class ParseOptions(NamedTuple):
    """The settings that decide how a note's bytes become keys and words."""

    keys_from: tuple[str, ...] = (SEARCH_FOR,)
    stopwords: frozenset[str] = STOPWORDS
    split_at_spaces: tuple[str, ...] = ()  # fields whose text holds several keys, as Jekyll's `tags` does

    @property
    def key_fields(self) -> dict[str, str]:
        """The front-matter fields among `keys_from`, by their names in lower case."""
        return {name.lower(): name for name in self.keys_from if name != SEARCH_FOR}


def last_name(field: str) -> str:
    """Return `tags` for `taxonomies.Tags`."""
    return field.rpartition(".")[2].lower()


class Span(NamedTuple):
    line: int
    column: int
    end_column: int


FILE_START = Span(1, 1, 1)


class Key(NamedTuple):
    text: str
    term: str  # the words that are left, joined by spaces
    kind: str  # KEYWORD, PHRASE or DEAD
    line: int
    column: int
    end_column: int
    source: str = SEARCH_FOR  # or the front-matter field that holds it

    @property
    def words(self) -> list[str]:
        return self.term.split()

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)


class Field(NamedTuple):
    """A front-matter field. The span is its value's, or its name's where that is no scalar."""

    name: str  # with dots if it is nested: `taxonomies.tags`
    value: str
    line: int
    column: int
    end_column: int

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)


class Link(NamedTuple):
    target: str  # without `|alias` and `#anchor`; empty for a link into the note itself
    is_embed: bool
    line: int
    column: int
    end_column: int

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)


class FileLink(NamedTuple):
    """A link to a page's file or URL. The span is its path as written, without `<`, `#anchor` or title."""

    path: str  # decoded; from the note's folder unless it starts with `/`, or with `@` as in Zola
    line: int
    column: int
    end_column: int
    # An `html` link has that ending after its path.
    # Hugo runs its `ref` and `relref` even in code and comments, where no other generator sees a link.
    form: Literal["link", "html", "ref", "ref-in-code", "ref-in-comment"] = "link"

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)

    @property
    def is_ref(self) -> bool:
        return self.form not in ("link", "html")


class Suppression(NamedTuple):
    """One rule silenced by a comment. The span is the rule's name in that comment."""

    rule: str  # as written; empty if the comment names none
    covers_line: int  # 0 for the whole file
    key: str  # empty unless it is narrowed to one key
    line: int
    column: int
    end_column: int

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)


class ParseError(NamedTuple):
    """Something that the parser noticed. A rule turns it into a message."""

    cause: str
    detail: str
    line: int
    column: int
    end_column: int
    advice: str = ""  # what to do, where the parser knows best

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.end_column)

    @property
    def reason(self) -> str:
        return f"{self.detail}; {self.advice}" if self.advice else self.detail


class Note(NamedTuple):
    title: str = ""
    purpose: str = ""  # the text of `Exists to`
    title_words: tuple[str, ...] = ()
    purpose_words: tuple[str, ...] = ()
    title_line: int = 0
    label: Span | None = None  # of the `Search for` line that counts, or else of the field with the keys
    front_matter_end: int = 0  # the line of the closing fence or brace; 0 with no front matter
    keys: tuple[Key, ...] = ()
    fields: tuple[Field, ...] = ()
    links: tuple[Link, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    unread: tuple[ParseError, ...] = ()  # keys that the index never reads
    faults: tuple[ParseError, ...] = ()  # why the note, or a part of it, cannot be read
    file_links: tuple[FileLink, ...] = ()
    aliases: tuple[str, ...] = ()  # the entries of `aliases`, whether or not keys come from that field
    has_false_title: bool = False  # `kb` takes a line of a comment or of code for the title
