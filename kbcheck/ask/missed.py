"""What a recall loss is, and how the logged ones fare today."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import NamedTuple

from kbcheck.ask.results import Answer, Loss
from kbcheck.ask.route import best_of_each_base, neighbours_of
from kbcheck.ask.session import Session
from kbcheck.fleet.misses import Logged, Miss, log_miss, read_log
from kbcheck.note.words import words
from kbcheck.search.base import Query
from kbcheck.search.fusion import KEYWORD, TEXT_CHUNKS_PER_RESULT
from kbcheck.search.keywords import Routing
from kbcheck.search.text import passages_in

NEAREST_NOTES = 3


class Nearby(NamedTuple):
    note_id: str
    words: tuple[str, ...]  # the question's words that its text has
    keys: tuple[str, ...]  # its keys that are spelt like the question's words


class Reviewed(NamedTuple):
    miss: Miss
    routing: Routing  # today's
    is_answered: bool
    nearest: list[Nearby]


class Review(NamedTuple):
    log: str
    total: int
    misses: list[Reviewed]


def is_loss(session: Session, question: str) -> bool:
    """Return whether nothing scores in the whole fleet, though something could. A `guess` is no loss."""
    is_searchable = session.index.size > 0 if session.search.name == KEYWORD else bool(session.fleet.paths)
    return is_searchable and not session.search.rank(Query(question), 1).matches


def keys_to_log(session: Session, question: str) -> list[str]:
    """The spelling neighbours, less the private layer's: the log is read without `--all` too."""
    neighbours = neighbours_of(session, question)
    return [similar.key for similar in neighbours if not all(map(session.fleet.is_private, similar.note_ids))]


def with_loss(answer: Answer, log: str, keys: list[str], should_log: bool) -> Answer:
    today = time.strftime("%Y-%m-%d")
    recorded, error, notice = log_miss(log, answer.question, keys, today) if should_log else Logged(False)
    loss = Loss(date=today, log=log.replace("\\", "/"), recorded=recorded, error=error)
    said = [notice] if notice else [f"the miss was not logged: {error}"] if error else []
    return replace(answer, loss=loss, notices=(*answer.notices, *said))


def review(session: Session, log: str, most: int | None) -> Review:
    misses = read_log(log)
    reviewed = []
    for miss in misses[:most]:
        routing = session.search.rank(Query(miss.question), 1).routing
        nearest = [] if routing.top else _nearest(session, miss.question)
        reviewed.append(Reviewed(miss, routing, routing.top is not None, nearest))
    return Review(log.replace("\\", "/"), len(misses), reviewed)


def _nearest(session: Session, question: str) -> list[Nearby]:
    """Notes by how many of the question's words they come near: in a passage, or by a key's spelling."""
    asked = session.index.expand(question)
    in_text: dict[str, tuple[str, ...]] = {}
    for match in best_of_each_base(session, asked, TEXT_CHUNKS_PER_RESULT):
        if match.note not in in_text:
            passage = passages_in(session.fleet, match.note)[match.passages[0]]
            held = set(words(" ".join(passage), session.fleet.stopwords))
            in_text[match.note] = tuple(word for word in dict.fromkeys(asked) if word in held)
    keys: dict[str, list[str]] = {}
    reached = {note_id: set(shared) for note_id, shared in in_text.items()}
    for neighbour in neighbours_of(session, question):
        for note_id in neighbour.note_ids:
            keys.setdefault(note_id, []).append(neighbour.key)
            reached.setdefault(note_id, set()).add(neighbour.asked_word)
    best = sorted(reached, key=lambda note_id: -len(reached[note_id]))[:NEAREST_NOTES]
    return [Nearby(note_id, in_text.get(note_id, ()), tuple(keys.get(note_id, ()))) for note_id in best]
