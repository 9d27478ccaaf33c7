"""W06: too few working keys to catch the ways people ask."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import DEAD, Key

THIN_LINE_OPTIONS = {"minimum": 12, "target": 30}


def thin_keyword_line(view: NoteView, options: Options) -> Iterator[Problem]:
    keys = view.note.keys
    if not keys or view.is_exempt:
        return
    if _count_working(keys[: options["minimum"]]) == options["minimum"]:  # most notes, at a glance
        return
    if (working := _count_working(keys)) < options["minimum"]:
        from kbcheck.linting.lookups.body import offer_of_keys

        count = f"{working} working {'key' if working == 1 else 'keys'}"
        wasted = f" of the {len(keys)} written" if len(keys) > working else ""
        yield Problem(
            view.note.label or keys[0].span,
            f"only {count}{wasted}; under {options['minimum']}, most ways of asking miss this note",
            f"aim for {max(options['target'], options['minimum'])}: phrases as people type them, "
            f"in each language the fleet uses; {offer_of_keys(view, 'W06')}",
            measure=working,
        )


def _count_working(keys: tuple[Key, ...]) -> int:
    return len({key.term for key in keys if key.kind != DEAD})
