"""Records of deliberate trades. Each is a file of its own, and excuses only the change that adds it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.paths import join
from kbcheck.files.snapshot import Snapshot
from kbcheck.gating.result import Loss, NoteLoss
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.words import tokens

if TYPE_CHECKING:
    from kbcheck.fleet.config_errors import YamlDocument


def digest(*parts: object) -> str:
    import hashlib

    return hashlib.sha256(ascii(parts).encode()).hexdigest()


RECORDS_FOLDER = ".kbcheck-accepted"
RECORD_VERSION = 2  # 1 lacks the kinds about notes

# The field that names what was lost, by the kind of loss.
_SUBJECT_FIELDS = {
    **dict.fromkeys(("lost", "demoted", "misrouted", "baited"), "question"),
    **dict.fromkeys(("weakened", "stranded", "stale"), "note"),
    "metric": "metric",
    "overlap": "",
    "no-gold": "",
    "takeover": "key",  # Earlier releases wrote it. It excuses nothing now.
}
_NAME_CHARS = 40
_TRADES_PER_RECORD = 5000  # keeps a record under the limit on YAML nodes


class AcceptedLoss(NamedTuple):
    fleet: str
    kind: str
    subject: str


class Acceptance(NamedTuple):
    reason: str
    control: str  # the commit it was first judged against, which tells it from a later, equal trade
    trades: tuple[AcceptedLoss, ...]

    @property
    def path(self) -> str:
        name = "-".join(filter(str.isascii, tokens(self.reason)))[:_NAME_CHARS].strip("-")
        return join(RECORDS_FOLDER, f"{name or 'trade'}-{digest(self.control, self.trades)[:8]}.yaml")


def make_records(regressions: Iterable[Loss], reason: str, control: str) -> list[Acceptance]:
    """One record, unless that would be too large to read back."""
    batches: list[list[AcceptedLoss]] = []
    room = 0
    for trade in sorted(
        {AcceptedLoss(found.fleet, str(found.kind), _recorded_subject(found)) for found in regressions}
    ):
        size = len(_trade_text(trade).encode())
        if size > room or len(batches[-1]) >= _TRADES_PER_RECORD:
            batches.append([])
            room = MAX_SETTINGS_BYTES - len(record_text(Acceptance(reason, control, ())).encode())
        batches[-1].append(trade)
        room -= size
    return [Acceptance(reason, control, tuple(batch)) for batch in batches]


def names_in_records(found: Loss) -> list[str]:
    """How a record may name the finding. A note may be renamed earlier or later in a branch."""
    names = [found.subject, *([found.note] if isinstance(found, NoteLoss) else [])]
    return [*names, *map(_sealed, names)]


def _recorded_subject(found: Loss) -> str:
    is_from_a_note = isinstance(found, NoteLoss)
    return _sealed(found.subject) if found.is_secret and is_from_a_note else found.subject


def _sealed(name: str) -> str:
    return f"hidden-{digest(name)[:16]}"


def record_text(record: Acceptance) -> str:
    return (
        "# Written by `kbcheck gate --accept`. It excuses these only in the change that adds this file.\n"
        f"version: {RECORD_VERSION}\nreason: {_quoted(record.reason)}\ncontrol: {_quoted(record.control)}\n"
        "regressions:\n" + "".join(map(_trade_text, record.trades))
    )


def new_records(candidate: Snapshot, controls: Sequence[Snapshot]) -> list[Acceptance]:
    """Those that no control has, less any trade copied from one that it does. Raises on a faulty one."""
    paths = [path for path in record_paths(candidate) if not any(control.has(path) for control in controls)]
    records = [read_record(candidate.read(path, MAX_SETTINGS_BYTES), path) for path in paths]
    commits = {record.control for record in records}
    old = (record for control in controls if records for record in _records_of(control, commits))
    spent = {(record.control, trade) for record in old for trade in record.trades}
    return [
        record._replace(
            trades=tuple(trade for trade in record.trades if (record.control, trade) not in spent)
        )
        for record in records
    ]


def read_record(data: bytes, path: str) -> Acceptance:
    from kbcheck.fleet.config_errors import load_yaml

    document = load_yaml(data, path)
    fields = document.data if isinstance(document.data, dict) else {}
    version = fields.get("version")
    if isinstance(version, int) and version > RECORD_VERSION:
        raise document.error(("version",), f"the record is version {version}; upgrade kbcheck")
    if version not in (1, RECORD_VERSION):
        raise _fault(document, ("version",), f"`version: {RECORD_VERSION}`")
    if not isinstance(fields.get("regressions"), list):
        raise _fault(document, ("regressions",), "a list of `regressions`")
    trades = tuple(_read_trade(document, at) for at in range(len(fields["regressions"])))
    return Acceptance(_text(document, "reason"), _text(document, "control"), trades)


def _read_trade(document: YamlDocument, at: int) -> AcceptedLoss:
    kind = _text(document, "regressions", at, "kind")
    if kind not in _SUBJECT_FIELDS:
        raise _fault(document, ("regressions", at, "kind"), f"a `kind` among {', '.join(_SUBJECT_FIELDS)}")
    field = _SUBJECT_FIELDS[kind]
    subject = _text(document, "regressions", at, field) if field else ""
    return AcceptedLoss(document.written.get(("regressions", at, "fleet"), ""), kind, subject)


def _text(document: YamlDocument, *place: str | int) -> str:
    text = document.written.get(place, "")
    if not text.strip():
        raise _fault(document, place, f"a `{place[-1]}`")
    return text


def _fault(document: YamlDocument, place: tuple[str | int, ...], wanted: str) -> ConfigError:
    return document.error(
        place, f"the record needs {wanted}; delete it and run `kbcheck gate --accept` again"
    )


def record_paths(snapshot: Snapshot) -> list[str]:
    names = sorted(snapshot.listing(RECORDS_FOLDER).files)
    return [join(RECORDS_FOLDER, name) for name in names if name.endswith(".yaml")]


def _records_of(control: Snapshot, commits: set[str]) -> Iterator[Acceptance]:
    """The control's records that name one of these commits. Years of others are not worth parsing."""
    for path in record_paths(control):
        data = control.read(path, MAX_SETTINGS_BYTES)
        if any(commit.encode() in data.replace(b"\0", b"") for commit in commits):
            with suppress(ConfigError):
                yield read_record(data, path)


def _trade_text(trade: AcceptedLoss) -> str:
    field = _SUBJECT_FIELDS[trade.kind]
    lines = [f"  - kind: {trade.kind}\n"]
    lines += [f"    {field}: {_quoted(trade.subject)}\n"] if field else []
    lines += [f"    fleet: {_quoted(trade.fleet)}\n"] if trade.fleet else []
    return "".join(lines)


def _quoted(text: str) -> str:
    """A JSON string is a YAML one, once what YAML forbids or takes for a line break is escaped."""
    quoted = json.dumps(text.encode("utf-8", "backslashreplace").decode(), ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
