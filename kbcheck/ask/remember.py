"""Weigh a claim against what the notes already say."""

import re
from collections.abc import Iterator
from functools import partial

from kbcheck.ask.results import Overlap, Proposal
from kbcheck.ask.route import best_of_each_base, passages_of
from kbcheck.ask.session import Session
from kbcheck.note.model import Note
from kbcheck.note.prose import read_blocks, split_sentences
from kbcheck.note.words import fold, tokens, words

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
# In a sentence with one of these, what follows an `and` may limit what comes before it.
_LIMITS = _DENIALS | {"if", "unless", "when", "only", "except", "but", "se", "quando", "so", "exceto", "mas"}

_ADDITION = r"(?i),\s+(?:and|e)\b|\b(?:(?P<bare>and|e)|because|porque)\b"
_FEWEST_PIECES = 2  # of a statement that stops before its sentence does
_FEWEST_BEFORE_AND = 3  # pieces; in `we open and close at 8`, the `and` joins words and not statements
_LEAD_IN = r":(?=\W*$)"  # the rest of such a sentence is in the list below it
_DESCRIBED = {_NOT: "a negation", ":": "a colon that leads on to more"}
_NUMBER = r"(?:(?<!\w)[-−])?\d+(?:[.,:/]\d+)*"
_SIGN = r"[<>≤≥=%$€£¥+]"
_WORD = r"[^\s\x00-@\[-`{-¿\u2010-\u205e\u3000-\u3002]+"  # `\w` would drop the vowel marks of Indic scripts


def weigh(session: Session, claim: str) -> Proposal:
    """Return whether the claim is known, changes a passage or is new."""
    claimed = _subject_of(claim, session.fleet.stopwords)
    evidence = _nearest_passages(session, claim, claimed)
    if not evidence:
        reason = "no passage has any of its words" if claimed else "it has no word that the index keeps"
        return Proposal(claim=claim, action="ADD", share=0.0, reason=reason, evidence=())
    nearest = evidence[0]
    proposal = partial(Proposal, claim=claim, share=nearest.share, evidence=evidence)
    held = f"{len(nearest.shared)} of its {len(claimed)} words" if claimed[1:] else "its one word"
    reason = f"the nearest passage has {held}"
    if nearest.share < UPDATE_FROM:
        return proposal(action="ADD", reason=reason)
    if is_said_in(claim, nearest.passage.text):
        return proposal(action="NOOP", reason=reason)
    if not nearest.missing:
        reason += f", but {_difference(claim, nearest.passage.text, session.fleet.stopwords)}"
    return proposal(action="UPDATE", reason=reason)


def _subject_of(text: str, stopwords: frozenset[str]) -> tuple[str, ...]:
    """Return the text's distinct words. A claim and its denial have the same ones."""
    return tuple(dict.fromkeys(words(re.sub(_NEGATION, " ", text), stopwords)))


def _nearest_passages(session: Session, claim: str, claimed: tuple[str, ...]) -> tuple[Overlap, ...]:
    """Return the passages with most of the claim's words. One that says it all comes first."""
    fleet, asked = session.fleet, session.index.expand(claim)
    candidates = []
    for match, passage in best_of_each_base(session, asked, _CANDIDATES_PER_BASE):
        held = set(_subject_of(passage.text, fleet.stopwords))
        if shared := tuple(word for word in claimed if word in held):
            candidates.append((is_said_in(claim, passage.text), shared, match))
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


def _difference(claim: str, passage: str, stopwords: frozenset[str]) -> str:
    """Return how a claim differs from a passage that has all the words that the search keeps."""
    filler = _filler_for(passage)
    claimed = _pieces(claim, filler)
    said, is_denial = set(claimed) - _DENIALS, not _DENIALS.isdisjoint(claimed)

    def likeness(sentence: str) -> tuple[int, bool]:
        held = _pieces(sentence, filler)
        return len(said.intersection(held)), _denies(held, said) == is_denial

    sentence = max(_sentences(passage), key=likeness, default="")
    nearest = _pieces(sentence, filler)
    is_all_in_it = set(_subject_of(claim, stopwords)) <= set(_subject_of(sentence, stopwords))
    if is_all_in_it and _denies(nearest, said) != is_denial:
        return "only one of the two is negated"
    if lacking := _listed(claimed, besides=_pieces(passage, filler)):
        return f"lacks {lacking}"
    if not is_all_in_it:
        return "has them in different sentences"
    if left_out := _listed(nearest, besides=claimed):
        return f"its sentence also has {left_out}"
    return "puts them together otherwise"


def _denies(held: list[str], said: set[str]) -> bool:
    """Return whether a negation bears on one of these words. It bears on the next word, or else the last."""
    following = [*held[1:], *held[-2:-1]]
    return any(piece in _DENIALS and word in said for piece, word in zip(held, following, strict=False))


def _listed(pieces: list[str], besides: list[str]) -> str:
    others = (piece for piece in dict.fromkeys(pieces) if piece not in besides)
    return ", ".join(_DESCRIBED.get(piece, f"`{piece}`") for piece in others)


def is_said_in(claim: str, passage: str) -> bool:
    """Return whether each sentence of the claim repeats a whole statement of the passage.

    To leave a word out is to claim more: "allowed" goes further than "allowed on weekdays".
    """
    filler = _filler_for(passage)
    held = [pieces for sentence in _sentences(passage) for pieces in _statements_in(sentence, filler)]
    claimed = [pieces for sentence in _sentences(claim) if (pieces := _pieces(sentence, filler))]
    return bool(claimed) and all(any(_repeats(pieces, said) for said in held) for pieces in claimed)


def _statements_in(sentence: str, filler: set[str]) -> Iterator[list[str]]:
    """Yield the sentence and, if nothing limits it, its parts between semicolons and up to each `and`."""
    yield (whole := _pieces(sentence, filler))
    if _LIMITS.isdisjoint(whole):
        for part in sentence.split(";"):
            yield _pieces(part, filler)
            for addition in re.finditer(_ADDITION, part):
                pieces = _pieces(part[: addition.start()], filler)
                if len(pieces) >= (_FEWEST_BEFORE_AND if addition["bare"] else _FEWEST_PIECES):
                    yield pieces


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
    """Return the words, numbers and signs of the text, with every negation as `not`."""
    pieces = re.findall(f"{_NUMBER}|{_SIGN}|{_LEAD_IN}|{_WORD}", fold(re.sub(_NEGATION, _NOT, text)))
    return [piece for piece in pieces if piece not in filler]


def _repeats(claimed: list[str], held: list[str]) -> bool:
    """Return whether the claim is the statement, as it stands or with its end put first."""
    if len(claimed) == len(held) > 2 and _DENIALS.isdisjoint(held):
        return f" {' '.join(claimed)} " in f" {' '.join(held * 2)} "
    return claimed == held
