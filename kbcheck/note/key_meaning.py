"""What a key loses when the index drops its stopwords, single characters and symbols."""

import re
import unicodedata
from collections.abc import Iterator

from kbcheck.note.words import MEANINGFUL, NEGATIONS, fold, tokens, words

_MEANINGFUL = MEANINGFUL | {"ai", "from", "real"}
# These are filler inside a key, and tell `log in` from `log out`, or name `plan a`, at its end.
_FILLER_LETTERS = frozenset("aeio")
_PARTICLES = frozenset({"in", "on"})
KEY_NEGATIONS = NEGATIONS | {"can't"}
_MAY_MATTER = _MEANINGFUL | _PARTICLES | frozenset("abcdefghijklmnopqrstuvwxyz")

# Stopwords that are words of only one of the two languages.
_ENGLISH = "and are at but can does had has have how if is it my of on the there to was what when why with"
_PORTUGUESE = "ao com como da das de dos em meu minha na nao nas onde para pelo por qual que sem seu um uma"

_PIECE = r"(?i)can['’]t|['’]\w\b|(?<=\w)[+#]+|[^\W_]+|[^\w\s+#|]"
# Soft hyphens, joiners, direction marks and variation selectors.
_INVISIBLE = "\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
# Hebrew points, Arabic vowels and the tatweel, and the stress that dictionaries mark on Cyrillic.
_OPTIONAL = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u0652\u0670"
_UNTYPED = (
    f"[{_INVISIBLE}{_OPTIONAL}]|(?<=[\u0400-\u04ff])[\u0300\u0301]|&(?:shy|zwn?j|#173|#x[aA][dD]);|<wbr ?/?>"
)


def as_typed(text: str) -> str:
    """Return the text without the marks that people cannot see, or leave out when they type."""
    return re.sub(_UNTYPED, "", unicodedata.normalize("NFC", text)).replace("ё", "е").replace("Ё", "Е")


def is_true_repeat(text: str, other: str, stopwords: frozenset[str]) -> bool:
    """Whether two keys are indexed alike and mean the same, so that one of them can go."""
    if words(text, stopwords) != words(other, stopwords):
        return False
    if _accented_words(text) != _accented_words(other) and _accented_words(text) and _accented_words(other):
        return False  # `avó` and `avô` are two words, where `avo` is only a way to type either
    if fold(text) == fold(other):
        return True
    own, others = _sense(text, stopwords), _sense(other, stopwords)
    if own != others and "no" in own + others and not _is_english(f"{text} {other}"):
        return [part for part in own if part != "no"] == [part for part in others if part != "no"]
    return own == others


def is_written_alike(text: str, other: str, stopwords: frozenset[str]) -> bool:
    """Whether two keys differ only in case, hyphens and dropped words. `año` is not `ano`."""
    return _written_words(text, stopwords) == _written_words(other, stopwords)


def _written_words(text: str, stopwords: frozenset[str]) -> list[str]:
    spaced = re.sub(r"(?<=\w)-(?=\w)", " ", unicodedata.normalize("NFC", text).lower().strip("¿?!"))
    return [word for word in spaced.split() if words(word, stopwords)]


def _accented_words(text: str) -> set[str]:
    written = re.findall(r"\w+", unicodedata.normalize("NFC", text).casefold())
    return {word for word in written if fold(word) != word}


def lost_negation(text: str, stopwords: frozenset[str], neighbours: str = "") -> str | None:
    """Return the negation that the index drops from this key, if it has one.

    `no` is also Portuguese for "in the". The text of the note's other keys helps to tell which it is.
    """
    for part in lost_parts(text, stopwords):
        if part in KEY_NEGATIONS and (part != "no" or _is_english(text, neighbours)):
            return part
    return None


def lost_qualifiers(text: str, stopwords: frozenset[str]) -> frozenset[str]:
    """Return the dropped words, digits and symbols, negations aside, that tell this key from another."""
    return frozenset(lost_parts(text, stopwords)) - KEY_NEGATIONS


def lost_parts(text: str, stopwords: frozenset[str]) -> list[str]:
    """Return everything dropped that may carry meaning. `no` is among them in either language."""
    is_plain = text.islower() and text.isascii() and text.replace(" ", "").isalpha()
    if is_plain and _MAY_MATTER.isdisjoint(text.split()):
        return []  # most keys, and much quicker to see
    return [part for part, is_kept in _parts(text, stopwords) if not is_kept]


def _sense(text: str, stopwords: frozenset[str]) -> list[str]:
    """Return the parts that carry the key's meaning. `sign on` has the same ones as `sign in`."""
    return ["in" if part in _PARTICLES else part for part, _ in _parts(text, stopwords)]


def _parts(text: str, stopwords: frozenset[str]) -> Iterator[tuple[str, bool]]:
    """Yield what carries the key's meaning, in order, each with whether the index keeps it."""
    text = unicodedata.normalize("NFC", text)
    for match in re.finditer(_PIECE, text):
        piece = match[0]
        part = fold(piece).replace("’", "'")
        if words(piece, stopwords):
            yield part, True
        elif _carries_meaning(piece, part, text[: match.start()], text[match.end() :]):
            yield part, False


def _carries_meaning(piece: str, part: str, before: str, after: str) -> bool:
    if part in _MEANINGFUL or part in KEY_NEGATIONS:
        return True
    if not piece[0].isalnum():
        return piece[0] in "#%" or unicodedata.category(piece[0]) in ("Sm", "Sc", "So")
    if len(part) == 1 and part not in _FILLER_LETTERS:
        return True
    if not after and (len(part) == 1 or part in _PARTICLES):
        return True
    if len(part) == 1:
        is_option = before == "-" or before.endswith(" -")
        return is_option or (piece.isupper() and part != "i" and bool(before) and after[1:2].islower())
    return piece.isupper() and not (before + after).isupper()  # an acronym, such as `IT` or `US`


def _is_english(text: str, neighbours: str = "") -> bool:
    parts = set(tokens(text))
    if not parts.isdisjoint(_PORTUGUESE.split()):
        return False
    if not parts.isdisjoint(_ENGLISH.split()) or re.search(r"(?i)(?:^|\s)-*no[-_]", text):
        return True
    if not set(tokens(neighbours)).isdisjoint(_PORTUGUESE.split()):
        return False
    from wordfreq import zipf_frequency

    written = set(re.findall(r"[^\W_]{3,}", text))
    english, portuguese = (
        sum(zipf_frequency(word, language, "small") for word in written) for language in ("en", "pt")
    )
    return english >= portuguese
