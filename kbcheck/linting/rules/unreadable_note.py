"""K11: a note, or a part of it, that cannot be read."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not view.note.faults:
        return
    from kbcheck.note import faults

    advice = {
        faults.TOO_LARGE: "split it into notes of one subject each",
        faults.UNDECODABLE: "check that it can be opened, and save it as UTF-8",
        faults.BINARY: "give it another extension than .md, or restore its text",
        faults.LINE_TOO_LONG: "keep the keys that people would ask with, and move the rest to the body",
        faults.BAD_FRONT_MATTER: "mend the YAML; quote a value that holds `: ` or starts with a symbol",
        faults.MERGE_CONFLICT: "resolve the conflict, keeping one Search for line",
    }
    for fault in view.note.faults:
        yield Problem(Span(*fault[2:]), fault.detail, advice[fault.cause], subject=fault.cause)
