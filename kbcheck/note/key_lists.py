"""Recognise keys, labels and separators that `kb` does not read. When in doubt, a line is prose."""

import re
from typing import NamedTuple

from kbcheck.note.header import SEARCH_LABELS
from kbcheck.note.model import Key
from kbcheck.note.words import tokens

_MOST_WORDS_IN_A_KEY = 8
_WORDS_IN_A_CLAUSE = 4
NARROWEST_WRAP = 40  # no formatter breaks a shorter line
_BETWEEN_KEYS = " \t,;.*|/·、，"
_CONJUNCTIONS = ("and ", "or ", "e ", "ou ")
_DESCRIBED = r"`|\*\*|: | [-–—=] | \("  # as in "`saw`: cuts wood" or "saw (for wood)"


def _pieces_of(text: str) -> list[str]:
    return [piece.strip() for piece in text.replace(";", ",").split(",") if piece.strip()]


def is_only_code(text: str) -> bool:
    """Whether it is all keys in backticks. The last may be left open, for the next line to close."""
    parts = text.split("`")
    return any(parts[1::2]) and not "".join(parts[::2]).strip(_BETWEEN_KEYS)


def could_be_keys(text: str) -> bool:
    """Whether it is short pieces that do not read as a sentence."""
    if is_only_code(text):
        return True
    longest = max([len(piece.split()) for piece in _pieces_of(text)], default=0)
    if longest > _MOST_WORDS_IN_A_KEY or text.endswith((":", "!", "。")) or not any(map(str.isalnum, text)):
        return False
    if text.endswith(".") and text[0].isupper() and "," not in text:
        return False
    return longest < _WORDS_IN_A_CLAUSE or not (text.endswith(".") or ". " in text)


def is_key_list(text: str) -> bool:
    """Whether it is keys in backticks, or several that are not listed as a sentence would list them."""
    pieces = _pieces_of(text)
    is_plain_list = len(pieces) > 1 and could_be_keys(text) and not pieces[-1].startswith(_CONJUNCTIONS)
    return is_plain_list or is_only_code(text)


def is_surely_keys(text: str) -> bool:
    """Whether each piece is in backticks, or is too short for a clause and is not written as a sentence."""
    plain = [piece for piece in _pieces_of(text) if not is_only_code(piece)]
    if is_only_code(text) or not plain:
        return True
    if any(re.search(_DESCRIBED, piece) for piece in plain):
        return False
    first, *rest = plain[0].split()
    opens_sentence = first.istitle() and any(map(str.islower, rest))
    ends_sentence = text.endswith((".", "?")) or plain[-1].startswith((*_CONJUNCTIONS, "then "))
    is_short = all(len(piece.split()) < _WORDS_IN_A_CLAUSE for piece in plain)
    return is_short and could_be_keys(text) and not opens_sentence and not ends_sentence


def is_terse_list(text: str) -> bool:
    """Whether it reads as keys even with no label before it."""
    pieces = _pieces_of(text)
    if text.endswith(".") or not is_key_list(text):
        return False
    if is_only_code(text):
        return text.count("`") > 2
    is_joined = any(f" {conjunction}" in pieces[-1] for conjunction in _CONJUNCTIONS)
    is_short = all(len(piece.split()) < _WORDS_IN_A_CLAUSE for piece in pieces)
    return len(pieces) > 2 and is_short and not is_joined


def continuing_keys(previous: str, text: str, in_code_span: bool) -> str:
    """Return the start of `text` that carries on the keys of the line above; empty if it is prose."""
    if in_code_span and "`" in text:
        return text if is_only_code("`" + text) else _leading_code("`" + text)[1:]
    expects_more = previous.endswith((",", ";")) or text.startswith((",", ";"))
    if is_only_code(text):
        return text
    if previous.rstrip(",; ").endswith("`") and "`" in text:
        leading = _leading_code(text)
        if expects_more and leading.count("`") > 2:
            return leading
        return text if expects_more and is_key_list(text) and not text.endswith(".") else ""
    if expects_more:
        opens_sentence = text[0].isupper() and len(text.partition(",")[0].split()) > _WORDS_IN_A_CLAUSE
        return text if could_be_keys(text) and not opens_sentence else ""
    return text if is_terse_list(text) or _ends_broken_key(previous, text) else ""


def _ends_broken_key(previous: str, text: str) -> bool:
    """Whether a formatter broke the line at a space inside a key that has no backticks."""
    if len(previous) < NARROWEST_WRAP or not previous[-1].isalnum() or not text[0].islower():
        return False
    return is_key_list(text) or (could_be_keys(text) and len(text.split()) < _WORDS_IN_A_CLAUSE)


def _leading_code(text: str) -> str:
    leading = re.match(r"`[^`]*`(?:[,;] *`[^`]*`)*", text)
    return leading[0] if leading else ""


_BETWEEN_QUOTED_KEYS = r"""[`"]([^\w`"]{1,5}| (?:and|or|e|ou) )[`"]"""
_IN_PLAIN_KEY = ("|", "\t", " · ", "•", " / ", "·")
_WIDE_SEPARATORS = ("、", "，", "；", "،")
_ANY_SEPARATOR = (*_WIDE_SEPARATORS, *_IN_PLAIN_KEY)
_ALSO_INSIDE_A_KEY = (" / ", "·")
_CATALAN_DOUBLE_L = "l·l"


def find_separators(keys: tuple[Key, ...], line: str) -> list[tuple[Key, str]]:
    """Return each key of a line that is really several, with the mark that runs them together."""
    texts = ",".join([key.text for key in keys])
    if not any(map(texts.__contains__, ("`", '"', *_ANY_SEPARATOR))):
        return []
    return [(key, mark) for key in keys if (mark := _separator_in(key, line, len(keys) == 1))]


def separator_in_field(text: str, is_only_key: bool, is_list_item: bool) -> str:
    """Return the mark that runs several keys together in this one. One comma in an item is `Paris, Texas`."""
    if is_list_item and text.count(",") > 1:
        return ","
    return _first_mark(text, _WIDE_SEPARATORS if is_list_item else _ANY_SEPARATOR, is_only_key)


def _separator_in(key: Key, line: str, is_only_key: bool) -> str:
    before = line[key.column - 2]
    if before in '`"' and (gap := re.search(_BETWEEN_QUOTED_KEYS, key.text)):
        return _named(gap[1])
    # In backticks, `cat | grep` is one key on purpose; so is CI / CD in a list with commas.
    return _first_mark(key.text, _WIDE_SEPARATORS if before == "`" else _ANY_SEPARATOR, is_only_key)


def _first_mark(text: str, marks: tuple[str, ...], is_only_key: bool) -> str:
    for mark in marks:
        count = text.replace(_CATALAN_DOUBLE_L, "").strip(mark).count(mark)
        if count > 1 or (count and (is_only_key or mark not in _ALSO_INSIDE_A_KEY)):
            return _named(mark)
    return ""


def _named(separator: str) -> str:
    """Return the separator without its padding, unless that is what makes it one."""
    return separator if separator.strip() in ("", "/") else separator.strip()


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
    """The start of a line that was probably meant as the `Search for` label."""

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
    """Whether they are the same, or but for one letter added, dropped, changed or swapped with the next."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    return typed[1:] in (meant, meant[1:]) or meant in (typed[1::-1] + typed[2:], meant[:1] + typed)
