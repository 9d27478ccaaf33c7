"""K07: an alias line that does nothing."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.fleet.pairs import Pair, read_alias_pairs
from kbcheck.linting.rule import FileView, FleetView, Options, Problem
from kbcheck.note.model import PHRASE, Span
from kbcheck.note.words import words

_SHAPE = "write it as `alias = canonical`, or start a comment with `#`"
_DROPPED = "no word is left once stopwords, symbols and single letters are dropped"


def bad_alias(view: FileView, options: Options) -> Iterator[Problem]:
    for pair in read_alias_pairs(view.fleet_view.fleet.snapshot, view.path):
        if fault := _fault(view.fleet_view, pair):
            part, message, advice = fault
            column = (pair.text.index if part is pair.key else pair.text.rindex)(part) + 1
            subject = pair.key if pair.value is None else f"{pair.key} = {pair.value}"
            yield Problem(Span(pair.line, column, column + len(part)), message, advice, subject=subject)


def _fault(fleet_view: FleetView, pair: Pair) -> tuple[str, str, str] | None:
    """The faulty part of the line, what is wrong with it, and what to do."""
    alias, canonical = pair.key, pair.value
    if canonical is None:
        return alias, "the line has no `=`, so it is skipped", _SHAPE
    if not alias or not canonical:
        return pair.text.strip(), f"nothing stands {'after' if alias else 'before'} the `=`", _SHAPE
    if (comment := canonical.replace("\t", " ").find(" # ")) > 0:
        message = "a comment after an alias is read as words to add to the question"
        return canonical[comment + 1 :], message, "move it to a line of its own"
    trigger, adds = words(alias, fleet_view.fleet.stopwords), words(canonical, fleet_view.fleet.stopwords)
    if not trigger:
        return alias, f"`{alias}` can never match: {_DROPPED}", "spell it out, or remove the line"
    if len(trigger) > 1 and (", " in alias or ";" in alias or "|" in alias):
        message = f"`{alias}` is read as the one phrase `{' '.join(trigger)}`"
        return alias, message, "give each alias a line of its own"
    if not adds:
        return canonical, f"`{canonical}` adds nothing: {_DROPPED}", "lead it to a key, or remove the line"
    if len(trigger) == 1 and set(adds) == set(trigger):
        message = f"`{canonical}` adds nothing: both sides are read as `{adds[0]}`"
        return canonical, message, "remove the line; case and accents are already set aside"
    if not any(map(fleet_view.index.postings.get, adds)) and not _is_in_a_phrase(
        fleet_view, (*trigger, *adds), adds
    ):
        message = f"`{alias}` leads to `{canonical}`, which no note has in its keys, title or file name"
        return canonical, message, "lead it to a key, add that key to a note, or remove the line"
    return None


def _is_in_a_phrase(fleet_view: FleetView, asked: tuple[str, ...], adds: tuple[str, ...]) -> bool:
    # The index answers the usual case; only the rest costs a reading of every note.
    matched = {word for _, phrase in fleet_view.index.phrases_in(asked) for word in phrase.split()}
    return not matched.isdisjoint(adds) or not fleet_view.shared(_phrase_words).isdisjoint(adds)


def _phrase_words(fleet_view: FleetView) -> set[str]:
    notes = map(fleet_view.fleet.note, fleet_view.fleet.paths)
    return {word for note in notes for key in note.keys if key.kind == PHRASE for word in key.words}
