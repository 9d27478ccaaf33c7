"""What the editor asks for: code actions, hover texts, and completion of a note's id."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol.types import (
    CodeAction,
    CodeActionKind,
    CodeActionParams,
    CodeActionTriggerKind,
    CompletionItem,
    CompletionItemKind,
    CompletionList,
    Hover,
    MarkupContent,
    MarkupKind,
    Position,
    Range,
    TextEdit,
    WorkspaceEdit,
)

from kbcheck.ask.grading import query_for
from kbcheck.fix.edit import EditableText, Splice, suppression_splice
from kbcheck.fix.key_edits import Move, must_stay
from kbcheck.fix.rendering import Renderer
from kbcheck.fix.result import Plan
from kbcheck.fix.safe import REPEATED, UNREAD, mend_notes
from kbcheck.fleet.gold import GoldRow, as_written, nearest_note, read_gold
from kbcheck.integrations.lsp.documents import OpenDocument
from kbcheck.integrations.unsaved import Draft, gate_of_head
from kbcheck.linting.rule import Edit, Finding
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import DEAD, PHRASE, Key, Span
from kbcheck.note.words import fold
from kbcheck.report.fix import effect_words, summary_of
from kbcheck.report.lint import diagnostic_of
from kbcheck.report.model import capitalised
from kbcheck.search.base import Query, Ranking
from kbcheck.search.keyword_index import KeywordIndex, Routing
from kbcheck.search.terms import HIT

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
        if self._draft.is_gold(self._path):
            yield from self._gold_correction(finding)
        elif self._note_id:
            yield from self._safe_fix(finding) if finding.code in _SAFE else self._dead_key_removal(finding)

    def _gold_correction(self, finding: Finding) -> Iterator[CodeAction]:
        fleet = self._draft.fleet
        for unknown in read_gold(fleet, self._path).unknown:
            if unknown.span[:2] == finding.span[:2] and (near := nearest_note(fleet, unknown.note_id)):
                edit = TextEdit(self._document.range(unknown.span), as_written(fleet, near))
                yield self._action(
                    f"Change to `{edit.new_text}`", [finding], self._edit(edit), is_preferred=True
                )

    def _safe_fix(self, finding: Finding) -> Iterator[CodeAction]:
        """Yield the edit of `--fix` or, where that leaves the finding alone, one for the author to judge."""
        for includes_unsure in (False, True):
            notes = mend_notes(self._draft.fleet, [finding], self._request, [finding.code], includes_unsure)
            if mended := notes.get(self._note_id):
                title = "; ".join(step for _, step in mended.steps)
                yield self._action(
                    title, [finding], self._becoming(mended.data), is_preferred=not includes_unsure
                )
                return

    def _dead_key_removal(self, finding: Finding) -> Iterator[CodeAction]:
        keys = self._draft.fleet.note(self._note_id).keys
        for key in keys:
            if key.kind == DEAD and key.span[:2] == finding.span[:2] and not must_stay(key, keys):
                removal = Move(self._note_id, key, None, finding.code, "")
                files, _ = Renderer(self._draft.fleet).files([removal])
                for rendered in files.values():
                    edit = self._becoming(rendered.data)
                    yield self._action(f"Remove the dead key `{key.text}`", [finding], edit)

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
        diagnostics = [self._document.marked(diagnostic_of(finding)) for finding in findings]
        return CodeAction(capitalised(title), CodeActionKind.QuickFix, diagnostics, is_preferred, edit=edit)

    def _becoming(self, data: bytes) -> WorkspaceEdit:
        return self._spliced(EditableText(self._document.data).splice_to(data))

    def _spliced(self, splice: Splice) -> WorkspaceEdit:
        return self._edit(self._document.replacement(*splice))

    def _edit(self, *edits: TextEdit) -> WorkspaceEdit:
        return WorkspaceEdit(changes={self._document.uri: list(edits)})


def _is_wanted(kind: str, only: Sequence[CodeActionKind | str] | None) -> bool:
    names = [getattr(name, "value", name) for name in only or ()]
    return not names or any(f"{kind}.".startswith(f"{name}.") for name in names)


def hover(position: Position, document: OpenDocument, draft: Draft, path: str) -> Hover | None:
    line, column = document.place(position)
    if (note_id := draft.note_at(path)) and draft.fleet.settings.reads_keys:
        for key in draft.fleet.note(note_id).keys:
            if key.line == line and key.column <= column <= key.end_column:
                return _shown(document, key.span, _about_key(draft.fleet_view.index, note_id, key))
    elif draft.is_gold(path):
        for row in read_gold(draft.fleet, path).rows:
            if row.line == line:
                whole_line = Span(line, 1, len(document.line(line)) + 1)
                return _shown(document, whole_line, _about_row(draft, row))
    return None


def _shown(document: OpenDocument, span: Span, lines: Iterator[str]) -> Hover:
    return Hover(MarkupContent(MarkupKind.PlainText, "\n".join(lines)), document.range(span))


def _about_key(index: KeywordIndex, note_id: str, key: Key) -> Iterator[str]:
    if key.kind == DEAD:
        left = f'only "{key.term}" is left' if key.term else "nothing is left"
        yield f'"{key.text}" is a dead key, and is not indexed: without its stopwords {left}.'
        return
    yield f'Indexed as the {"phrase" if key.kind == PHRASE else "keyword"} "{key.term}".'
    asked = index.expand(key.text)
    score, routing = index.scores(asked).get(note_id, 0.0), index.route(asked)
    side = "reaches" if score >= index.floor else "is under"
    yield f"Asked as a question, it scores {score:.1f} here, which {side} the floor of {index.floor:.1f}."
    if routing.top == note_id:
        yield f"This note ({note_id}) wins it{_runner_up(routing)}."
    elif routing.top is not None:
        yield f"{routing.top} wins it, with {routing.score:.1f}."


def _ranking(draft: Draft, query: Query) -> Ranking:
    """Return every note that the fleet's own search finds, with the unsaved texts in place."""
    return draft.view.search.after(draft.fleet).rank(query, len(draft.fleet.paths))


def _about_row(draft: Draft, row: GoldRow) -> Iterator[str]:
    matches, routing, has_verdict, floor, _ = _ranking(draft, query_for(row))
    if routing.top is None:
        yield "The question finds nothing: none of its words is matched."
    else:
        yield f"The question goes to {routing.top}{_runner_up(routing)}."
        if has_verdict:
            yield f"It is a {routing.verdict}: it scores {routing.score:.1f}, and the floor is {floor:.1f}."
    if routing.top in row.answers:
        yield "That is the note that the row expects."
    elif row.answers:
        scores = {match.note: match.score for match in matches}
        best = max(row.answers, key=lambda answer: scores.get(answer, 0.0))
        yield f"The row expects {best}, which scores {scores.get(best, 0.0):.1f}."
    elif has_verdict:
        yield f"The row expects no confident answer, so it {'fails' if routing.verdict == HIT else 'passes'}."
    else:
        yield "This search has no floor to decline a question by, so the gate does not judge the row."


def _runner_up(routing: Routing) -> str:
    return f", ahead of {routing.runner_up} ({routing.runner_up_score:.1f})" if routing.runner_up else ""


_MOST_ITEMS = 100
_BETWEEN_ANSWERS = r'[\t,;|"]'


def complete(position: Position, document: OpenDocument, draft: Draft, path: str) -> CompletionList | None:
    """Return the notes that could be a gold row's answer, with those that its question finds first."""
    if not draft.is_gold(path):
        return None
    number, column = document.place(position)
    line = document.line(number)
    # In a tab-separated file a comma is part of the question.
    cells = re.split(
        "\t" if "\t" in document.text or path.lower().endswith(".tsv") else "[,;]", line[: column - 1]
    )
    if len(cells) < 2 or line.lstrip().startswith("#"):
        return None
    typed = re.split(_BETWEEN_ANSWERS, cells[-1])[-1].lstrip()
    rest = re.split(rf"{_BETWEEN_ANSWERS}|\s", line[column - 1 :])[0]
    where = document.range(Span(number, column - len(typed), column + len(rest)))
    fleet, wanted = draft.fleet, fold(typed)
    ranks = {match.note: rank for rank, match in enumerate(_ranking(draft, Query(cells[0])).matches)}
    matching = sorted(
        (note_id for note_id in fleet.paths if wanted in fold(note_id)),
        key=lambda note_id: (ranks.get(note_id, len(ranks)), note_id),
    )
    items = [
        CompletionItem(
            as_written(fleet, note_id),
            kind=CompletionItemKind.File,
            detail=fleet.note(note_id).title or None,
            sort_text=f"{rank:03}",
            text_edit=TextEdit(where, as_written(fleet, note_id)),
        )
        for rank, note_id in enumerate(matching[:_MOST_ITEMS])
    ]
    return CompletionList(is_incomplete=len(matching) > _MOST_ITEMS, items=items)
