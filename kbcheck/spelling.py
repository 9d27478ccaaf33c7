"""Find what a misspelt word was meant to be."""

from __future__ import annotations

from collections.abc import Iterable

_COMPARED_CHARS = 200  # comparing is quadratic, and no typed name is longer


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice most like the word, letter case aside, or None if none reaches `likeness` (0 to 1)."""
    from difflib import get_close_matches

    by_form = {_form(choice): choice for choice in sorted(choices, reverse=True)}
    found = get_close_matches(_form(word), by_form, n=1, cutoff=likeness)
    return by_form[found[0]] if found else None


def _form(word: str) -> str:
    return word[-_COMPARED_CHARS:].casefold().replace("_", "-")
