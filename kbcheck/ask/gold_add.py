"""Grow a fleet's gold: offer the likely answers to a question, and write the row that someone chose."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import query_for
from kbcheck.errors import GoldError, UsageError
from kbcheck.files.decoding import split_lines
from kbcheck.files.disk import read_file
from kbcheck.files.paths import is_within, name_of, parent, tidy_path
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import (
    GOLD_NAME,
    GoldRow,
    as_written,
    describe_unknown,
    find_gold_paths,
    question_key,
    read_gold,
    resolve_answer,
)
from kbcheck.fleet.gold_editing import empty_gold, first_gold_path, name_in_config, sound_rows, with_row
from kbcheck.fleet.gold_file import DECLINES, TAB, parse_gold, trim
from kbcheck.fleet.layout import base_of, stem_of
from kbcheck.fleet.misses import log_path, one_line, read_log, read_log_text
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.note.words import words
from kbcheck.search.base import Match, Query
from kbcheck.search.fusion import fuse
from kbcheck.search.keywords import Routing
from kbcheck.search.methods import Methods
from kbcheck.search.similar import SimilarKeys
from kbcheck.search.terms import HIT

_OFFERED = 5
_DEPTH = 30
_WAYS = ("keys", "text", "a key spelt alike")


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


def notes_named(fleet: Fleet, typed: str) -> tuple[str, ...]:
    """The ids in `a|b`, or none for `-`. Raises UsageError."""
    if typed.strip() in DECLINES:
        return ()
    parts = [part.strip() for part in typed.split("|") if part.strip()]
    if not parts:
        raise UsageError("the answer is empty; name a note, or give `-` if no note should answer")
    return tuple(dict.fromkeys(_note_named(fleet, part) for part in parts))


def _note_named(fleet: Fleet, typed: str) -> str:
    """Return the note with this path from where the user stands, this id, or this file name alone."""
    is_file = os.path.isfile(typed)
    note_id = fleet.id_at(fleet.workspace.relative(typed)) if is_file else None
    note_id = note_id or resolve_answer(fleet, tidy_path(typed))
    if note_id in fleet.paths:
        return note_id
    if fleet.is_private(note_id) and not fleet.workspace.include_private:
        raise UsageError(f"`{typed}` is in the private layer; to name it in the gold file, add --all")
    if is_file:
        raise UsageError(f"{typed} is not one of the fleet's notes")
    wanted = tidy_path(typed).lower()
    namesakes = [
        other for other in fleet.paths if wanted in (stem_of(other).lower(), other.rpartition("/")[2].lower())
    ]
    if len(namesakes) > 1:
        raise UsageError(f"several notes are called `{typed}`, such as {namesakes[0]} and {namesakes[1]}")
    if not namesakes:
        raise UsageError(describe_unknown(fleet, note_id))
    return namesakes[0]


class AddedRow(NamedTuple):
    path: str  # as the user would type it
    line: int
    question: str
    answers: tuple[str, ...]
    is_new: bool  # False where the row was there already


def tidy_question(typed: str) -> str:
    """Return the question on one line. Raises UsageError if it is empty or too long."""
    question = " ".join(one_line(typed).split())
    if not any(map(str.isalnum, question)):
        raise UsageError("the question has no words")
    if len(question) >= MAX_QUESTION_CHARS:
        raise UsageError(f"the question is over the limit of {MAX_QUESTION_CHARS - 1:,} characters")
    return question


def _key_of(question: str) -> str:
    """Return the question's key without the `'` that keeps a row from being a formula."""
    return question_key(question.removeprefix("'"))


class GoldWriter:
    """Adds rows to the file that was `named`, or to the fleet's. Raises GoldError if a file is faulty."""

    def __init__(self, fleet: Fleet, named: str | None = None) -> None:
        self._fleet = fleet
        self._workspace = workspace = fleet.workspace
        self._paths = find_gold_paths(fleet)
        self._named = None if named is None else workspace.relative(named)
        self._known: dict[str, GoldRow] = {}
        for path in filter(None, [*self._paths, self._named]):
            self._learn(path, self._read(path))

    def row_for(self, question: str) -> GoldRow | None:
        return self._known.get(_key_of(question))

    def add(self, question: str, answers: tuple[str, ...]) -> AddedRow:
        """Write the row and return it. `answers` are note ids, or none for a question to decline."""
        workspace, path = self._workspace, self._file_for(answers)
        shown, committed = workspace.shown(path), self._committed(path)
        with changing(workspace.absolute(path), shown) as file:
            data = self._read(path)
            self._learn(path, data)
            if (known := self.row_for(question)) is not None:
                return self._already_there(known, answers)
            edited, line = with_row(data, question, self._spelt(answers, data), committed, shown)
            file.write(edited)
        if not self._paths and self._named is None:
            name_in_config(self._fleet)
            self._paths.append(path)
        elif path not in self._paths and not self._is_found(path, edited):
            workspace.notice(f"the gate does not read {shown} until `gold:` in the config names it")
        self._learn(path, edited)
        return AddedRow(shown, line, question, answers, True)

    def _already_there(self, known: GoldRow, answers: tuple[str, ...]) -> AddedRow:
        shown = self._workspace.shown(known.path)
        if set(answers) <= set(known.answers) and bool(answers) == bool(known.answers):
            return AddedRow(shown, known.line, known.question, known.answers, False)
        reason = f"this question is already there, with the answer `{'|'.join(known.answers) or '-'}`"
        raise GoldError(shown, known.line, f"{reason}; edit that row to change it", as_typed=True)

    def _file_for(self, answers: Sequence[str]) -> str:
        """A gold file inside the answer's base, else the one nearest to the fleet's root."""
        if self._named is not None or not self._paths:
            return self._named or first_gold_path(self._fleet)
        home = self._fleet.bases[base_of(answers[0])].directory if answers else self._fleet.root

        def distance(path: str) -> tuple[bool, int, bool]:
            return not is_within(parent(path), home), path.count("/"), name_of(path).lower() != GOLD_NAME

        return min(self._paths, key=distance)

    def _is_found(self, path: str, data: bytes) -> bool:
        return path in find_gold_paths(self._fleet.patched({path: data}))

    def _spelt(self, answers: Sequence[str], data: bytes) -> list[str]:
        """Return the answers with or without the base's name, as the file has them. `kb` needs the name."""
        fleet = self._fleet
        written = [answer.path for row in parse_gold(data).rows for answer in row.answers]
        if written:
            is_short = all(as_written(fleet, resolve_answer(fleet, path)) == path for path in written)
        else:
            is_short = not fleet.root and not fleet.is_read_by_kb
        return [as_written(fleet, note_id) if is_short else note_id for note_id in answers]

    def _read(self, path: str) -> bytes:
        full = self._workspace.absolute(path)
        if os.path.islink(full):
            raise GoldError(self._workspace.shown(path), None, "is a link, not a file", as_typed=True)
        data = read_file(full, shown=self._workspace.shown(path)) if os.path.exists(full) else b""
        return data or empty_gold(path)

    def _learn(self, path: str, data: bytes) -> None:
        sound_rows(data, self._workspace.shown(path))
        gold = read_gold(self._fleet, path, data)
        self._known.update({_key_of(row.question): row for row in (*gold.rows, *gold.skipped)})

    def _committed(self, path: str) -> set[str]:
        """The questions that the file has in the last commit."""
        repository = self._workspace.repository
        data = repository.run("cat-file", "blob", f"HEAD:{path}", allow=(0, 128)) if repository else b""
        return {row.question for row in parse_gold(data).rows}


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
        if (known := merged.get(identity := _key_of(logged.question))) is not None:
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
