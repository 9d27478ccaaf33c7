"""Ask the probes that a change can reach of both sides."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache, partial

from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.kinds import STRANDED, WEAKENED
from kbcheck.gating.probes.moved import moved_text
from kbcheck.gating.probes.questions import Probe, header_probes, make_probes
from kbcheck.gating.probes.reach import exposed_notes
from kbcheck.gating.probes.subject import Subject
from kbcheck.gating.probes.text import Homes, NoteText, TextOf, read_text
from kbcheck.gating.probes.weighing import AskedProbe, NoteShift, Standing, is_mostly_moved, loss_of, tally_of
from kbcheck.index.keywords import KeywordIndex, best_first
from kbcheck.progress import Track, untracked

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
        self, changes: Changes, candidate: KeywordIndex, track: Track = untracked, quick: bool = False
    ) -> list[NoteShift]:
        """One shift for each note that the change reaches.

        With `quick`, a note that only gained is asked just the probes that have what it gained.
        """
        aliases = [*changes.added_aliases, *changes.removed_aliases]
        text = cache(partial(self._text_after, changes.candidate))
        moved = moved_text(changes, self.text, text)
        return _Asking(self, changes.notes, candidate, text).shifts(moved, aliases, track, quick)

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
        quick: bool,
    ) -> list[NoteShift]:
        control = self._prober.index
        at_risk = {*exposed_notes(control, self._changes, aliases), *receivers}
        at_risk.update(note_id for note_id, change in self._edited.items() if change.lost)
        reached = at_risk.union(note_id for note_id, change in self._edited.items() if change.terms)
        shifts = []
        for note_id in track(sorted(filter(control.postings.is_entry, reached)), "Asking probes"):
            only = self._edited[note_id].gained if quick and note_id not in at_risk else None
            if shift := self._shift(note_id, receivers.get(note_id, {}), only):
                shifts.append(shift if note_id in at_risk else shift._replace(loss=0.0))
        return shifts

    def _shift(self, note_id: str, receivers: Homes, only: Sequence[str] | None) -> NoteShift | None:
        change = self._edited.get(note_id)
        new_id = change.new_id if change else note_id
        old = self._prober.text(note_id)
        new = old if change is None else self._text(new_id) if new_id else None
        titles = {note.title_words for note in (change.old, change.new) if note} if change else set()
        subject = Subject(old, new_id, new, receivers, keeps_title=len(titles) <= 1)
        if not subject.homes:
            return None
        probes = self._prober.probes(note_id)
        before = partial(self._prober.standing, note_id)
        asked = [self._ask(probe, before(probe), subject) for probe in _having(probes, only)]
        known = {probe.words for probe in probes}
        added = [
            AskedProbe(probe, (new_id,), 1.0, before(probe), _standing(self._candidate, probe, (new_id,)))
            for probe in (header_probes(change.new) if change and change.new else ())
            if new_id and probe.words not in known
        ]
        floor = self._prober.index.floor
        has_keys = new_id is not None and self._candidate.postings.is_entry(new_id)
        kind = WEAKENED if has_keys and not is_mostly_moved(asked, new_id, floor) else STRANDED
        loss = loss_of(asked, floor, has_keys)
        shift = NoteShift(note_id, new_id, kind, tuple(subject.homes), loss, tally_of(asked + added), asked)
        return shift if shift.is_loss else shift._replace(asked=())

    def _ask(self, probe: Probe, before: Standing, subject: Subject) -> AskedProbe:
        answers, fairness = subject.answers(probe)
        if not answers:
            return AskedProbe(probe, answers, 0.0, before, before)
        after = _standing(self._candidate, probe, answers, subject.homes)
        has_risen = after.rival in self._changed and after.rival_score > before.rival_score
        if has_risen and after.rival and after.rival not in subject.homes:
            fairness *= 1 - subject.claim_of(self._text(after.rival), probe)
            fairness *= 1 if self._prober.index.note(after.rival) else 1 - _NEWCOMERS_CLAIM
        return AskedProbe(probe, answers, fairness, before, after)


def _having(probes: list[Probe], terms: Sequence[str] | None) -> list[Probe]:
    if terms is None:
        return probes
    return [probe for probe in probes if any(map(" ".join(probe.words).__contains__, terms))]


def _standing(
    index: KeywordIndex, probe: Probe, answers: Sequence[str], homes: Collection[str] = ()
) -> Standing:
    scores = index.scores(index.expand(probe.question))
    own = max([scores.pop(answer, 0.0) for answer in answers])
    # The parts of a note that was split are no rivals, unless the wrong part comes first.
    for home in homes:
        if scores.get(home, 0.0) <= own:
            scores.pop(home, None)
    return Standing(own, *best_first(scores, 1)[0]) if scores else Standing(own, None, 0.0)
