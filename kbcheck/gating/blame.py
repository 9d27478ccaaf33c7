"""The second step of the gate: name the key, line, file or setting behind each loss, with its place."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import TypeVar

from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.aliases import Alias, AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MANIFEST, MAP_NAMES, base_of, read_pairs
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.question_losses import narrows_lead
from kbcheck.gating.result import (
    Cause,
    Change,
    FleetResult,
    Kind,
    Loss,
    NoteLoss,
    Part,
    QuestionLoss,
    ScoreOverlap,
    Tracer,
)
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.model import DEAD, FILE_START, Key, Note, Span
from kbcheck.note.words import words
from kbcheck.progress import Track, untracked
from kbcheck.search.terms import IN_KEYWORDS, IN_PURPOSE, IN_STEM, IN_TITLE

MOST_CAUSES = 5  # of one gold question
MOST_EXAMPLES = 3  # of the probes that one note lost
_MOST_MOVERS = 30  # questions that are traced to explain an overlap

_FIELDS = ((IN_TITLE, Part.TITLE), (IN_STEM, Part.FILE_NAME), (IN_PURPOSE, Part.PURPOSE))

AnyLoss = TypeVar("AnyLoss", QuestionLoss, NoteLoss)


def blame(result: FleetResult, track: Track = untracked) -> FleetResult:
    """Return the same verdict, with the causes, scores and examples of every loss."""
    if result.tracer is None:
        return result
    blamer = _Blamer(result, result.tracer)
    losses: list[Loss] = []
    for loss in track(result.losses, "Tracing regressions"):
        traced = blamer.of_note(loss) if isinstance(loss, NoteLoss) else blamer.of_question(loss, losses)
        losses.append(traced)
    return result._replace(
        losses=losses,
        warnings=[blamer.of_note(loss) for loss in result.warnings],
        drift=[blamer.of_question(loss, ()) for loss in result.drift],
    )


class _Blamer:
    def __init__(self, result: FleetResult, tracer: Tracer) -> None:
        self._result = result
        self._tracer = tracer
        self._named = Causes(tracer.changes)
        self._fleets = result.control.fleet, result.candidate.fleet
        self._retargeted = {was: now.row for was, now in result.retargeted_rows}

    def of_note(self, loss: NoteLoss) -> NoteLoss:
        loss = loss if loss.causes else self._tracer.of_note(loss)
        named = {loss.subject, loss.note, loss.home, loss.taker, *loss.taken_from}
        named.update(example.top for example in loss.examples)
        paths = {name: side.paths[name] for side in self._fleets for name in side.paths.keys() & named}
        return self._with_shared_cause(loss._replace(paths=paths))

    def of_question(self, loss: QuestionLoss, earlier: Sequence[Loss]) -> QuestionLoss:
        """Return the loss with its causes. Those of the `earlier` losses explain a fallen metric."""
        if loss.kind == Kind.OVERLAP:
            loss = self._of_overlap(loss)
        elif loss.kind == Kind.METRIC:
            firsts = Counter(other.causes[0] for other in earlier if other.causes and other.kind != loss.kind)
            loss = loss._replace(causes=self._likeliest(firsts))
        elif loss.before and loss.after:
            row, answers = self._retargeted.get(loss.before.row), loss.after.row.answers
            loss = self._tracer.of_question(loss, loss.before, loss.after)
            if row is not None:
                # A row with a new answer is a cause, and the only one if the old answer is still found.
                text, span = "|".join(row.answers) or "-", Span(row.line, 1, 1)
                edit = Cause(row.path, Part.GOLD, Change.CHANGED, text, span)
                loss = loss._replace(causes=[edit] if answers == row.answers else [*loss.causes, edit])
        return self._with_shared_cause(loss)

    def _of_overlap(self, loss: QuestionLoss) -> QuestionLoss:
        """Return the loss with what put the most misses above hits, and the question that shows it best."""
        before, after = self._result.before, self._result.after
        hits, misses = ScoreOverlap.of(before, after).after
        movers = []
        for old, new in zip(before, after, strict=True):
            if narrows_lead(old, new):
                low, high = sorted((old.routing.score, new.routing.score))
                others, place = (misses, bisect_left) if new.is_right else (hits, bisect_right)
                movers.append((place(others, high) - place(others, low), high - low, old, new))
        movers.sort(key=lambda mover: mover[:2], reverse=True)
        harm: Counter[Cause] = Counter()
        examples: dict[Cause, QuestionLoss] = {}
        for passed, _, old, new in movers[:_MOST_MOVERS]:
            kind = Kind.DEMOTED if new.is_right else Kind.BAITED
            traced = self._tracer.of_question(QuestionLoss(kind), old, new)
            for first in traced.causes[:1]:
                harm[first] += passed + 1
                examples.setdefault(first, loss._replace(before=old, after=new, sheets=traced.sheets))
        causes = self._likeliest(harm)
        return (examples[causes[0]] if harm else loss)._replace(causes=causes)

    def _likeliest(self, harm: Counter[Cause]) -> list[Cause]:
        return [cause for cause, _ in harm.most_common(MOST_CAUSES)] or self._named.of_largest_changes()

    def _with_shared_cause(self, loss: AnyLoss) -> AnyLoss:
        """Return the loss, blamed on a file that changed how all notes are read and not on untouched ones."""
        shared = self._shared_cause
        if shared is None:
            return loss
        causes = [
            cause
            for cause in loss.causes
            if self._is_touched(cause.path) and (cause.path != shared.path or cause.part == Part.SETTINGS)
            if cause.part != Part.KEY or cause.change == Change.STALE or cause.path not in self._kept_keys
        ]
        if not causes or causes[0] != loss.causes[0]:
            causes.insert(0, shared)
        return loss._replace(causes=list(dict.fromkeys(causes)))

    @cached_property
    def _shared_cause(self) -> Cause | None:
        return next(_layout_causes(*self._fleets), None) or self._named.changed_setting()

    @cached_property
    def _kept_keys(self) -> set[str]:
        """The files that were edited and, read as they were before, have the same keys."""
        changes = self._tracer.changes
        control, files = changes.control, changes.candidate.snapshot
        edited = (
            change for change in changes.notes if change.old_id == change.new_id and changes.is_edited(change)
        )
        paths = {change.ids[0]: control.paths[change.ids[0]] for change in edited}
        reread = control.patched(
            {path: files.read(path, MAX_NOTE_BYTES) for path in paths.values() if files.has(path)}
        )

        def keys(fleet: Fleet, note_id: str) -> list[str]:
            return [key.text for key in fleet.note(note_id).keys]

        return {path for note_id, path in paths.items() if keys(control, note_id) == keys(reread, note_id)}

    def _is_touched(self, path: str) -> bool:
        if path.startswith("../"):
            return False
        old, new = (side.snapshot.has(path) and side.snapshot.content_id(path) for side in self._fleets)
        return old != new


class Causes:
    """Turns what a change did to a term, a note, an alias or a setting into causes."""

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
                return [Cause(path, Part.KEY, Change.ADDED, key.text, key.span)]
            return [self._lost_key(path, change, term)]
        if not note.keys:
            span = note.unread[0].span if note.unread else end_of_keys(note)
            return [Cause(path, Part.KEY, Change.UNREAD, span=span)]
        bit, part = next((bit, part) for bit, part in _FIELDS if differing & bit)
        what = Change.ADDED if after & bit else Change.REMOVED
        return [Cause(path, part, what, term, self._field_span(path, note, part))]

    def of_note(self, change: NoteChange) -> list[Cause]:
        if change.new_id is not None:
            path = self._candidate.paths[change.new_id]
            if change.had_keys and not change.has_keys and change.new and change.new.faults:
                return [_unreadable(path, change.new)]
            if change.old_id is None:
                return [Cause(path, Part.NOTE, Change.ADDED)]
            what = Change.CHANGED if change.old_id == change.new_id else Change.MOVED
            return [Cause(path, Part.NOTE, what, change.old_id)]
        note_id = change.ids[0]
        gone = Cause(self._control.paths[note_id], Part.NOTE, Change.REMOVED)
        # A note that is still there was taken out of the fleet by another file.
        return [self._hider(base_of(note_id)), gone] if self._candidate.snapshot.has(gone.path) else [gone]

    def of_notes(self, note_ids: Iterable[str | None]) -> list[Cause]:
        """Return what became of those of these notes that were changed."""
        changes = filter(None, map(self._changes.by_id.get, note_ids))
        return [cause for change in changes for cause in self.of_note(change)]

    def of_alias(self, alias: Alias, change: Change) -> Cause:
        span = Span(alias.line, 1, len(alias.text) + 1) if change == Change.ADDED else FILE_START
        return Cause(alias.path, Part.ALIAS, change, alias.text.strip(), span)

    def aliases_in(self, question: str) -> Iterator[tuple[Alias, Change]]:
        """Yield the aliases that the question sets off and that the change added or removed."""
        for table, stopwords, change in self._changed_aliases:
            yield from ((alias, change) for alias in table.matching(words(question, stopwords)))

    @cached_property
    def _changed_aliases(self) -> list[tuple[AliasTable, frozenset[str], Change]]:
        return [
            (AliasTable(self._changes.added_aliases), self._candidate.stopwords, Change.ADDED),
            (AliasTable(self._changes.removed_aliases), self._control.stopwords, Change.REMOVED),
        ]

    def of_agents(self) -> Iterator[Cause]:
        old, new = self._control, self._candidate
        for fleet, other, change in ((old, new, Change.REMOVED), (new, old, Change.ADDED)):
            for name in sorted(fleet.agents - other.agents):
                yield Cause(join(fleet.bases[name].directory, AGENT_CARD), Part.AGENT, change, name)

    def of_largest_changes(self) -> list[Cause]:
        """Return the likeliest causes for a measure that fell with no question to show for it."""
        changes = self._changes
        causes = self.of_reading()
        causes += [self.of_alias(alias, Change.ADDED) for alias in changes.added_aliases]
        causes += [self.of_alias(alias, Change.REMOVED) for alias in changes.removed_aliases]
        largest = sorted(changes.notes, key=lambda change: -len(change.terms))[:MOST_CAUSES]
        return (causes + self.of_notes(change.ids[0] for change in largest))[:MOST_CAUSES]

    def of_settings(self, *names: str) -> Cause:
        """Return the first of these settings that the config has."""
        settings = self._candidate.settings
        name = next((name for name in names if name in settings.lines), "")
        path = settings.path or self._control.settings.path or CONFIG_NAME
        return Cause(path, Part.SETTINGS, Change.CHANGED, name, Span(settings.lines.get(name, 1), 1, 1))

    def of_reading(self) -> list[Cause]:
        cause = None if self._changes.is_read_alike else self.changed_setting()
        return [cause] if cause else []

    def changed_setting(self) -> Cause | None:
        """Return the setting that has the same notes read differently, if there is one."""
        old, new = self._control.settings, self._candidate.settings
        differences = {
            "keys-from": old.reading.keys_from != new.reading.keys_from,
            "stopwords": old.reading.stopwords != new.reading.stopwords,
            "split-at-spaces": old.reading.split_at_spaces != new.reading.split_at_spaces,
            "private": old.private != new.private,
        }
        name = next(filter(differences.get, differences), None)
        return None if name is None else self.of_settings(name)._replace(text=name)

    def _lost_key(self, path: str, change: NoteChange, term: str) -> Cause:
        old, new = change.old or Note(), change.new or Note()
        lost = _live_keys(old, term)[0]
        gap = _gap(old, new, lost)
        fresh = Counter(key.text for key in new.keys) - Counter(key.text for key in old.keys)
        if dead := [
            key for key in new.keys if key.kind == DEAD and key.term in lost.words and fresh[key.text]
        ]:
            key = min(dead, key=lambda key: (abs(key.line - gap.line), abs(key.column - gap.column)))
            return Cause(path, Part.KEY, Change.MADE_DEAD, key.text, key.span)
        if new.unread:
            lines = self._lines(path)
            # A wrapped line runs on to the end of its paragraph.
            for number in range(new.unread[0].line, len(lines) + 1):
                if not lines[number - 1].strip():
                    break
                if column := _find_key(lines[number - 1], lost.text):
                    place = Span(number, column, column + len(lost.text))
                    return Cause(path, Part.KEY, Change.UNREAD, lost.text, place)
        return Cause(path, Part.KEY, Change.REMOVED, lost.text, gap)

    def _field_span(self, path: str, note: Note, part: Part) -> Span:
        text = {Part.TITLE: note.title, Part.PURPOSE: note.purpose}.get(part)
        if not text:
            return FILE_START
        for number, line in enumerate(self._lines(path), 1):
            if (column := line.find(text) + 1) and (number == note.title_line) == (part == Part.TITLE):
                return Span(number, column, column + len(text))
        return FILE_START

    def _find_hider(self, base_name: str) -> Cause:
        base = self._candidate.bases.get(base_name)
        if base is not None:
            return _pair_cause(self._candidate, join(base.directory, AGENT_CARD), "private")
        manifest = join(self._candidate.root, MANIFEST)
        card = join(self._control.bases[base_name].directory, AGENT_CARD)
        if self._control.snapshot.has(card) and not self._candidate.snapshot.has(card):
            return Cause(card, Part.AGENT, Change.REMOVED, base_name)
        return _pair_cause(self._candidate, manifest, "disable", base_name)


def _unreadable(path: str, note: Note) -> Cause:
    return Cause(path, Part.NOTE, Change.UNREAD, note.faults[0].detail, note.faults[0].span)


def _pair_cause(fleet: Fleet, path: str, key: str, value: str = "") -> Cause:
    for pair in read_pairs(fleet.snapshot, path):
        if pair.key.lower() == key and value.lower() in (pair.value or "").lower():
            span = Span(pair.line, 1, len(pair.text) + 1)
            return Cause(path, Part.SETTINGS, Change.CHANGED, pair.text.strip(), span)
    return Cause(path, Part.SETTINGS, Change.CHANGED)


def _live_keys(note: Note, term: str) -> list[Key]:
    return [key for key in note.keys if key.term == term and key.kind != DEAD]


def _find_key(line: str, text: str) -> int:
    """Return the key's column, or 0."""
    return line.find(f"`{text}`") + 2 if f"`{text}`" in line else line.find(text) + 1


def _gap(old: Note, new: Note, lost: Key) -> Span:
    """Return where a removed key stood: at whatever now follows the keys that came before it."""
    at = old.keys.index(lost)
    earlier = {key.text for key in old.keys[:at]}
    successor = next((key for key in new.keys if key.text not in earlier), None)
    return end_of_keys(new) if successor is None else Span(successor.line, successor.column, successor.column)


def end_of_keys(note: Note) -> Span:
    """Return the place where a further key would go."""
    if not note.keys:
        return note.label or FILE_START
    return Span(note.keys[-1].line, note.keys[-1].end_column, note.keys[-1].end_column)


def _layout_causes(control: Fleet, candidate: Fleet) -> Iterator[Cause]:
    """Yield the files whose coming or going changes which folders are bases."""
    old, new = control.snapshot, candidate.snapshot
    kept = {base.directory for base in candidate.bases.values()}
    shown = candidate.workspace.shown
    for base in control.bases.values():
        if base.directory in kept or not new.has_directory(base.directory):
            continue
        enclosing = upwards(parent(base.directory)) if base.directory else ()
        for above in (folder for folder in enclosing if not _markers(old, folder)):
            for marker in _markers(new, above):
                place = f"{shown(above)}/" if above else "the repository's root"
                effect = f"{name_of(marker)} makes {place} one base, which takes in the bases under it"
                yield Cause(marker, Part.LAYOUT, Change.ADDED, effect)
        for above in upwards(base.directory):
            folder = join(above, AGENTS_FOLDER)
            is_new = new.has_directory(folder) and not old.has_directory(folder)
            if is_new and not is_within(base.directory, folder):
                effect = f"where there is a folder named `{AGENTS_FOLDER}`, only the folders in it are bases"
                for directory, names in new.walk(folder, lambda _: True):
                    for name in sorted(names):
                        yield Cause(join(directory, name), Part.LAYOUT, Change.ADDED, effect)
        if not _markers(new, base.directory) and base.agent is None:
            effect = f"nothing else makes {shown(base.directory)}/ a base"
            for marker in _markers(old, base.directory):
                yield Cause(marker, Part.LAYOUT, Change.REMOVED, effect)


def _markers(files: Snapshot, directory: str) -> list[str]:
    """Return the files that make the directory a base."""
    return [path for name in (AGENT_CARD, *MAP_NAMES) if files.has(path := join(directory, name))]
