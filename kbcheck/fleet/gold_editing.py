"""Add a row to a gold file in the file's own format, or start a fleet's first one."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from kbcheck.errors import ConfigError, GoldError, UsageError
from kbcheck.files.decoding import decode, split_lines
from kbcheck.files.disk import read_file
from kbcheck.files.paths import is_within, join, name_of, parent, tidy_path, upwards
from kbcheck.files.writing import changing
from kbcheck.fleet.config import parse_config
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
from kbcheck.fleet.gold_file import (
    DECLINES,
    SAMPLED_ROWS,
    TAB,
    Columns,
    TableRow,
    WrittenRow,
    find_columns,
    parse_gold,
    read_rows,
)
from kbcheck.fleet.layout import base_of, stem_of
from kbcheck.fleet.misses import one_line
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.note.model import SEARCH_FOR

HEADER = """\
# Questions that `kbcheck gate` asks before and after each change. `kbcheck gold add` adds one.
# A row is a question, a tab, and the note that should answer it (several: a|b), or `-` if none should.
"""

# A spreadsheet runs a cell that starts with one of these, even after an opening quote mark.
_FORMULA_MARKS = ("=", "+", "-", "@", "＝", "＋", "－", "＠", '"')
_COMMENT_MARK = "#"
_SETTING = f"""
# The questions that the gate asks. They are kept out of the pages' folder, so that no site publishes them.
gold: [{GOLD_NAME}]
"""


def notes_named(fleet: Fleet, typed: str) -> tuple[str, ...]:
    """Return the ids in `a|b`, or none for `-`. Raises UsageError."""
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
        is_secret = self._fleet.is_secret
        if any(is_secret(self._fleet.paths[note_id]) for note_id in answers) and not is_secret(path):
            workspace.notice(
                f"{shown}:{line}: the note is private or encrypted and this file is not; "
                "before you commit the row, make sure that its question gives nothing away"
            )
        self._learn(path, edited)
        return AddedRow(shown, line, question, answers, True)

    def _already_there(self, known: GoldRow, answers: tuple[str, ...]) -> AddedRow:
        shown = self._workspace.shown(known.path)
        if set(answers) <= set(known.answers) and bool(answers) == bool(known.answers):
            return AddedRow(shown, known.line, known.question, known.answers, False)
        reason = f"this question is already there, with the answer `{'|'.join(known.answers) or '-'}`"
        raise GoldError(shown, known.line, f"{reason}; edit that row to change it", as_typed=True)

    def _file_for(self, answers: Sequence[str]) -> str:
        """Return a gold file inside the answer's base, else the one nearest to the fleet's root."""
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
        """Return the questions that the file has in the last commit."""
        repository = self._workspace.repository
        data = repository.run("cat-file", "blob", f"HEAD:{path}", allow=(0, 128)) if repository else b""
        return {row.question for row in parse_gold(data).rows}


def empty_gold(path: str) -> bytes:
    return b"question,answer\n" if path.lower().endswith(".csv") else HEADER.encode()


def sound_rows(data: bytes, shown: str) -> tuple[WrittenRow, ...]:
    """Return the rows, of which there may be none yet. Raises GoldError if the file is faulty."""
    rows, faults = parse_gold(data)
    if faults and faults[0].cause != "empty":
        raise GoldError(shown, faults[0].line, faults[0].reason, as_typed=True)
    return rows


def with_row(
    data: bytes, question: str, answers: Sequence[str], committed: Collection[str], shown: str
) -> tuple[bytes, int]:
    """Return the new bytes, and the row's line. No answers make a row to decline. Raises GoldError."""
    rows = sound_rows(data, shown)
    decoded = decode(data)
    lines = split_lines(decoded.text)
    separator, table_rows = read_rows(lines)
    table = list(table_rows)
    columns, _ = find_columns([row.cells for row in table[:SAMPLED_ROWS]])
    model = table[-1] if table else None
    above = len(lines) if lines[-1] else len(lines) - 1
    if rows:
        line = row_to_follow(lines, rows, question, next(iter(answers), None), committed).span.line
        model = next(row for row in table if row.last_line >= line)
        above = model.last_line
    text = f"'{question}" if question.startswith((*_FORMULA_MARKS, _COMMENT_MARK)) else question
    row = _row_like(model, columns, separator, text, "|".join(map(answer_text, answers)) or "-")
    try:
        edited = decoded.encode(_with_line(decoded.text, above, row))
    except UnicodeEncodeError as error:
        reason = f"its encoding, {decoded.encoding}, has no `{error.object[error.start]}`; save it as UTF-8"
        raise GoldError(shown, None, reason, as_typed=True) from None
    before = sum(row.span.line <= above for row in rows)
    expected = [*map(_meaning, rows[:before]), (text, tuple(answers)), *map(_meaning, rows[before:])]
    after, faults = parse_gold(edited)
    if faults or list(map(_meaning, after)) != expected:
        reason = "the row would not read back as it was meant; reword the question, or add it by hand"
        raise GoldError(shown, None, reason, as_typed=True)
    return edited, above + 1


def row_to_follow(
    lines: Sequence[str],
    rows: Sequence[WrittenRow],
    question: str,
    answer: str | None,
    committed: Collection[str],
) -> WrittenRow:
    """Return the row that the new one goes under. `committed` has the questions of the last commit.

    A hash of the question picks it, where appending would pick the same place on every branch.
    Rows that are added for one commit stay together, so that they take up only one place.
    """
    section = _section_for(lines, rows, answer)
    uncommitted = [row for row in section if row.question not in committed]
    if uncommitted:
        return uncommitted[-1]
    return section[zlib.crc32(question.encode()) % len(section)]


def _section_for(lines: Sequence[str], rows: Sequence[WrittenRow], answer: str | None) -> list[WrittenRow]:
    """Return the section, between two comments, that has the most answers like the new one."""
    numbers = list(accumulate(line.lstrip(' \t"').startswith("#") for line in lines))
    votes = Counter(numbers[row.span.line - 1] for row in _most_alike(rows, answer))
    chosen = votes.most_common(1)[0][0]
    return [row for row in rows if numbers[row.span.line - 1] == chosen]


def _most_alike(rows: Sequence[WrittenRow], answer: str | None) -> Sequence[WrittenRow]:
    if answer is None:
        return [row for row in rows if not row.answers] or rows[-1:]
    for folder in upwards(parent(answer)):
        if alike := [row for row in rows if row.answers and is_within(row.answers[0].path, folder)]:
            return alike
    return rows


def answer_text(path: str) -> str:
    return f"./{path}" if path.startswith(_FORMULA_MARKS) else path


def _meaning(row: WrittenRow) -> tuple[str, tuple[str, ...]]:
    return row.question, tuple(answer.path for answer in row.answers)


def _row_like(model: TableRow | None, columns: Columns, separator: str, question: str, answer: str) -> str:
    """Return a row as wide as the model, and quoted if the model is quoted throughout."""
    like = model.cells if model else []
    always_quotes = bool(like) and all(cell.is_quoted for cell in like if cell.written)
    cells = [""] * max(len(like), columns.header_width, columns.question + 1, columns.answer + 1)
    for index, text in ((columns.question, question), (columns.answer, answer)):
        # `kb` reads a tab-separated file and knows no quoting.
        needs_quotes = separator != TAB and (separator in text or '"' in text)
        cells[index] = '"' + text.replace('"', '""') + '"' if always_quotes or needs_quotes else text
    return separator.join(cells)


def _with_line(text: str, above: int, line: str) -> str:
    """Return the text with the line put under its first `above` lines."""
    breaks = list(re.finditer(r"\r\n?|\n", text))
    if above > len(breaks):
        return text + (breaks[-1][0] if breaks else "\n") + line
    if not above:
        return f"{line}\n{text}"
    previous = breaks[above - 1]
    return text[: previous.end()] + line + previous[0] + text[previous.end() :]


def first_gold_path(fleet: Fleet) -> str:
    """Return where a fleet's first gold file goes: in its root, or beside the config of a site."""
    if fleet.settings.gold is not None:
        reason = "`gold` names no file of this fleet; add a file's name to it, or remove the setting"
        raise ConfigError(fleet.settings.path or "", fleet.settings.lines.get("gold"), reason)
    return join(fleet.settings.directory if _config_with_gold(fleet) else fleet.root, GOLD_NAME)


def name_in_config(fleet: Fleet) -> None:
    """Add the `gold` setting if the file at `first_gold_path` would not be found without it."""
    workspace, config = fleet.workspace, fleet.settings.path
    if config and _config_with_gold(fleet):
        with changing(workspace.absolute(config), workspace.shown(config), follows_link=True) as file:
            # Another run may have added the setting while this one waited for the lock.
            if edited := _config_with_gold(fleet):
                file.write(edited)
                workspace.notice(f"added `gold: [{GOLD_NAME}]` to {workspace.shown(config)}")


def _config_with_gold(fleet: Fleet) -> bytes | None:
    """Return the config with the setting appended, or None where it is needless or would not parse."""
    settings = fleet.settings
    is_site = SEARCH_FOR not in settings.reading.keys_from and fleet.root != settings.directory
    if settings.path is None or not is_site or len(settings.roots) != 1 or settings.gold is not None:
        return None
    data = read_file(fleet.workspace.absolute(settings.path))
    decoded = decode(data)
    line_end = "\r\n" if "\r\n" in decoded.text else "\n"
    added = _SETTING if decoded.text.endswith("\n") else f"\n{_SETTING}"
    edited = decoded.encode(decoded.text + added.replace("\n", line_end))
    try:
        parse_config(edited, settings.path)
    except ConfigError:
        return None
    return edited
