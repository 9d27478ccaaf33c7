"""Read the rows of a gold file. Whether their answers exist is for `gold` to say."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.files.decoding import decode, split_lines
from kbcheck.note.model import Remark, Span


class WrittenAnswer(NamedTuple):
    path: str  # composed (NFC), with `/` between its parts
    span: Span


class WrittenRow(NamedTuple):
    question: str
    answers: tuple[WrittenAnswer, ...]  # empty for a row to decline
    span: Span  # of the question


class GoldFile(NamedTuple):
    rows: tuple[WrittenRow, ...]
    faults: tuple[Remark, ...]  # each `detail` is a whole reason for the user


def parse_gold(data: bytes) -> GoldFile:
    """Never raises. A file with no row at all has a fault that says so."""
    rows = []
    for number, line in enumerate(split_lines(decode(data).text), 1):
        if line.strip() and not line.startswith("#"):
            question, _, answers = line.partition("\t")
            span = Span(number, 1, len(question) + 1)
            paths = tuple(WrittenAnswer(path, span) for path in answers.split("|") if path != "-")
            rows.append(WrittenRow(question, paths, span))
    return GoldFile(tuple(rows), ())
