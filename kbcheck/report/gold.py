"""What `gold add` and `gold review` say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.index.arithmetic import HIT
from kbcheck.index.keywords import Routing
from kbcheck.labelling.answers import LikelyNote
from kbcheck.labelling.gold_writer import AddedRow
from kbcheck.labelling.logged import Backlog, LoggedQuestion
from kbcheck.report.terminal import Line, plural

CHOICES = (
    "Type the number or the path of the note that answers it, or `-` if no note should. "
    "`r` rewords it, Enter skips it and `q` quits."
)
PRIVACY = (
    "People really asked these, and the gold file is committed: reword any that holds something private."
)

_LISTED = 20


def likely_lines(likely: Sequence[LikelyNote]) -> Iterator[Line]:
    if not likely:
        yield "  No note shares a word with this question."
    for number, (note_id, title, found_by) in enumerate(likely, 1):
        yield [
            f"  {number}  ",
            (note_id, "bold"),
            f"  {title}" * bool(title),
            (f"  ({_by(found_by)})", "dim"),
        ]


def added_lines(row: AddedRow, today: Routing) -> Iterator[Line]:
    outcome = ("Added to ", "green") if row.is_new else "Already in "
    yield [outcome, f"{row.path}:{row.line}: {row.question} -> {'|'.join(row.answers) or '-'}"]
    yield f"  {_fate(row.answers, today)}"


def question_lines(logged: LoggedQuestion, number: int, total: int) -> Iterator[Line]:
    yield ""
    yield [(f"[{number}/{total}] ", "dim"), (logged.question, "bold")]
    yield [(f"  {_history(logged)}", "dim")]


def answered_lines(answered: Sequence[LoggedQuestion]) -> Iterator[Line]:
    yield f"{plural(len(answered), 'logged miss finds', 'logged misses find')} a note today:"
    yield from (f"  {one.question} -> {one.answer}" for one in answered[:_LISTED])
    yield from _more(len(answered))


def backlog_lines(backlog: Backlog, shows_questions: bool) -> Iterator[Line]:
    """For a run that nobody can answer."""
    yield f"{plural(len(backlog.waiting), 'logged question waits', 'logged questions wait')} for review."
    if shows_questions:
        yield from (f"  {one.question}  ({_history(one)})" for one in backlog.waiting[:_LISTED])
        yield from _more(len(backlog.waiting))
    if backlog.waiting:
        yield "Nothing was added. Run this in a terminal, or add one with `kbcheck gold add QUESTION NOTE`."
    if backlog.answered:
        found = plural(len(backlog.answered), "logged miss finds", "logged misses find")
        yield f"{found} a note today; --drop-answered takes such misses out of the log."


def dropped_line(count: int) -> str:
    return f"Dropped {plural(count, 'question')} from the miss log."


def review_summary(added: int, left: int) -> str:
    return f"Added {plural(added, 'row')}; {plural(left, 'question is', 'questions are')} left to review."


def _fate(answers: Sequence[str], today: Routing) -> str:
    is_hit = today.verdict == HIT
    if not answers:
        if is_hit:
            return f"Today {today.top} answers it with confidence; look for a key there that is too broad."
        return "Today no note answers it with confidence, and the gate will keep it so."
    if today.top in answers and is_hit:
        return "Today it finds that note, and the gate will keep it so."
    found = "that note, but only as a guess" if today.top in answers else today.top or "no note"
    return f"Today it finds {found}. `kbcheck --fix-suggest` looks for keys that would mend that."


def _history(logged: LoggedQuestion) -> str:
    parts = [f"asked {plural(logged.times, 'time')}, last on {logged.last}"]
    if logged.misroute:
        parts.append(f"went to {logged.misroute.chosen} and belongs to {logged.misroute.owner or 'no agent'}")
    else:
        parts.append("found nothing")
    return "; ".join([*parts, f"today it finds {logged.answer}"] if logged.answer else parts)


def _by(ways: Sequence[str]) -> str:
    return "by " + " and ".join(ways)


def _more(count: int) -> list[str]:
    return [f"  and {count - _LISTED:,} more"] if count > _LISTED else []
