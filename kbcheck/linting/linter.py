"""Run the chosen rules over a fleet's notes, alias files, gold files and private places."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from kbcheck.linting.baseline import load_baseline
from kbcheck.linting.registry import hint_at_rule, rule_named
from kbcheck.linting.rule import (
    ALIASES,
    GOLD,
    INFO,
    NOTE,
    PRIVATE,
    SUPPRESSIONS,
    UNREAD,
    FileView,
    FindingsByFile,
    IdleComment,
    LintContext,
    LintFinding,
    NoteView,
    Problem,
    Rule,
    plain_subject,
)
from kbcheck.linting.rules.keys import unspaced_keys
from kbcheck.linting.selection import ActiveRule, Selection
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import Key, Note, Suppression

if TYPE_CHECKING:
    from kbcheck.linting.baseline import Baseline


_REFUSAL = "suggest"  # such a comment names keys that `--fix-suggest` must not offer again

_Scope = tuple[Rule | None, int, str]  # the line is 0, and the key empty, where any will do


class Suppressions:
    def __init__(self, note: Note) -> None:
        self._note = note
        self._scopes = {_scope_of(comment) for comment in note.suppressions}
        self._used: set[_Scope] = set()

    def silences(self, rule: Rule, problem: Problem) -> bool:
        note, key = self._note, problem.key
        lines = {0, problem.span.line}
        # A comment above a front-matter field covers its keys, on however many lines they stand.
        if key and note.label and key.source == note.keys[0].source:
            lines.add(note.label.line)
        subjects = ("", plain_subject(key.text if key else problem.subject))
        matching = self._scopes & {(rule, line, subject) for line in lines for subject in subjects}
        self._used |= matching
        return bool(matching)

    def idle(self, running: frozenset[str]) -> Iterator[IdleComment]:
        """The comments that silenced nothing, less those for a rule that did not run."""
        for comment in self._note.suppressions:
            rule = rule_named(comment.rule)
            if comment.rule.lower() == _REFUSAL:
                continue
            if rule is None:
                yield IdleComment(comment, None, hint_at_rule(comment.rule))
            elif rule.code in running and _scope_of(comment) not in self._used:
                yield IdleComment(comment, rule.code)


def _scope_of(comment: Suppression) -> _Scope:
    return rule_named(comment.rule), comment.covers_line, plain_subject(comment.key)


_Found = list[tuple[ActiveRule, Problem]]


def lint_files(fleet_view: LintContext, paths: Iterable[str], request: LintRequest) -> list[LintFinding]:
    """What a run would report on these notes, gold files and alias files, named as the snapshot names them.

    The config's selection, suppressions, `exclude` and the baseline apply; other paths are passed over.
    """
    found = Linter(fleet_view, request).check_files(list(paths))
    if request.use_baseline and any(found.values()) and (baseline := fleet_view.shared(_baseline)):
        found = baseline.sift(fleet_view.fleet, found).fresh
    return [finding for findings in found.values() for finding in findings]


def _baseline(fleet_view: LintContext) -> Baseline | None:
    return load_baseline(fleet_view.fleet)


class Linter:
    """Findings before the baseline has its say."""

    def __init__(self, fleet_view: LintContext, request: LintRequest) -> None:
        self.fleet_view = fleet_view
        self.fleet = fleet_view.fleet
        self.selection = Selection(fleet_view.fleet.settings, request)
        self.unspaced_key = ""  # the first one met that K14 would report, had it been asked to run

    def check_files(self, paths: Collection[str]) -> FindingsByFile:
        """Only the paths that some rule could read are in the result."""
        fleet, found = self.fleet, {}
        for path in paths:
            if fleet.is_note(path):
                if fleet.paths.get(note_id := fleet.id_at(path) or "") == path:
                    found[path] = self.check_note(note_id)
            elif path in fleet.alias_paths:
                found[path] = self.check_file(path, ALIASES)
            elif self._is_unread(path):
                found[path] = self.check_file(path, UNREAD)
            elif path in self.gold_paths():
                found[path] = self.check_file(path, GOLD)
        return found

    def _is_unread(self, path: str) -> bool:
        from kbcheck.linting.rules.unread import is_unread

        return is_unread(self.fleet, path)

    def gold_paths(self) -> list[str]:
        from kbcheck.linting.rules.questions import gold_paths

        return self.fleet_view.shared(gold_paths)

    def check_note(self, note_id: str) -> list[LintFinding]:
        path = self.fleet.paths[note_id]
        rules, codes, waiting = self.selection.for_file(path, NOTE)
        note = self.fleet.note(note_id)
        if "K14" in waiting and not self.unspaced_key:
            self.unspaced_key = next((key.text for key in unspaced_keys(note)), "")
        is_exempt = self.fleet.is_exempt(note_id)
        with_info = NoteView(note_id, note, is_exempt, self.fleet_view, wants_info=True)
        # A comment may be there for a problem that is only `info`, and must not be called unused for that.
        view = with_info if note.suppressions else NoteView(note_id, note, is_exempt, self.fleet_view)
        found = [
            (active, problem)
            for active in rules
            for problem in active.rule.check(with_info if active.wants_info else view, active.options)
        ]
        found = found and _without_symptoms(found)
        if note.suppressions:
            found = self._unsuppressed(path, note, found, codes)
        elif found:
            found = _one_per_key(found)
        return self._findings(path, note_id, found, self.fleet.lines(path)) if found else []

    def check_file(self, path: str, reads: str) -> list[LintFinding]:
        found = _run(self.selection.for_file(path, reads).rules, FileView(path, self.fleet_view))
        # What is private must not be quoted in a log.
        return self._findings(path, None, found, self.fleet.lines(path) if found and reads != PRIVATE else [])

    def _unsuppressed(self, path: str, note: Note, found: _Found, running: frozenset[str]) -> _Found:
        comments = Suppressions(note)
        # A comment is in use even where another rule has taken its key, since that rule may be off next time.
        silenced = {
            (active.rule, problem.span)
            for active, problem in found
            if comments.silences(active.rule, problem)
        }
        kept = [
            (active, problem)
            for active, problem in _one_per_key(found)
            if (active.rule, problem.span) not in silenced and (active.wants_info or not problem.is_info)
        ]
        rules = self.selection.for_file(path, SUPPRESSIONS).rules
        about_comments = [item for idle in comments.idle(running) for item in _run(rules, idle)]
        return kept + [item for item in about_comments if not comments.silences(item[0].rule, item[1])]

    def _findings(self, path: str, note_id: str | None, found: _Found, lines: list[str]) -> list[LintFinding]:
        workspace = self.fleet.workspace
        shown = workspace.shown(path)
        return [
            LintFinding(
                active.rule.code,
                active.rule.name,
                _severity(active, problem),
                shown,
                *problem.span,
                message=problem.message,
                advice=problem.advice,
                repository_path=path if workspace.repository else shown,
                note_id=note_id,
                key=problem.key.text if problem.key else None,
                source_line=lines[problem.span.line - 1] if problem.span.line <= len(lines) else "",
                subject=problem.subject,
                measure=problem.measure,
                can_be_baselined=problem.can_be_baselined,
            )
            for active, problem in found
        ]


def _run(rules: Iterable[ActiveRule], view: IdleComment | FileView) -> _Found:
    return [(active, problem) for active in rules for problem in active.rule.check(view, active.options)]


def _severity(active: ActiveRule, problem: Problem) -> str:
    return INFO if problem.is_info else active.severity


def _without_symptoms(found: _Found) -> _Found:
    overridden = {code for active, problem in found if problem.overrides for code in active.rule.overrides}
    return [(active, problem) for active, problem in found if active.rule.code not in overridden]


def _one_per_key(found: _Found) -> _Found:
    spoken_for: set[Key] = set()
    kept = []
    # Asking for `info` must never hide a finding that fails the run.
    for active, problem in sorted(found, key=lambda item: _severity(*item) == INFO):
        if problem.key not in spoken_for:
            kept.append((active, problem))
        spoken_for.update(problem.explains, [problem.key] if problem.key else ())
    return kept
