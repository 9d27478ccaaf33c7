"""A fleet's health as a report."""

import shlex
from collections.abc import Sequence
from itertools import pairwise

from kbcheck.gating.health import Health, LostWords, NoteHealth
from kbcheck.gating.trend import Point
from kbcheck.report.model import Report, Section, as_argument, first_few, listed, quoted
from kbcheck.report.terminal import figure, plural
from kbcheck.search.base import KEYWORD

_ON_A_SCREEN = 3
_IN_A_DOCUMENT = 10
_FEWEST_HARDEST = 5
_MOST_WORDS = 3
_NOTABLE_SHARE = 0.1
_LEAST_SHOWN_FALL = 1e-4
_LEAST_FALL = 1e-6  # less is an error of rounding


def health_report(health: Health, form: str = "text", verbose: bool = False) -> Report:
    most = len(health.notes) if verbose else _ON_A_SCREEN if form == "text" else _IN_A_DOCUMENT
    duplicates, stale = [*map(_duplicate_line, health.duplicates)], [*map(_stale_line, health.stale)]
    sections = [
        Section("Hardest to find", worst_lines(health)[: max(most, _FEWEST_HARDEST)]),
        Section("Nearly the same", first_few(duplicates, most, "--verbose")),
        Section("Text that does not bear out its keys", first_few(stale, most, "--verbose")),
        Section("Where a gold question would guard most", [*map(_ask_line, health.ask_next[:most])]),
    ]
    if health.history:
        history = _history(health, health.history, max(most, _IN_A_DOCUMENT))
        # A reader's eye is at the top of a document, and at the bottom of a terminal.
        sections = sections + history if form == "text" else history + sections
    return Report("Health", None, _summary(health), sections=sections, notices=health.notices)


def worst_lines(health: Health) -> list[str]:
    """Return a line for each note that some question fails to find, with the cause and the remedy."""
    notes = (note for note in health.notes if note.lost or note.failures)
    return [f"{note.path}: {_cause(note, health)}. {_remedy(note, health)}." for note in notes]


def _cause(note: NoteHealth, health: Health) -> str:
    parts = []
    if note.wrong_rows:
        count = f"{len(note.wrong_rows):,} of {plural(note.gold_rows, 'gold question')}"
        parts.append(f"missed by {count}, such as {quoted(note.wrong_rows[0].question)}")
    if note.misses:
        parts.append(f"asked for {plural(note.misses, 'time')} in the miss log")
    if health.search == KEYWORD and not note.keys:
        parts.append("it has no working keys")
    elif not parts:
        parts += [f"first for {note.findable:.0%} of its probes", describe_lost_words(_main_loss(note))]
    return "; ".join(parts)


def _main_loss(note: NoteHealth) -> LostWords:
    """A word that another note takes says more than one that nobody has as a key."""
    return next((loss for loss in note.lost if loss.to and loss.share >= _NOTABLE_SHARE), note.lost[0])


def describe_lost_words(loss: LostWords) -> str:
    words = listed([quoted(word) for word in loss.words[:_MOST_WORDS]], _MOST_WORDS)
    return f"it loses {words} to {loss.to}" if loss.to else f"nothing is found for {words}"


def _remedy(note: NoteHealth, health: Health) -> str:
    """`--fix-suggest` is named only where it has work, since it seldom adds to keys that someone chose."""
    if health.search == KEYWORD and not note.keys:
        # A site's config often turns E02 off, and then a page gets its first keys only on request.
        return f"Write some, or let `kbcheck --fix-suggest --extend-select E02 {_argument(note)}` try"
    if note.wrong_rows and health.reads_keys:
        return (
            f"Add a phrase of that question to its keys, or let `kbcheck --fix-suggest {_argument(note)}` try"
        )
    if note.wrong_rows:
        return "Use the words of that question in a heading or in its text"
    if note.misses:
        return "Run `kbcheck misses` to see the words that it lacks"
    loss = _main_loss(note)
    if loss.to:
        method = "" if health.is_by_config else f" --method {health.search}"
        return f"Run `kbcheck route {shlex.quote(loss.words[0])} --explain{method}` to see why"
    return f"If people would ask with these, add them to its {'keys' if health.reads_keys else 'headings'}"


def _argument(note: NoteHealth) -> str:
    return shlex.quote(as_argument(note.path))


def _duplicate_line(group: Sequence[NoteHealth]) -> str:
    paths = listed([note.path for note in group], _IN_A_DOCUMENT)
    return f"{paths}. Keep one, and run `kbcheck` to see which links to change."


def _stale_line(note: NoteHealth) -> str:
    return (
        f"{note.path}: its text uses {note.key_support:.0%} of its key words. "
        f"Restore the text, or remove those keys and run `kbcheck --fix-suggest {_argument(note)}`."
    )


def _ask_line(note: NoteHealth) -> str:
    why = f"other notes contest {note.contested:.0%} of its probes"
    if note.misses:
        why = f"asked for {plural(note.misses, 'time')} in the miss log"
    return f'{note.path}: {why}. Run `kbcheck gold add "QUESTION" {_argument(note)}`.'


def _history(health: Health, points: Sequence[Point], most: int) -> list[Section]:
    first, last = points[0], points[-1]
    then, now = figure(first.findable, ".1%"), figure(last.findable, ".1%")
    sentence = (
        f"Of the probes that every commit was asked, {then} found their note then, and {now} do at HEAD."
    )
    if health.gold_rows:
        sentence += f" Gold questions: {first.gold_right:,} right then, {last.gold_right:,} at HEAD."
    costs = [
        (before.gold_right - after.gold_right, (before.findable or 0.0) - (after.findable or 0.0), after)
        for before, after in pairwise(points)
    ]
    costly = sorted(
        (cost for cost in costs if cost[0] > 0 or cost[1] > _LEAST_FALL), key=lambda cost: cost[:2]
    )
    lines = [_cost_line(*cost) for cost in reversed(costly)]
    return [
        Section(
            f"Since {first.commit.id[:7]} of {first.commit.date}",
            [f"{sentence} Uncommitted edits are left out."],
        ),
        Section("The commits that cost most", first_few(lines, most, "--verbose")),
    ]


def _cost_line(gold: int, fall: float, point: Point) -> str:
    commit, costs = point.commit, []
    if gold > 0:
        costs.append(plural(gold, "gold question"))
    if fall > _LEAST_FALL:
        points = f"{100 * fall:.2f}" if fall >= _LEAST_SHOWN_FALL else "under 0.01"
        costs.append(f"{points} percentage points")
    others = f", with the {plural(commit.covers - 1, 'commit')} before it" if commit.covers > 1 else ""
    where = f", in {listed(point.harder, len(point.harder))}" if point.harder else ""
    return f"{commit.id[:7]} {quoted(commit.subject)}{others}: {' and '.join(costs)}{where}"


def _summary(health: Health) -> str:
    if not health.notes:
        return "There are no notes to examine."
    notes = plural(len(health.notes), "note")
    probes = f"{notes}, searched by {health.search}: {health.findable:.0%} of probes find their note first"
    if health.gold_rows:
        return f"{probes}, and so do {health.gold_right:,} of {plural(health.gold_rows, 'gold question')}."
    return f"{probes}. There is no gold, so this rests on probes alone: questions made from the notes."
