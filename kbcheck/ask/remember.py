"""Weigh a claim against what the notes already say."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.ask.results import Overlap, Proposal
from kbcheck.ask.route import best_of_each_base, passages_of
from kbcheck.ask.session import Session
from kbcheck.note.words import fold, tokens, words
from kbcheck.search.text import passages_in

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


# Every other word counts towards what a sentence says, since `may`, `all` or `8` can be all that changes.
_ENGLISH_FILLER = "a an the is are be do does we you it they our your its of in on at that there"
_PORTUGUESE_FILLER = "o os as um uma de da do das dos em na nas nos ao que"
_FILLER = frozenset([*_ENGLISH_FILLER.split(), *_PORTUGUESE_FILLER.split()])
# A number with its sign and decimals, a sign that changes a number's meaning, a comma, or a word.
_PIECE = r"(?:(?<!\w)[-−])?\d+(?:[.,:/]\d+)*|[<>≤≥=%$€£¥+,]|[^\s\x00-@\[-`{-¿\u2010-\u205e\u3000-\u3002]+"
_JOINS = frozenset({",", "and", "or", "but", "e", "ou", "mas"})
_NOT = "not"


def is_said_in(claim: str, passage: str) -> bool:
    """Return whether each sentence of the claim only repeats a sentence of the passage, or a part of one."""
    held = [_pieces(sentence) for sentence in re.split(_SENTENCE_END, passage)]
    claimed = (_without_commas(_pieces(sentence)) for sentence in re.split(_SENTENCE_END, claim))
    return all(any(_repeats(pieces, sentence) for sentence in held) for pieces in claimed if pieces)


def _pieces(sentence: str) -> list[str]:
    pieces = re.findall(_PIECE, fold(spelt_out(sentence)))
    return [_NOT if piece in ("never", "nunca") else piece for piece in pieces if piece not in _FILLER]


def _without_commas(pieces: list[str]) -> list[str]:
    return [piece for piece in pieces if piece != ","]


def _repeats(claimed: list[str], held: list[str]) -> bool:
    """Return whether the sentence has the claim's pieces in their order, or whole with its end put first."""
    whole = _without_commas(held)
    if len(claimed) == len(whole) > 2 and f" {' '.join(claimed)} " in f" {' '.join(whole * 2)} ":
        return True
    ends = {at + 1 for at, piece in enumerate(held) if piece == claimed[0]}
    for wanted in claimed[1:]:
        ends = {at + 1 for end in ends for at in _reachable(held, end) if held[at] == wanted}
    return bool(ends)


def _reachable(held: list[str], start: int) -> Iterator[int]:
    """Yield the places that a claim may go on from. It may leave out words, but not join two statements."""
    if held[start : start + 1] == [","]:
        start += 1
    for at in range(start, len(held)):
        yield at
        if held[at] in _JOINS or held[at] == _NOT or held[at][-1].isdigit():
            return


UPDATE_FROM = 0.55

_CANDIDATES_PER_BASE = 25
_EVIDENCE = 5


def weigh(session: Session, claim: str) -> Proposal:
    stopwords = session.fleet.stopwords
    claimed = tuple(dict.fromkeys(words(spelt_out(claim), stopwords)))
    evidence = _nearest_passages(session, claim, claimed)
    if not evidence:
        reason = "no passage has any of its words" if claimed else "it has no word that the index keeps"
        return Proposal(claim=claim, action="ADD", share=0.0, reason=reason, evidence=())
    nearest = evidence[0]
    proposal = partial(Proposal, claim=claim, share=nearest.share, evidence=evidence)
    if _contradicts(claim, evidence, stopwords):
        reason = "the nearest passage has its words, but only one of the two is negated"
        return proposal(action="UPDATE", reason=reason)
    reason = f"the nearest passage has {len(nearest.shared)} of its {len(claimed)} words"
    if nearest.share < UPDATE_FROM:
        return proposal(action="ADD", reason=reason)
    if is_said_in(claim, nearest.passage.text):
        return proposal(action="NOOP", reason=reason)
    if not nearest.missing:
        held = set(_pieces(nearest.passage.text))
        lacking = [
            f"`{piece}`" for piece in dict.fromkeys(_without_commas(_pieces(claim))) if piece not in held
        ]
        reason += f", but lacks {', '.join(lacking)}" if lacking else ", but puts them together otherwise"
    return proposal(action="UPDATE", reason=reason)


def _nearest_passages(session: Session, claim: str, claimed: tuple[str, ...]) -> tuple[Overlap, ...]:
    """Return the passages with most of the claim's words. One that says it all comes first."""
    fleet, asked = session.fleet, session.index.expand(claim)
    candidates = []
    for match in best_of_each_base(session, asked, _CANDIDATES_PER_BASE):
        text = passages_in(fleet, match.note)[match.passages[0]].text
        held = set(words(spelt_out(text), fleet.stopwords))
        if shared := tuple(word for word in claimed if word in held):
            candidates.append((is_said_in(claim, text), shared, match))
    candidates.sort(key=lambda candidate: (not candidate[0], -len(candidate[1])))
    return tuple(
        Overlap(
            passage=passages_of(fleet, asked, match.note, match.passages)[0],
            share=len(shared) / len(claimed),
            shared=shared,
            missing=tuple(word for word in claimed if word not in shared),
        )
        for _, shared, match in candidates[:_EVIDENCE]
    )


def _contradicts(claim: str, evidence: tuple[Overlap, ...], stopwords: frozenset[str]) -> bool:
    # `never` lowers the share, so the subject is compared without it.
    subject = affirmative_words(claim, stopwords)
    if len(subject.intersection(evidence[0].shared)) < UPDATE_FROM * len(subject):
        return False
    nearest = [overlap.passage.text for overlap in evidence if overlap.share == evidence[0].share]
    return is_reversed(claim, nearest, stopwords)
