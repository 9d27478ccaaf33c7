"""The notes whose keys may change, and the filling of their lines from their own words."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.fix.candidates import EVERYDAY_ZIPF, MOST_NOTES_FOR_A_WORD, Candidate, Corpus
from kbcheck.fix.key_edits import Comment, HouseStyle, Move, house_style, starts_in_a_field, with_moves
from kbcheck.fix.result import GATE, KEYLESS, MORE_KEYS, THIN, SuggestOptions
from kbcheck.fix.safe import UNREAD, why_no_new_keys
from kbcheck.fix.trials import Trials
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.misses import Miss, read_misses
from kbcheck.linting.rule import NOTE, Finding
from kbcheck.linting.rules.keys import THIN_LINE_OPTIONS
from kbcheck.linting.selection import Selection
from kbcheck.linting.targets import LintRequest
from kbcheck.note.model import DEAD, TAG_FIELDS, Key, last_name
from kbcheck.search.terms import IN_KEYWORDS

_MOST_NARROWINGS = 4
_TRIED_PER_KEY = 3
_OWN_SHARE = 0.5  # of the fleet's uses of a word


class KeyLimits(NamedTuple):
    """How many working keys a note must have, and should."""

    minimum: int
    target: int


def editable_notes(
    fleet: Fleet,
    note_ids: Iterable[str],
    findings: Iterable[Finding],
    request: LintRequest,
    given_keys: Collection[str] = (),
) -> dict[str, KeyLimits]:
    """Return the notes that are checked, are read whole, and have keys, should, or are in `given_keys`."""
    selection = Selection(fleet.settings, request._replace(select=None))
    reported = {(finding.note_id, finding.code) for finding in findings}
    editable = {}
    for note_id in note_ids:
        note, rules = fleet.note(note_id), selection.for_file(fleet.paths[note_id], NOTE).rules
        is_given = note_id in given_keys and fleet.can_have_keys(note_id)
        is_entry = bool(note.keys) or ((is_given or (note_id, KEYLESS) in reported) and not note.unread)
        is_read = not note.faults and (note_id, UNREAD) not in reported
        if rules and is_entry and is_read and not why_no_new_keys(fleet, note_id):
            limits = next((active.options for active in rules if active.rule.code == THIN), None)
            if limits is None or fleet.is_exempt(note_id):
                editable[note_id] = KeyLimits(0, THIN_LINE_OPTIONS["target"])
            else:
                editable[note_id] = KeyLimits(limits["minimum"], max(limits["minimum"], limits["target"]))
    return editable


class Suggester:
    """What every source of moves works with."""

    def __init__(
        self, fleet: Fleet, limits: Mapping[str, KeyLimits], options: SuggestOptions, trials: Trials
    ) -> None:
        self.fleet = fleet
        self.limits = limits  # of the notes that may change
        self.options = options
        self.trials = trials
        # Why nothing is offered: by note and key, by note and "" for its line, or by "" and a question.
        self.reasons: dict[tuple[str, str], str] = {}
        self.dropped: dict[Move, str] = {}
        # Each note with a term that the gate's repair took from it.
        self.unwanted: set[tuple[str, str]] = set()

    def drop(self, faults: Mapping[Move, str]) -> None:
        """Keep the reason why each of these moves is not offered."""
        self.dropped |= faults
        for move, objection in faults.items():
            self.reasons[move.note_id, move.step.old or ""] = f"an edit was tried, but {objection}"
            self.reasons.update({("", question): objection for question in move.questions})

    @cached_property
    def misses(self) -> list[Miss]:
        return read_misses(self.fleet) if self.options.use_misses and self.options.lint.select is None else []

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.fleet, len(self.limits), self.options.track)

    def candidates(self, note_id: str) -> list[Candidate]:
        """Return the best first. Front matter is often published, so it gets only the main subjects."""
        candidates = [
            new for new in self.corpus.candidates(note_id) if (note_id, new.term) not in self.unwanted
        ]
        note = self.fleet.note(note_id)
        if starts_in_a_field(note, self._house_style):
            candidates = [candidate for candidate in candidates if candidate.is_main]
        if self.takes_only_words(note_id):
            candidates = [candidate for candidate in candidates if " " not in candidate.text]
        return candidates

    def takes_only_words(self, note_id: str) -> bool:
        """Return whether the note's keys are tags, which cannot hold a space."""
        sources = [self._house_style.source, *(key.source for key in self.fleet.note(note_id).keys)]
        return all(last_name(source) in TAG_FIELDS for source in sources)

    def narrower_phrases(self, note_id: str, key: Key) -> list[str]:
        """Return the note's own phrases that hold the key, for a line with none to spare."""
        wider = [other for other in self.candidates(note_id) if f" {key.term} " in f" {other.term} "]
        return [other.text for other in wider if other.term != key.term][:_MOST_NARROWINGS]

    def fill_line(self, note_id: str, topic: str, size: int) -> None:
        """Add the note's own words and phrases until it has `size` working keys, or has no more to give."""
        held = self.trials.terms(note_id)
        candidates = self.candidates(note_id)[: _TRIED_PER_KEY * size] if len(held) < size else []
        if topic == MORE_KEYS:
            # Someone chose the keys of a line that passes, so it is added to only if it lacks most subjects.
            candidates = [candidate for candidate in candidates[:size] if candidate.is_main]
            if 2 * sum(candidate.term in held for candidate in candidates) >= len(candidates):
                return
            # The writer left out a word that other notes use more, and had reason to.
            candidates = [new for new in candidates if self.corpus.share(new.term, note_id) >= _OWN_SHARE]
        fresh = (new for new in candidates if new.term not in held and not self._is_spread_too_far(new))
        moves = [Move(note_id, None, new.text, topic, new.origin) for new in fresh]
        objections: dict[Move, str] = {}
        while moves and (room := size - len(self.trials.terms(note_id))) > 0:
            objections |= self.trials.offer_all(moves[:room])
            moves = moves[room:]
        if objections:
            reason = f"no key from its text is safe to add: {next(iter(objections.values()))}"
        else:
            reason = (
                "its text has no further word or phrase that sets it apart; add the words that people ask "
                f"with, or silence {topic} if the note is meant to be short"
            )
        self.reasons.setdefault((note_id, ""), reason)

    def short_line_comment(self, note_id: str, moves: Sequence[Move]) -> Move | None:
        """Return a comment that silences W06, where the note's moves leave its line as long as it can be."""
        if note_id not in self.limits or not moves:
            return None
        note, minimum = self.fleet.note(note_id), self.limits[note_id].minimum
        if note.keys and not any(move.topic == THIN or (move.topic == GATE and move.old) for move in moves):
            return None
        terms = {key.term for key in with_moves(note, moves, self.fleet.stopwords).keys if key.kind != DEAD}
        if len(terms) >= minimum:
            return None
        others = (Move(note_id, None, new.text, THIN, new.origin) for new in self.candidates(note_id))
        if len(terms) + sum(not self.trials.unfit(move) for move in others) < minimum:
            origin = f"silence {THIN} for this note, which has too little text for {minimum} keys"
            comment = Comment(THIN, reason="the note is short, and more keys would be padding")
        elif not note.keys:  # Its first keys must not bring it a warning.
            origin = f"silence {THIN} for this note, whose new line has fewer than {minimum} keys"
            comment = Comment(THIN, reason="no further key was worth adding")
        else:
            return None
        return Move(note_id, None, None, THIN if note.keys else KEYLESS, origin, comment=comment)

    def _is_spread_too_far(self, candidate: Candidate) -> bool:
        if self.corpus.zipf(candidate.term) < EVERYDAY_ZIPF:
            return False
        holders = self.trials.index.postings.get(candidate.term).values()
        return sum(bool(fields & IN_KEYWORDS) for fields in holders) >= MOST_NOTES_FOR_A_WORD

    @cached_property
    def _house_style(self) -> HouseStyle:
        return house_style(self.fleet)
