"""The gold files of the two sides, and which of their rows are the same question."""

import os
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from types import MappingProxyType
from typing import NamedTuple

from kbcheck.errors import GoldError, InputError
from kbcheck.files.disk import DiskSnapshot, read_file
from kbcheck.files.git import split_records
from kbcheck.files.paths import is_glob, name_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import (
    Gold,
    GoldRow,
    UnknownAnswer,
    as_written,
    find_gold_paths,
    is_gold_name,
    question_key,
    read_gold,
    require_sound,
)
from kbcheck.fleet.gold_file import parse_gold
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.records import record_paths
from kbcheck.gating.result import Source
from kbcheck.gating.sides import Sides


class RowMatch(NamedTuple):
    """Positions are those of the control's rows."""

    followed: list[GoldRow]  # each with the control's answers under their new names, at its present line
    removed: set[int]
    retargeted: dict[int, GoldRow]


def follow(row: GoldRow, renames: Mapping[str, str]) -> GoldRow:
    if not renames or renames.keys().isdisjoint(row.answers):
        return row
    return row._replace(answers=tuple(renames.get(answer, answer) for answer in row.answers))


def match_rows(old: Sequence[GoldRow], new: Sequence[GoldRow], renames: Mapping[str, str]) -> RowMatch:
    """Return what became of each old row, in any gold file. A reworded row is one removed and one new."""
    match = RowMatch([follow(row, renames) for row in old], set(), {})
    if old == new:
        return match
    by_question: dict[str, dict[frozenset[str], GoldRow]] = {}
    for row in new:
        row = follow(row, renames)
        by_question.setdefault(question_key(row.question), {}).setdefault(frozenset(row.answers), row)
    for at, row in enumerate(match.followed):
        alike = by_question.get(question_key(row.question))
        if alike is None:
            match.removed.add(at)
        elif (kept := alike.get(frozenset(row.answers))) is not None:
            match.followed[at] = row._replace(path=kept.path, line=kept.line)
        else:
            match.retargeted[at] = next(iter(alike.values()))
    return match


_Written = tuple[str, ...]  # a row's question and answers, as they stand in the file


class GoldSources(NamedTuple):
    control: Sequence[str]
    candidate: Sequence[str]
    on_disk: Mapping[str, bytes] = MappingProxyType({})  # the files that git does not track

    def read(self, fleet: Fleet, path: str) -> bytes | None:
        """Return the fleet's own copy of the file, or else the one on disk."""
        return fleet.snapshot.read(path) if holds(fleet, path) else self.on_disk.get(path)


def find_gold_sources(
    control: Fleet, candidate: Fleet, sides: Sides, named: Sequence[str], is_dropped: bool
) -> GoldSources:
    old = find_gold_paths(control)
    if is_dropped:
        return GoldSources(named or old, ())
    new = list(named) or find_gold_paths(candidate)
    if named:
        # A named file that the control lacks may be one of its own under a new name.
        is_new = not all(holds(control, path) for path in named)
        old = [path for path in old if is_new and not holds(candidate, path)]
        old += [path for path in named if holds(control, path)]
    absent = [path for path in new if not holds(candidate, path)]
    is_on_disk = sides.candidate.source == Source.WORKING_TREE
    unsure = [path for path in new if is_on_disk and not holds(control, path)]
    if not named:
        unsure += [path for path in _on_disk(candidate) if path not in new and not holds(control, path)]
    workspace = candidate.workspace
    on_disk = {
        path: read_file(workspace.absolute(path), shown=path)
        for path in dict.fromkeys([*absent, *_untracked(candidate, [p for p in unsure if p not in absent])])
        if (os.path.exists if named else _is_plain_file)(workspace.absolute(path))
    }
    for path in on_disk:
        use = "after the change" if holds(control, path) else "for both sides"
        workspace.notice(f"git does not track {workspace.shown(path)}, so it is read from disk {use}")
    return GoldSources(list(dict.fromkeys([*old, *on_disk])), list(dict.fromkeys([*new, *on_disk])), on_disk)


def holds(fleet: Fleet, path: str) -> bool:
    return not path.startswith("../") and not os.path.isabs(path) and fleet.snapshot.has(path)


def _is_plain_file(path: str) -> bool:
    # A config must not get a file outside the repository read, by naming a link to it.
    return os.path.isfile(path) and os.path.realpath(path) == path


def _on_disk(fleet: Fleet) -> list[str]:
    """Return the gold files that the fleet has on disk, even those that git ignores."""
    workspace, configured = fleet.workspace, fleet.settings.gold
    if workspace.repository is None or (configured is not None and not any(map(is_glob, configured))):
        return []
    ignored = [path for path in workspace.repository.ignored_paths() if not is_gold_name(name_of(path))]
    on_disk = Fleet.open(workspace, DiskSnapshot(workspace.root, None, ignored), fleet.root, fleet.settings)
    on_disk.layout = fleet.layout
    return find_gold_paths(on_disk)


def _untracked(fleet: Fleet, paths: Sequence[str]) -> list[str]:
    repository = fleet.workspace.repository
    if not paths or repository is None:
        return []
    tracked = split_records(repository.run("ls-files", "-z", "--", *(f":(literal){path}" for path in paths)))
    return [path for path in paths if path not in tracked]


class SideGold(NamedTuple):
    files: Mapping[str, Gold]
    contents: Mapping[str, bytes]
    notices: Sequence[str]

    @property
    def rows(self) -> list[GoldRow]:
        return [row for file in self.files.values() for row in file.rows]

    @property
    def every_row(self) -> list[GoldRow]:
        """The rows, with those that are skipped because their notes are private."""
        return [row for file in self.files.values() for row in (*file.rows, *file.skipped)]

    @property
    def is_empty(self) -> bool:
        return all(map(_is_empty, self.files.values()))


def read_control_gold(control: Fleet, sources: GoldSources) -> SideGold:
    files, contents, notices = {}, {}, []
    for path in sources.control:
        if (data := sources.read(control, path)) is None:
            continue
        gold = files[path] = _read(control, path, data)
        contents[path] = data
        if holds(control, path) and (gold.faults or (gold.unknown and _was_a_fleet(control))):
            try:
                require_sound(control, gold)
            except InputError as error:
                notices.append(f"skipped as faulty before this change: {error}")
    return SideGold(files, contents, notices)


def _was_a_fleet(control: Fleet) -> bool:
    """Return False if the change made this root a fleet, so that its old gold was written for another."""
    locator = Locator(control.workspace, control.snapshot, lenient=True)
    return control.root in locator.roots_near(control.root, is_directory=True)


def read_candidate_gold(candidate: Fleet, sources: GoldSources, control: Fleet, known: SideGold) -> SideGold:
    """Return the gold, or raise on a fault. An answer that this change takes away is judged, as a loss."""
    files, contents, notices = {}, {}, []
    for path in sources.candidate:
        if (data := sources.read(candidate, path)) is None:
            raise GoldError(candidate.workspace.shown(path), None, "no such gold file")
        gold = known.files.get(path) if known.contents.get(path) == data else None
        if gold is None or not _resolves_alike(gold, control, candidate):
            gold = _read(candidate, path, data)
        if _is_empty(gold):
            notices.append(f"{candidate.workspace.shown(path)} has no rows")
        elif gold.unknown:
            gold, stale = _sift_unknown(gold, data, candidate, control, known)
            if stale:
                place = f"{candidate.workspace.shown(path)}:{stale[0].row.line}"
                more = f" (and {len(stale) - 1} more in this file)" if len(stale) > 1 else ""
                named = as_written(candidate, stale[0].note_id)
                notices.append(f"{place}: `{named}` is no longer there; update the row{more}")
        elif gold.faults:
            require_sound(candidate, gold)
        files[path], contents[path] = gold, data
    if not any(gold.rows for gold in (*files.values(), *known.files.values())):
        for gold in filterfalse(_is_empty, files.values()):
            require_sound(candidate, gold)
    if skipped := sum(len(gold.skipped) for gold in files.values()):
        notices.append(
            f"gold rows answered only by private or absent notes, skipped without --all: {skipped}"
        )
    return SideGold(files, contents, notices)


def _read(fleet: Fleet, path: str, data: bytes) -> Gold:
    """Return the gold. A file with only comments has no rows, and only a blank one is faulty."""
    gold = read_gold(fleet, path, data)
    if not data.strip():
        return gold
    return gold._replace(faults=tuple(fault for fault in gold.faults if fault.cause != "empty"))


def _is_empty(gold: Gold) -> bool:
    return not (gold.rows or gold.faults or gold.unknown or gold.skipped)


def _sift_unknown(
    gold: Gold, data: bytes, candidate: Fleet, control: Fleet, known: SideGold
) -> tuple[Gold, list[UnknownAnswer]]:
    """Return the gold less the rows that never named a note, and the answers that the change took away.

    Raises if the change itself wrote an answer that names no note.
    """
    was_missing: dict[_Written, bool] = {}
    for path, old in known.files.items():
        lines = {answer.row.line for answer in old.unknown}
        was_missing.update(
            {row: line in lines for line, row in _written(control, known.contents[path]).items()}
        )
    rows = _written(candidate, data)
    mistyped, stale, idle = [], [], set()
    for answer in gold.unknown:
        before = was_missing.get(rows[answer.row.line])
        if answer.note_id in control.paths or before is False:
            stale.append(answer)
        elif before is None:
            mistyped.append(answer)
        elif not any(
            note_id in candidate.paths or note_id in control.paths for note_id in answer.row.answers
        ):
            idle.add(answer.row)
    if gold.faults or mistyped:
        require_sound(candidate, gold._replace(unknown=tuple(mistyped)))
    # A file in which no row names a note is a mistake, unless its notes were given up on purpose.
    if idle.issuperset(row for row in gold.rows if row.answers) and not record_paths(candidate.snapshot):
        require_sound(candidate, gold)
    return gold._replace(rows=tuple(row for row in gold.rows if row not in idle)), stale


def _written(fleet: Fleet, data: bytes) -> dict[int, _Written]:
    rows = parse_gold(data, fleet.workspace.json_cache).rows
    return {row.span.line: (row.question, *(answer.path for answer in row.answers)) for row in rows}


def _resolves_alike(gold: Gold, control: Fleet, candidate: Fleet) -> bool:
    if gold.unknown or gold.skipped or control.layout != candidate.layout:
        return False
    return all(answer in candidate.paths for row in gold.rows for answer in row.answers)
