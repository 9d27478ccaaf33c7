"""Ask the probes that a change can reach of both sides."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange, note_change
from kbcheck.gating.probes.questions import Probe, make_probes
from kbcheck.gating.probes.reach import exposed_notes
from kbcheck.gating.probes.subject import NewText, Subject
from kbcheck.gating.probes.text import NoteText, read_text
from kbcheck.gating.probes.weighing import AskedProbe, NoteShift, Standing, weigh
from kbcheck.index.keywords import KeywordIndex, best_first
from kbcheck.note.model import Note
from kbcheck.progress import Track, untracked

TextOf = Callable[[str], NoteText]


class Prober:
    """Keeps the control's probes and their scores, so that each of many candidates costs little."""

    def __init__(self, control: Fleet, index: KeywordIndex) -> None:
        self._control = control
        self._index = index
        self._text: TextOf = cache(partial(read_text, control))
        self._asked: dict[str, list[tuple[Probe, Standing]]] = {}

    def after_change(
        self, changes: Changes, candidate: KeywordIndex, track: Track = untracked
    ) -> list[NoteShift]:
        aliases = [*changes.added_aliases, *changes.removed_aliases]
        text = cache(partial(read_text, changes.candidate))
        return self._shifts(changes.notes, aliases, candidate, text, track)

    def after_edit(self, notes: Mapping[str, Note], candidate: KeywordIndex | None = None) -> list[NoteShift]:
        """For notes of the control with other keys and the same text. `candidate` is the index with them."""
        control = self._control
        changes = [
            note_change(note_id, note_id, control.note(note_id), note, control.stopwords, control.stopwords)
            for note_id, note in notes.items()
        ]
        return self._shifts(changes, (), candidate or self._index.what_if(notes), self._text, untracked)

    def _shifts(
        self,
        changes: Sequence[NoteChange],
        aliases: Sequence[Alias],
        candidate: KeywordIndex,
        new_text: TextOf,
        track: Track,
    ) -> list[NoteShift]:
        # Any new entry moves every score, which is nobody's doing.
        size = self._index.size
        candidate = candidate if candidate.size == size else candidate.what_if(size=size)
        edited = {change.old_id: change for change in changes if change.old_id}
        reached = exposed_notes(self._index, changes, aliases)
        reached.update(note_id for note_id, change in edited.items() if change.terms or len(changes) > 1)
        if not reached or not size:
            return []
        arrived = NewText(
            {
                change.new_id: (self._text(change.old_id) if change.old_id else None, new_text(change.new_id))
                for change in changes
                if change.new_id and len(changes) > 1
            }
        )
        shifts = []
        for note_id in track(sorted(reached), "Asking probes"):
            change = edited.get(note_id)
            heir = change.new_id if change else note_id
            old = self._text(note_id)
            new = old if change is None else new_text(heir) if heir else None
            receivers = arrived.receivers(old) if change else {}
            subject = Subject(old, heir, new, receivers)
            asked = []
            for probe, before in self._control_standings(note_id):
                answers, fairness = subject.answers(probe)
                after = _standing(candidate, probe, answers) if answers else before
                asked.append(AskedProbe(probe, answers, fairness, before, after))
            shifts.append(weigh(note_id, heir, asked, self._index.floor))
        return shifts

    def _control_standings(self, note_id: str) -> list[tuple[Probe, Standing]]:
        if note_id not in self._asked:
            probes = make_probes(self._control.note(note_id), self._text(note_id))
            self._asked[note_id] = [(probe, _standing(self._index, probe, (note_id,))) for probe in probes]
        return self._asked[note_id]


def _standing(index: KeywordIndex, probe: Probe, answers: Sequence[str]) -> Standing:
    scores = index.scores(index.aliases.expand(probe.words))
    own = max([scores.pop(answer, 0.0) for answer in answers])
    return Standing(own, *(best_first(scores, 1) or [(None, 0.0)])[0])
