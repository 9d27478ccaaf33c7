"""Ask notes' own keys as questions, to guard the notes that no gold row covers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from kbcheck.ask.grading import Outcome
from kbcheck.files.cache import JsonCache
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import LOST, QuestionChange
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.progress import Track
from kbcheck.search.keywords import KeywordIndex, Words
from kbcheck.search.store import OVERLAY_LIMIT
from kbcheck.search.terms import anchor_of, anchors_in

_BOOK = "phrases"
_FEW_NEEDLES = 200  # up to this many, searching the text beats splitting it


def find_takeovers(
    changes: Changes, control: KeywordIndex, candidate: KeywordIndex, track: Track
) -> list[QuestionChange]:
    """Keys that led to their own note, which still has them, and that the change leads elsewhere."""
    gainers = _gainers(changes)
    needles = {*gainers, *_alias_triggers(changes, gainers)}
    if not needles or not control.size:
        return []
    terms = sorted({*(word for word in needles if " " not in word), *_phrases_with(changes.control, needles)})
    askings = {term: candidate.aliases.expand(tuple(term.split())) for term in terms}
    shifts = []
    for term, asked in track(askings.items(), "Asking keys"):
        was_asked = control.aliases.expand(tuple(term.split()))
        takers = _possible_takers(candidate, term, asked, gainers)
        if not takers and asked == was_asked:
            continue
        after = candidate.route(asked)
        if after.top is None or (after.top not in takers and asked == was_asked):
            continue
        before = control.route(was_asked)
        owner = changes.renames.get(before.top or "", before.top or "")
        key = _key_of(changes.candidate, owner, term) if owner != after.top else None
        if key is not None and _key_of(changes.control, before.top or "", term):
            row = GoldRow(key.text, (owner,), changes.candidate.paths[owner], key.line)
            old_row = row._replace(answers=(before.top or "",))
            shifts.append(
                QuestionChange(LOST, Outcome(old_row, was_asked, before), Outcome(row, asked, after))
            )
    return shifts


def _key_of(fleet: Fleet, note_id: str, term: str) -> Key | None:
    keys = fleet.note(note_id).keys if note_id in fleet.paths else ()
    return next((key for key in keys if key.term == term and key.kind != DEAD), None)


def _gainers(changes: Changes) -> dict[str, list[str]]:
    """The notes that gained each word or phrase."""
    gainers: dict[str, list[str]] = {}
    for change in changes.notes:
        for term in change.gained:
            gainers.setdefault(term, []).append(change.ids[-1])
    return gainers


def _alias_triggers(changes: Changes, gained: Collection[str]) -> set[str]:
    """The words by which a key reaches a changed alias, or through an alias a gained term."""
    in_gained = {word for term in gained for word in term.split()}
    leading = [alias for alias in changes.candidate.aliases if not in_gained.isdisjoint(alias.adds)]
    aliases = (*leading, *changes.added_aliases, *changes.removed_aliases)
    return {" ".join(alias.trigger) for alias in aliases if alias.trigger}


def _possible_takers(index: KeywordIndex, term: str, asked: Words, gainers: dict[str, list[str]]) -> set[str]:
    """The notes that gained part of the key and score at least what a phrase alone earns its owner."""
    phrases = index.phrases_in(asked)
    gained = (*asked, *(phrase for _, phrase in phrases))
    scores = {note_id: 0.0 for part in gained for note_id in gainers.get(part, ())}
    for points in map(index.word_points, asked):
        for note_id in scores.keys() & points.keys():
            scores[note_id] += points[note_id]
    for note_id, phrase in phrases:
        if note_id in scores:
            scores[note_id] += index.phrase_points(phrase)
    least = index.phrase_points(term) if " " in term else 0.0
    return {note_id for note_id, score in scores.items() if score >= least}


def _phrases_with(fleet: Fleet, needles: Collection[str]) -> Iterator[str]:
    """The fleet's phrases that hold a word among the needles, or a phrase among them as a substring."""
    text = _phrase_book(fleet)
    if len(needles) <= _FEW_NEEDLES:
        for needle in needles:
            found = _lines_with(text, needle)
            yield from (phrase for phrase in found if " " in needle or needle in phrase.split())
        return
    anchors = {anchor_of(needle) for needle in needles if " " in needle}
    for phrase in set(text.split("\n")):
        parts = phrase.split()
        if any(word in needles for word in parts) or not anchors.isdisjoint(anchors_in(parts)):
            yield phrase


def _lines_with(text: str, needle: str) -> Iterator[str]:
    end = 0
    while (at := text.find(needle, end)) >= 0:
        end = text.index("\n", at)
        yield text[text.rfind("\n", 0, at) + 1 : end]


def _phrase_book(fleet: Fleet) -> str:
    """Every phrase, a line each. The index finds a phrase only whole, and loading each note is too slow."""
    json_cache = JsonCache(fleet.workspace.cache_file(_BOOK, fleet.root, fleet.settings.reading))
    stored: dict[str, str] = json_cache.get(_BOOK) or {}
    book = {}
    for note_id, content in fleet.content_ids.items():
        phrases = stored.get(content)
        if phrases is None:
            phrases = "".join(f"{key.term}\n" for key in fleet.note(note_id).keys if key.kind == PHRASE)
        book[content] = phrases
    if not stored or len(book.keys() - stored.keys()) > OVERLAY_LIMIT:
        json_cache.put(_BOOK, book)
    json_cache.close()
    return "".join(book.values())
