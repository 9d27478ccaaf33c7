"""From rankings to the notes and passages of a reading list."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.fleet.ids import base_of, first_folder
from kbcheck.index.explain import explain
from kbcheck.index.keywords import Words
from kbcheck.index.text import SNIPPET_TOKENS, TextMatch
from kbcheck.memory.handles import handle_of
from kbcheck.memory.results import Passage, Result, Term
from kbcheck.memory.view import View
from kbcheck.note.chunks import WINDOW
from kbcheck.note.model import PHRASE, Note
from kbcheck.note.words import words

_SHORT_MEMORY_FOLDER = "inbox"


def front_matter_value(note: Note, name: str) -> str | None:
    return next((field.value for field in note.fields if field.name.lower() == name), None) or None


def text_matches(view: View, asked: Words, limit: int, base: str | None = None) -> list[TextMatch]:
    if base is None:
        return view.text.search(asked, limit)
    return [match for match in best_of_each_base(view, asked, limit) if base_of(match.note_id) == base]


def best_of_each_base(view: View, asked: Words, limit: int) -> list[TextMatch]:
    kept: dict[str, int] = {}
    matches = []
    # The bases take turns in the merged list, so this many rounds hold every base's share.
    for match in view.text.search(asked, limit * len(view.fleet.bases)):
        count = kept[base_of(match.note_id)] = kept.get(base_of(match.note_id), 0) + 1
        if count <= limit:
            matches.append(match)
    return matches


def passages_of(view: View, asked: Words, note_id: str, ordinals: Sequence[int]) -> tuple[Passage, ...]:
    note, chunks = view.fleet.note(note_id), view.text.chunks(note_id) if ordinals else []
    return tuple(
        Passage(
            handle=handle_of(note_id, chunks[at]),
            note_id=note_id,
            heading_path=chunks[at].heading_path,
            text=chunks[at].text,
            excerpt=view.text.excerpt(TextMatch(note_id, at, 0.0), asked) or _opening(chunks[at].text),
            provenance=front_matter_value(note, "provenance"),
            stage=front_matter_value(note, "stage"),
        )
        for at in ordinals
    )


def passage_to_read(view: View, asked: Words, note_id: str) -> tuple[Passage, ...]:
    """For a note that its keys found: the passage with most of the question's words, else its first."""
    note, chunks = view.fleet.note(note_id), view.text.chunks(note_id)
    if not chunks:
        # Its header is all that it has, and `show` takes its id.
        text = "\n".join(view.fleet.lines(view.fleet.paths[note_id])[note.front_matter_end :]).strip()[
            :WINDOW
        ]
        provenance, stage = (front_matter_value(note, name) for name in ("provenance", "stage"))
        header = Passage(
            handle=note_id,
            note_id=note_id,
            heading_path=note.title,
            text=text,
            excerpt=_opening(text),
            provenance=provenance,
            stage=stage,
        )
        return (header,)

    def worth(at: int) -> tuple[bool, int]:
        heading_path, text = chunks[at]
        says_more_than_purpose = not note.purpose or not text.endswith(note.purpose)
        return says_more_than_purpose, len(set(words(f"{heading_path} {text}")).intersection(asked))

    return passages_of(view, asked, note_id, [max(range(len(chunks)), key=worth)])


def result_for(
    view: View,
    asked: Words,
    note_id: str,
    score: float,
    why: Sequence[str],
    ordinals: Sequence[int] = (),
    by_keyword: bool = True,
) -> Result:
    """Without `by_keyword`, the note is not on the keyword list and is credited with no key."""
    note = view.fleet.note(note_id)
    terms = explain(view.index, asked, note_id) if by_keyword else []
    phrases = {term.term for term in terms if term.fields == (PHRASE,)}
    written = [key.text for key in note.keys if key.kind == PHRASE and key.term in phrases]
    return Result(
        note_id=note_id,
        title=note.title,
        purpose=note.purpose,
        score=score,
        keyword_score=sum((term.points for term in terms), 0.0),
        why=tuple(why),
        matched=tuple(dict.fromkeys([*written, *(term.term for term in terms if term.term not in phrases)])),
        terms=tuple(Term(**term._asdict()) for term in terms),
        memory="short" if first_folder(note_id) == _SHORT_MEMORY_FOLDER else "long",
        passages=passages_of(view, asked, note_id, ordinals),
    )


def _opening(text: str) -> str:
    parts = text.split(maxsplit=SNIPPET_TOKENS)
    return " ".join(parts[:SNIPPET_TOKENS]) + ("..." if len(parts) > SNIPPET_TOKENS else "")
