"""The questions that went wrong: how the logged ones fare today, and which notes may answer them."""

import os
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from kbcheck.ask.route import best_of_each_base, neighbours_of
from kbcheck.ask.session import Session
from kbcheck.files.decoding import split_lines
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import question_key
from kbcheck.fleet.gold_editing import GoldWriter
from kbcheck.fleet.gold_file import DECLINES, TAB, trim
from kbcheck.fleet.layout import base_of
from kbcheck.fleet.misses import Miss, log_path, read_log, read_log_text
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.note.words import words
from kbcheck.search.base import Match, Query
from kbcheck.search.keyword_index import Routing
from kbcheck.search.methods import TEXT_CHUNKS_PER_RESULT, Methods, fuse
from kbcheck.search.terms import HIT

MISROUTES_NAME = "kb-misroutes.txt"

_MISROUTE_CELLS = 6
_NEAREST_NOTES = 3  # that `misses` names
_LIKELY_NOTES = 5  # that `gold` offers
_DEPTH = 30  # of each list that those are chosen from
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


def review(session: Session, most: int | None) -> Review:
    """Return what the most frequent misses find today."""
    log = log_path(session.fleet)
    misses = read_log(log)
    reviewed = []
    for miss in misses[:most]:
        routing = session.search.rank(Query(miss.question), 1).routing
        nearest = [] if routing.top else _nearest(session, miss.question)
        reviewed.append(Reviewed(miss, routing, routing.top is not None, nearest))
    return Review(log.replace("\\", "/"), len(misses), reviewed)


def _nearest(session: Session, question: str) -> list[Nearby]:
    """Return the notes that have most of the question's words, in a passage or in a key spelt alike."""
    asked = session.index.expand(question)
    in_text: dict[str, tuple[str, ...]] = {}
    for match, passage in best_of_each_base(session, asked, TEXT_CHUNKS_PER_RESULT):
        if match.note not in in_text:
            held = set(words(" ".join(passage), session.fleet.stopwords))
            in_text[match.note] = tuple(word for word in dict.fromkeys(asked) if word in held)
    keys: dict[str, list[str]] = {}
    reached = {note_id: set(shared) for note_id, shared in in_text.items()}
    for neighbour in neighbours_of(session, question):
        for note_id in neighbour.note_ids:
            keys.setdefault(note_id, []).append(neighbour.key)
            reached.setdefault(note_id, set()).add(neighbour.asked_word)
    best = sorted(reached, key=lambda note_id: -len(reached[note_id]))[:_NEAREST_NOTES]
    return [Nearby(note_id, in_text.get(note_id, ()), tuple(keys.get(note_id, ()))) for note_id in best]


class LikelyNote(NamedTuple):
    note_id: str
    title: str
    found_by: tuple[str, ...]


def likely_notes(methods: Methods, question: str, base: str | None = None) -> list[LikelyNote]:
    """Return the likeliest answers, best first. With `base`, that base's notes come before all others."""
    fleet, query = methods.fleet, Query(question)
    by_keys = methods.keywords.entries(query, _DEPTH)
    # With a table for each base, as `kb` has, the bases would take turns whatever their scores.
    by_text = methods.bm25.entries(query, _DEPTH)[:_DEPTH]
    similar = [] if by_keys else methods.similar_keys.of(words(question, fleet.stopwords))
    by_spelling = [Match(note_id, key.likeness) for key in similar for note_id in key.note_ids]
    fused = fuse([by_keys, by_text, by_spelling])
    fused.sort(key=lambda match: base is not None and base_of(match.note).lower() != base.lower())
    return [
        LikelyNote(match.note, fleet.note(match.note).title, tuple(compress(_WAYS, match.ranks)))
        for match in fused[:_LIKELY_NOTES]
    ]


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


def read_backlog(methods: Methods, gold: GoldWriter) -> Backlog:
    """Return the questions of the miss log and of the log of misroutes, each once."""
    fleet, log = methods.fleet, log_path(methods.fleet)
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
            routing = methods.own.rank(Query(logged.question), 1).routing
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
