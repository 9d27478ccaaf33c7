"""The questions in a fleet's two logs that gold does not have yet."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.files.decoding import split_lines
from kbcheck.fleet.fleet import Fleet
from kbcheck.gold.cells import DECLINES, TAB, trim
from kbcheck.index.arithmetic import HIT
from kbcheck.labelling.answers import AnswerFinder
from kbcheck.labelling.gold_writer import GoldWriter, same_question
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.misses.log import log_path, read_log, read_log_text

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
    """Each list has the most frequent first."""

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
    for one in (*misses, *_misroutes(fleet, os.path.join(os.path.dirname(log), MISROUTES_NAME))):
        if (known := merged.get(identity := same_question(one.question))) is not None:
            one = known._replace(
                times=known.times + one.times,
                last=max(known.last, one.last),
                missed_as=known.missed_as + one.missed_as,
                misroute=known.misroute or one.misroute,
            )
        merged[identity] = one
    backlog = Backlog(log, [], [], [])
    for one in sorted(merged.values(), key=lambda one: (-one.times, one.question)):
        if gold.row_for(one.question):
            backlog.in_gold.append(one)
        elif len(one.question) < MAX_QUESTION_CHARS and any(map(str.isalnum, one.question)):
            routing = finder.route(one.question)
            one = one._replace(answer=routing.top if routing.verdict == HIT else None)
            (backlog.answered if one.answer and not one.misroute else backlog.waiting).append(one)
    return backlog


def _misroutes(fleet: Fleet, path: str) -> Iterator[LoggedQuestion]:
    """A row is: count, first day, last day, the agent chosen, the right agent, the question, and why."""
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
        more = f" and {len(faulty) - 1:,} more like it" * (len(faulty) > 1)
        fleet.workspace.notice(
            f"{shown}:{faulty[0]}: skipped this line{more}; a row is a count, two dates, two agents "
            "and a question, with tabs between them"
        )
