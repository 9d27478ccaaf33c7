"""What sets one note of prose apart from the others: the words and pairs that it uses more than they do."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from kbcheck.fleet.fleet import Fleet
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.phrases.grammar import STOCK_WORDS
from kbcheck.suggest.phrases.prose import bare_heading
from kbcheck.suggest.phrases.word_classes import singular

_TEMPLATE_NOTES = 3
_AT_HOME = 0.6  # the least rarity of a term in the note that uses it most
_EVERYWHERE = 0.1  # under this rarity a term is at home in no note
_ARTICLED = re.compile(r"\b(?:an?|the|your) (\w+)([.,:;]| (?:of|is|are|in|on|to|for|from|with|and|that)\b|)")


class Contrast:
    def __init__(self, fleet: Fleet, corpus: Corpus) -> None:
        self._fleet = fleet
        self._corpus = corpus
        self._last_counted: tuple[str, Counter[str]] = "", Counter()  # notes are asked about one at a time

    def rarity(self, note_id: str, term: str) -> float:
        """From 1 for a term that only this note has to near 0 for one that all have, plurals and all.

        A phrase goes by its rarest pair of words. The note that has a term most often is its home.
        """
        parts = [singular(word) for word in term.split()]
        pieces = list(map(" ".join, pairwise(parts))) or parts
        having, most = self._spread
        piece = min(pieces, key=having.__getitem__)
        rarity = self._corpus.rarity_of(having[piece])
        is_home = rarity > _EVERYWHERE and self._uses(note_id)[piece] >= max(most[piece], 2)
        return max(rarity, _AT_HOME) if is_home else rarity

    def names_the_title(self, note_id: str, term: str) -> bool:
        """It has the title's rarest word, or two of its words, and so could be no other page's key."""
        function_words, having = self._corpus.languages.function_words, self._spread[0]
        title = [
            singular(word)
            for word in self._fleet.note(note_id).title_words
            if word not in STOCK_WORDS and word not in function_words
        ]
        shared = set(map(singular, term.split())).intersection(title)
        rarest = min(title, key=lambda word: (having[word], -self._uses(note_id)[word]), default="")
        return len(shared) > 1 or rarest in shared

    def own_headings(self, note_id: str) -> list[str]:
        """Less those of a template."""
        headings = self._corpus.prose[note_id].headings
        return [text for text in headings if self._notes_headed[bare_heading(text)] < _TEMPLATE_NOTES]

    @cached_property
    def titles(self) -> set[str]:
        """Every note's, as a term in the singular."""
        return {singular(" ".join(self._fleet.note(note_id).title_words)) for note_id in self._fleet.paths}

    @cached_property
    def after_articles(self) -> set[str]:
        """The words seen right after an English article, such as `pull` in `a pull request`."""
        return {word for word, _ in self._articled}

    @cached_property
    def nouns(self) -> set[str]:
        """Those of them that were seen to end the phrase, in the singular."""
        return {singular(word) for word, ending in self._articled if ending}

    def _uses(self, note_id: str) -> Counter[str]:
        if self._last_counted[0] != note_id:
            self._last_counted = note_id, _pieces(self._corpus.words[note_id])
        return self._last_counted[1]

    @cached_property
    def _spread(self) -> tuple[Counter[str], Counter[str]]:
        """How many notes have each word or pair, and the most times that one has it."""
        having: Counter[str] = Counter()
        most: Counter[str] = Counter()
        for own in self._corpus.words.values():
            uses = _pieces(own)
            having.update(uses.keys())
            for piece, count in uses.items():
                if count > 1 and count > most[piece]:
                    most[piece] = count
        return having, most

    @cached_property
    def _notes_headed(self) -> Counter[str]:
        headings = (set(map(bare_heading, prose.headings)) for prose in self._corpus.prose.values())
        return Counter(text for own in headings for text in own)

    @cached_property
    def _articled(self) -> set[tuple[str, str]]:
        texts = (" ".join(prose.sentences).lower() for prose in self._corpus.prose.values())
        return {pair for text in texts for pair in _ARTICLED.findall(text)}


def _pieces(words: Iterable[str]) -> Counter[str]:
    singulars = list(map(singular, words))
    return Counter((*singulars, *map(" ".join, pairwise(singulars))))
