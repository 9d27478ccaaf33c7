"""Run the chosen rules over a fleet's notes, alias files, gold files and private places."""

from collections.abc import Collection, Iterable, Iterator

from kbcheck.linting.baseline import Baseline, load_baseline, sift
from kbcheck.linting.rule import (
    INFO,
    NOTE,
    FileView,
    Finding,
    FindingsByFile,
    IdleComment,
    LintContext,
    NoteView,
    Reads,
    plain_subject,
)
from kbcheck.linting.rules import hint_at_rule, rule_named
from kbcheck.linting.rules.keys import unspaced_key, unspaced_keys
from kbcheck.linting.rules.questions import gold_paths
from kbcheck.linting.rules.unread import is_unread
from kbcheck.linting.selection import ActiveRule, Selection
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import Note, Span, Suppression

_REFUSAL = "suggest"  # such a comment names keys that `--fix-suggest` must not offer again

_Scope = tuple[str, int, str]  # a code, a line and a key; the last two are 0 and empty where any will do


class _Suppressions:
    """A note's comments. It remembers which of them have silenced a finding."""

    def __init__(self, note: Note) -> None:
        self._note = note
        self._scopes = {_scope_of(comment) for comment in note.suppressions}
        self._used: set[_Scope] = set()

    def silences(self, finding: Finding) -> bool:
        note, lines = self._note, {0, finding.line}
        # A comment above a front-matter field covers its keys, on however many lines they stand.
        sources = {key.source for key in note.keys if finding.key and key.span == finding.span}
        if note.label and sources and note.keys[0].source in sources:
            lines.add(note.label.line)
        code, subject = finding.identity
        matching = self._scopes & {(code, line, about) for line in lines for about in ("", subject)}
        self._used |= matching
        return bool(matching)

    def idle(self, running: frozenset[str]) -> Iterator[IdleComment]:
        """Yield the comments that silenced nothing, less those for a rule that did not run."""
        for comment in self._note.suppressions:
            rule = rule_named(comment.rule)
            if comment.rule.lower() == _REFUSAL:
                continue
            if rule is None:
                yield IdleComment(comment, None, hint_at_rule(comment.rule))
            elif rule.code in running and _scope_of(comment) not in self._used:
                yield IdleComment(comment, rule.code)


def _scope_of(comment: Suppression) -> _Scope:
    rule = rule_named(comment.rule)
    return rule.code if rule else "", comment.covers_line, plain_subject(comment.key)


def lint_files(context: LintContext, paths: Iterable[str], request: LintRequest) -> list[Finding]:
    """Return what a run would report on these notes, gold files and alias files, by their snapshot paths.

    The config's selection, suppressions, `exclude` and the baseline apply; other paths are passed over.
    """
    by_file = Linter(context, request).check_files(list(paths))
    if request.use_baseline and any(by_file.values()) and (baseline := context.shared(_baseline)):
        by_file = sift(baseline, context.fleet, by_file).fresh
    return [finding for findings in by_file.values() for finding in findings]


def _baseline(context: LintContext) -> Baseline | None:
    return load_baseline(context.fleet)


class Linter:
    """Makes the findings, without regard to the baseline."""

    def __init__(self, context: LintContext, request: LintRequest) -> None:
        self.context = context
        self.fleet = context.fleet
        self.selection = Selection(context.fleet.settings, request)
        self.unspaced_key = ""  # the first one met that K14 would report, had it been asked to run

    def check_files(self, paths: Collection[str]) -> FindingsByFile:
        """Return the findings of each path that some rule could read."""
        fleet, by_file = self.fleet, {}
        for path in paths:
            if fleet.is_note(path):
                if fleet.paths.get(note_id := fleet.id_at(path) or "") == path:
                    by_file[path] = self.check_note(note_id)
            elif path in fleet.alias_paths:
                by_file[path] = self.check_file(path, "aliases")
            elif is_unread(fleet, path):
                by_file[path] = self.check_file(path, "unread")
            elif path in self.context.shared(gold_paths):
                by_file[path] = self.check_file(path, "gold")
        return by_file

    def check_note(self, note_id: str) -> list[Finding]:
        path, note = self.fleet.paths[note_id], self.fleet.note(note_id)
        rules, codes, waiting = self.selection.for_file(path, NOTE)
        if unspaced_key.code in waiting and not self.unspaced_key:
            self.unspaced_key = next((key.text for key in unspaced_keys(note)), "")
        # A comment may be there for a finding that is only `info`, and must not be called unused for that.
        view = NoteView(note_id, note, self.fleet.is_exempt(note_id), self.context, bool(note.suppressions))
        with_info = view._replace(wants_info=True)
        findings: list[Finding] = []
        overridden: set[str] = set()
        for active in rules:
            if active.rule.code not in overridden:
                own = _run(active, with_info if active.wants_info else view)
                findings += own
                if any(finding.overrides for finding in own):
                    overridden.update(active.rule.overrides)
        if not findings and not note.suppressions:
            return []
        comments = _Suppressions(note)
        # A comment is in use even where another rule has taken its key, since that rule may be off next time.
        silenced = set(filter(comments.silences, findings))
        with_info_codes = {active.rule.code for active in rules if active.wants_info}
        kept = [
            finding
            for finding in _one_per_key(findings)
            if finding not in silenced and (finding.severity != INFO or finding.code in with_info_codes)
        ]
        for idle in comments.idle(codes):
            for active in self.selection.for_file(path, "suppressions").rules:
                kept += [finding for finding in _run(active, idle) if not comments.silences(finding)]
        return self._placed(kept, path, note_id, self.fleet.lines(path))

    def check_file(self, path: str, reads: Reads) -> list[Finding]:
        rules = self.selection.for_file(path, reads).rules
        findings = [finding for active in rules for finding in _run(active, FileView(path, self.context))]
        # What is private must not be quoted in a log.
        lines = self.fleet.lines(path) if findings and reads != "private" else []
        return self._placed(findings, path, None, lines)

    def _placed(
        self, findings: list[Finding], path: str, note_id: str | None, lines: list[str]
    ) -> list[Finding]:
        workspace = self.fleet.workspace
        shown = workspace.shown(path)
        return [
            finding._replace(
                path=shown,
                repository_path=path if workspace.repository else shown,
                note_id=note_id,
                source_line=lines[finding.line - 1] if finding.line <= len(lines) else "",
            )
            for finding in findings
        ]


def _run(active: ActiveRule, view: NoteView | IdleComment | FileView) -> list[Finding]:
    rule = active.rule
    return [
        finding._replace(
            code=rule.code, name=rule.name, severity=INFO if finding.severity == INFO else active.severity
        )
        for finding in rule.check(view, active.options)
    ]


def _one_per_key(findings: list[Finding]) -> Iterator[Finding]:
    reported: set[Span] = set()
    # Asking for `info` must never hide a finding that fails the run.
    for finding in sorted(findings, key=lambda finding: finding.severity == INFO):
        if finding.key is None or finding.span not in reported:
            yield finding
        reported.update(finding.explains if finding.key is None else [finding.span])
