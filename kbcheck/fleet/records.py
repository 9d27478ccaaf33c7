"""Records of deliberate trades. Each is a file of its own, and excuses only the change that adds it."""

import hashlib
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.paths import join
from kbcheck.files.snapshot import Snapshot
from kbcheck.files.yaml import YamlDocument, load_yaml, quoted
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.words import tokens

RECORDS_FOLDER = ".kbcheck-accepted"
REASON_PLACEHOLDER = "why it is worth it"  # stands for the reason in the commands that are printed
RECORD_VERSION = 3  # 2 lacks the size of a loss, and 1 the kinds about notes as well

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
_TRADES_PER_RECORD = 4000  # keeps a record under the limit on YAML nodes


class AcceptedLoss(NamedTuple):
    fleet: str
    kind: str
    subject: str
    size: float | None = None  # for a note or a measure; None in an older record, which excuses any size

    @property
    def question(self) -> str | None:
        return self.subject if _SUBJECT_FIELDS[self.kind] == "question" else None


class Acceptance(NamedTuple):
    reason: str
    control: str  # the commit it was first judged against, which tells it from a later, equal trade
    trades: tuple[AcceptedLoss, ...]


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def sealed(name: str) -> str:
    """Return what stands in a record for the name of a private or encrypted note."""
    return f"hidden-{digest(name)[:16]}"


def path_for(record: Acceptance, earlier: Sequence[Acceptance]) -> str:
    """Return a path that no other branch will use, nor one of this change's `earlier` records."""
    name = "-".join(filter(str.isascii, tokens(record.reason)))[:_NAME_CHARS].strip("-")
    mark = digest(record.control, record.trades, len(earlier))[:8]
    return join(RECORDS_FOLDER, f"{name or 'trade'}-{mark}.yaml")


def make_records(trades: Iterable[AcceptedLoss], reason: str, control: str) -> list[Acceptance]:
    """Return one record, or several if one would be too large to read back."""
    batches: list[list[AcceptedLoss]] = []
    room = 0
    for trade in sorted(dict.fromkeys(trades), key=lambda trade: trade[:3]):
        size = len(_trade_text(trade).encode())
        if size > room or len(batches[-1]) >= _TRADES_PER_RECORD:
            batches.append([])
            room = MAX_SETTINGS_BYTES - len(record_text(Acceptance(reason, control, ())).encode())
        batches[-1].append(trade)
        room -= size
    return [Acceptance(reason, control, tuple(batch)) for batch in batches]


def record_text(record: Acceptance) -> str:
    return (
        "# Written by `kbcheck gate --accept`. It excuses these only in the change that adds this file.\n"
        f"version: {RECORD_VERSION}\nreason: {quoted(record.reason)}\ncontrol: {quoted(record.control)}\n"
        "regressions:\n" + "".join(map(_trade_text, record.trades))
    )


def new_records(candidate: Snapshot, controls: Sequence[Snapshot]) -> list[Acceptance]:
    """Return the records that no control has, less any trade copied from an old one. A faulty one raises."""
    paths = [path for path in record_paths(candidate) if not any(control.has(path) for control in controls)]
    records = [read_record(candidate.read(path, MAX_SETTINGS_BYTES), path) for path in paths]
    if not records:
        return []
    commits = {record.control for record in records}
    old = (record for control in controls for record in every_record(control, commits))
    spent = {(record.control, trade[:3]) for record in old for trade in record.trades}
    return [
        record._replace(
            trades=tuple(trade for trade in record.trades if (record.control, trade[:3]) not in spent)
        )
        for record in records
    ]


def read_record(data: bytes, path: str) -> Acceptance:
    document = load_yaml(data, path)
    fields = document.data if isinstance(document.data, dict) else {}
    version = fields.get("version")
    if isinstance(version, int) and version > RECORD_VERSION:
        raise document.error(("version",), f"the record is version {version}; upgrade kbcheck")
    if version not in (1, 2, RECORD_VERSION):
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
    return AcceptedLoss(
        document.written.get(("regressions", at, "fleet"), ""), kind, subject, _size(document, at)
    )


def _size(document: YamlDocument, at: int) -> float | None:
    place = ("regressions", at, "size")
    if place not in document.written:
        return None
    with suppress(ValueError):
        if 0 <= (size := float(document.written[place])) < math.inf:
            return size
    raise _fault(document, place, "a `size` that is a number")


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


def every_record(snapshot: Snapshot, commits: Collection[str] | None = None) -> Iterator[Acceptance]:
    """Yield the sound records, or only those that name one of `commits`. The gate reports a faulty one."""
    for path in record_paths(snapshot):
        data = snapshot.read(path, MAX_SETTINGS_BYTES)
        if commits is None or any(commit.encode() in data.replace(b"\0", b"") for commit in commits):
            with suppress(ConfigError):
                yield read_record(data, path)


def _trade_text(trade: AcceptedLoss) -> str:
    field = _SUBJECT_FIELDS[trade.kind]
    lines = [f"  - kind: {trade.kind}\n"]
    if field:
        lines.append(f"    {field}: {quoted(trade.subject)}\n")
    if trade.size is not None:
        lines.append(f"    size: {trade.size:.4f}\n")
    if trade.fleet:
        lines.append(f"    fleet: {quoted(trade.fleet)}\n")
    return "".join(lines)
