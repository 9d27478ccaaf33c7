"""What every proposer of moves works with."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.index.similar_keys import SimilarKeys
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.registry import rule_named
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import NOTE
from kbcheck.linting.selection import Selection
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import words
from kbcheck.suggest.edit.first_line import HouseStyle, house_style, starts_in_a_field
from kbcheck.suggest.edit.safe_fixes import UNREAD
from kbcheck.suggest.moves import KEYLESS, REFUSAL, THIN, Move, refusals_in
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.phrases.candidates import Candidate, candidates_of
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.trial.trials import MoveTrials

_MOST_CANDIDATES = 70
_REFUSED = f"a `{REFUSAL}` comment in the note rules it out"


class KeyCountRange(NamedTuple):
    """How many working keys a note must have, and should."""

    minimum: int
    target: int


def editable_notes(
    fleet: Fleet,
    note_ids: Iterable[str],
    findings: Iterable[LintFinding],
    request: LintRequest,
    given_keys: Collection[str] = (),
) -> dict[str, KeyCountRange]:
    """Those that are checked, can be read whole, and have keys, are meant to, or are in `given_keys`."""
    selection = Selection(fleet.settings, request)
    found = {(finding.note_id, finding.code) for finding in findings}
    thin = rule_named(THIN)
    editable = {}
    for note_id in note_ids:
        note, rules = fleet.note(note_id), selection.for_file(fleet.paths[note_id], NOTE).rules
        wants_keys = (note_id, KEYLESS) in found or (note_id in given_keys and fleet.can_have_keys(note_id))
        is_entry = bool(note.keys) or (wants_keys and not note.unread)
        if rules and is_entry and not note.faults and (note_id, UNREAD) not in found:
            limits = next((active.options for active in rules if active.rule.code == THIN), None)
            if limits is None or fleet.is_exempt(note_id):
                editable[note_id] = KeyCountRange(0, thin.options["target"] if thin else 0)
            else:
                editable[note_id] = KeyCountRange(limits["minimum"], max(limits["minimum"], limits["target"]))
    return editable


class ProposalContext:
    def __init__(
        self, fleet: Fleet, editable: Mapping[str, KeyCountRange], options: SuggestOptions, trials: MoveTrials
    ) -> None:
        self.fleet = fleet
        self.editable = editable  # the notes that may change
        self.options = options
        self.trials = trials
        # Why nothing is offered: by note and key, by note and "" for its line, or by "" and a miss.
        self.reasons: dict[tuple[str, str], str] = {}
        self._candidates: dict[str, list[Candidate]] = {}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.fleet, self.editable, self.options.track)

    @cached_property
    def similar_keys(self) -> SimilarKeys:
        return SimilarKeys(self.fleet)

    def start_over(self, trials: MoveTrials) -> None:
        """This lets go of a finished search, whose draft and candidates take as much room as the index."""
        self.trials, self._candidates = trials, {}

    def offer(self, move: Move) -> str:
        """Takes the move, or says why not."""
        return self.refusal(move) or self.trials.offer(move)

    def offer_first(self, moves: Iterable[Move]) -> str | None:
        """Takes the first that is sound. Else says why the first is not, or None if there was none."""
        first = None
        for move in moves:
            if not (objection := self.offer(move)):
                return ""
            first = first or objection
        return first

    def refusal(self, move: Move) -> str:
        is_note = move.note_id in self.fleet.paths  # an alias that is put back belongs to none
        comments = refusals_in(self.fleet.note(move.note_id)) if is_note else []
        if not comments:
            return ""
        texts = (move.old and move.old.text, move.new, move.alias and " ".join(move.alias.trigger))
        named = {self.term_of(text) or text for text in texts if text}
        return _REFUSED * any(not one.key or (self.term_of(one.key) or one.key) in named for one in comments)

    def candidates(self, note_id: str) -> list[Candidate]:
        """The best first. Front matter is often published, so it gets only what the page dwells on."""
        if note_id not in self._candidates:
            found = candidates_of(self.corpus, note_id)
            note = self.fleet.note(note_id)
            if note.label.line < note.front_matter_end if note.label else self._starts_in_a_field(note_id):
                sources = [key.source for key in note.keys] or [self._house_style.source]
                are_tags = all(source.lower().endswith("tags") for source in sources)
                found = [one for one in found if one.is_dwelt_on and one.is_whole]
                found = [one for one in found if " " not in one.text] if are_tags else found
            self._candidates[note_id] = found[:_MOST_CANDIDATES]
        return self._candidates[note_id]

    def term_of(self, text: str) -> str:
        return " ".join(words(text, self.fleet.stopwords))

    def working_keys(self, note_id: str) -> int:
        return len({key.term for key in self.trials.draft.note(note_id).keys if key.kind != DEAD})

    def is_protected(self, note_id: str, key: Key) -> bool:
        """Someone has silenced a rule for this key or its line, so they mean to keep it."""
        return any(
            silence.covers_line in (0, key.line) and self.term_of(silence.key) in ("", key.term)
            for silence in self.fleet.note(note_id).suppressions
            if silence.key or silence.rule.upper() in ("", "K04", "K05", "CONTESTED-KEY", "WEAK-KEY")
        )

    def _starts_in_a_field(self, note_id: str) -> bool:
        return starts_in_a_field(self.fleet.note(note_id), self._house_style)

    @cached_property
    def _house_style(self) -> HouseStyle:
        return house_style(self.fleet)
