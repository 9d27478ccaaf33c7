"""Hashes that bind a result to what it was computed from."""

from __future__ import annotations

from collections.abc import Mapping

from kbcheck.files.snapshot import content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import Hashes


def digest(*parts: object) -> str:
    import hashlib

    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def gold_ids(gold: Mapping[str, bytes]) -> list[str]:
    return sorted(map(content_id, gold.values()))


def hashes_of(fleet: Fleet, gold: Mapping[str, bytes]) -> Hashes:
    notes = "\0".join([*fleet.content_ids, *fleet.content_ids.values()])
    reading, gate = fleet.settings.reading, fleet.settings.gate
    thresholds = gate._replace(
        allow=dict(sorted(gate.allow.items())), metrics=dict(sorted(gate.metrics.items()))
    )
    return Hashes(
        corpus=digest(notes, [alias[:2] for alias in fleet.aliases], sorted(fleet.agents)),
        gold=digest(gold_ids(gold)),
        settings=digest(
            reading.keys_from, sorted(reading.stopwords), tuple(thresholds), *reading.split_at_spaces
        ),
    )
