"""Quick fixes, suppressions and measured suggestions, as code actions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol.types import (
    CodeAction,
    CodeActionKind,
    CodeActionParams,
    CodeActionTriggerKind,
    Range,
    TextEdit,
    WorkspaceEdit,
)

from kbcheck.fix.apply import Renderer
from kbcheck.fix.edit import EditableText, Splice, suppression_splice
from kbcheck.fix.key_edits import Move, must_stay
from kbcheck.fix.result import Plan
from kbcheck.fix.safe import REPEATED, UNREAD, mend_notes
from kbcheck.fleet.gold import as_written, nearest_note, read_gold
from kbcheck.integrations.lsp.diagnostics import marked_in
from kbcheck.integrations.lsp.documents import OpenDocument
from kbcheck.integrations.unsaved import Draft, gate_of_head
from kbcheck.linting.rule import Edit, Finding
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import DEAD
from kbcheck.report.fix import effect_words, summary_of
from kbcheck.report.lint import diagnostic_of

FIX_ALL = "source.fixAll.kbcheck"
KINDS = [CodeActionKind.QuickFix.value, FIX_ALL]

_ALL_SUGGESTIONS = "Apply all measured suggestions for this note"
_SAFE = (REPEATED, UNREAD)
# A comment would not be read in the first case, and would only silence another comment in the second.
_NOT_SUPPRESSED = ("K11", "K10")
_MOST_FINDINGS = 10  # a selection of the whole file must not bring a menu of hundreds


class CodeActions:
    def __init__(self, document: OpenDocument, draft: Draft, path: str, info: bool) -> None:
        self._document = document
        self._draft = draft
        self._path = path
        self._request = LintRequest(info=info)
        self._note_id = draft.note_at(path) or ""
        self._findings = draft.findings(path, info) if path in draft.texts else []

    def offered(self, params: CodeActionParams, can_resolve: bool) -> list[CodeAction]:
        actions: list[CodeAction] = []
        if _is_wanted(CodeActionKind.QuickFix.value, params.context.only):
            here = self._findings_in(params.range)
            actions += (action for finding in here for action in self._fixes(finding))
            if self._note_id and (here or self._is_in_header(params.range)):
                actions += self._suggestions(params.context.trigger_kind, can_resolve)
            actions += (action for finding in here for action in self._suppressions(finding))
        if self._note_id and _is_wanted(FIX_ALL, params.context.only):
            fleet = self._draft.fleet
            if mended := mend_notes(fleet, self._findings, self._request, _SAFE).get(self._note_id):
                actions.append(
                    CodeAction("Apply kbcheck's safe fixes", FIX_ALL, edit=self._becoming(mended.data))
                )
        return list({action.title: action for action in actions}.values())

    def all_suggestions(self) -> WorkspaceEdit | None:
        data = self._draft.text_in(self._plan(), self._note_id) if self._note_id else None
        return None if data is None else self._becoming(data)

    def _plan(self) -> Plan:
        return self._draft.suggestions(self._note_id, gate_of_head)

    def _suggestions(self, trigger: CodeActionTriggerKind | None, can_resolve: bool) -> Iterator[CodeAction]:
        """Editors also ask whenever the cursor rests, and nothing is measured then."""
        if trigger != CodeActionTriggerKind.Invoked and can_resolve:
            yield CodeAction(_ALL_SUGGESTIONS, CodeActionKind.QuickFix, data=self._document.uri)
        elif trigger != CodeActionTriggerKind.Automatic:
            plan, shown = self._plan(), self._draft.fleet.workspace.shown(self._path)
            alone = [
                suggestion
                for suggestion in plan.suggestions
                if not suggestion.needs_others and {edit.path for edit in suggestion.edits} == {shown}
            ]
            for suggestion in alone:
                edit = self._edit(*map(self._text_edit, suggestion.edits))
                yield self._action(
                    f"{summary_of(suggestion)} ({effect_words(suggestion.effect)})", suggestion.findings, edit
                )
            if (len(alone) != 1 or len(plan.suggestions) > 1) and (whole := self.all_suggestions()):
                yield self._action(f"{_ALL_SUGGESTIONS} ({effect_words(plan.effect)})", [], whole)

    def _text_edit(self, edit: Edit) -> TextEdit:
        position = self._document.position
        where = Range(position(edit.line, edit.column), position(edit.end_line, edit.end_column))
        return TextEdit(where, edit.replacement)

    def _findings_in(self, where: Range) -> list[Finding]:
        """Return the findings that the range touches or, if there are none, those on its lines."""
        start, end = self._document.place(where.start), self._document.place(where.end)
        on_lines = [finding for finding in self._findings if start[0] <= finding.line <= end[0]]
        touched = [
            finding
            for finding in on_lines
            if start <= (finding.line, finding.end_column) and (finding.line, finding.column) <= end
        ]
        return (touched or on_lines)[:_MOST_FINDINGS]

    def _is_in_header(self, where: Range) -> bool:
        note = self._draft.fleet.note(self._note_id)
        return where.start.line < max((key.line for key in note.keys), default=note.title_line)

    def _fixes(self, finding: Finding) -> Iterator[CodeAction]:
        fleet = self._draft.fleet
        if self._draft.is_gold(self._path):
            for unknown in read_gold(fleet, self._path).unknown:
                is_meant = unknown.span[:2] == (finding.line, finding.column)
                if is_meant and (near := nearest_note(fleet, unknown.note_id)):
                    edit = TextEdit(self._document.range(unknown.span), as_written(fleet, near))
                    yield self._action(
                        f"Change to `{edit.new_text}`", [finding], self._edit(edit), is_preferred=True
                    )
        elif self._note_id and finding.code in _SAFE:
            for is_bold in (False, True):
                if mended := mend_notes(fleet, [finding], self._request, [finding.code], is_bold).get(
                    self._note_id
                ):
                    title = "; ".join(step for _, step in mended.steps)
                    yield self._action(
                        title, [finding], self._becoming(mended.data), is_preferred=not is_bold
                    )
                    break
        elif self._note_id:
            yield from self._dead_key_removal(finding)

    def _dead_key_removal(self, finding: Finding) -> Iterator[CodeAction]:
        keys = self._draft.fleet.note(self._note_id).keys
        for key in keys:
            if (
                key.kind == DEAD
                and key.span[:2] == (finding.line, finding.column)
                and not must_stay(key, keys)
            ):
                files, _ = Renderer(self._draft.fleet).files(
                    [Move(self._note_id, key, None, finding.code, "")]
                )
                for rendered in files.values():
                    yield self._action(
                        f"Remove the dead key `{key.text}`", [finding], self._becoming(rendered.data)
                    )

    def _suppressions(self, finding: Finding) -> Iterator[CodeAction]:
        if not self._note_id or finding.code in _NOT_SUPPRESSED:
            return
        text, note = EditableText(self._document.data), self._draft.fleet.note(self._note_id)
        for keys in ([finding.key], []) if finding.key else ([],):
            scope = f"for `{keys[0]}`" if keys else "in this note"
            edit = self._spliced(suppression_splice(text, note, finding.code, keys, path=self._path))
            yield self._action(f"Suppress {finding.code} {scope}", [finding], edit)

    def _action(
        self, title: str, findings: Sequence[Finding], edit: WorkspaceEdit, is_preferred: bool = False
    ) -> CodeAction:
        diagnostics = [marked_in(self._document, diagnostic_of(finding)) for finding in findings]
        return CodeAction(
            title[:1].upper() + title[1:], CodeActionKind.QuickFix, diagnostics, is_preferred, edit=edit
        )

    def _becoming(self, data: bytes) -> WorkspaceEdit:
        return self._spliced(EditableText(self._document.data).splice_to(data))

    def _spliced(self, splice: Splice) -> WorkspaceEdit:
        return self._edit(self._document.replacement(*splice))

    def _edit(self, *edits: TextEdit) -> WorkspaceEdit:
        return WorkspaceEdit(changes={self._document.uri: list(edits)})


def _is_wanted(kind: str, only: Sequence[CodeActionKind | str] | None) -> bool:
    names = [getattr(name, "value", name) for name in only or ()]
    return not names or any(f"{kind}.".startswith(f"{name}.") for name in names)
