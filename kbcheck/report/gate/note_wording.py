"""How every format words a finding about a whole note, and what a change did to each note."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.gating.result import (
    ADDED,
    ARRIVED,
    KEY,
    LEFT,
    NOTE,
    REMOVED,
    TITLE,
    UNREAD,
    Cause,
    GateRegression,
    NoteEffect,
    ProbeExample,
)
from kbcheck.gating.secrecy import HIDDEN
from kbcheck.report.gate.wording import Quote, advice_for, backticked, describe_cause

_NAMED = 30  # keys in one sentence

_SEVERAL = {
    (KEY, ADDED): "the keys {} were added",
    (KEY, REMOVED): "the keys {} were removed",
    (KEY, UNREAD): "the keys {} are no longer read",
    (TITLE, ADDED): "the title now has {}",
    (TITLE, REMOVED): "the title no longer has {}",
}
_ADVICE = {
    (KEY, ADDED): "Keep these keys off this note, or reword them to say what only this note covers.",
    (KEY, REMOVED): "Put back the keys that the note still covers, starting with the first.",
    (TITLE, REMOVED): "Put those words back in the title, or add them as keys.",
}


class CauseGroup(NamedTuple):
    """Like changes to one file."""

    first: Cause
    sentence: str
    advice: str


def by_path(found: GateRegression, show: Quote = str) -> Quote:
    """Names the finding's notes by their files. An id may start with a base's name, which is no folder."""
    return lambda note_id: show(found.paths.get(note_id, note_id))


def cause_groups(
    found: GateRegression, quote: Quote = backticked, in_full: bool = False, name: Quote = str
) -> list[CauseGroup]:
    """The one to act on comes first. For text that moved, that is the note which now needs the keys."""
    groups: dict[tuple[str, ...], list[Cause]] = {}
    for cause in found.causes:
        groups.setdefault(cause[:3], []).append(cause)
    ordered = list(groups.values())
    if found.home:
        # That the old note is gone goes without saying.
        ordered = [causes for causes in ordered if causes[0].part != NOTE] or ordered
        ordered.sort(key=lambda causes: causes[0].part != KEY)
    return [_group(found, causes, quote, name, len(causes) if in_full else _NAMED) for causes in ordered]


def _group(
    found: GateRegression, causes: Sequence[Cause], quote: Quote, name: Quote, most: int
) -> CauseGroup:
    first, what = causes[0], (causes[0].part, causes[0].change)
    if found.kind == LEFT and first.part == NOTE:
        return CauseGroup(
            first,
            found.detail if quote is backticked else quote(found.detail),
            "If it should still be found, undo that.",
        )
    names = _listed([cause.text for cause in causes], quote, most)
    homes = (note_id for note_id, path in found.paths.items() if path == first.path)
    where = name(next(homes, found.home or found.subject))
    if found.home and what == (KEY, REMOVED):
        sentence = f"the key{'s' * (len(causes) > 1)} {names} did not come with the text"
        return CauseGroup(first, sentence, f"Add {'these keys' if causes[1:] else 'this key'} to {where}.")
    if found.home and what == (TITLE, REMOVED):
        return CauseGroup(
            first,
            f"the title's words did not come with the text: {names}",
            f"Add those words to the keys of {where}.",
        )
    is_plural = len(causes) > 1 and what in _SEVERAL
    sentence = _SEVERAL[what].format(names) if is_plural else describe_cause(first, quote)
    if found.home and first.part == NOTE:
        return CauseGroup(first, sentence, "Give its keys to the note that now has its text.")
    return CauseGroup(first, sentence, _ADVICE.get(what) or advice_for(first))


def _listed(texts: Sequence[str], quote: Quote, most: int) -> str:
    if texts[0] == HIDDEN:
        return f"({len(texts):,} hidden)"
    names = [*map(quote, texts[:most]), *([f"{len(texts) - most:,} more"] if len(texts) > most else [])]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def describe_example(example: ProbeExample, found: GateRegression, quote: Quote, name: Quote = str) -> str:
    asked = quote(example.question)
    if example.top is None:
        return f"{asked} now finds nothing"
    if example.is_tie:
        return f"{asked} now finds {name(example.top)} just as well"
    if example.top not in (found.subject, found.home):
        return f"{asked} now finds {name(example.top)}"
    if example.score_after < example.score_before:
        return f"{asked} now scores {example.score_after:.1f}, down from {example.score_before:.1f}"
    return f"{asked} now finds it only narrowly"


def describe_effect(effect: NoteEffect) -> str:
    if effect.change in (ARRIVED, LEFT):
        return effect.why
    return (
        f"first for {effect.found_after} of {effect.probes} questions made from it, was {effect.found_before}"
    )
