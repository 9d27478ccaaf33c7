"""Name the key, line, file or setting that a change touched, with its place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.aliases import Alias, AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MANIFEST, MAP_NAMES, base_of, read_pairs
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.result import Cause, Change, Part
from kbcheck.note.model import DEAD, FILE_START, Key, Note, Span
from kbcheck.note.words import words
from kbcheck.search.terms import IN_KEYWORDS, IN_PURPOSE, IN_STEM, IN_TITLE

MOST_CAUSES = 5  # of one gold question

_FIELDS = ((IN_TITLE, Part.TITLE), (IN_STEM, Part.FILE_NAME), (IN_PURPOSE, Part.PURPOSE))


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
                return [Cause(path, Part.KEY, Change.ADDED, key.text, key.span)]
            return [self._lost_key(path, change, term)]
        if not note.keys:
            return [Cause(path, Part.KEY, Change.UNREAD, "", _unread_span(note) or note.label or FILE_START)]
        bit, part = next((bit, part) for bit, part in _FIELDS if differing & bit)
        return [
            Cause(
                path,
                part,
                Change.ADDED if after & bit else Change.REMOVED,
                term,
                self._field_span(path, note, part),
            )
        ]

    def of_note(self, change: NoteChange) -> list[Cause]:
        if change.new_id is not None:
            if change.old and change.old.keys and change.new and change.new.faults and not change.new.keys:
                return [_unreadable(self._candidate.paths[change.new_id], change.new)]
            what = (
                Change.ADDED
                if change.old_id is None
                else Change.CHANGED
                if change.old_id == change.new_id
                else Change.MOVED
            )
            return [Cause(self._candidate.paths[change.new_id], Part.NOTE, what, change.old_id or "")]
        note_id = change.ids[0]
        gone = Cause(self._control.paths[note_id], Part.NOTE, Change.REMOVED)
        # A note that is still there was taken out of the fleet by another file.
        return [self._hider(base_of(note_id)), gone] if self._candidate.snapshot.has(gone.path) else [gone]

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
        for name in sorted(self._control.agents ^ self._candidate.agents):
            fleet, change = (
                (self._control, Change.REMOVED)
                if name in self._control.agents
                else (self._candidate, Change.ADDED)
            )
            yield Cause(join(fleet.bases[name].directory, AGENT_CARD), Part.AGENT, change, name)

    def of_largest_changes(self) -> list[Cause]:
        """Return the likeliest causes for a measure that fell with no question to show for it."""
        changes = self._changes
        reading = None if changes.is_read_alike else changed_reading(self._control, self._candidate)
        causes = [reading] if reading else []
        causes += [self.of_alias(alias, Change.ADDED) for alias in changes.added_aliases]
        causes += [self.of_alias(alias, Change.REMOVED) for alias in changes.removed_aliases]
        for change in sorted(changes.notes, key=lambda change: -len(change.terms))[:MOST_CAUSES]:
            causes += self.of_note(change)
        return causes[:MOST_CAUSES]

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
            return Cause(path, Part.KEY, Change.MADE_DEAD, key.text, key.span)
        if span := _unread_span(new):
            lines = self._lines(path)
            # A wrapped line runs on to the end of its paragraph.
            for number in range(span.line, len(lines) + 1):
                if not lines[number - 1].strip():
                    break
                if column := _find_key(lines[number - 1], lost.text):
                    return Cause(
                        path,
                        Part.KEY,
                        Change.UNREAD,
                        lost.text,
                        Span(number, column, column + len(lost.text)),
                    )
        return Cause(path, Part.KEY, Change.REMOVED, lost.text, gap)

    def _field_span(self, path: str, note: Note, part: Part) -> Span:
        text = {Part.TITLE: note.title, Part.PURPOSE: note.purpose}.get(part)
        for number, line in enumerate(self._lines(path) if text else (), 1):
            if (
                text
                and (column := line.find(text) + 1)
                and (number == note.title_line) == (part == Part.TITLE)
            ):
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


def changed_reading(control: Fleet, candidate: Fleet) -> Cause | None:
    """Return the setting that has the same notes read differently, if there is one."""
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
    return Cause(path, Part.SETTINGS, Change.CHANGED, name, Span(settings.lines.get(name, 1), 1, 1))


def _unreadable(path: str, note: Note) -> Cause:
    fault = note.faults[0]
    return Cause(
        path, Part.NOTE, Change.UNREAD, fault.detail, Span(fault.line, fault.column, fault.end_column)
    )


def _pair_cause(fleet: Fleet, path: str, key: str, value: str = "") -> Cause:
    for pair in read_pairs(fleet.snapshot, path):
        if pair.key.lower() == key and value.lower() in (pair.value or "").lower():
            return Cause(
                path, Part.SETTINGS, Change.CHANGED, pair.text.strip(), Span(pair.line, 1, len(pair.text) + 1)
            )
    return Cause(path, Part.SETTINGS, Change.CHANGED)


def _live_keys(note: Note, term: str) -> list[Key]:
    return [key for key in note.keys if key.term == term and key.kind != DEAD]


def _unread_span(note: Note) -> Span | None:
    return next((Span(issue.line, issue.column, issue.end_column) for issue in note.unread), None)


def _find_key(line: str, text: str) -> int:
    """Return the key's column, or 0."""
    return line.find(f"`{text}`") + 2 if f"`{text}`" in line else line.find(text) + 1


def _gap(old: Note, new: Note, lost: Key) -> Span:
    """Return where a removed key stood: at whatever now follows the keys that came before it."""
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


def layout_causes(control: Fleet, candidate: Fleet) -> Iterator[Cause]:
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
            if (
                new.has_directory(folder)
                and not old.has_directory(folder)
                and not is_within(base.directory, folder)
            ):
                effect = f"where there is a folder named `{AGENTS_FOLDER}`, only the folders in it are bases"
                for directory, names in new.walk(folder, lambda _: True):
                    yield from (
                        Cause(join(directory, name), Part.LAYOUT, Change.ADDED, effect)
                        for name in sorted(names)
                    )
        if not _markers(new, base.directory) and base.agent is None:
            for marker in _markers(old, base.directory):
                yield Cause(
                    marker, Part.LAYOUT, Change.REMOVED, f"nothing else makes {shown(base.directory)}/ a base"
                )


def _markers(files: Snapshot, directory: str) -> list[str]:
    """Return the files that make the directory a base."""
    return [path for name in (AGENT_CARD, *MAP_NAMES) if files.has(path := join(directory, name))]
