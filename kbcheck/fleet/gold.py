"""A fleet's gold files, with each answer resolved to a note."""

import unicodedata
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from kbcheck.errors import GoldError
from kbcheck.files.paths import composed, is_glob, is_within, join, matches, name_of, relative_to, resolve
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold_file import parse_gold
from kbcheck.fleet.layout import (
    AGENT_CARD,
    AGENTS_FOLDER,
    base_of,
    is_walked,
    path_in_base,
    stem_of,
    without_suffix,
)
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.note.model import ParseError, Span
from kbcheck.spelling import Spellings, nearest

GOLD_NAME = "gold.tsv"

_SAME_NAME = 0.7  # how alike two file names must be for one to be a slip for the other


class GoldRow(NamedTuple):
    question: str
    answers: tuple[str, ...]  # note ids; empty for a row to decline
    path: str = ""
    line: int = 0


class UnknownAnswer(NamedTuple):
    """An answer that names no note. Its row keeps it, so that the gate can call the question lost."""

    row: GoldRow
    note_id: str
    span: Span


class Gold(NamedTuple):
    path: str
    rows: tuple[GoldRow, ...]
    skipped: tuple[GoldRow, ...]  # answered only in the private layer or outside the repository
    unknown: tuple[UnknownAnswer, ...]
    faults: tuple[ParseError, ...]


def question_key(question: str) -> str:
    """Return what two spellings of the same question share, whatever their case, spacing and end marks."""
    return " ".join(unicodedata.normalize("NFC", question).casefold().split()).strip("¿?¡!. ") or question


def is_gold_name(name: str) -> bool:
    return name.lower() == GOLD_NAME or name.lower().endswith(f".{GOLD_NAME}")


def find_gold_paths(fleet: Fleet) -> list[str]:
    """Return the config's gold files, even missing ones, or else all that have the usual name."""
    settings = fleet.settings
    if settings.gold is None:
        fleet.workspace.notice_link(join(fleet.root, GOLD_NAME))
        return [
            path for path in _files_of(fleet, fleet.root, ".tsv") if is_gold_name(path.rpartition("/")[2])
        ]
    paths = [resolve(settings.directory, named) for named in settings.gold if not is_glob(named)]
    if patterns := [named for named in settings.gold if is_glob(named)]:
        files = _files_of(fleet, settings.directory, "")
        paths += [path for path in files if matches(relative_to(path, settings.directory), patterns)]
    # One config may list several fleets' gold, and each takes its own.
    others = [
        root for written in settings.roots if (root := resolve(settings.directory, written)) != fleet.root
    ]
    others = [root for root in others if not is_within(fleet.root, root)]
    return [path for path in dict.fromkeys(paths) if not any(is_within(path, root) for root in others)]


def _files_of(fleet: Fleet, top: str, suffix: str) -> list[str]:
    """Return the files under `top` or in a base, less the private layer and other fleets."""
    locator = Locator(fleet.workspace, fleet.snapshot, lenient=True)
    bases = {base.directory for base in fleet.bases.values()}

    def enter(directory: str) -> bool:
        if directory in bases or not is_walked(directory):
            return False
        return any(is_within(base, directory) for base in bases) or not locator.holds_fleet(directory)

    walks = [fleet.walk(base) for base in fleet.bases.values()]
    if top not in bases:
        walks.append(fleet.snapshot.walk(top, enter))
    return sorted(
        join(directory, name)
        for walk in walks
        for directory, files in walk
        if suffix in "/".join(files).lower()  # most folders hold only notes, and are passed over at once
        for name in files
        if name.lower().endswith(suffix)
    )


def read_gold(fleet: Fleet, path: str, data: bytes | None = None) -> Gold:
    """Read the gold file at `path`, or with `data` as its content. Faults are returned, not raised."""
    if data is None:
        if not fleet.snapshot.has(path):
            raise GoldError(fleet.workspace.shown(path), None, "no such gold file", as_typed=True)
        data = fleet.snapshot.read(path)
    written_rows, faults = parse_gold(data, fleet.workspace.json_cache)
    fleet.workspace.notice_encoding(data, path)
    answers = _Answers(fleet)
    rows, skipped, unknown = [], [], []
    for written in written_rows:
        ids, kept, is_withheld = answers.of(tuple([answer.path for answer in written.answers]))
        row = GoldRow(written.question, kept, path, written.span.line)
        if is_withheld:
            skipped.append(row)
            continue
        rows.append(row)
        for note_id, answer in zip(ids, written.answers, strict=True):
            if note_id not in fleet.paths and note_id in kept:
                unknown.append(UnknownAnswer(row, note_id, answer.span))
    return Gold(path, tuple(rows), tuple(skipped), tuple(unknown), faults)


def resolve_answer(fleet: Fleet, written: str) -> str:
    """Return the id that a row with this answer would mean, whether or not there is such a note."""
    return _Answers(fleet).resolve(written)


def require_sound(fleet: Fleet, gold: Gold) -> None:
    """Raise on the first fault: a score over a faulty gold file would be precise and wrong."""
    problems = [(fault.line, fault.reason) for fault in gold.faults]
    if gold.unknown:
        first = gold.unknown[0]
        problems.append((first.row.line, describe_unknown(fleet, first.note_id, "correct or remove the row")))
    if problems:
        line, reason = min(problems)
        more = len(gold.faults) + len(gold.unknown) - 1
        raise GoldError(gold.path, line, reason + (f" (and {more} more in this file)" if more else ""))
    if not gold.rows:
        reason = "every row is answered in the private layer or outside the repository; add --all"
        raise GoldError(gold.path, None, reason)


def describe_unknown(fleet: Fleet, note_id: str, otherwise: str = "") -> str:
    advice = advise_on_unknown(fleet, note_id) or otherwise
    return f"`{as_written(fleet, note_id)}` names no note" + (f"; {advice}" if advice else "")


def as_written(fleet: Fleet, note_id: str) -> str:
    """Return the id without the name of a base that is the whole fleet, which rows need not have."""
    base = fleet.bases.get(base_of(note_id))
    return path_in_base(note_id) if base is not None and base.directory == fleet.root else note_id


def advise_on_unknown(fleet: Fleet, note_id: str, further: str = "") -> str | None:
    """Return what may have been meant. `further` is a sentence to follow a guess."""
    if (near := nearest_note(fleet, note_id)) is None:
        return None
    base, written = fleet.bases[base_of(near)], as_written(fleet, note_id)
    if base.directory == fleet.root and base.map_name and not base.agent and near.endswith(f"/{written}"):
        holder = fleet.paths[near].removesuffix(f"/{written}")
        if fleet.snapshot.has(join(holder, f"{base_of(written)}/{AGENT_CARD}")):
            marker = fleet.workspace.shown(join(fleet.root, base.map_name))
            return f"{marker} makes its whole folder one base, so set `roots: [{holder}]` in {CONFIG_NAME}"
    return f"did you mean `{as_written(fleet, near)}`? {further}".rstrip()


_STEMS: WeakKeyDictionary[Fleet, tuple[dict[str, list[str]], Spellings]] = WeakKeyDictionary()


def nearest_note(fleet: Fleet, note_id: str) -> str | None:
    """Return the note with the likest file name. Whole ids in one folder all look alike."""
    if fleet not in _STEMS:
        by_stem: dict[str, list[str]] = {}
        for other in fleet.paths:
            by_stem.setdefault(stem_of(other).lower(), []).append(other)
        _STEMS[fleet] = by_stem, Spellings(by_stem)
    by_stem, spellings = _STEMS[fleet]
    stem = without_suffix(note_id.rpartition("/")[2]).lower()
    namesakes = by_stem.get(stem) or by_stem.get(spellings.nearest(stem, _SAME_NAME) or "/")
    return (nearest(note_id, namesakes) or namesakes[0]) if namesakes else None


class _Resolved(NamedTuple):
    ids: list[str]  # one for each answer as written
    kept: tuple[str, ...]  # those that the row is graded on
    is_withheld: bool  # none of them can be read here


class _Answers:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._bases = {name.lower(): name for name in fleet.bases}
        self._resolved: dict[tuple[str, ...], _Resolved] = {}  # many rows share their answers

    def of(self, written: tuple[str, ...]) -> _Resolved:
        if written not in self._resolved:
            ids = [self.resolve(path) for path in written]
            reachable = [
                answer for answer in ids if answer in self._fleet.paths or not self.is_withheld(answer)
            ]
            kept = tuple(dict.fromkeys(reachable or ids))
            self._resolved[written] = _Resolved(ids, kept, bool(ids) and not reachable)
        return self._resolved[written]

    def resolve(self, written: str) -> str:
        """Return the id that was meant, whether or not there is such a note."""
        if written in self._fleet.paths:
            return written
        spellings = [written, written.removeprefix(f"{AGENTS_FOLDER}/")]
        if (base := self._bases.get(base_of(written).lower())) is not None:
            spellings.insert(0, f"{base}/{path_in_base(written)}")
        if self._fleet.layout.is_whole_root and (
            prefixed := self._fleet.id_at(join(self._fleet.root, written))
        ):
            spellings.insert(0 if base is None and not self._is_absent(written) else 1, prefixed)
            if base is None and self._is_named_by_clone:
                spellings.append(self._fleet.id_at(path_in_base(written)) or written)
        exact = (spelling for spelling in spellings if spelling in self._fleet.paths)
        loose = (self._by_lower_case.get(spelling.lower()) for spelling in spellings)
        return next(exact, None) or next(filter(None, loose), spellings[0])

    def is_withheld(self, note_id: str) -> bool:
        fleet = self._fleet
        if fleet.is_private(note_id):
            return not fleet.workspace.include_private
        return self._is_absent(note_id)

    def _is_absent(self, note_id: str) -> bool:
        fleet, base = self._fleet, base_of(note_id)
        if base in fleet.layout.absent:
            return True
        if fleet.workspace.repository is None or fleet.workspace.include_private or ".." in note_id:
            return False
        if base in fleet.bases:
            folders = path_in_base(note_id).split("/")[:-1]
            places = [
                join(fleet.bases[base].directory, "/".join(folders[: n + 1])) for n in range(len(folders))
            ]
        else:
            places = [join(fleet.root, base), join(fleet.root, f"{AGENTS_FOLDER}/{base}")] if base else []
        return any(map(fleet.snapshot.is_unversioned, places))

    @cached_property
    def _is_named_by_clone(self) -> bool:
        """Whether the base has the name of the repository's directory, which another clone may not share."""
        fleet = self._fleet
        clone = composed(name_of(fleet.workspace.anchor.path))
        return not fleet.root and fleet.is_read_by_kb and fleet.settings.name is None and clone in fleet.bases

    @cached_property
    def _by_lower_case(self) -> dict[str, str | None]:
        note_ids: dict[str, str | None] = {}
        for note_id in self._fleet.paths:
            note_ids[note_id.lower()] = None if note_id.lower() in note_ids else note_id
        return note_ids
