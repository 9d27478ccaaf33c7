"""Rules about a header that is missing, thin or incomplete."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import ERROR, INFO, WARNING, Finding, NoteView, Options, rule
from kbcheck.note.model import DEAD, SEARCH_FOR
from kbcheck.note.suppressions import DISABLE_FILE, comment
from kbcheck.note.unread import JOINED_LABEL

_FEWEST_WORDS = 20


def _offer_of_keys(view: NoteView, code: str) -> str:
    """Return the end of the advice for a note that needs more keys."""
    note, fleet = view.note, view.fleet
    header_end = max(note.front_matter_end, note.title_line, note.label.line if note.label else 0)
    count = 0
    for line in fleet.lines(view.path)[header_end:]:
        count += len(line.split())
        if count >= _FEWEST_WORDS:
            return "`kbcheck --fix-suggest` offers some from its text"
    return f"to leave so short a note as it is, add `{comment(f'{DISABLE_FILE} {code}', view.id)}`"


@rule("E02", "no-search-line", ERROR, is_about_keys=True)
def no_search_line(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a note with no keys, which is not in the catalogue."""
    note = view.note
    if note.keys or view.is_exempt:
        return
    sources = view.fleet.settings.reading.keys_from
    if SEARCH_FOR in sources:
        advice = "under the title, add **Search for:** with the words and phrases people would ask with"
        missing = "the note has no Search for line" if sources == (SEARCH_FOR,) else "the note has no keys"
    else:
        advice = f"add `{sources[0]}:` to the front matter, with the words and phrases people would ask with"
        missing = "the note has no keys"
    if note.label:
        missing, advice = "no key follows this label", "list the words and phrases people would ask with"
    advice += f"; {_offer_of_keys(view, 'E02')}"
    yield Finding(note.label or view.header_span, f"{missing}, so no question is routed to it", advice)


THIN_LINE_OPTIONS = {"minimum": 12, "target": 30}


@rule("W06", "thin-keyword-line", WARNING, options=THIN_LINE_OPTIONS, is_about_keys=True)
def thin_keyword_line(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report too few working keys to catch the ways people ask."""
    keys = view.note.keys
    if not keys or view.is_exempt:
        return
    if (working := len({key.term for key in keys if key.kind != DEAD})) < options["minimum"]:
        count = f"{working} working {'key' if working == 1 else 'keys'}"
        wasted = f" of the {len(keys)} written" if len(keys) > working else ""
        yield Finding(
            view.note.label or keys[0].span,
            f"only {count}{wasted}; under {options['minimum']}, most ways of asking miss this note",
            f"aim for {max(options['target'], options['minimum'])}: phrases as people type them, "
            f"in each language the fleet uses; {_offer_of_keys(view, 'W06')}",
            measure=working,
        )


@rule("K06", "incomplete-header", INFO, is_about_keys=True)
def incomplete_header(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a header without the title or the purpose, whose words score too."""
    note = view.note
    if view.is_exempt or not note.keys:
        return
    has_labels = SEARCH_FOR in view.fleet.settings.reading.keys_from
    if not note.title:
        advice = "start it with a `# Title` line" if has_labels else "add `title:` to the front matter"
        message = "the note has no title, whose words would score"
        yield Finding(view.header_span, message, advice, subject="title")
    if not note.purpose and all(issue.cause != JOINED_LABEL for issue in note.unread):
        missing, label = (
            ("Exists to line", "**Exists to:**") if has_labels else ("description", "`description:`")
        )
        message = f"the note has no {missing}, which tells an agent what it is for"
        advice = f"add {label} with one sentence on what it answers"
        yield Finding(view.header_span, message, advice, subject="purpose")
