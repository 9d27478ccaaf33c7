"""Findings that are accepted for now, and how they are known again after edits and renames."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.files.paths import composed, name_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.baseline.file import Accepted, AcceptedInFile
from kbcheck.linting.finding import FindingsByFile, LintFinding, plain_subject

_MARK_CHARS = 8
_OPENING_CHARS = 400
# A clue that more records share than this tells none of them apart.
_MOST_SUSPECTS = 50


class Sifted(NamedTuple):
    fresh: FindingsByFile
    accepted: FindingsByFile
    origins: dict[str, str]  # where each file's record is, if it has one


class Baseline:
    def __init__(self, records: dict[str, AcceptedInFile]) -> None:
        self.records = records

    def sift(self, fleet: Fleet, found: FindingsByFile) -> Sifted:
        origins = {path: composed(path) for path in found if composed(path) in self.records}
        if unrecorded := [path for path, findings in found.items() if findings and path not in origins]:
            origins.update(self._follow_renames(fleet, unrecorded, found, set(origins.values())))
        sifted = Sifted({}, {}, origins)
        for path, findings in found.items():
            record = self.records[origins[path]].findings if path in origins else ()
            sifted.fresh[path], sifted.accepted[path] = _split(findings, record)
        return sifted

    def vanished(self, fleet: Fleet) -> list[str]:
        """The paths that have a record and no file."""
        present = {composed(path) for path in fleet.paths.values()}
        snapshot = fleet.snapshot
        return [
            path
            for path in self.records
            if path not in present and not snapshot.has(path) and not snapshot.has_directory(path)
        ]

    def _follow_renames(
        self, fleet: Fleet, unrecorded: list[str], found: FindingsByFile, taken: set[str]
    ) -> Iterator[tuple[str, str]]:
        """Give each vanished file's record to the likest of the files that have none."""
        clues = {path: _clues(path, self.records[path]) for path in self.vanished(fleet) if path not in taken}
        suspects: dict[object, list[str]] = {}
        for path, held in clues.items():
            for clue in held:
                suspects.setdefault(clue, []).append(path)
        likely = []
        for path in unrecorded if clues else ():
            record = record_of(fleet, path, found[path])
            own = _clues(path, record)
            telling = (suspects.get(clue, []) for clue in own)
            for old in {old for paths in telling if len(paths) <= _MOST_SUSPECTS for old in paths}:
                if _is_same_file(record, self.records[old]):
                    likely.append((-len(own & clues[old]), path, old))
        for _, path, old in sorted(likely):
            if taken.isdisjoint((path, old)):
                taken.update((path, old))
                yield path, old


def record_of(fleet: Fleet, path: str, findings: list[LintFinding]) -> AcceptedInFile:
    accepted = tuple(Accepted(*finding.identity, finding.measure) for finding in findings)
    note_id = fleet.id_at(path)
    if note_id not in fleet.paths:
        return AcceptedInFile((), accepted)
    note = fleet.note(note_id)
    body = " ".join(key.text for key in note.keys) or " ".join(fleet.lines(path))[:_OPENING_CHARS]
    texts = filter(None, map(plain_subject, (note.title, body)))
    digests = (hashlib.sha256(text.encode("utf-8", "replace")).hexdigest() for text in texts)
    return AcceptedInFile(tuple(digest[:_MARK_CHARS] for digest in digests), accepted)


def _clues(path: str, record: AcceptedInFile) -> set[object]:
    parts = composed(path).lower().split("/")
    return {*record.marks, name_of(path).lower(), tuple(parts[-2:]), *_subjects(record)}


def _subjects(record: AcceptedInFile) -> set[tuple[str, str]]:
    return {item.identity for item in record.findings if item.subject}


def _is_same_file(new: AcceptedInFile, old: AcceptedInFile) -> bool:
    """The same title or keys; or, for a file with neither, mostly the same findings."""
    if new.marks or old.marks:
        return not set(new.marks).isdisjoint(old.marks)
    return not _subjects(old) or 2 * len(_subjects(new) & _subjects(old)) > len(_subjects(old))


def _split(
    findings: list[LintFinding], record: tuple[Accepted, ...]
) -> tuple[list[LintFinding], list[LintFinding]]:
    """The new findings and the accepted ones. Each entry accepts one finding, unless that has got worse."""
    left = Counter(item.identity for item in record)
    measures = {item.identity: item.measure for item in record}
    fresh, accepted = [], []
    for finding in findings:
        identity, now = finding.identity, finding.measure
        before = measures.get(identity)
        if before is not None and now is not None and now < before:
            fresh.append(finding._replace(message=f"{finding.message} (down from {before} in the baseline)"))
        elif left[identity]:
            left[identity] -= 1
            accepted.append(finding)
        else:
            fresh.append(finding)
    return fresh, accepted
