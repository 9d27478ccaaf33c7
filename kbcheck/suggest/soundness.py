"""Whether keys still find their own notes, so that a move raises neither K04 nor K05."""

from __future__ import annotations

from kbcheck.fleet.gold import GoldRow
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.terms import IN_KEYWORDS
from kbcheck.note.model import Key
from kbcheck.suggest.draft import Change
from kbcheck.suggest.moves import Move
from kbcheck.suggest.questions import KEY, Question


def key_question(note_id: str, key: Key) -> Question:
    return Question(GoldRow(key.term, (note_id,)), KEY)


def is_answered(index: KeywordIndex, question: str, note_id: str) -> bool:
    routing = index.route(index.expand(question))
    return routing.top == note_id and routing.score >= index.floor


def wins_own_key(index: KeywordIndex, move: Move) -> bool:
    return not move.new or is_answered(index, move.new, move.note_id)


def upsets_a_keyword(before: KeywordIndex, change: Change) -> bool:
    """One falls under the floor; or one rises above it, and turns out to be contested."""
    after = change.index
    for word in change.words:
        old, new = before.word_points(word), after.word_points(word)
        for note_id, fields in after.postings.get(word).items():
            if fields & IN_KEYWORDS and note_id in old:
                was_weak, is_weak = old[note_id] < after.floor, new[note_id] < after.floor
                if was_weak != is_weak and (is_weak or after.route(after.expand(word)).top != note_id):
                    return True
    return False
