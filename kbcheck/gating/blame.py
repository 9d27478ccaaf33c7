"""Find the file and the key behind a regression, by undoing each suspect in a what-if index."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice
from typing import NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.files.paths import join
from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, base_of, read_pairs
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.comparison import (
    BAITED,
    DEMOTED,
    FLEET_SIZE,
    LOST,
    MISROUTED,
    TIE,
    QuestionChange,
    ScoreOverlap,
)
from kbcheck.gating.result import (
    ADDED,
    AGENT,
    ALIAS,
    CHANGED,
    FILE_NAME,
    KEY,
    MADE_DEAD,
    MOVED,
    NOTE,
    PURPOSE,
    REMOVED,
    SETTINGS,
    TITLE,
    UNREAD,
    Cause,
    ScoreSheet,
)
from kbcheck.note.model import DEAD, FILE_START, Key, Note, Span
from kbcheck.note.words import words
from kbcheck.search.keywords import KeywordIndex, Words, best_first, explain, fold_agents
from kbcheck.search.terms import IN_KEYWORDS, IN_PURPOSE, IN_STEM, IN_TITLE

_FIELDS = ((IN_TITLE, TITLE), (IN_STEM, FILE_NAME), (IN_PURPOSE, PURPOSE))


class Causes:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._control = changes.control
        self._candidate = changes.candidate
        self._lines = cache(changes.candidate.lines)
        self._hider = cache(self._find_hider)

    def of_term(self, change: NoteChange, term: str) -> list[Cause]:
        if change.new_id is None or change.new is None:
            return self.of_note(change)
        path, note = self._candidate.paths[change.new_id], change.new
        if note.faults and not note.keys:
            return [_unreadable(path, note)]
        before, after = change.terms[term]
        differing = IN_KEYWORDS if " " in term else before ^ after
        if differing & IN_KEYWORDS:
            if after > before if " " in term else after & IN_KEYWORDS:
                key = _live_keys(note, term)[-1]
                return [Cause(path, KEY, ADDED, key.text, key.span)]
            return [self._lost_key(path, change, term)]
        if not note.keys:
            return [Cause(path, KEY, UNREAD, "", _unread_span(note) or note.label or FILE_START)]
        bit, part = next((bit, part) for bit, part in _FIELDS if differing & bit)
        return [
            Cause(path, part, ADDED if after & bit else REMOVED, term, self._field_span(path, note, part))
        ]

    def of_note(self, change: NoteChange) -> list[Cause]:
        if change.new_id is not None:
            if change.old and change.old.keys and change.new and change.new.faults and not change.new.keys:
                return [_unreadable(self._candidate.paths[change.new_id], change.new)]
            what = ADDED if change.old_id is None else CHANGED if change.old_id == change.new_id else MOVED
            return [Cause(self._candidate.paths[change.new_id], NOTE, what, change.old_id or "")]
        note_id = change.ids[0]
        gone = Cause(self._control.paths[note_id], NOTE, REMOVED)
        # A note that is still there was taken out of the fleet by another file.
        return [self._hider(base_of(note_id)), gone] if self._candidate.snapshot.has(gone.path) else [gone]

    def of_alias(self, alias: Alias, change: str) -> Cause:
        span = Span(alias.line, 1, len(alias.text) + 1) if change == ADDED else FILE_START
        return Cause(alias.path, ALIAS, change, alias.text.strip(), span)

    def of_agents(self) -> Iterator[Cause]:
        for name in sorted(self._control.agents ^ self._candidate.agents):
            fleet, change = (
                (self._control, REMOVED) if name in self._control.agents else (self._candidate, ADDED)
            )
            yield Cause(join(fleet.bases[name].directory, AGENT_CARD), AGENT, change, name)

    def of_settings(self, *names: str) -> Cause:
        return _setting(self._control, self._candidate, names)

    def _lost_key(self, path: str, change: NoteChange, term: str) -> Cause:
        old, new = change.old or Note(), change.new or Note()
        lost = _live_keys(old, term)[0]
        gap = _gap(old, new, lost)
        fresh = Counter(key.text for key in new.keys) - Counter(key.text for key in old.keys)
        if dead := [
            key for key in new.keys if key.kind == DEAD and key.term in lost.words and fresh[key.text]
        ]:
            key = min(dead, key=lambda key: (abs(key.line - gap.line), abs(key.column - gap.column)))
            return Cause(path, KEY, MADE_DEAD, key.text, key.span)
        if span := _unread_span(new):
            lines = self._lines(path)
            # A wrapped line runs on to the end of its paragraph.
            for number in range(span.line, len(lines) + 1):
                if not lines[number - 1].strip():
                    break
                if column := _find_key(lines[number - 1], lost.text):
                    return Cause(path, KEY, UNREAD, lost.text, Span(number, column, column + len(lost.text)))
        return Cause(path, KEY, REMOVED, lost.text, gap)

    def _field_span(self, path: str, note: Note, part: str) -> Span:
        text = {TITLE: note.title, PURPOSE: note.purpose}.get(part)
        for number, line in enumerate(self._lines(path) if text else (), 1):
            if text and (column := line.find(text) + 1) and (number == note.title_line) == (part == TITLE):
                return Span(number, column, column + len(text))
        return FILE_START

    def _find_hider(self, base_name: str) -> Cause:
        base = self._candidate.bases.get(base_name)
        if base is not None:
            return _pair_cause(self._candidate, join(base.directory, AGENT_CARD), "private")
        manifest = join(self._candidate.root, MANIFEST)
        card = join(self._control.bases[base_name].directory, AGENT_CARD)
        if self._control.snapshot.has(card) and not self._candidate.snapshot.has(card):
            return Cause(card, AGENT, REMOVED, base_name)
        return _pair_cause(self._candidate, manifest, "disable", base_name)


def changed_reading(control: Fleet, candidate: Fleet) -> Cause | None:
    """The setting that has the same notes read differently, if there is one."""
    old, new = control.settings, candidate.settings
    for name, differs in (
        ("keys-from", old.reading.keys_from != new.reading.keys_from),
        ("stopwords", old.reading.stopwords != new.reading.stopwords),
        ("private", old.private != new.private),
    ):
        if differs:
            return _setting(control, candidate, [name])._replace(text=name)
    return None


def _setting(control: Fleet, candidate: Fleet, names: Sequence[str]) -> Cause:
    settings = candidate.settings
    name = next((name for name in names if name in settings.lines), "")
    path = settings.path or control.settings.path or CONFIG_NAME
    return Cause(path, SETTINGS, CHANGED, name, Span(settings.lines.get(name, 1), 1, 1))


def _unreadable(path: str, note: Note) -> Cause:
    fault = note.faults[0]
    return Cause(path, NOTE, UNREAD, fault.detail, Span(fault.line, fault.column, fault.end_column))


def _pair_cause(fleet: Fleet, path: str, key: str, value: str = "") -> Cause:
    for pair in read_pairs(fleet.snapshot, path):
        if pair.key.lower() == key and value.lower() in (pair.value or "").lower():
            return Cause(path, SETTINGS, CHANGED, pair.text.strip(), Span(pair.line, 1, len(pair.text) + 1))
    return Cause(path, SETTINGS, CHANGED)


def _live_keys(note: Note, term: str) -> list[Key]:
    return [key for key in note.keys if key.term == term and key.kind != DEAD]


def _unread_span(note: Note) -> Span | None:
    return next((Span(issue.line, issue.column, issue.end_column) for issue in note.unread), None)


def _find_key(line: str, text: str) -> int:
    """The key's column, or 0."""
    return line.find(f"`{text}`") + 2 if f"`{text}`" in line else line.find(text) + 1


def _gap(old: Note, new: Note, lost: Key) -> Span:
    """Where a removed key stood: at whatever now follows the keys that came before it."""
    at = old.keys.index(lost)
    earlier = {key.text for key in old.keys[:at]}
    successor = next((key for key in new.keys if key.text not in earlier), None)
    if successor is not None:
        return Span(successor.line, successor.column, successor.column)
    return (
        Span(new.keys[-1].line, new.keys[-1].end_column, new.keys[-1].end_column)
        if new.keys
        else new.label or FILE_START
    )


# These bound the work for one question, however large the change.
_MOST_TRIALS = 8
_MOST_CAUSES = 5
_MOST_MOVERS = 30
_KEPT_INDEXES = 200  # each holds copies of the postings that it has read


class _Case(NamedTuple):
    kind: str
    after: Outcome
    answer: str | None  # the note that should have stayed ahead, by its id in the candidate
    rival: str | None


class _Trial(NamedTuple):
    gain: float  # how far the undoing helps the right answer
    causes: Sequence[Cause]


class Blame:
    def __init__(self, changes: Changes, control: KeywordIndex, candidate: KeywordIndex) -> None:
        self._changes = changes
        self._control = control
        self._candidate = candidate
        self.named = Causes(changes)
        self._undone: dict[object, KeywordIndex] = {}

    def causes(self, shift: QuestionChange) -> list[Cause]:
        if shift.drift == FLEET_SIZE:
            return self._resized
        case = self._case(shift)
        trials = [] if shift.drift == TIE else self._trials(case, shift.before)
        causes = [cause for trial in trials for cause in trial.causes]
        causes += self._reading
        if shift.kind == MISROUTED:
            bases = {shift.before.routing.agent, shift.after.routing.agent}
            causes[:0] = [cause for cause in self.named.of_agents() if cause.text in bases]
        return list(dict.fromkeys(causes or self._moves(shift) or self._resized))[:_MOST_CAUSES]

    def sheets(self, shift: QuestionChange) -> list[ScoreSheet]:
        case = self._case(shift)
        rival = case.rival or (shift.after.routing.runner_up if shift.after.is_right else None)
        return [
            ScoreSheet(
                note_id,
                note_id == case.answer,
                explain(self._control, shift.before.asked, self._changes.old_ids.get(note_id, note_id)),
                explain(self._candidate, shift.after.asked, note_id),
            )
            for note_id in dict.fromkeys((case.answer, rival))
            if note_id is not None
        ]

    def of_overlap(
        self, before: Sequence[Outcome], after: Sequence[Outcome], overlap: ScoreOverlap
    ) -> tuple[list[Cause], QuestionChange | None]:
        """What moved the scores that put the most misses above hits, and the question that shows it best."""
        hits, misses = overlap.after
        movers = []
        for old, new in zip(before, after, strict=True):
            was, now = old.routing.score, new.routing.score
            if old.is_right and new.is_right and now < was:
                passed = bisect_left(misses, was) - bisect_left(misses, now)
                movers.append((passed, was - now, QuestionChange(DEMOTED, old, new)))
            elif new.row.answers and not old.is_right and not new.is_right and now > was:
                passed = bisect_right(hits, now) - bisect_right(hits, was)
                movers.append((passed, now - was, QuestionChange(BAITED, old, new)))
        harm: Counter[Cause] = Counter()
        examples: dict[Cause, QuestionChange] = {}
        for passed, _, shift in sorted(movers, key=lambda mover: mover[:2], reverse=True)[:_MOST_MOVERS]:
            for trial in self._trials(self._case(shift), shift.before)[:1]:
                harm[trial.causes[0]] += passed + 1
                examples.setdefault(trial.causes[0], shift)
        causes = [cause for cause, _ in harm.most_common(_MOST_CAUSES)]
        return (causes, examples[causes[0]]) if causes else (self.of_largest_changes(), None)

    def of_largest_changes(self) -> list[Cause]:
        """For a measure that fell with no question to show for it."""
        changes, named = self._changes, self.named
        causes = list(self._reading)
        causes += [named.of_alias(alias, ADDED) for alias in changes.added_aliases]
        causes += [named.of_alias(alias, REMOVED) for alias in changes.removed_aliases]
        notes = sorted(changes.notes, key=lambda change: -len(change.terms))[:_MOST_CAUSES]
        return [*causes, *chain(*map(named.of_note, notes))][:_MOST_CAUSES]

    def _case(self, shift: QuestionChange) -> _Case:
        kind, before, after, _ = shift
        was_top = self._changes.renames.get(before.routing.top or "", before.routing.top)
        answer = was_top if was_top in after.row.answers else next(iter(after.row.answers), None)
        return _Case(kind, after, answer, None if after.is_right else after.routing.top)

    def _trials(self, case: _Case, before: Outcome) -> list[_Trial]:
        """The undoings that help, most helpful first."""
        if len(self._undone) > _KEPT_INDEXES:
            self._undone.clear()
        asked = case.after.asked
        standing = self._standing(case, self._present, asked)
        trials = []
        for alias, change in self._suspect_aliases(case.after.row.question, before.asked, asked):
            index = self._without_alias(alias, change)
            gain = self._standing(case, index, index.expand(case.after.row.question)) - standing
            trials.append(_Trial(gain, [self.named.of_alias(alias, change)]))
        read = self._terms_read(before.asked, asked)
        for suspect in self._suspect_notes(case, read):
            index = self._without_change(suspect)
            if (gain := self._standing(case, index, asked) - standing) > 0:
                trials.append(_Trial(gain, self._culprits(case, suspect, index, read)))
        trials = sorted((trial for trial in trials if trial.gain > 0 and trial.causes), key=lambda t: -t.gain)
        # A change that only nudged an idf is not worth naming beside one that did the harm.
        return [trial for trial in trials if 4 * trial.gain >= trials[0].gain]

    def _standing(self, case: _Case, index: KeywordIndex, asked: Words) -> float:
        """How well the right answer stands against what beat it."""
        scores = index.scores(asked)
        if case.kind == MISROUTED:
            right, chosen = set(map(base_of, case.after.row.answers)), case.after.routing.agent
            totals = fold_agents(best_first(scores), index.agents | self._control.agents)
            ours = max((total.score for total in totals if total.agent in right), default=0.0)
            return ours - sum(total.score for total in totals if total.agent == chosen)
        ours, theirs = (
            max(scores.get(note_id, 0.0), scores.get(self._changes.old_ids.get(note_id, note_id), 0.0))
            for note_id in (case.answer or "", case.rival or "")
        )
        return {LOST: ours - theirs, DEMOTED: ours}.get(case.kind, -theirs)

    def _culprits(
        self, case: _Case, change: NoteChange, undone: KeywordIndex, read: list[str]
    ) -> list[Cause]:
        """Of the note's changed terms that the question reads, those that cost the most."""
        asked, terms = case.after.asked, [term for term in read if term in change.terms]
        harm = dict.fromkeys(terms, 0.0)
        if case.kind == MISROUTED:
            is_ours = base_of(change.ids[-1]) in map(base_of, case.after.row.answers)
        else:
            is_ours = case.answer in change.ids
        for index, note_id, sign in ((undone, change.old_id, 1), (self._present, change.new_id, -1)):
            for scored in explain(index, asked, note_id or ""):
                if scored.term in harm:
                    harm[scored.term] += scored.points * (sign if is_ours else -sign)
        harmful = sorted((term for term in terms if harm[term] > 0), key=lambda term: -harm[term])
        return [cause for term in harmful or terms for cause in self.named.of_term(change, term)]

    def _terms_read(self, *askings: Words) -> list[str]:
        indexes = (self._control, self._present)
        phrases = {
            phrase for asked in set(askings) for index in indexes for _, phrase in index.phrases_in(asked)
        }
        return sorted({*chain(*askings), *phrases, *chain(*map(str.split, phrases))})

    def _suspect_notes(self, case: _Case, read: list[str]) -> list[NoteChange]:
        """The two notes at issue, then those that moved the rarest of the words."""
        at_issue = (self._by_id.get(note_id or "") for note_id in (case.answer, case.rival))
        holders = sorted((self._by_term.get(term, ()) for term in read), key=len)
        suspects = islice(chain(filter(None, at_issue), *holders), _MOST_TRIALS)
        return list({change[:2]: change for change in suspects}.values())

    def _suspect_aliases(self, question: str, before: Words, after: Words) -> Iterator[tuple[Alias, str]]:
        if before != after:
            for index, changed, change in (
                (self._candidate, self._added_aliases, ADDED),
                (self._control, self._removed_aliases, REMOVED),
            ):
                matching = index.aliases.matching(words(question, index.stopwords))
                yield from islice(((alias, change) for alias in matching if alias in changed), _MOST_TRIALS)

    def _without_alias(self, alias: Alias, change: str) -> KeywordIndex:
        if (alias, change) not in self._undone:
            aliases = [other for other in self._present.aliases.aliases if other[:2] != alias[:2]]
            aliases += [alias] if change == REMOVED else []
            self._undone[alias, change] = self._present.what_if(aliases=aliases, size=self._present.size)
        return self._undone[alias, change]

    def _without_change(self, change: NoteChange) -> KeywordIndex:
        if change[:2] not in self._undone:
            notes: dict[str, Note | None] = dict.fromkeys(change.ids)
            notes[change.ids[0]] = change.old
            self._undone[change[:2]] = self._present.what_if(notes, size=self._present.size)
        return self._undone[change[:2]]

    def _moves(self, shift: QuestionChange) -> list[Cause]:
        tops = (shift.before.routing.top, shift.after.routing.top)
        scored = self._candidate.scores(shift.after.asked) if shift.kind == MISROUTED else {}
        moved = [note_id for note_id, _ in best_first(scored) if note_id in self._changes.old_ids]
        changed = (self._by_id.get(note_id or "") for note_id in (*tops, *moved[:_MOST_CAUSES]))
        return [cause for change in changed if change for cause in self.named.of_note(change)]

    @cached_property
    def _reading(self) -> list[Cause]:
        changes = self._changes
        cause = None if changes.is_read_alike else changed_reading(changes.control, changes.candidate)
        return [cause] if cause else []

    @cached_property
    def _present(self) -> KeywordIndex:
        """The candidate at the control's N, so that drift hides no cause."""
        size = self._control.size
        return self._candidate if self._candidate.size == size else self._candidate.what_if(size=size)

    @cached_property
    def _resized(self) -> list[Cause]:
        """The notes that became entries or stopped being ones."""
        changes = (c for c in self._changes.notes if bool(c.old and c.old.keys) != bool(c.new and c.new.keys))
        return [cause for change in islice(changes, _MOST_CAUSES) for cause in self.named.of_note(change)]

    @cached_property
    def _by_id(self) -> dict[str, NoteChange]:
        return {note_id: change for change in self._changes.notes for note_id in change.ids}

    @cached_property
    def _by_term(self) -> dict[str, list[NoteChange]]:
        by_term: dict[str, list[NoteChange]] = {}
        for change in self._changes.notes:
            for term in change.terms:
                by_term.setdefault(term, []).append(change)
        return by_term

    @cached_property
    def _added_aliases(self) -> frozenset[Alias]:
        return frozenset(self._changes.added_aliases)

    @cached_property
    def _removed_aliases(self) -> frozenset[Alias]:
        return frozenset(self._changes.removed_aliases)
