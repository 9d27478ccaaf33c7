"""Weigh a claim against what the notes already say."""

from __future__ import annotations

from typing import Literal

from kbcheck.memory.negation import NEGATORS, affirmative_words, is_reversed, spelt_out
from kbcheck.memory.reading import best_of_each_base, passages_of
from kbcheck.memory.results import Overlap, Proposal
from kbcheck.memory.view import View
from kbcheck.note.stopwords import MEANINGFUL
from kbcheck.note.words import tokens, words

NOOP_FROM = 0.90
UPDATE_FROM = 0.55

_CANDIDATES_PER_BASE = 25
_EVIDENCE = 5


def weigh(view: View, claim: str) -> Proposal:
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
