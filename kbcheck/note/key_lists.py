"""Tell keys from prose, on lines that the index does not read. When in doubt, it is prose."""

from __future__ import annotations

import re

_MOST_WORDS_IN_A_KEY = 8
_WORDS_IN_A_CLAUSE = 4
_NARROWEST_WRAP = 40  # no formatter breaks a shorter line
_BETWEEN_KEYS = " \t,;.*|/·、，"
_CONJUNCTIONS = ("and ", "or ", "e ", "ou ")


def pieces_of(text: str) -> list[str]:
    return [piece.strip() for piece in text.replace(";", ",").split(",") if piece.strip()]


def is_only_code(text: str) -> bool:
    """Keys in backticks and nothing else. The last may be left open, for the next line to close."""
    parts = text.split("`")
    return any(parts[1::2]) and not "".join(parts[::2]).strip(_BETWEEN_KEYS)


def could_be_keys(text: str) -> bool:
    """Short pieces that do not read as a sentence."""
    if is_only_code(text):
        return True
    longest = max([len(piece.split()) for piece in pieces_of(text)], default=0)
    if not 0 < longest <= _MOST_WORDS_IN_A_KEY or text.endswith((":", "!", "。")) or not _has_letters(text):
        return False
    if text.endswith(".") and text[0].isupper() and "," not in text:
        return False
    return longest < _WORDS_IN_A_CLAUSE or not (text.endswith(".") or ". " in text)


def is_key_list(text: str) -> bool:
    """Keys beyond doubt: in backticks, or several and not listed as a sentence would list them."""
    pieces = pieces_of(text)
    is_plain_list = len(pieces) > 1 and could_be_keys(text) and not pieces[-1].startswith(_CONJUNCTIONS)
    return is_plain_list or is_only_code(text)


def is_surely_keys(text: str) -> bool:
    """Keys that a fix may move: each is in backticks, or is too short for a clause and ends no sentence."""
    plain = [piece for piece in pieces_of(text) if not is_only_code(piece)]
    if is_only_code(text) or not plain:
        return True
    is_short = all(len(piece.split()) < _WORDS_IN_A_CLAUSE for piece in plain)
    return (
        is_short
        and could_be_keys(text)
        and not text.endswith(".")
        and not plain[-1].startswith(_CONJUNCTIONS)
    )


def is_terse_list(text: str) -> bool:
    """Keys even with no label to vouch for them."""
    pieces = pieces_of(text)
    if text.endswith(".") or not is_key_list(text):
        return False
    if is_only_code(text):
        return text.count("`") > 2
    is_joined = any(f" {conjunction}" in pieces[-1] for conjunction in _CONJUNCTIONS)
    return (
        len(pieces) > 2 and not is_joined and all(len(piece.split()) < _WORDS_IN_A_CLAUSE for piece in pieces)
    )


def continuing_keys(previous: str, text: str, in_code_span: bool) -> str:
    """The start of `text` that carries on the keys of the line above; empty if it is prose."""
    if in_code_span and "`" in text:
        return text if is_only_code("`" + text) else _leading_code("`" + text)[1:]
    is_promised = previous.endswith((",", ";")) or text.startswith((",", ";"))
    if is_only_code(text):
        return text
    if previous.rstrip(",; ").endswith("`") and "`" in text:
        leading = _leading_code(text)
        if is_promised and leading.count("`") > 2:
            return leading
        return text if is_promised and is_key_list(text) and not text.endswith(".") else ""
    if is_promised:
        opens_sentence = text[0].isupper() and len(text.partition(",")[0].split()) > _WORDS_IN_A_CLAUSE
        return text if could_be_keys(text) and not opens_sentence else ""
    return text if is_terse_list(text) or _ends_broken_key(previous, text) else ""


def _ends_broken_key(previous: str, text: str) -> bool:
    """A formatter broke the line at a space inside a key that has no backticks."""
    if len(previous) < _NARROWEST_WRAP or not previous[-1].isalnum() or not text[0].islower():
        return False
    return is_key_list(text) or (could_be_keys(text) and len(text.split()) < _WORDS_IN_A_CLAUSE)


def _leading_code(text: str) -> str:
    leading = re.match(r"`[^`]*`(?:[,;] *`[^`]*`)*", text)
    return leading[0] if leading else ""


def _has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))
