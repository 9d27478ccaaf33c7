"""Tell whether a claim says the opposite of a passage that has its words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbcheck.note.words import tokens, words

NEGATORS = frozenset(
    {"not", "no", "never", "without", "neither", "nor", "nobody", "none", "nothing"}
    | {"nao", "sem", "nunca", "jamais", "nem", "nenhum", "nenhuma", "ninguem"}
)

_CONTRACTION = r"(?i)\b(?:\w+n['’]t|cannot)\b"
_SENTENCE_END = r"[.!?;](?:\s|$)|\n(?=\s*(?:\n|[-*+>|]|\d+[.)]))"
# A negation reaches no further than its clause. A comma ends one only before a new subject, not in a list.
_CLAUSE_END = (
    r"(?i)\b(?:but|mas|porém|because|porque)\b|[():]|,\s*(?=(?:and|so|then|we|you|they|it|e|então)\b)"
)
# Portuguese `no` means "in the", so the language decides what it is.
_ENGLISH = frozenset({"the", "is", "are", "we", "of", "and", "on", "to", "in", "has", "have", "with"})
_PORTUGUESE = frozenset({"o", "os", "e", "de", "da", "em", "na", "que", "para", "com", "um", "uma", "nao"})
_SAME_SUBJECT = 0.55  # the share of a claim's words that a sentence needs to be about the same thing


class _Sentence(NamedTuple):
    said: frozenset[str]
    denied: frozenset[str]  # the words that a negation applies to

    def agrees_with(self, other: _Sentence) -> bool:
        ours, theirs = self.denied & other.said, other.denied & self.said
        return bool(ours & theirs) or not (ours or theirs)


def spelt_out(text: str) -> str:
    """With `not` for each of `don't` and its like, which would otherwise leave the word `don`."""
    return re.sub(_CONTRACTION, "not", text)


def affirmative_words(text: str, stopwords: frozenset[str]) -> frozenset[str]:
    return frozenset(words(spelt_out(text), stopwords)) - NEGATORS


def is_reversed(claim: str, passages: Sequence[str], stopwords: frozenset[str]) -> bool:
    """Whether some sentence of the claim denies what its nearest sentences affirm, or the other way round."""
    parts = tokens(" ".join([claim, *passages]))
    is_portuguese = sum(part in _PORTUGUESE for part in parts) > sum(part in _ENGLISH for part in parts)
    negators = NEGATORS - {"no"} if is_portuguese else NEGATORS
    held = [sentence for text in passages for sentence in _sentences(text, negators, stopwords)]
    for claimed in _sentences(claim, negators, stopwords):
        most = max((len(claimed.said & sentence.said) for sentence in held), default=0)
        nearest = [sentence for sentence in held if len(claimed.said & sentence.said) == most]
        is_alike = most >= _SAME_SUBJECT * len(claimed.said)
        # Words that are scattered over a passage show only that it lacks the claim's negation.
        if most and (is_alike or claimed.denied) and not any(map(claimed.agrees_with, nearest)):
            return True
    return False


def _sentences(text: str, negators: frozenset[str], stopwords: frozenset[str]) -> Iterator[_Sentence]:
    for sentence in re.split(_SENTENCE_END, spelt_out(text)):
        denied: set[str] = set()
        for clause in map(tokens, re.split(_CLAUSE_END, sentence)):
            at = next((at for at, part in enumerate(clause) if part in negators), None)
            if at is not None:
                # In "Fridays are not good" only stopwords follow, so the subject is what is denied.
                after = affirmative_words(" ".join(clause[at:]), stopwords)
                denied |= after or affirmative_words(" ".join(clause), stopwords)
        yield _Sentence(affirmative_words(sentence, stopwords), frozenset(denied))
