"""Find what a misspelt word was meant to be."""

from collections.abc import Iterable

_COMPARED_CHARS = 200  # comparing is quadratic, and no typed name is longer


class Spellings:
    """Choices that many words can be compared with."""

    def __init__(self, choices: Iterable[str]) -> None:
        self._by_form = {_form(choice): choice for choice in sorted(choices, reverse=True)}
        # Of several that are as like a word, the first is taken, so their order is fixed.
        self._forms = sorted(self._by_form, reverse=True)

    def nearest(self, word: str, likeness: float = 0.6) -> str | None:
        """Return the choice most like the word, letter case aside, if it reaches `likeness` (0 to 1)."""
        from rapidfuzz import fuzz, process

        best = process.extractOne(_form(word), self._forms, scorer=fuzz.ratio, score_cutoff=likeness * 100)
        return self._by_form[best[0]] if best else None


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    return Spellings(choices).nearest(word, likeness)


def _form(word: str) -> str:
    return word[-_COMPARED_CHARS:].casefold().replace("_", "-")
