"""Ask notes' own keys as questions, to guard the notes that no gold row covers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from kbcheck.cache.memo import Memo
from kbcheck.evaluation.grading import Outcome
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import Shift
from kbcheck.gating.kinds import LOST
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.stored import OVERLAY_LIMIT
from kbcheck.index.terms import anchor_of, anchors_in
from kbcheck.note.model import DEAD, PHRASE
from kbcheck.progress import Track

_BOOK = "phrases"
_FEW_NEEDLES = 12  # up to this many, searching the text beats splitting it


def find_takeovers(
    changes: Changes, control: KeywordIndex, candidate: KeywordIndex, track: Track
) -> list[Shift]:
    """Keys that led to their own note, which still has them, and that the change leads elsewhere."""
    needles = _needles(changes, candidate)
    if not needles or not control.size:
        return []
    terms = sorted({*(word for word in needles if " " not in word), *_phrases_with(changes.control, needles)})
    askings = [candidate.aliases.expand(tuple(term.split())) for term in terms]
    candidate.prefetch(askings)
    are_aliases_alike = not (changes.added_aliases or changes.removed_aliases)
    shifts = []
    for term, asked in track(list(zip(terms, askings, strict=True)), "Asking keys"):
        scores = candidate.scores(asked)
        best = max(scores.values(), default=0.0)
        if are_aliases_alike and not any(scores[taker] == best for taker in changes.touched & scores.keys()):
            continue
        was_asked = control.aliases.expand(tuple(term.split()))
        before, after = control.route(was_asked), candidate.route(asked)
        owner = changes.renames.get(before.top or "", before.top)
        if (
            owner is None
            or after.top in (None, owner)
            or (after.top not in changes.touched and asked == was_asked)
        ):
            continue
        if owner in changes.candidate.paths and _has_key(changes.control, before.top or "", term):
            for key in changes.candidate.note(owner).keys:
                if key.term == term and key.kind != DEAD:
                    row = GoldRow(key.text, (owner,), changes.candidate.paths[owner], key.line)
                    old_row = row._replace(answers=(before.top or "",))
                    shifts.append(
                        Shift(LOST, Outcome(old_row, was_asked, before), Outcome(row, asked, after))
                    )
                    break
    return shifts


def _has_key(fleet: Fleet, note_id: str, term: str) -> bool:
    return any(key.term == term and key.kind != DEAD for key in fleet.note(note_id).keys)


def _needles(changes: Changes, candidate: KeywordIndex) -> set[str]:
    """A key can only be taken if it holds one of these words or phrases."""
    gained = {
        term
        for change in changes.notes
        for term, (before, after) in change.terms.items()
        if (after > before if " " in term else after & ~before)
    }
    in_gained = {word for term in gained for word in term.split()}
    leading = [alias for alias in candidate.aliases.aliases if not in_gained.isdisjoint(alias.adds)]
    aliases = (*leading, *changes.added_aliases, *changes.removed_aliases)
    return gained | {" ".join(alias.trigger) for alias in aliases if alias.trigger}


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
    memo = Memo(fleet.workspace.cache_file(_BOOK, fleet.root, fleet.settings.reading))
    stored: dict[str, str] = memo.get(_BOOK) or {}
    book = {}
    for note_id, content in fleet.content_ids.items():
        phrases = stored.get(content)
        if phrases is None:
            phrases = "".join(f"{key.term}\n" for key in fleet.note(note_id).keys if key.kind == PHRASE)
        book[content] = phrases
    if not stored or len(book.keys() - stored.keys()) > OVERLAY_LIMIT:
        memo.put(_BOOK, book)
    memo.close()
    return "".join(book.values())
