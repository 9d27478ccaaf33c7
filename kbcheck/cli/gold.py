"""`kbcheck gold add QUESTION [NOTE | -]` and `kbcheck gold review [ROOT]`."""

import argparse
import os
import sys
from collections.abc import Sequence

from kbcheck.ask.grading import query_for
from kbcheck.ask.missed import Backlog, LikelyNote, LoggedQuestion, likely_notes, read_backlog
from kbcheck.cli.options import add_fleet_flags, open_workspace
from kbcheck.errors import PASSED, GoldError, UsageError
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.gold_editing import GoldWriter, notes_named, tidy_question
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.misses import drop_misses
from kbcheck.report.answers import (
    CHOICES,
    PRIVACY,
    added_lines,
    answered_lines,
    backlog_lines,
    dropped_line,
    likely_lines,
    question_lines,
    review_summary,
)
from kbcheck.report.formats import fit_to_show
from kbcheck.report.terminal import Prompts, Terminal, is_in_ci, show_error, show_notices
from kbcheck.search.methods import Methods

_PATIENCE_SECONDS = 15 * 60  # choosing an answer may take some reading


def configure_gold(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "kbcheck gold add QUESTION [NOTE | -] [options]\n       kbcheck gold review [ROOT] [options]"
    )
    add = parser.add_argument
    add("action", choices=("add", "review"), help="add one question, or go through the logged ones")
    add("first", nargs="?", metavar="QUESTION", help="in quotes, as someone would ask it")
    add("note", nargs="?", metavar="NOTE", help="the note that answers it (default: choose from a list)")
    add("--root", metavar="DIRECTORY", help="the fleet (default: the one here)")
    add("--gold", metavar="FILE", help="the file to add to (default: the fleet's, or a new gold.tsv)")
    add("--drop-answered", action="store_true", help="review: drop misses that now find a note, unasked")
    add_fleet_flags(parser)


def gold_command(arguments: argparse.Namespace) -> int:
    is_review = arguments.action == "review"
    if is_review and arguments.note is not None:
        raise UsageError("`gold review` takes one directory at most")
    if not is_review and arguments.first is None:
        raise UsageError('give the question in quotes: kbcheck gold add "QUESTION" [NOTE | -]')
    if not is_review and arguments.drop_answered:
        raise UsageError("--drop-answered goes with `gold review`")
    root = arguments.root or (arguments.first if is_review else None)
    near = root or next(filter(os.path.isfile, [arguments.note or "", arguments.gold or ""]), ".")
    with open_workspace(near, arguments) as workspace:
        dialogue = _GoldDialogue(open_fleet(workspace, root, near), arguments.gold)
        if is_review:
            dialogue.review(arguments.drop_answered)
        else:
            dialogue.add(tidy_question(arguments.first), arguments.note)
        show_notices(workspace.notices)
    return PASSED


class _GoldDialogue:
    def __init__(self, fleet: Fleet, gold_file: str | None) -> None:
        self._fleet = fleet
        self._gold = GoldWriter(fleet, gold_file)
        self._methods = Methods(fleet)
        self._prompts = Prompts(_PATIENCE_SECONDS)
        # What leads up to a prompt goes where the prompt does, even if stdout is redirected.
        self._screen = Terminal(sys.stderr if self._prompts.can_ask else sys.stdout)

    def add(self, question: str, note: str | None) -> None:
        if note is not None:
            self._write(question, notes_named(self._fleet, note))
        elif known := self._gold.row_for(question):
            self._write(question, known.answers)
        elif self._prompts.can_ask:
            self._screen.show([CHOICES])
            if not self._choose(question, None):
                self._screen.show(["Nothing was added."])
        else:
            self._screen.show(likely_lines(fit_to_show(likely_notes(self._methods, question), [self._fleet])))
            raise UsageError(
                "nothing was added, as there is no terminal to choose in; "
                "run this again with the note after the question, or with `-` if no note should answer it"
            )

    def review(self, drops_answered: bool) -> None:
        backlog = read_backlog(self._methods, self._gold)
        if not backlog.waiting and not backlog.answered and not backlog.in_gold:
            shown = self._fleet.workspace.shown(self._fleet.workspace.relative(backlog.log))
            Terminal().show([f"Nothing to review: no question is logged in {shown} or in kb-misroutes.txt."])
            return
        backlog = self._without_answered(backlog, drops_answered)
        if not self._prompts.can_ask:
            # A CI log is no place for people's questions.
            Terminal().show(backlog_lines(backlog, shows_questions=not is_in_ci()))
            return
        waiting = sorted([*backlog.waiting, *backlog.answered], key=lambda logged: -logged.times)
        self._screen.show([PRIVACY, CHOICES] if waiting else [])
        added = 0
        for number, logged in enumerate(waiting, 1):
            self._screen.show(question_lines(logged, number, len(waiting)))
            if self._choose(logged.question, logged.misroute.owner if logged.misroute else None):
                added += 1
                _drop(backlog, [logged])
            if not self._prompts.can_ask:
                break
        Terminal().show(["", review_summary(added, len(waiting) - added)])

    def _without_answered(self, backlog: Backlog, is_agreed: bool) -> Backlog:
        """Drop the answered misses if the user agrees, and those that the gold file now keeps track of."""
        if not is_agreed and not self._prompts.can_ask:
            return backlog
        if backlog.answered and not is_agreed:
            self._screen.show(answered_lines(backlog.answered))
            is_agreed = self._prompts.confirm("Drop these from the log? If not, they are reviewed too.")
        done = [*backlog.in_gold, *backlog.answered] if is_agreed else backlog.in_gold
        if dropped := _drop(backlog, done):
            Terminal().show([dropped_line(dropped)])
        return backlog._replace(answered=[]) if is_agreed else backlog

    def _choose(self, question: str, base: str | None) -> bool:
        """Ask for the question's answer, and return whether a row was written."""
        likely = self._offer(question, base)
        while (typed := self._prompts.ask("Answer:")) and typed.lower() not in ("s", "skip"):
            try:
                if typed.lower() in ("q", "quit"):
                    self._prompts.can_ask = False
                elif typed.lower() in ("r", "reword"):
                    question = tidy_question(self._prompts.ask("New wording:") or question)
                    likely = self._offer(question, base)
                else:
                    self._write(question, self._picked(typed, likely))
                    return True
            except (UsageError, GoldError) as error:
                show_error(str(error))
        return False

    def _offer(self, question: str, base: str | None) -> list[LikelyNote]:
        likely = likely_notes(self._methods, question, base)
        self._screen.show(likely_lines(likely))
        return likely

    def _picked(self, typed: str, likely: Sequence[LikelyNote]) -> tuple[str, ...]:
        numbers = typed.replace(",", " ").replace("|", " ").split()
        if not numbers or not all(map(str.isdecimal, numbers)):
            return notes_named(self._fleet, typed)
        listed = {str(number): note.note_id for number, note in enumerate(likely, 1)}
        if unlisted := [number for number in numbers if number not in listed]:
            raise UsageError(f"no note in the list has the number {unlisted[0]}")
        return tuple(listed[number] for number in dict.fromkeys(numbers))

    def _write(self, question: str, answers: tuple[str, ...]) -> None:
        row = self._gold.add(tidy_question(question), answers)
        today = self._methods.own.rank(query_for(GoldRow(question, answers)), 1).routing
        Terminal().show(added_lines(row, today, self._fleet.settings.search))


def _drop(backlog: Backlog, done: Sequence[LoggedQuestion]) -> int:
    if missed := [question for logged in done for question in logged.missed_as]:
        drop_misses(backlog.log, missed)
    return len(missed)
