"""What a key loses when its stopwords are dropped."""

from __future__ import annotations

from kbcheck.note.stopwords import MEANINGFUL, NEGATIONS
from kbcheck.note.words import tokens

# Portuguese `no` ("in the") follows a noun or a verb; the English one opens a key or follows one of these.
_BEFORE_ENGLISH_NO = frozenset(
    {
        "and",
        "are",
        "but",
        "get",
        "gets",
        "getting",
        "had",
        "has",
        "have",
        "if",
        "is",
        "say",
        "shows",
        "the",
        "there",
    }
    | {"was", "when", "why", "with"}
)
_PORTUGUESE_SIGNS = frozenset(
    {"com", "da", "das", "de", "do", "dos", "em", "meu", "na", "para", "por", "que", "seu"}
)


def lost_negation(text: str, stopwords: frozenset[str]) -> str | None:
    """The negation that the index drops from this key, if it has one."""
    parts = tokens(text)
    for at, part in enumerate(parts):
        if part not in stopwords:
            continue
        if part == "can" and parts[at + 1 : at + 2] == ["t"]:
            return "can't"
        if part == "no":
            opens = at == 0 and len(parts) > 1 and text.isascii() and _PORTUGUESE_SIGNS.isdisjoint(parts)
            if opens or (at > 0 and parts[at - 1] in _BEFORE_ENGLISH_NO):
                return part
        elif part in NEGATIONS:
            return part
    return None


def lost_qualifiers(text: str, stopwords: frozenset[str]) -> frozenset[str]:
    """The dropped words, negations aside, that would tell this key from another."""
    return frozenset(part for part in tokens(text) if part in MEANINGFUL and part in stopwords) - NEGATIONS


def may_lose_meaning(text: str, term: str) -> bool:
    """A quick test, never wrongly False: whether the key has a meaningful word that its term lacks."""
    if text == term:
        return False
    parts = tokens(text)
    return not MEANINGFUL.isdisjoint(parts) or "t" in parts
