"""Complete a note's id in the answer of a gold row."""

from __future__ import annotations

import re

from lsprotocol.types import CompletionItem, CompletionItemKind, CompletionList, Position, TextEdit

from kbcheck.drafts.draft import Draft
from kbcheck.gold.rows import as_written
from kbcheck.lsp.document import OpenDocument
from kbcheck.note.model import Span
from kbcheck.note.words import fold

_MOST_ITEMS = 100
_BETWEEN_ANSWERS = r'[\t,;|"]'


def complete(position: Position, document: OpenDocument, draft: Draft, path: str) -> CompletionList | None:
    """The notes that the row's question finds come first."""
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
    fleet, index = draft.fleet, draft.fleet_view.index
    scores, wanted = index.scores(index.expand(cells[0])), fold(typed)
    matching = sorted(
        (note_id for note_id in fleet.paths if wanted in fold(note_id)),
        key=lambda note_id: (-scores.get(note_id, 0.0), note_id),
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
