"""Findings that are accepted for now: how they are stored, and known again after edits and renames."""

import hashlib
import json
import os
import posixpath
from collections import Counter
from typing import Any, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import UndecodableError, decode
from kbcheck.files.disk import Memo, read_file
from kbcheck.files.paths import composed, name_of, parent, resolve
from kbcheck.fleet.fleet import Fleet, baseline_path
from kbcheck.fleet.layout import pair_off
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.rule import Finding, FindingsByFile, plain_subject

BASELINE_VERSION = 1


class Accepted(NamedTuple):
    """One entry, which accepts one finding."""

    code: str
    subject: str = ""
    measure: int | None = None

    @property
    def identity(self) -> tuple[str, str]:
        return self.code, self.subject


class AcceptedInFile(NamedTuple):
    """What is accepted in one file."""

    marks: tuple[str, ...]  # short hashes by which the file is known after a rename
    findings: tuple[Accepted, ...]


Baseline = dict[str, AcceptedInFile]  # by the path in the snapshot


def parse_baseline(data: bytes, path: str, cache: Memo | None = None) -> Baseline:
    """Read the baseline file at `path`. Raises only ConfigError."""

    def malformed(reason: str, line: int | None = None) -> ConfigError:
        return ConfigError(path, line, f"{reason}; mend it, or delete it and run `kbcheck --write-baseline`")

    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        document = json.loads(decode(data, cache).text)
    except UndecodableError as error:
        raise malformed(error.reason, error.line) from None
    except json.JSONDecodeError as error:
        is_conflict = error.doc.startswith("<<<<<<<", error.pos)
        reason = "the baseline has merge conflict markers" if is_conflict else f"not valid JSON: {error.msg}"
        raise malformed(reason, error.lineno) from None
    except (RecursionError, ValueError):
        raise malformed("it is nested too deeply, or holds a huge number") from None
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > BASELINE_VERSION:
        reason = f"the baseline is version {version}, and only {BASELINE_VERSION} can be read"
        raise ConfigError(path, None, f"{reason}; upgrade kbcheck")
    if version != BASELINE_VERSION or not isinstance(document.get("files"), dict):
        raise malformed("this is not a baseline: it needs `version` and `files`")
    records = {}
    for written, record in document["files"].items():
        if not _is_record(record):
            raise malformed(f"the entry for `{written}` is malformed")
        marks, items = tuple(record.get("marks", ())), record["findings"]
        findings = tuple(
            Accepted(item["code"], item.get("subject", ""), item.get("measure")) for item in items
        )
        records[composed(resolve(parent(path), written))] = AcceptedInFile(marks, findings)
    return records


def format_baseline(records: Baseline, path: str) -> bytes:
    """Return sorted JSON with one finding on each line, which is easy to review and to merge."""
    files = []
    for held in sorted(records):
        marks, findings = records[held]
        lines = ",\n".join(
            "        "
            + _json({name: value for name, value in item._asdict().items() if value not in ("", None)})
            for item in sorted(findings, key=lambda item: item.identity)
        )
        written = _json(posixpath.relpath(f"/{held}", f"/{parent(path)}") if parent(path) else held)
        files.append(
            f'\n    {written}: {{\n      "marks": {_json(marks)},\n'
            f'      "findings": [\n{lines}\n      ]\n    }}'
        )
    text = f'{{\n  "version": {BASELINE_VERSION},\n  "files": {{{",".join(files)}\n  }}\n}}\n'
    return text.encode("utf-8", "backslashreplace")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_record(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    marks, findings = record.get("marks", []), record.get("findings")
    if not isinstance(marks, list) or not isinstance(findings, list):
        return False
    return all(isinstance(mark, str) for mark in marks) and all(
        isinstance(item, dict)
        and isinstance(item.get("code"), str)
        and isinstance(item.get("subject", ""), str)
        and isinstance(item.get("measure", 0), int)
        for item in findings
    )


_NAMES_A_FILE = "W08"  # its subject is a path that git already tracks
_MARK_CHARS = 8
_OPENING_CHARS = 400
# A clue that more records share than this tells none of them apart.
_MOST_HOLDERS = 50


class Sifted(NamedTuple):
    fresh: FindingsByFile
    accepted: FindingsByFile
    origins: dict[str, str]  # where each file's record is, if it has one


def sift(baseline: Baseline, fleet: Fleet, by_file: FindingsByFile) -> Sifted:
    """Part the new findings from those that the baseline accepts."""
    origins = {path: composed(path) for path in by_file if composed(path) in baseline}
    if unrecorded := [path for path, findings in by_file.items() if findings and path not in origins]:
        gone = {path: baseline[path] for path in vanished(baseline, fleet) - set(origins.values())}
        if gone:
            origins |= _renamed(gone, {path: record_of(fleet, path, by_file[path]) for path in unrecorded})
    sifted = Sifted({}, {}, origins)
    for path, findings in by_file.items():
        record = baseline[origins[path]].findings if path in origins else ()
        is_secret = bool(findings) and fleet.is_secret(path)
        sifted.fresh[path], sifted.accepted[path] = _split(findings, record, is_secret)
    return sifted


def vanished(baseline: Baseline, fleet: Fleet) -> set[str]:
    """Return the paths that have a record and no file."""
    missing = baseline.keys() - map(composed, fleet.paths.values())
    return {
        path for path in missing if not fleet.snapshot.has(path) and not fleet.snapshot.has_directory(path)
    }


def _renamed(gone: Baseline, unrecorded: Baseline) -> dict[str, str]:
    """Return the old path of each unrecorded file that is like a file that has gone."""
    clues = {old: _clues(old, record) for old, record in gone.items()}
    holders: dict[object, list[str]] = {}
    for old, held in clues.items():
        for clue in held:
            holders.setdefault(clue, []).append(old)
    likely = []
    for path, record in unrecorded.items():
        own = _clues(path, record)
        sharing = (holders.get(clue, []) for clue in own)
        for old in {old for paths in sharing if len(paths) <= _MOST_HOLDERS for old in paths}:
            if _is_same_file(record, gone[old]):
                likely.append((-len(own & clues[old]), path, old))
    return pair_off((path, old) for _, path, old in sorted(likely))


def record_of(fleet: Fleet, path: str, findings: list[Finding]) -> AcceptedInFile:
    is_secret, note_id = fleet.is_secret(path), fleet.id_at(path)
    accepted = tuple(Accepted(*_identity(finding, is_secret), finding.measure) for finding in findings)
    if is_secret or note_id not in fleet.paths:
        return AcceptedInFile((), accepted)
    note = fleet.note(note_id)
    body = " ".join(key.text for key in note.keys) or " ".join(fleet.lines(path))[:_OPENING_CHARS]
    texts = filter(None, map(plain_subject, (note.title, body)))
    digests = (hashlib.sha256(text.encode("utf-8", "replace")).hexdigest() for text in texts)
    return AcceptedInFile(tuple(digest[:_MARK_CHARS] for digest in digests), accepted)


def _identity(entry: Finding | Accepted, is_secret: bool) -> tuple[str, str]:
    """Return what an entry is known by. The baseline is committed, so it holds no word of a secret file."""
    return (entry.code, "") if is_secret and entry.code != _NAMES_A_FILE else entry.identity


def _clues(path: str, record: AcceptedInFile) -> set[object]:
    parts = composed(path).lower().split("/")
    return {*record.marks, name_of(path).lower(), tuple(parts[-2:]), *_subjects(record)}


def _subjects(record: AcceptedInFile) -> set[tuple[str, str]]:
    return {item.identity for item in record.findings if item.subject}


def _is_same_file(new: AcceptedInFile, old: AcceptedInFile) -> bool:
    """Whether they have the same title or keys; or, with neither, mostly the same findings."""
    if new.marks or old.marks:
        return not set(new.marks).isdisjoint(old.marks)
    return not _subjects(old) or 2 * len(_subjects(new) & _subjects(old)) > len(_subjects(old))


def _split(
    findings: list[Finding], record: tuple[Accepted, ...], is_secret: bool
) -> tuple[list[Finding], list[Finding]]:
    """Return the new findings and the accepted ones. An entry accepts one finding, unless that got worse."""
    left = Counter(_identity(item, is_secret) for item in record)
    measures = {_identity(item, is_secret): item.measure for item in record}
    fresh, accepted = [], []
    for finding in findings:
        identity, now = _identity(finding, is_secret), finding.measure
        before = measures.get(identity)
        if before is not None and now is not None and now < before:
            fresh.append(finding._replace(message=f"{finding.message} (down from {before} in the baseline)"))
        elif left[identity]:
            left[identity] -= 1
            accepted.append(finding)
        else:
            fresh.append(finding)
    return fresh, accepted


def load_baseline(fleet: Fleet) -> Baseline | None:
    """Return the baseline from the snapshot, or from the disk if git does not hold it yet."""
    path = baseline_path(fleet)
    full = fleet.workspace.absolute(path)
    if fleet.snapshot.has(path):
        data = fleet.snapshot.read(path)
    elif os.path.isfile(full) and not os.path.islink(full):
        data = read_file(full, shown=path)
    else:
        fleet.workspace.notice_link(path)
        return None
    fleet.workspace.notice_encoding(data, path)
    return parse_baseline(data, path, fleet.workspace.json_cache)
