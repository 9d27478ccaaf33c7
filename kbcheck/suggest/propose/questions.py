"""Moves for questions that fail: gold rows, and the misses that people logged."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kbcheck.files.paths import join
from kbcheck.fleet.aliases import ALIAS_FILE, Alias
from kbcheck.fleet.ids import base_of
from kbcheck.index.similar_keys import SimilarKeys
from kbcheck.misses.log import Miss
from kbcheck.note.model import DEAD
from kbcheck.note.words import fold, words
from kbcheck.progress import Track
from kbcheck.suggest.moves import FAILING, HARMLESS, MISSED, WORTHWHILE, Move
from kbcheck.suggest.phrases.candidates import Candidate
from kbcheck.suggest.phrases.word_classes import are_forms_of_one_word
from kbcheck.suggest.propose.context import ProposalContext

_EXTRA_KEYS = 10  # how far past its target a line may grow for questions that fail
_MOST_MISSES = 200
_SHARED_START = 3
_CLEAR_LEAD = 2


def failing_questions(context: ProposalContext) -> dict[str, list[str]]:
    """By the note that should answer them, the note with the most first."""
    failing: dict[str, list[str]] = {}
    for at in context.trials.gold:
        row = context.trials.questions[at].row
        note_id = next((answer for answer in row.answers if answer in context.editable), None)
        if note_id and at not in context.trials.accepted and context.trials.draft.note(note_id).keys:
            outcome = context.trials.outcome(at)
            if not (outcome.is_right and outcome.is_hit):
                failing.setdefault(note_id, []).append(row.question)
    return dict(sorted(failing.items(), key=lambda item: -len(item[1])))


def answer_gold(context: ProposalContext, neighbours: SimilarKeys, track: Track) -> None:
    for note_id, questions in track(failing_questions(context).items(), "Trying gold questions"):
        for move in moves_towards(context, neighbours, note_id, questions, FAILING):
            if move.alias or context.working_keys(note_id) < _most_keys(context, note_id):
                context.trials.offer(move)


def answer_misses(context: ProposalContext, neighbours: SimilarKeys, misses: Sequence[Miss]) -> None:
    for miss in misses[:_MOST_MISSES]:
        index = context.trials.draft.index
        if index.route(index.expand(miss.question)).top is None:
            moves = (
                move._replace(origin=f"{move.origin}; missed {miss.times}×")
                for note_id in _likely_notes(context, neighbours, miss.question)
                if note_id in context.editable
                and context.working_keys(note_id) < _most_keys(context, note_id)
                for move in moves_towards(context, neighbours, note_id, [miss.question], MISSED)
            )
            any(map(context.trials.offer, moves))


def moves_towards(
    context: ProposalContext, neighbours: SimilarKeys, note_id: str, questions: Sequence[str], topic: str
) -> Iterator[Move]:
    """Keys and alias lines that could send some of these questions to the note, likeliest first."""
    corpus = context.corpus
    bar = WORTHWHILE if topic == FAILING and corpus.prose[note_id].is_questions else HARMLESS
    own_words = {
        word for key in context.trials.draft.note(note_id).keys if key.kind != DEAD for word in key.words
    }
    options: list[tuple[float, Move]] = []
    for one in context.candidates.asked(note_id, questions):
        kin = _kin(context, neighbours, one, own_words)
        asking = tuple(
            question for question in questions if f" {one.term} " in f" {context.term_of(question)} "
        )
        is_own = corpus.usage(note_id).uses[one.term] > 0
        if kin and (" " in one.term or not (is_own or corpus.languages.zipf(one.text))):
            line = _alias(context, note_id, one, kin)
            options.append(
                (0, Move(note_id, None, None, topic, f"spelt like the key word `{kin}`", bar, line, asking))
            )
        # Alone among dozens of the note's own questions, a word is that asker's, not the topic's.
        is_attested = (
            is_own or one.uses > 1 or kin or (topic != MISSED and not corpus.prose[note_id].is_questions)
        )
        is_pasted = " " in one.term and not is_own and one.term in map(context.term_of, asking)
        if is_attested and not is_pasted and one.term.count(" ") < 2:
            also = "the note's text" if is_own else f"spelt like the key word `{kin}`" if kin else ""
            origin = "from the question" + (f", and {'in ' * is_own}{also}" if also else "")
            rank: float = (1 if is_own or kin else 2) + one.result * (not kin) + corpus.is_common(one.text)
            rank -= one.promise / (1 + one.promise)
            options.append((rank, Move(note_id, None, one.text, topic, origin, bar, None, asking)))
    return (move for _, move in sorted(options, key=lambda option: option[0]))


def _most_keys(context: ProposalContext, note_id: str) -> int:
    written = sum(key.kind != DEAD for key in context.fleet.note(note_id).keys)
    is_open_ended = context.corpus.prose[note_id].is_questions
    return context.editable[note_id].target + _EXTRA_KEYS + (0 if is_open_ended else written)


def _kin(
    context: ProposalContext, neighbours: SimilarKeys, asked: Candidate, own_words: set[str]
) -> str | None:
    """The note's key word that this is a slip for, or a form of. `bitten` is neither for `bitter`."""
    term = asked.term
    if " " in term:
        return joined if (joined := term.replace(" ", "")) in own_words else None
    is_kin = are_forms_of_one_word if context.corpus.languages.zipf(asked.text) else _start_alike
    alike = (word for word, _ in neighbours.words_like(term) if word in own_words and word != term)
    return next((word for word in alike if is_kin(word, term)), None)


def _start_alike(word: str, other: str) -> bool:
    return word[:_SHARED_START] == other[:_SHARED_START]


def _alias(context: ProposalContext, note_id: str, candidate: Candidate, word: str) -> Alias:
    path = join(context.fleet.bases[base_of(note_id)].directory, ALIAS_FILE)
    in_keys = (
        part for key in context.trials.draft.note(note_id).keys for part in re.findall(r"\w+", key.text)
    )
    written = next((part.lower() for part in in_keys if fold(part) == word), word)
    return Alias(tuple(candidate.term.split()), (word,), path, 0, f"{candidate.text} = {written}")


def _likely_notes(context: ProposalContext, neighbours: SimilarKeys, question: str) -> list[str]:
    """A miss names no note. Its words' spelling may, or the one note whose text is full of them."""
    asked = words(question, context.stopwords)
    joined = [before + after for before, after in pairwise(asked)]
    spelt = [
        note_id
        for one in neighbours.of((*joined, *asked))
        if _start_alike(one.asked_word, one.key_word) and len(one.note_ids) == 1
        if one.asked_word in asked or one.likeness == 1
        for note_id in one.note_ids
    ]
    terms = {
        one.term for one in context.corpus.reader.mentions(question) if not context.corpus.is_common(one.text)
    }
    uses = sorted(
        (sum(context.corpus.usage(one).uses[term] for term in terms), one) for one in context.corpus.prose
    )
    (fewer, _), (most, leader) = [(0, ""), (0, ""), *uses][-2:]
    return list(dict.fromkeys([*spelt, *([leader] if most and most >= _CLEAR_LEAD * fewer else [])]))
