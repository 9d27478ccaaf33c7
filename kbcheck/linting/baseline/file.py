"""The baseline as it is stored: sorted JSON, a finding a line and no line numbers, so that it merges."""

from __future__ import annotations

import json
import posixpath
from typing import Any, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import EncodingCache, UndecodableError, decode
from kbcheck.files.paths import composed, parent, resolve
from kbcheck.limits import MAX_FILE_BYTES

BASELINE_VERSION = 1

_START_AGAIN = "mend it, or delete it and run `kbcheck --write-baseline`"


class Accepted(NamedTuple):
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


def parse_baseline(data: bytes, path: str, cache: EncodingCache | None = None) -> dict[str, AcceptedInFile]:
    """The records by their path in the snapshot. Raises only ConfigError."""
    document = _load_json(data, path, cache)
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > BASELINE_VERSION:
        reason = (
            f"the baseline is version {version}, and only {BASELINE_VERSION} can be read; upgrade kbcheck"
        )
        raise ConfigError(path, None, reason)
    if version != BASELINE_VERSION or not isinstance(document.get("files"), dict):
        raise ConfigError(
            path, None, f"this is not a baseline: it needs `version` and `files`; {_START_AGAIN}"
        )
    records = {}
    for written, record in document["files"].items():
        if not _is_record(record):
            raise ConfigError(path, None, f"the entry for `{written}` is malformed; {_START_AGAIN}")
        findings = (
            Accepted(item["code"], item.get("subject", ""), item.get("measure"))
            for item in record["findings"]
        )
        records[composed(resolve(parent(path), written))] = AcceptedInFile(
            tuple(record.get("marks", ())), tuple(findings)
        )
    return records


def format_baseline(records: dict[str, AcceptedInFile], path: str) -> bytes:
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


def _load_json(data: bytes, path: str, cache: EncodingCache | None) -> Any:
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return json.loads(decode(data, cache).text)
    except UndecodableError as error:
        raise ConfigError(path, error.line, f"{error.reason}; {_START_AGAIN}") from None
    except json.JSONDecodeError as error:
        is_conflict = error.doc.startswith("<<<<<<<", error.pos)
        reason = "the baseline has merge conflict markers" if is_conflict else f"not valid JSON: {error.msg}"
        raise ConfigError(path, error.lineno, f"{reason}; {_START_AGAIN}") from None
    except (RecursionError, ValueError):
        raise ConfigError(
            path, None, f"it is nested too deeply, or holds a huge number; {_START_AGAIN}"
        ) from None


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
