"""Weigh a claim against what the notes already say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from kbcheck.ask.results import Overlap, Proposal
from kbcheck.ask.route import best_of_each_base, passages_of
from kbcheck.ask.session import Session
from kbcheck.note.model import Note
from kbcheck.note.prose import read_blocks, split_sentences
from kbcheck.note.words import fold, tokens, words
from kbcheck.search.text import passages_in

UPDATE_FROM = 0.55  # the share of a claim's words that a passage needs to be about the same thing

_CANDIDATES_PER_BASE = 25
_EVIDENCE = 5

_NOT = "not"
_NEGATION = r"(?i)\b(?:\w+n['’]t|cannot|never|neither|nor|n[ãa]o|nunca|jamais|nem)\b"
_DENIALS = frozenset(
    {_NOT, "no", "without", "nobody", "none", "nothing", "sem", "nenhum", "nenhuma", "ninguem"}
)
# Every other word counts towards what a sentence says, since `may`, `all` or `8` can be all that changes.
_ENGLISH_FILLER = {"a", "an", "the", "is", "are", "be", "do", "does", "we", "you", "of", "in", "on", "at"}
_PORTUGUESE_FILLER = {"a", "o", "os", "um", "uma", "de", "da", "do", "das", "dos", "em", "na", "no", "ao"}
_JOINS = frozenset({",", ";", "and", "or", "but", "e", "ou", "mas"})

# A negation reaches no further than its clause. A comma ends one only before a new subject, not in a list.
_CLAUSE_END = r"(?i)\b(?:but|mas|porém|because|porque)\b|[();]|,\s*(?=(?:and|so|we|you|they|it|e)\b)"
_NUMBER = r"(?:(?<!\w)[-−])?\d+(?:[.,:/]\d+)*"
_SIGN = r"[<>≤≥=%$€£¥+,;]"
_WORD = r"[^\s\x00-@\[-`{-¿\u2010-\u205e\u3000-\u3002]+"  # `\w` would drop the vowel marks of Indic scripts


def weigh(session: Session, claim: str) -> Proposal:
    claimed = _subject_of(claim, session.fleet.stopwords)
    evidence = _nearest_passages(session, claim, claimed)
    if not evidence:
        reason = "no passage has any of its words" if claimed else "it has no word that the index keeps"
        return Proposal(claim=claim, action="ADD", share=0.0, reason=reason, evidence=())
    nearest = evidence[0]
    proposal = partial(Proposal, claim=claim, share=nearest.share, evidence=evidence)
    reason = f"the nearest passage has {len(nearest.shared)} of its {len(claimed)} words"
    if nearest.share < UPDATE_FROM:
        return proposal(action="ADD", reason=reason)
    if is_said_in(claim, nearest.passage.text):
        return proposal(action="NOOP", reason=reason)
    if not nearest.missing:
        reason += f", but {_difference(claim, nearest.passage.text)}"
    return proposal(action="UPDATE", reason=reason)


def _subject_of(text: str, stopwords: frozenset[str]) -> tuple[str, ...]:
    """Return the text's distinct words. A claim and its denial have the same ones."""
    return tuple(dict.fromkeys(words(re.sub(_NEGATION, " ", text), stopwords)))


def _nearest_passages(session: Session, claim: str, claimed: tuple[str, ...]) -> tuple[Overlap, ...]:
    """Return the passages with most of the claim's words. One that says it all comes first."""
    fleet, asked = session.fleet, session.index.expand(claim)
    candidates = []
    for match in best_of_each_base(session, asked, _CANDIDATES_PER_BASE):
        text = passages_in(fleet, match.note)[match.passages[0]].text
        held = set(_subject_of(text, fleet.stopwords))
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


def _difference(claim: str, passage: str) -> str:
    """Return how a claim differs from a passage that has all the words that the search keeps."""
    filler = _filler_for(passage)
    claimed, held = _without_commas(_pieces(claim, filler)), _pieces(passage, filler)
    if _DENIALS.isdisjoint(claimed) != _DENIALS.isdisjoint(held):
        return "only one of the two is negated"
    lacking = [f"`{piece}`" for piece in dict.fromkeys(claimed) if piece not in held]
    return f"lacks {', '.join(lacking)}" if lacking else "puts them together otherwise"


def is_said_in(claim: str, passage: str) -> bool:
    """Return whether each sentence of the claim only repeats a sentence of the passage, or a part of one."""
    filler, sentences = _filler_for(passage), _sentences(passage)
    clauses = [clause for sentence in sentences for clause in re.split(_CLAUSE_END, sentence)]
    held = [_pieces(statement, filler) for statement in (*sentences, *clauses)]
    claimed = [_without_commas(_pieces(sentence, filler)) for sentence in _sentences(claim)]
    return any(claimed) and all(any(_repeats(pieces, said) for said in held) for pieces in claimed if pieces)


def _sentences(text: str) -> list[str]:
    blocks = read_blocks(text.split("\n"), Note())
    return [sentence for block in blocks for sentence in split_sentences(block.text)]


def _filler_for(passage: str) -> set[str]:
    """Return the filler words of the passage's language, since the Portuguese `no` is no denial."""
    parts = tokens(passage)
    return max(
        _ENGLISH_FILLER, _PORTUGUESE_FILLER, key=lambda filler: len(filler.intersection(parts) - {"no"})
    )


def _pieces(text: str, filler: set[str]) -> list[str]:
    pieces = re.findall(f"{_NUMBER}|{_SIGN}|{_WORD}", fold(re.sub(_NEGATION, _NOT, text)))
    return [piece for piece in pieces if piece not in filler]


def _without_commas(pieces: list[str]) -> list[str]:
    return [piece for piece in pieces if piece not in ",;"]


def _repeats(claimed: list[str], held: list[str]) -> bool:
    """Return whether the statement has the claim's pieces in their order, or whole with its end put first."""
    if sum(piece in _DENIALS for piece in claimed) != sum(piece in _DENIALS for piece in held):
        return False
    whole = _without_commas(held)
    is_movable = len(claimed) == len(whole) > 2 and _DENIALS.isdisjoint(whole)
    if is_movable and f" {' '.join(claimed)} " in f" {' '.join(whole * 2)} ":
        return True
    ends = {at + 1 for at, piece in enumerate(held) if piece == claimed[0]}
    for wanted in claimed[1:]:
        ends = {at + 1 for end in ends for at in _reachable(held, end) if held[at] == wanted}
    return bool(ends)


def _reachable(held: list[str], start: int) -> Iterator[int]:
    """Yield the places that a claim may go on from. It may leave out words, but not join two statements."""
    if held[start : start + 1] in ([","], [";"]):
        start += 1
    for at in range(start, len(held)):
        yield at
        if held[at] in _JOINS or held[at][-1].isdigit():
            return
