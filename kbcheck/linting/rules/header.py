"""Rules about a header that is missing, thin or incomplete."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import DEAD, SEARCH_FOR, Key

_FEWEST_WORDS = 20


def offer_of_keys(view: NoteView, code: str) -> str:
    """The end of the advice for a note that needs more keys."""
    note, fleet = view.note, view.fleet_view.fleet
    header_end = max(note.front_matter_end, note.title_line, note.label.line if note.label else 0)
    count = 0
    for line in fleet.lines(fleet.paths[view.id])[header_end:]:
        count += len(line.split())
        if count >= _FEWEST_WORDS:
            return "`kbcheck --fix-suggest` offers some from its text"
    comment = f"kbcheck-disable-file {code}"
    comment = f"{{/* {comment} */}}" if view.id.lower().endswith(".mdx") else f"<!-- {comment} -->"
    return f"to leave so short a note as it is, add `{comment}`"


def no_search_line(view: NoteView, options: Options) -> Iterator[Problem]:
    """E02: a note with no keys is not in the catalogue."""
    note = view.note
    if note.keys or view.is_exempt:
        return
    sources = view.fleet_view.fleet.settings.reading.keys_from
    if SEARCH_FOR in sources:
        advice = "under the title, add **Search for:** with the words and phrases people would ask with"
        missing = "the note has no Search for line" if sources == (SEARCH_FOR,) else "the note has no keys"
    else:
        advice = f"add `{sources[0]}:` to the front matter, with the words and phrases people would ask with"
        missing = "the note has no keys"
    if note.label:
        missing, advice = "no key follows this label", "list the words and phrases people would ask with"
    advice += f"; {offer_of_keys(view, 'E02')}"
    yield Problem(note.label or view.header_span, f"{missing}, so no question is routed to it", advice)


THIN_LINE_OPTIONS = {"minimum": 12, "target": 30}


def thin_keyword_line(view: NoteView, options: Options) -> Iterator[Problem]:
    """W06: too few working keys to catch the ways people ask."""
    keys = view.note.keys
    if not keys or view.is_exempt:
        return
    if _count_working(keys[: options["minimum"]]) == options["minimum"]:  # most notes, at a glance
        return
    if (working := _count_working(keys)) < options["minimum"]:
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


def incomplete_header(view: NoteView, options: Options) -> Iterator[Problem]:
    """K06: a header without the title or the purpose, whose words score too."""
    note = view.note
    if view.is_exempt or not note.keys:
        return
    has_labels = SEARCH_FOR in view.fleet_view.fleet.settings.reading.keys_from
    if not note.title:
        advice = "start it with a `# Title` line" if has_labels else "add `title:` to the front matter"
        yield Problem(
            view.header_span, "the note has no title, whose words would score", advice, subject="title"
        )
    if not note.purpose and not _has_joined_label(view):
        missing, place = (
            ("Exists to line", "add **Exists to:**") if has_labels else ("description", "add `description:`")
        )
        message = f"the note has no {missing}, which tells an agent what it is for"
        yield Problem(
            view.header_span, message, f"{place} with one sentence on what it answers", subject="purpose"
        )


def _has_joined_label(view: NoteView) -> bool:
    from kbcheck.note.unread import JOINED_LABEL

    return any(issue.cause == JOINED_LABEL for issue in view.note.unread)
