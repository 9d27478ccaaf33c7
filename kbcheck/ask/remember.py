"""Weigh a claim against what the notes already say."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kbcheck.ask.results import Overlap, Proposal
from kbcheck.ask.route import best_of_each_base, passages_of
from kbcheck.ask.session import Session
from kbcheck.note.words import MEANINGFUL, tokens, words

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


NOOP_FROM = 0.90
UPDATE_FROM = 0.55

_CANDIDATES_PER_BASE = 25
_EVIDENCE = 5


def weigh(view: Session, claim: str) -> Proposal:
    stopwords = view.fleet.stopwords
    claimed, asked = tuple(dict.fromkeys(words(spelt_out(claim), stopwords))), view.index.expand(claim)
    candidates = []
    for match in best_of_each_base(view, asked, _CANDIDATES_PER_BASE):
        held = set(words(spelt_out(view.text.chunks(match.note_id)[match.ordinal].text), stopwords))
        if shared := tuple(word for word in claimed if word in held):
            candidates.append((match, shared, tuple(word for word in claimed if word not in held)))
    evidence = tuple(
        Overlap(
            passage=passages_of(view, asked, match.note_id, [match.ordinal])[0],
            share=len(shared) / len(claimed),
            shared=shared,
            missing=missing,
        )
        for match, shared, missing in sorted(candidates, key=lambda candidate: -len(candidate[1]))[:_EVIDENCE]
    )
    share = evidence[0].share if evidence else 0.0
    if _contradicts(claim, evidence, stopwords):
        reason = "the nearest passage has its words, but only one of the two is negated"
        return Proposal(claim=claim, action="UPDATE", share=share, reason=reason, evidence=evidence)
    if evidence:
        reason = _reason(claim, evidence[0])
    else:
        reason = "no passage has any of its words" if claimed else "it has no word that the index keeps"
    return Proposal(claim=claim, action=action_for(share), share=share, reason=reason, evidence=evidence)


def action_for(share: float) -> Literal["NOOP", "UPDATE", "ADD"]:
    return "NOOP" if share >= NOOP_FROM else "UPDATE" if share >= UPDATE_FROM else "ADD"


def _contradicts(claim: str, evidence: tuple[Overlap, ...], stopwords: frozenset[str]) -> bool:
    # `never` lowers the share, so the subject is compared without it.
    subject = affirmative_words(claim, stopwords)
    if not evidence or len(subject.intersection(evidence[0].shared)) < UPDATE_FROM * len(subject):
        return False
    nearest = [overlap.passage.text for overlap in evidence if overlap.share == evidence[0].share]
    return is_reversed(claim, nearest, stopwords)


def _reason(claim: str, nearest: Overlap) -> str:
    total = len(nearest.shared) + len(nearest.missing)
    reason = f"the nearest passage has {len(nearest.shared)} of its {total} words"
    # A qualifier or a single digit is no word, yet it can be all that a claim changes.
    known = {*tokens(nearest.passage.text), *nearest.missing, *NEGATORS}
    unweighed = [
        part for part in tokens(claim) if (part in MEANINGFUL or part.isdigit()) and part not in known
    ]
    if unweighed and nearest.share >= UPDATE_FROM:
        listed = ", ".join(f"`{part}`" for part in dict.fromkeys(unweighed))
        reason += f", but lacks {listed}, which the share does not count: read it before you decide"
    return reason
