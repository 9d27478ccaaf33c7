"""Hover texts for keys and gold rows, and completion of a note's id."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol.types import (
    CompletionItem,
    CompletionItemKind,
    CompletionList,
    Hover,
    MarkupContent,
    MarkupKind,
    Position,
    TextEdit,
)

from kbcheck.ask.grading import query_for
from kbcheck.fleet.gold import GoldRow, as_written, read_gold
from kbcheck.integrations.lsp.documents import OpenDocument
from kbcheck.integrations.unsaved import Draft
from kbcheck.note.model import DEAD, PHRASE, Key, Span
from kbcheck.note.words import fold
from kbcheck.search.base import Query, Ranking
from kbcheck.search.keywords import KeywordIndex, Routing
from kbcheck.search.terms import HIT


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
