"""Rules about gold rows, and about the aliases that questions gain."""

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
from kbcheck.fleet.records import every_record, sealed
from kbcheck.linting.rule import (
    ERROR,
    IF_RENAMED,
    INFO,
    WARNING,
    FileView,
    Finding,
    LintContext,
    NoteView,
    Options,
    rule,
)
from kbcheck.note.model import DEAD, PHRASE, Span
from kbcheck.note.words import tokens, words


def _accepted_questions(context: LintContext) -> set[str]:
    """Return the questions of every record, by `question_key`."""
    trades = (trade for record in every_record(context.fleet.snapshot) for trade in record.trades)
    return {question_key(trade.question) for trade in trades if trade.question}


def gold_paths(context: LintContext) -> list[str]:
    """Return the gold files that the snapshot holds."""
    fleet, held = context.fleet, []
    for path in find_gold_paths(fleet):
        if fleet.snapshot.has(path):
            held.append(path)
        elif not os.path.exists(fleet.workspace.absolute(path)):
            fleet.workspace.notice(
                f"the config names the gold file {fleet.workspace.shown(path)}, which is missing"
            )
    return held


def _gold_files(context: LintContext) -> dict[str, Gold]:
    return {path: read_gold(context.fleet, path) for path in context.shared(gold_paths)}


@rule("K08", "bad-gold-row", ERROR, reads="gold")
def bad_gold_row(view: FileView, options: Options) -> Iterator[Finding]:
    """Report a gold row that cannot be graded, or that another row contradicts."""
    gold = view.context.shared(_gold_files)[view.path]
    for fault in gold.faults:
        advice = fault.advice or "mend it; the eval and the gate refuse a faulty gold file"
        yield Finding(fault.span, fault.detail, advice, subject=fault.cause)
    for row, note_id, span in gold.unknown:
        # The commit that deletes a note with the gate's consent must not fail here, nor the next one.
        key = question_key(row.question)
        if view.context.shared(_accepted_questions).isdisjoint((key, sealed(key))):
            message = f"`{as_written(view.context.fleet, note_id)}` names no note"
            advice = view.context.shared(_advice, note_id)
            yield Finding(span, message, advice, subject=f"{row.question} -> {note_id}")
    yield from _contradictions(view)


def _advice(context: LintContext, note_id: str) -> str:
    hint = advise_on_unknown(context.fleet, note_id, IF_RENAMED.capitalize())
    return hint or f"name the note that answers it, or `-` if none should; {IF_RENAMED}"


def _contradictions(view: FileView) -> Iterator[Finding]:
    fleet = view.context.fleet
    for earlier, later in view.context.shared(_contradicting_rows):
        row, other = (later, earlier) if later.path == view.path else (earlier, later)
        if row.path != view.path:
            continue
        where = "line " if other.path == row.path else f"{fleet.workspace.shown(other.path)}:"
        yield Finding(
            view.context.shared(_question_spans, view.path)[row.line],
            f"the same question is {_fate(other)} at {where}{other.line}, and {_fate(row)} here",
            "keep one row; if either note will do, join the paths with `|`",
            subject=row.question,
        )


def _question_spans(context: LintContext, path: str) -> dict[int, Span]:
    rows = parse_gold(context.fleet.snapshot.read(path), context.fleet.workspace.json_cache).rows
    return {row.span.line: row.span for row in rows}


def _contradicting_rows(context: LintContext) -> list[tuple[GoldRow, GoldRow]]:
    """Return each row that disagrees with the first row of the same question, after that row."""
    firsts: dict[str, GoldRow] = {}
    pairs = []
    for gold in context.shared(_gold_files).values():
        faulty = {unknown.row for unknown in gold.unknown}
        for row in gold.rows:
            if row not in faulty:
                first = firsts.setdefault(question_key(row.question), row)
                if first.answers != row.answers and set(first.answers).isdisjoint(row.answers):
                    pairs.append((first, row))
    return pairs


def _fate(row: GoldRow) -> str:
    return f"answered by `{row.answers[0]}`" if row.answers else "to be declined"


@rule("K09", "gold-leak", INFO, is_about_keys=True)
def gold_leak(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a gold question that was pasted in as a key of its own answer."""
    if rows := view.context.shared(_rows_by_answer).get(view.id):
        questions = {" ".join(tokens(row.question)): row for row in reversed(rows)}
        for key in view.note.keys:
            if key.kind != DEAD and (row := questions.get(" ".join(tokens(key.text)))):
                place = f"{view.context.fleet.workspace.shown(row.path)}:{row.line}"
                yield Finding(
                    key.span,
                    f"`{key.text}` is the gold question at {place}, word for word, so that row proves little",
                    "reword the question as someone else would ask it, or cut the key to its telling words",
                    key.text,
                )


def _rows_by_answer(context: LintContext) -> dict[str, list[GoldRow]]:
    rows: dict[str, list[GoldRow]] = {}
    for gold in context.shared(_gold_files).values():
        for row in gold.rows:
            for note_id in row.answers:
                rows.setdefault(note_id, []).append(row)
    return rows


_SHAPE = "write it as `alias = canonical`, or start a comment with `#`"
_DROPPED = "no word is left once stopwords, symbols and single letters are dropped"


@rule("K07", "bad-alias", WARNING, reads="aliases")
def bad_alias(view: FileView, options: Options) -> Iterator[Finding]:
    """Report an alias line that does nothing."""
    for pair in read_alias_pairs(view.context.fleet.snapshot, view.path):
        if fault := _fault(view.context, pair):
            part, message, advice = fault
            column = (pair.text.index if part is pair.key else pair.text.rindex)(part) + 1
            subject = pair.key if pair.value is None else f"{pair.key} = {pair.value}"
            yield Finding(Span(pair.line, column, column + len(part)), message, advice, subject=subject)


def _fault(context: LintContext, pair: Pair) -> tuple[str, str, str] | None:
    """Return the faulty part of the line, what is wrong with it, and what to do."""
    alias, canonical = pair.key, pair.value
    if canonical is None:
        return alias, "the line has no `=`, so it is skipped", _SHAPE
    if not alias or not canonical:
        return pair.text.strip(), f"nothing stands {'after' if alias else 'before'} the `=`", _SHAPE
    if (comment := canonical.replace("\t", " ").find(" # ")) > 0:
        message = "a comment after an alias is read as words to add to the question"
        return canonical[comment + 1 :], message, "move it to a line of its own"
    trigger, adds = words(alias, context.fleet.stopwords), words(canonical, context.fleet.stopwords)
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
    if not any(map(context.index.postings.get, adds)) and not _is_in_a_phrase(context, trigger, adds):
        message = f"`{alias}` leads to `{canonical}`, which no note has in its keys, title or file name"
        return canonical, message, "lead it to a key, add that key to a note, or remove the line"
    return None


def _is_in_a_phrase(context: LintContext, trigger: tuple[str, ...], adds: tuple[str, ...]) -> bool:
    # The index answers the usual case; only the rest costs a reading of every note.
    matched = {word for _, phrase in context.index.phrases_in(trigger + adds) for word in phrase.split()}
    return not matched.isdisjoint(adds) or not context.shared(_phrase_words).isdisjoint(adds)


def _phrase_words(context: LintContext) -> set[str]:
    notes = map(context.fleet.note, context.fleet.paths)
    return {word for note in notes for key in note.keys if key.kind == PHRASE for word in key.words}
