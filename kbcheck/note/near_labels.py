"""Labels that were meant as `Search for:` and that `kb` does not take for it."""

from __future__ import annotations

import re
from typing import NamedTuple

from kbcheck.note.header import SEARCH_LABELS
from kbcheck.note.words import tokens

ANY_SEARCH_LABEL = "|".join(SEARCH_LABELS)

_MARKERS = (
    r"[ \t>]{0,12}(?P<item>(?:[-*+]|[0-9]{1,3}[.)]) {1,4})?(?:#{1,6} )?(?P<emphasis>[*_]{1,3}|<b>|<strong>)?"
)
_CLOSING = r"(?:[*_]{1,3}|</b>|</strong>)"
_WITH_COLON = rf"{_MARKERS}(?P<name>[^\W\d_][\w\s*-]{{6,22}}?){_CLOSING}? ?[:：]{_CLOSING}?"
_WITHOUT_COLON = rf"(?i){_MARKERS}(?:{ANY_SEARCH_LABEL})(?: ?[;=–—-])?{_CLOSING}?(?: [=–—-])?(?= |$)"
_SPELLINGS = tuple([label.replace(" ", "") for label in SEARCH_LABELS])
_SYNONYMS = (
    *("searchterms", "searchkeys", "searchkeywords", "searchphrases", "searchwords", "searchesfor"),
    *("pesquisarpor", "procurarpor", "busquepor", "termosdebusca"),
)
_OTHER_WORDS = ("searchform",)


class NearLabel(NamedTuple):
    end: int  # the offset in its line where the keys would start
    has_colon: bool
    is_emphasised: bool
    is_list_item: bool


def find_near_label(line: str) -> NearLabel | None:
    start = line[:48].lower()
    match = re.match(_WITH_COLON, line) if ":" in start or "：" in start else None
    has_colon = bool(match and _is_meant_as_label("".join(tokens(match["name"]))))
    if not has_colon:
        match = re.match(_WITHOUT_COLON, line) if any(map(start.__contains__, SEARCH_LABELS)) else None
    return NearLabel(match.end(), has_colon, bool(match["emphasis"]), bool(match["item"])) if match else None


def _is_meant_as_label(letters: str) -> bool:
    is_typo = any(is_within_one_slip(letters, spelling) for spelling in _SPELLINGS)
    return letters in _SYNONYMS or (is_typo and letters not in _OTHER_WORDS)


def is_within_one_slip(typed: str, meant: str) -> bool:
    """The same, or but for one letter added, dropped, changed or swapped with the next."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    return typed[1:] in (meant, meant[1:]) or meant in (typed[1::-1] + typed[2:], meant[:1] + typed)
