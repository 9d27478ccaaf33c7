"""Match a note's suppression comments to its problems."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.finding import plain_subject
from kbcheck.linting.registry import hint_at_rule, rule_named
from kbcheck.linting.rule import IdleComment, Problem, Rule
from kbcheck.note.model import Note, Suppression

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
