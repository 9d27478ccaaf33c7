"""Questions made from the notes themselves, which guard the notes that no gold row names."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.moved_text import MovedText, moved_text
from kbcheck.gating.questions import (
    KEY,
    Homes,
    NoteText,
    Probe,
    TextOf,
    header_probes,
    make_probes,
    read_text,
)
from kbcheck.gating.result import Kind
from kbcheck.progress import Track, untracked
from kbcheck.search.keywords import KeywordIndex, best_first

_NEIGHBOURS = 3  # of a changed note, and one more for each so many terms that it gained:
_TERMS_PER_NEIGHBOUR = 8
_FEWEST_TERMS = 2  # a note that meets a new rival on fewer loses too little to matter
_MOST_HOLDERS = 20  # a term on more notes than this is what none of them is found by


def exposed_notes(control: KeywordIndex, changes: Sequence[NoteChange], aliases: Iterable[Alias]) -> set[str]:
    """Those that had most to themselves of what a note gained, or of the words of a changed alias."""
    exposed: set[str] = set()
    for change in changes:
        exposed.update(_holders(control, change.gained, _FEWEST_TERMS, besides=change.old_id))
    for alias in aliases:
        exposed.update(_holders(control, [" ".join(alias.trigger), *alias.adds], 1))
    return exposed


def _holders(
    control: KeywordIndex, terms: Sequence[str], fewest: int, besides: str | None = None
) -> list[str]:
    shares: dict[str, list[float]] = {}
    for part in dict.fromkeys([*terms, *" ".join(terms).split()]):
        holders = control.notes_with_phrase(part) if " " in part else control.postings.get(part)
        for note_id in holders if len(holders) <= _MOST_HOLDERS else ():
            shares.setdefault(note_id, []).append(1 / len(holders))
    totals = {one: sum(had) for one, had in shares.items() if one != besides and len(had) >= fewest}
    return [one for one, _ in best_first(totals, _NEIGHBOURS + len(terms) // _TERMS_PER_NEIGHBOUR)]


# Chosen with benchmarks/probes.py, as are the weights below. Cutting half a note's keys comes to about 0.3.
CLEAR_LOSS = 0.15
LESSER_LOSS = 0.075

_KEYS_SHARE = 0.6  # of a note's loss; its title and text make up the rest
_FREE_KEYS = 1.0  # one lost key means little
_DOUBT = 2.0  # probes added to what a note had, so that a share of very few is never large
_GAIN_WORTH = 0.5  # those who asked in the old words are not the ones whom new words help


class ProbeScore(NamedTuple):
    """How a right answer scores on a probe, beside the best of the other notes."""

    score: float
    rival: str | None
    rival_score: float

    @property
    def is_found(self) -> bool:
        return self.score > self.rival_score

    def safety(self, floor: float) -> float:
        """From 0 to 1. A real question has more words, which overturn a low score or a narrow lead."""
        own, rival = self.score**2, self.rival_score**2
        return (own - rival) / (own + rival + (floor / 2) ** 2) if self.is_found else 0.0


class AskedProbe(NamedTuple):
    probe: Probe
    answers: tuple[str, ...]  # in the candidate; none if the change dropped the probe's text
    fairness: float  # from 0 to 1: how far it should still find them
    before: ProbeScore
    after: ProbeScore

    def fall(self, floor: float) -> float:
        return (self.before.safety(floor) - self.after.safety(floor)) * self.fairness


class Tally(NamedTuple):
    """Of a note's probes, with those of the keys and the title that it was given."""

    made: int
    fair: int  # the change did not drop their text
    found_before: int
    found_after: int


def tally_of(asked: Sequence[AskedProbe]) -> Tally:
    fair = [one for one in asked if one.answers]
    before, after = sum(one.before.is_found for one in fair), sum(one.after.is_found for one in fair)
    return Tally(len(asked), len(fair), before, after)


class NoteScoreChange(NamedTuple):
    note_id: str  # in the control
    new_id: str | None  # None for a note that left the fleet
    kind: Kind  # what a loss would be called: Kind.WEAKENED or Kind.STRANDED
    homes: tuple[str, ...]  # the notes of the candidate that have its text
    loss: float  # the share that it lost of what it had, from 0 to 1
    tally: Tally
    asked: Sequence[AskedProbe]  # the control's probes; kept only to explain a loss

    @property
    def is_clear_loss(self) -> bool:
        # To rename, merge or split a note is to give up words of its name. Bringing the keys along is enough.
        is_rehoused = self.homes != (self.note_id,)
        return self.loss >= CLEAR_LOSS and not (is_rehoused and self._keeps_its_keys)

    @property
    def _keeps_its_keys(self) -> bool:
        keys = [one for one in self.asked if one.probe.source == KEY and one.before.is_found and one.answers]
        return sum(not one.after.is_found for one in keys) <= CLEAR_LOSS * len(keys)

    @property
    def is_loss(self) -> bool:
        return self.loss >= LESSER_LOSS


def loss_of(asked: Sequence[AskedProbe], floor: float, has_keys: bool) -> float:
    found = [one for one in asked if one.before.is_found]
    is_silent = not has_keys and not any(one.after.score for one in asked if one.answers)
    if is_silent and 2 * sum(one.fairness for one in found) > len(found):
        return 1.0  # however little it had, it is out of the index and its text is not
    keys = [one for one in asked if one.probe.source == KEY]
    others = [one for one in asked if one.probe.source != KEY]
    lost_keys = sum(max(one.fall(floor), 0.0) for one in keys) - _FREE_KEYS
    lost_others = sum(max(fall := one.fall(floor), _GAIN_WORTH * fall) for one in others)
    return _KEYS_SHARE * _share(lost_keys, keys, floor) + (1 - _KEYS_SHARE) * _share(
        lost_others, others, floor
    )


def is_mostly_moved(asked: Sequence[AskedProbe], new_id: str | None, floor: float) -> bool:
    """Whether most of what was lost was lost on text that is now in another note."""
    return sum(max(one.fall(floor), 0.0) * (-1 if new_id in one.answers else 1) for one in asked) > 0


def _share(lost: float, asked: Sequence[AskedProbe], floor: float) -> float:
    return max(lost, 0.0) / (sum(one.before.safety(floor) for one in asked) + _DOUBT)


# Notes on related subjects share synonyms that neither text uses, and a new note is there to be found.
_NEWCOMERS_CLAIM = 0.5
_HELD_NOTES, _HELD_PROBES = 300, 30_000


class Prober:
    """Keeps the control's probes and their scores, so that each of many candidates costs little."""

    def __init__(self, control: Fleet, index: KeywordIndex) -> None:
        self._control = control
        self.index = index
        self.text: TextOf = cache(partial(read_text, control))
        self.probes = lru_cache(_HELD_NOTES)(lambda one: make_probes(control.note(one), self.text(one)))
        self.standing = lru_cache(_HELD_PROBES)(lambda one, probe: _standing(index, probe, (one,)))

    def after_change(
        self, changes: Changes, candidate: KeywordIndex, track: Track = untracked
    ) -> list[NoteScoreChange]:
        """One shift for each note that the change reaches."""
        aliases = [*changes.added_aliases, *changes.removed_aliases]
        text = cache(partial(self._text_after, changes.candidate))
        moved = moved_text(changes, self.text, text)
        return _Asking(self, changes.notes, candidate, text).shifts(moved, aliases, track)

    def _text_after(self, candidate: Fleet, note_id: str) -> NoteText:
        """The control's own object where only the header changed, so that the text is held once."""
        text = read_text(candidate, note_id, self._control.stopwords)
        is_kept = note_id in self._control.paths and text.reads_as(self.text(note_id))
        return self.text(note_id) if is_kept else text


class _Asking:
    """One candidate."""

    def __init__(
        self, prober: Prober, changes: Sequence[NoteChange], candidate: KeywordIndex, text: TextOf
    ) -> None:
        self._prober = prober
        self._changes = changes
        self._text = text
        self._edited = {change.old_id: change for change in changes if change.old_id}
        self._changed = {change.new_id for change in changes if change.terms}
        # Any new entry moves every score, which is nobody's doing.
        size = prober.index.size
        self._candidate = candidate if candidate.size == size else candidate.what_if(size=size)

    def shifts(
        self,
        receivers: Mapping[str, Homes],
        aliases: Sequence[Alias],
        track: Track,
    ) -> list[NoteScoreChange]:
        control = self._prober.index
        at_risk = {*exposed_notes(control, self._changes, aliases), *receivers}
        at_risk.update(note_id for note_id, change in self._edited.items() if change.lost)
        reached = at_risk.union(note_id for note_id, change in self._edited.items() if change.terms)
        shifts = []
        for note_id in track(sorted(filter(control.postings.is_entry, reached)), "Asking probes"):
            if shift := self._shift(note_id, receivers.get(note_id, {})):
                shifts.append(shift if note_id in at_risk else shift._replace(loss=0.0))
        return shifts

    def _shift(self, note_id: str, receivers: Homes) -> NoteScoreChange | None:
        change = self._edited.get(note_id)
        new_id = change.new_id if change else note_id
        old = self._prober.text(note_id)
        new = old if change is None else self._text(new_id) if new_id else None
        titles = {note.title_words for note in (change.old, change.new) if note} if change else set()
        subject = MovedText(old, new_id, new, receivers, keeps_title=len(titles) <= 1)
        if not subject.homes:
            return None
        probes = self._prober.probes(note_id)
        before = partial(self._prober.standing, note_id)
        asked = [self._ask(probe, before(probe), subject) for probe in probes]
        known = {probe.words for probe in probes}
        added = [
            AskedProbe(probe, (new_id,), 1.0, before(probe), _standing(self._candidate, probe, (new_id,)))
            for probe in (header_probes(change.new) if change and change.new else ())
            if new_id and probe.words not in known
        ]
        floor = self._prober.index.floor
        has_keys = new_id is not None and self._candidate.postings.is_entry(new_id)
        kind = Kind.WEAKENED if has_keys and not is_mostly_moved(asked, new_id, floor) else Kind.STRANDED
        loss = loss_of(asked, floor, has_keys)
        shift = NoteScoreChange(
            note_id, new_id, kind, tuple(subject.homes), loss, tally_of(asked + added), asked
        )
        return shift if shift.is_loss else shift._replace(asked=())

    def _ask(self, probe: Probe, before: ProbeScore, subject: MovedText) -> AskedProbe:
        answers, fairness = subject.answers(probe)
        if not answers:
            return AskedProbe(probe, answers, 0.0, before, before)
        after = _standing(self._candidate, probe, answers, subject.homes)
        has_risen = after.rival in self._changed and after.rival_score > before.rival_score
        if has_risen and after.rival and after.rival not in subject.homes:
            fairness *= 1 - subject.claim_of(self._text(after.rival), probe)
            fairness *= 1 if self._prober.index.note(after.rival) else 1 - _NEWCOMERS_CLAIM
        return AskedProbe(probe, answers, fairness, before, after)


def _standing(
    index: KeywordIndex, probe: Probe, answers: Sequence[str], homes: Collection[str] = ()
) -> ProbeScore:
    scores = index.scores(index.expand(probe.question))
    own = max([scores.pop(answer, 0.0) for answer in answers])
    # The parts of a note that was split are no rivals, unless the wrong part comes first.
    for home in homes:
        if scores.get(home, 0.0) <= own:
            scores.pop(home, None)
    return ProbeScore(own, *best_first(scores, 1)[0]) if scores else ProbeScore(own, None, 0.0)
