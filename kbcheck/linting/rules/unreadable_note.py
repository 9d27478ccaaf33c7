"""K11: a note, a part of one, or an alias file that cannot be read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from kbcheck.errors import InputError
from kbcheck.files.decoding import UndecodableError, conversion_advice, decode_utf8
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.rule import FileView, NoteView, Options, Problem
from kbcheck.note.model import ParseIssue, Span


def unreadable_note(view: NoteView | FileView, options: Options) -> Iterator[Problem]:
    if isinstance(view, FileView):
        yield from _in_alias_file(view.fleet_view.fleet, view.path)
    elif view.note.faults:
        yield from _in_note(view)


def _in_alias_file(fleet: Fleet, path: str) -> Iterator[Problem]:
    try:
        decode_utf8(fleet.snapshot.read(path))
    except UndecodableError as error:
        from kbcheck.note.faults import UNDECODABLE

        yield Problem(Span(error.line, 1, 1), error.reason, _conversion(fleet, path), subject=UNDECODABLE)


def _conversion(fleet: Fleet, path: str) -> str:
    return conversion_advice(fleet.snapshot.read(path), fleet.workspace.shown(path))


def _in_note(view: NoteView) -> Iterator[Problem]:
    for fault in view.note.faults:
        yield Problem(Span(*fault[2:]), fault.detail, _advice(view, fault), subject=fault.cause)


def _advice(view: NoteView, fault: ParseIssue) -> str:
    from kbcheck.note import faults

    if fault.cause == faults.UNDECODABLE:
        fleet = view.fleet_view.fleet
        with suppress(InputError):
            return _conversion(fleet, fleet.paths[view.id])
    if fault.detail.endswith("line closes it"):
        return "add that line below the last field"
    if fault.detail.startswith("the front matter"):  # any other syntax is named
        return "mend the YAML; quote a value that holds `: ` or starts with a symbol"
    return {
        faults.TOO_LARGE: "split it into notes of one subject each",
        faults.UNDECODABLE: "check that it can be opened",
        faults.BINARY: "give it another extension, or restore its text",
        faults.LINE_TOO_LONG: "keep the keys that people would ask with, and move the rest to the body",
        faults.BAD_FRONT_MATTER: "mend it at this place",
        faults.MERGE_CONFLICT: "resolve the conflict, keeping one Search for line",
    }[fault.cause]
