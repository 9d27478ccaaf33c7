"""What a recall loss is, and how the logged ones fare today."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbcheck.ask.grading import query_for
from kbcheck.ask.results import Answer, Loss
from kbcheck.ask.route import best_of_each_base, neighbours_of
from kbcheck.ask.session import Session
from kbcheck.files.decoding import split_lines
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import (
    GoldRow,
    question_key,
)
from kbcheck.fleet.gold_editing import (
    GoldWriter,
)
from kbcheck.fleet.gold_file import DECLINES, TAB, trim
from kbcheck.fleet.layout import base_of
from kbcheck.fleet.misses import Logged, Miss, log_miss, log_path, read_log, read_log_text
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.note.words import words
from kbcheck.search.base import KEYWORD, Match, Query
from kbcheck.search.keywords import Routing
from kbcheck.search.methods import TEXT_CHUNKS_PER_RESULT, Methods, fuse
from kbcheck.search.similar import SimilarKeys
from kbcheck.search.terms import HIT
from kbcheck.search.text import passages_in

NEAREST_NOTES = 3
_OFFERED = 5
_DEPTH = 30
_WAYS = ("keys", "text", "a key spelt alike")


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


class LikelyNote(NamedTuple):
    note_id: str
    title: str
    found_by: tuple[str, ...]


class AnswerFinder:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._methods = Methods(fleet)

    def route(self, question: str, answers: Sequence[str] = ()) -> Routing:
        """Return what the fleet's own search makes of the question, asked as the gate will ask it."""
        search = self._methods.open(self._fleet.settings.search)
        return search.rank(query_for(GoldRow(question, tuple(answers))), 1).routing

    def likely(self, question: str, base: str | None = None) -> list[LikelyNote]:
        """Return the likeliest answers, best first. With `base`, that base's notes come before all others."""
        fleet, query = self._fleet, Query(question)
        by_keys = self._methods.keywords.entries(query, _DEPTH)
        # With a table for each base, as `kb` has, the bases would take turns whatever their scores.
        by_text = self._methods.bm25.entries(query, _DEPTH)[:_DEPTH]
        similar = [] if by_keys else SimilarKeys(fleet).of(words(question, fleet.stopwords))
        by_spelling = [Match(note_id, key.likeness) for key in similar for note_id in key.note_ids]
        fused = fuse([by_keys, by_text, by_spelling])
        fused.sort(key=lambda match: base is not None and base_of(match.note).lower() != base.lower())
        return [
            LikelyNote(
                match.note,
                fleet.note(match.note).title,
                tuple(way for way, rank in zip(_WAYS, match.ranks, strict=True) if rank),
            )
            for match in fused[:_OFFERED]
        ]


MISROUTES_NAME = "kb-misroutes.txt"

_MISROUTE_CELLS = 6


class Misroute(NamedTuple):
    chosen: str
    owner: str | None  # the agent that should have been chosen; None if none should


class LoggedQuestion(NamedTuple):
    question: str
    times: int
    last: str
    missed_as: tuple[str, ...]  # its spellings in the miss log
    misroute: Misroute | None
    answer: str | None = None  # the note that is a hit for it today


class Backlog(NamedTuple):
    """The logged questions by what is left to do. Each list has the most frequent first."""

    log: str  # the miss log's absolute path
    waiting: list[LoggedQuestion]
    answered: list[LoggedQuestion]  # misses that now have a hit
    in_gold: list[LoggedQuestion]


def read_backlog(fleet: Fleet, finder: AnswerFinder, gold: GoldWriter) -> Backlog:
    log = log_path(fleet)
    misses = [
        LoggedQuestion(miss.question, miss.times, miss.last, (miss.question,), None) for miss in read_log(log)
    ]
    merged: dict[str, LoggedQuestion] = {}
    for logged in (*misses, *_misroutes(fleet, os.path.join(os.path.dirname(log), MISROUTES_NAME))):
        if (known := merged.get(identity := question_key(logged.question))) is not None:
            logged = known._replace(
                times=known.times + logged.times,
                last=max(known.last, logged.last),
                missed_as=known.missed_as + logged.missed_as,
                misroute=known.misroute or logged.misroute,
            )
        merged[identity] = logged
    backlog = Backlog(log, [], [], [])
    for logged in sorted(merged.values(), key=lambda logged: (-logged.times, logged.question)):
        if gold.row_for(logged.question):
            backlog.in_gold.append(logged)
        elif len(logged.question) < MAX_QUESTION_CHARS and any(map(str.isalnum, logged.question)):
            routing = finder.route(logged.question)
            logged = logged._replace(answer=routing.top if routing.verdict == HIT else None)
            (backlog.answered if logged.answer and not logged.misroute else backlog.waiting).append(logged)
    return backlog


def _misroutes(fleet: Fleet, path: str) -> Iterator[LoggedQuestion]:
    """Yield the rows. Each has a count, two days, the agent chosen, the right one, the question, and why."""
    faulty = []
    for number, line in enumerate(split_lines(read_log_text(path)), 1):
        cells = [trim(cell) for cell in line.split(TAB)]
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < _MISROUTE_CELLS or not cells[0].isdecimal() or not cells[5]:
            faulty.append(number)
            continue
        times, _, last, chosen, owner, question = cells[:_MISROUTE_CELLS]
        misroute = Misroute(chosen, None if owner in DECLINES or not owner else owner)
        yield LoggedQuestion(question, int(times[:18]), last, (), misroute)
    if faulty:
        shown = fleet.workspace.shown(fleet.workspace.relative(path))
        more = f" and {len(faulty) - 1:,} more like it" if len(faulty) > 1 else ""
        fleet.workspace.notice(
            f"{shown}:{faulty[0]}: skipped this line{more}; a row is a count, two dates, two agents "
            "and a question, with tabs between them"
        )
