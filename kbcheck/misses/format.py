"""The text of `kb-misses.txt`. Counting a miss changes that question's lines and no others."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.files.paths import composed

_HEADER = (
    "# Questions that found nothing, the most frequent first: count, first day, last day, question.",
    "# Add the key or alias that would have caught one, then delete its line.",
    "# People really asked these, so keep this file out of git.",
)
_LOOKED_LIKE = "looked like:"
_INDENT = " " * 5
# What would end the line, or make the file look binary.
_BREAKS = r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+"
_LINE = r"\s*([0-9]{1,18})\s+([0-9][-/.0-9]{5,9})\s+([0-9][-/.0-9]{5,9})\s+(\S.*)"


class Miss(NamedTuple):
    question: str
    times: int
    first: str  # ISO dates
    last: str
    looked_like: tuple[str, ...] = ()


class _Record(NamedTuple):
    """A question's line, with the lines that move with it when the file is sorted."""

    miss: Miss
    above: list[str]
    line: str
    below: list[str]


def one_line(text: str) -> str:
    return composed(re.sub(_BREAKS, " ", text)).strip()


def misses_in(lines: Sequence[str]) -> list[Miss]:
    """Each question once, whatever its case, the most frequent first."""
    merged: dict[str, Miss] = {}
    for record in _split(lines)[1]:
        miss = record.miss._replace(looked_like=_looked_like(record.below))
        if (known := merged.get(identity := _identity(miss.question))) is not None:
            first, last = min(known.first, miss.first), max(known.last, miss.last)
            miss = Miss(known.question, known.times + miss.times, first, last, known.looked_like)
        merged[identity] = miss
    return sorted(merged.values(), key=_priority)


def with_miss(lines: Sequence[str], question: str, looked_like: Sequence[str], today: str) -> list[str]:
    """The log's lines with the question counted once more."""
    header, records, footer = _split(lines)
    identity = _identity(question)
    matches = (at for at, record in enumerate(records) if _identity(record.miss.question) == identity)
    at = next(matches, len(records))
    if at == len(records):
        records.append(_Record(Miss(one_line(question), 0, today, today), [], "", []))
    known, above, _, below = records[at]
    miss = known._replace(times=known.times + 1, last=today)
    offered = [f"{_INDENT}{_LOOKED_LIKE} {one_line(', '.join(looked_like))}"] if looked_like else []
    remarks = [line for line in below if not _is_looked_like(line)]
    line = f"{miss.times:<4} {miss.first} {miss.last} {miss.question}"
    records[at] = _Record(miss, above, line, offered + remarks)
    written = header or list(_HEADER)
    for record in sorted(records, key=lambda record: _priority(record.miss)):
        written += ["", *record.above, record.line, *record.below]
    return [*written, "", *footer] if footer else written


def without_misses(lines: Sequence[str], questions: Iterable[str]) -> list[str]:
    """The log's lines less those questions'. Comments above one stay."""
    header, records, footer = _split(lines)
    dropped, written = set(map(_identity, questions)), header
    for miss, above, line, below in records:
        kept = above if _identity(miss.question) in dropped else [*above, line, *below]
        written += ["", *kept] if kept else []
    return [*written, "", *footer] if footer else written


def _split(lines: Sequence[str]) -> tuple[list[str], list[_Record], list[str]]:
    """The lines above the first question, the questions, and the lines set apart below the last."""
    header: list[str] = []
    records: list[_Record] = []
    loose: list[str] = []
    for line in lines:
        if found := re.match(_LINE, line):
            if not records:
                header, loose = loose, []
            miss = Miss(found[4].rstrip(), int(found[1]), found[2], found[3])
            records.append(_Record(miss, _trimmed(loose), line, []))
            loose = []
        elif records and (_is_looked_like(line) or (line.strip() and not loose)):
            records[-1].below.append(line)
        else:
            loose.append(line)
    return (_trimmed(header), records, _trimmed(loose)) if records else (_trimmed(loose), [], [])


def _trimmed(lines: list[str]) -> list[str]:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _is_looked_like(line: str) -> bool:
    return line.lstrip().lower().startswith(_LOOKED_LIKE)


def _looked_like(below: list[str]) -> tuple[str, ...]:
    listed = next((line.partition(":")[2] for line in below if _is_looked_like(line)), "")
    return tuple(key.strip() for key in listed.split(",") if key.strip())


def _identity(question: str) -> str:
    return one_line(question).casefold()


def _priority(miss: Miss) -> tuple[int, str]:
    return -miss.times, miss.question
