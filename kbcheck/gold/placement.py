"""Where a new row goes. git cannot merge two branches that both add a line at the same place."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate

from kbcheck.files.paths import is_within, parent, upwards
from kbcheck.gold.file import WrittenRow


def row_to_follow(
    lines: Sequence[str],
    rows: Sequence[WrittenRow],
    question: str,
    answer: str | None,
    committed: Collection[str],
) -> WrittenRow:
    """The row that the new one goes under. `committed` has the questions of the last commit.

    A hash of the question picks it, where appending would pick the same place on every branch.
    Rows that are added for one commit stay together, so that they take up only one place.
    """
    section = _section_for(lines, rows, answer)
    uncommitted = [row for row in section if row.question not in committed]
    if uncommitted:
        return uncommitted[-1]
    return section[zlib.crc32(question.encode()) % len(section)]


def _section_for(lines: Sequence[str], rows: Sequence[WrittenRow], answer: str | None) -> list[WrittenRow]:
    """Comments divide a file into sections. This is the one with the most answers like the new one."""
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
