"""Phrases of a note's own that say one of its keys more exactly."""

from __future__ import annotations

from kbcheck.note.model import Key
from kbcheck.suggest.corpus import Usage
from kbcheck.suggest.grammar import is_fragment
from kbcheck.suggest.prose import plain
from kbcheck.suggest.workshop import Workshop

_MOST_PHRASES = 4
_MOST_EXTRA_WORDS = 2


def narrower_phrases(shop: Workshop, note_id: str, key: Key) -> list[str]:
    """Names first, then the most used."""
    corpus, note, usage = shop.corpus, shop.fleet.note(note_id), Usage()
    prose = corpus.prose[note_id]
    for text in (plain(note.title), plain(note.purpose), *prose.headings, *prose.sentences):
        usage.add((*corpus.reader.wordings(text), *corpus.reader.mentions(text)))
    terms = [
        term
        for term in usage.uses
        if f" {key.term} " in f" {term} " and 0 < term.count(" ") - key.term.count(" ") <= _MOST_EXTRA_WORDS
        if corpus.languages.function_words.isdisjoint(set(term.split()) - set(key.words))
    ]
    terms.sort(
        key=lambda term: (
            is_fragment(usage.spelling(term)),
            -usage.as_name[term],
            -usage.uses[term],
            len(term),
        )
    )
    return [usage.spelling(term) for term in terms[:_MOST_PHRASES]]
