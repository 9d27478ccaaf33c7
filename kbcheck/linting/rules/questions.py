"""Rules about gold rows, and about the aliases that questions gain."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbcheck.fleet.aliases import Pair, read_alias_pairs
from kbcheck.fleet.gold import (
    Gold,
    GoldRow,
    advise_on_unknown,
    as_written,
    find_gold_paths,
    question_key,
    read_gold,
)
from kbcheck.fleet.gold_file import parse_gold
from kbcheck.fleet.records import every_record
from kbcheck.linting.rule import IF_RENAMED, FileView, LintContext, NoteView, Options, Problem
from kbcheck.note.model import DEAD, PHRASE, Span
from kbcheck.note.words import tokens, words


def accepted_questions(fleet_view: LintContext) -> set[str]:
    """Return the questions of every record, by `question_key`."""
    trades = (trade for record in every_record(fleet_view.fleet.snapshot) for trade in record.trades)
    return {question_key(trade.question) for trade in trades if trade.question}


def gold_paths(fleet_view: LintContext) -> list[str]:
    """Those that the snapshot holds."""
    fleet, held = fleet_view.fleet, []
    for path in find_gold_paths(fleet):
        if fleet.snapshot.has(path):
            held.append(path)
        elif not os.path.exists(fleet.workspace.absolute(path)):
            fleet.workspace.notice(
                f"the config names the gold file {fleet.workspace.shown(path)}, which is missing"
            )
    return held


def gold_files(fleet_view: LintContext) -> dict[str, Gold]:
    return {path: read_gold(fleet_view.fleet, path) for path in fleet_view.shared(gold_paths)}


def bad_gold_row(view: FileView, options: Options) -> Iterator[Problem]:
    """K08: a gold row that cannot be graded, or that another row contradicts."""
    gold = view.fleet_view.shared(gold_files)[view.path]
    for fault in gold.faults:
        reason, _, advice = fault.detail.partition("; ")
        advice = advice or "mend it; the eval and the gate refuse a faulty gold file"
        yield Problem(Span(*fault[2:]), reason, advice, subject=fault.cause)
    for row, note_id, span in gold.unknown:
        if _is_accepted(view.fleet_view, row):
            continue
        advice = (
            view.fleet_view.shared(_advice, note_id) or "name the note that answers it, or `-` if none should"
        )
        message = f"`{as_written(view.fleet_view.fleet, note_id)}` names no note"
        hint = f" {IF_RENAMED.capitalize()}" if advice.endswith("?") else f"; {IF_RENAMED}"
        yield Problem(span, message, advice + hint, subject=f"{row.question} -> {note_id}")
    yield from _contradictions(view)


def _is_accepted(fleet_view: LintContext, row: GoldRow) -> bool:
    """The commit that deletes a note with the gate's consent must not fail here, nor the next one."""
    return question_key(row.question) in fleet_view.shared(accepted_questions)


def _advice(fleet_view: LintContext, note_id: str) -> str | None:
    return advise_on_unknown(fleet_view.fleet, note_id) if fleet_view.can_afford_spelling() else None


def _contradictions(view: FileView) -> Iterator[Problem]:
    pairs = [
        pair
        for pair in view.fleet_view.shared(_contradicting_rows)
        if view.path in (pair[0].path, pair[1].path)
    ]
    if not pairs:
        return
    fleet = view.fleet_view.fleet
    spans = {
        row.span.line: row.span
        for row in parse_gold(fleet.snapshot.read(view.path), fleet.workspace.json_cache).rows
    }
    for earlier, later in pairs:
        row, other = (later, earlier) if later.path == view.path else (earlier, later)
        place = (
            f"line {other.line}"
            if other.path == row.path
            else f"{fleet.workspace.shown(other.path)}:{other.line}"
        )
        yield Problem(
            spans[row.line],
            f"the same question is {_fate(other)} at {place}, and {_fate(row)} here",
            "keep one row; if either note will do, join the paths with `|`",
            subject=row.question,
        )


def _contradicting_rows(fleet_view: LintContext) -> list[tuple[GoldRow, GoldRow]]:
    """Rows that no single answer satisfies together with the first row of the same question."""
    firsts: dict[str, GoldRow] = {}
    pairs = []
    for gold in fleet_view.shared(gold_files).values():
        faulty = {unknown.row for unknown in gold.unknown}
        for row in gold.rows:
            if row not in faulty:
                first = firsts.setdefault(question_key(row.question), row)
                if first.answers != row.answers and set(first.answers).isdisjoint(row.answers):
                    pairs.append((first, row))
    return pairs


def _fate(row: GoldRow) -> str:
    return f"answered by `{row.answers[0]}`" if row.answers else "to be declined"


def gold_leak(view: NoteView, options: Options) -> Iterator[Problem]:
    """K09: a gold question that was pasted in as a key of its own answer."""
    if rows := view.fleet_view.shared(_rows_by_answer).get(view.id):
        questions = {" ".join(tokens(row.question)): row for row in reversed(rows)}
        for key in view.note.keys:
            if key.kind != DEAD and (row := questions.get(" ".join(tokens(key.text)))):
                place = f"{view.fleet_view.fleet.workspace.shown(row.path)}:{row.line}"
                yield Problem(
                    key.span,
                    f"`{key.text}` is the gold question at {place}, word for word, so that row proves little",
                    "reword the question as someone else would ask it, or cut the key to its telling words",
                    key,
                )


def _rows_by_answer(fleet_view: LintContext) -> dict[str, list[GoldRow]]:
    found: dict[str, list[GoldRow]] = {}
    for gold in fleet_view.shared(gold_files).values():
        for row in gold.rows:
            for note_id in row.answers:
                found.setdefault(note_id, []).append(row)
    return found


_SHAPE = "write it as `alias = canonical`, or start a comment with `#`"
_DROPPED = "no word is left once stopwords, symbols and single letters are dropped"


def bad_alias(view: FileView, options: Options) -> Iterator[Problem]:
    """K07: an alias line that does nothing."""
    for pair in read_alias_pairs(view.fleet_view.fleet.snapshot, view.path):
        if fault := _fault(view.fleet_view, pair):
            part, message, advice = fault
            column = (pair.text.index if part is pair.key else pair.text.rindex)(part) + 1
            subject = pair.key if pair.value is None else f"{pair.key} = {pair.value}"
            yield Problem(Span(pair.line, column, column + len(part)), message, advice, subject=subject)


def _fault(fleet_view: LintContext, pair: Pair) -> tuple[str, str, str] | None:
    """The faulty part of the line, what is wrong with it, and what to do."""
    alias, canonical = pair.key, pair.value
    if canonical is None:
        return alias, "the line has no `=`, so it is skipped", _SHAPE
    if not alias or not canonical:
        return pair.text.strip(), f"nothing stands {'after' if alias else 'before'} the `=`", _SHAPE
    if (comment := canonical.replace("\t", " ").find(" # ")) > 0:
        message = "a comment after an alias is read as words to add to the question"
        return canonical[comment + 1 :], message, "move it to a line of its own"
    trigger, adds = words(alias, fleet_view.fleet.stopwords), words(canonical, fleet_view.fleet.stopwords)
    if not trigger:
        return alias, f"`{alias}` can never match: {_DROPPED}", "spell it out, or remove the line"
    if len(trigger) > 1 and (", " in alias or ";" in alias or "|" in alias):
        message = f"`{alias}` is read as the one phrase `{' '.join(trigger)}`"
        return alias, message, "give each alias a line of its own"
    if not adds:
        return canonical, f"`{canonical}` adds nothing: {_DROPPED}", "lead it to a key, or remove the line"
    if len(trigger) == 1 and set(adds) == set(trigger):
        message = f"`{canonical}` adds nothing: both sides are read as `{adds[0]}`"
        return canonical, message, "remove the line; case and accents are already set aside"
    if not any(map(fleet_view.index.postings.get, adds)) and not _is_in_a_phrase(
        fleet_view, (*trigger, *adds), adds
    ):
        message = f"`{alias}` leads to `{canonical}`, which no note has in its keys, title or file name"
        return canonical, message, "lead it to a key, add that key to a note, or remove the line"
    return None


def _is_in_a_phrase(fleet_view: LintContext, asked: tuple[str, ...], adds: tuple[str, ...]) -> bool:
    # The index answers the usual case; only the rest costs a reading of every note.
    matched = {word for _, phrase in fleet_view.index.phrases_in(asked) for word in phrase.split()}
    return not matched.isdisjoint(adds) or not fleet_view.shared(_phrase_words).isdisjoint(adds)


def _phrase_words(fleet_view: LintContext) -> set[str]:
    notes = map(fleet_view.fleet.note, fleet_view.fleet.paths)
    return {word for note in notes for key in note.keys if key.kind == PHRASE for word in key.words}
