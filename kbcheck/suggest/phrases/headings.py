"""The keys that a note's title and headings are, as they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kbcheck.note.keys import make_key
from kbcheck.note.meaning import lost_negation
from kbcheck.note.model import DEAD, Note
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.phrases.distinctive import Contrast
from kbcheck.suggest.phrases.grammar import (
    DETERMINERS,
    HEADING_LINKS,
    PREPOSITIONS,
    QUESTION_VERBS,
    STOCK_WORDS,
)
from kbcheck.suggest.phrases.language import SPECIAL_ZIPF
from kbcheck.suggest.phrases.mentions import Mention
from kbcheck.suggest.phrases.prose import HEADING, TITLE, bare_heading, plain

_MOST_WORDS = 5
_FEWEST_NOTES_TO_COMPARE = 3
# The least rarity. An author chose a heading, so it needs less than a phrase from the text does.
_FOR_A_PHRASE, _FOR_A_WORD = 0.3, 0.5
_TITLE_BREAK = re.compile(r": | [-–—] | \(|\)$")


class Headings:
    def __init__(self, corpus: Corpus, contrast: Contrast, stopwords: frozenset[str]) -> None:
        self._corpus = corpus
        self._contrast = contrast
        self._stopwords = stopwords

    def of(self, note_id: str, note: Note) -> Iterator[tuple[str, Mention]]:
        """Each with where it stands."""
        title = plain(note.title.replace("`", ""))
        for part in _TITLE_BREAK.split(title):
            for one in self._whole(part):
                if " " in one.term or part == title or self._tells(note_id, one):
                    yield TITLE, one
        for heading in self._contrast.own_headings(note_id):
            yield from ((HEADING, one) for one in self._whole(heading) if self._is_own(note_id, one))

    def _whole(self, heading: str) -> Iterator[Mention]:
        """A heading as one key, if it is short and loses nothing as one."""
        tokens = self._corpus.reader.tokens(bare_heading(heading))
        while tokens and tokens[0].folded in DETERMINERS:
            tokens = tokens[1:]
        if not 0 < len(tokens) <= _MOST_WORDS or not tokens[-1].term:
            return
        if any(token.closes for token in tokens[:-1]) or any(token.opens for token in tokens):
            return
        text = " ".join(token.text for token in tokens)
        key, function_words = make_key(text, self._stopwords), self._corpus.languages.function_words
        is_plain = all(token.term or token.folded.isalpha() for token in tokens)
        is_stock = all(word in STOCK_WORDS or word in function_words for word in key.words)
        if is_plain and key.kind != DEAD and not is_stock and not lost_negation(text, self._stopwords):
            yield Mention(key.term, text, True)

    def _is_own(self, note_id: str, heading: Mention) -> bool:
        """A heading of one word must be a term of art, and a longer one about something that the text is."""
        corpus, usage = self._corpus, self._corpus.usage(note_id)
        if not self._tells(note_id, heading):
            return False
        if " " not in heading.term:
            return usage.uses[heading.term] > 1 and corpus.languages.zipf(heading.text) < SPECIAL_ZIPF
        parts = heading.term.split()
        # `Review the application` is a step of any tutorial.
        is_step = (
            not DETERMINERS.isdisjoint(heading.text.split()) and corpus.word_rarity(parts[-1]) < _FOR_A_WORD
        )
        is_vague = (
            not STOCK_WORDS.isdisjoint(parts)
            or not corpus.languages.function_words.isdisjoint({parts[0], *set(parts) - HEADING_LINKS})
            or heading.text.split()[0] in PREPOSITIONS | QUESTION_VERBS
        )
        return not is_step and not is_vague and usage.uses[parts[-1]] > 0

    def _tells(self, note_id: str, mention: Mention) -> bool:
        corpus, rarity = self._corpus, self._contrast.rarity(note_id, mention.term)
        if " " in mention.term:
            return rarity > _FOR_A_PHRASE or len(corpus.prose) < _FEWEST_NOTES_TO_COMPARE
        return mention.term not in STOCK_WORDS and not corpus.is_common(mention.text) and rarity > _FOR_A_WORD
