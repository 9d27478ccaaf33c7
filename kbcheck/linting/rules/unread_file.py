"""K13: a file that was written for `kb`, under a name or in a place that `kb` never reads."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import join, name_of
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.ids import is_note_name, without_suffix
from kbcheck.linting.rule import FileView, Options, Problem
from kbcheck.note.model import FILE_START


def unread_file(view: FileView, options: Options) -> Iterator[Problem]:
    fleet, path = view.fleet_view.fleet, view.path
    name = name_of(path)
    if is_note_name(path):
        note = fleet.note_cache.note(fleet.snapshot, path, fleet.snapshot.content_id(path))
        if note.keys:
            yield Problem(
                note.label or note.keys[0].span,
                "this file has keys, but kb reads only `.md` files, so no question finds it",
                f"rename it to `{without_suffix(name)}.md`",
            )
    elif any(line.strip() and not line.lstrip().startswith("#") for line in fleet.lines(path)):
        base = fleet.base_holding(path) or next(iter(fleet.served_bases), None)
        home = join(base.directory, ALIAS_FILE) if base else ALIAS_FILE
        move = "move its lines into" if fleet.snapshot.has(home) else "move it to"
        yield Problem(
            FILE_START,
            f"these aliases are never read: kb looks only for `{ALIAS_FILE}` at the top of each base",
            f"{move} {fleet.workspace.shown(home)}; aliases in any base serve the whole fleet",
        )
