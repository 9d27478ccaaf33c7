"""Lint the fleet as it would be, and find the moves to blame for anything new."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import stem_of
from kbcheck.index.build import derive_index
from kbcheck.index.terms import IN_KEYWORDS
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.registry import rules_named
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.note.words import words
from kbcheck.suggest.moves import THIN, Move
from kbcheck.suggest.trial.draft import changed_words

Identity = tuple[str, str, str]

# Its fault is there before a note gets keys, and is only reported after.
_INCOMPLETE_HEADER = "K06"


def identity(finding: LintFinding) -> Identity:
    return finding.code, finding.repository_path, finding.key or finding.subject


def view_of(start: FleetView, fleet: Fleet) -> FleetView:
    """`fleet` is a patch on the start's."""
    return FleetView(fleet, derive_index(start.index, start.fleet, fleet))


def every_rule(request: LintRequest) -> LintRequest:
    """What the config asks for, with the info rules, whatever this run was narrowed to."""
    return request._replace(select=None, ignore=(), info=True, use_baseline=False)


def new_findings(
    known: Sequence[FleetView], after: FleetView, paths: Collection[str], request: LintRequest
) -> list[LintFinding]:
    """In these files and the alias files, and in none of the `known` states."""
    checked = sorted({*paths, *after.fleet.alias_paths})
    found = [
        finding
        for finding in lint_files(after, checked, every_rule(request))
        if finding.code != _INCOMPLETE_HEADER and not _is_short_first_line(finding, known[0].fleet, request)
    ]
    for view in known:
        if found:
            old = set(map(identity, lint_files(view, checked, every_rule(request))))
            found = [finding for finding in found if identity(finding) not in old]
    return found


def holding_changed_words(view: FleetView) -> Iterator[str]:
    """The paths of the notes with a keyword whose postings differ from those of the view's start."""
    for word in changed_words(view.index):
        holders = view.index.postings.get(word).items()
        yield from (view.fleet.paths[note_id] for note_id, fields in holders if fields & IN_KEYWORDS)


def takes_short_lines(request: LintRequest) -> bool:
    """With `--ignore W06`, a note that has no keys may get fewer than the minimum."""
    return any(rule.code == THIN for written in request.ignore for rule in rules_named(written))


def _is_short_first_line(finding: LintFinding, before: Fleet, request: LintRequest) -> bool:
    return finding.code == THIN and takes_short_lines(request) and not before.note(finding.note_id or "").keys


def to_blame(finding: LintFinding, moves: Sequence[Move], before: Fleet) -> set[Move | str]:
    """Moves, or the id of a note where it is what they come to together."""
    stopwords = before.stopwords
    own = [move for move in moves if move.note_id == finding.note_id and not move.alias]
    if exact := [move for move in own if finding.key and move.new == finding.key]:
        return set(exact)
    named = set(words(finding.key or finding.source_line, stopwords)) if finding.key or not own else set()
    sharing = {move for move in moves if named.intersection(words(_text_of(move), stopwords))}
    opened = {move.note_id for move in moves if not move.alias and not before.note(move.note_id).keys}
    titled = {note_id for note_id in opened if not named.isdisjoint(_header_words(note_id, before))}
    return {*sharing} or {*titled} or {move.note_id for move in own}


def _header_words(note_id: str, fleet: Fleet) -> tuple[str, ...]:
    """They start to score with a note's first key."""
    note = fleet.note(note_id)
    return (*note.title_words, *note.purpose_words, *words(stem_of(note_id), fleet.stopwords))


def _text_of(move: Move) -> str:
    return " ".join(filter(None, (move.old and move.old.text, move.new, move.alias and move.alias.text)))
