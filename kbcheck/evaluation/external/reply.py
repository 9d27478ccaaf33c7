"""Read what an outside engine printed. Only `results` must be there, and all that is there must be sound."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from kbcheck.files.paths import composed
from kbcheck.index.arithmetic import GUESS, HIT, NOTHING

_LARGEST_NUMBER = 1e30


class Reply(NamedTuple):
    results: tuple[str, ...]  # note ids, each once, in the engine's order
    first_score: float | None
    verdict: str | None
    keyword_top: str | None
    keyword_score: float | None
    margin: float | None
    agreement: int
    agent: str | None
    floor: float | None
    seconds: float


def read_reply(printed: bytes, seconds: float) -> Reply:
    """Raises ValueError, with the reason."""
    try:
        reply = json.loads(printed)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    results = _field(reply, "results", list)
    if results is None:
        raise ValueError("it has no `results`")
    verdict = _field(reply, "verdict", str)
    if verdict not in (None, HIT, GUESS, NOTHING):
        raise ValueError(f"`verdict` is not {HIT}, {GUESS} or {NOTHING}")
    ids = tuple(dict.fromkeys(map(_note_id, results)))
    first_score = _number(results[0], "score") if results else None
    if results and first_score is None:
        raise ValueError("its first result has no `score`")
    keyword_top = _field(reply, "keyword_top", (str, dict))
    return Reply(
        results=ids,
        first_score=first_score,
        verdict=verdict,
        keyword_top=_note_id(keyword_top)
        if isinstance(keyword_top, dict)
        else keyword_top and _tidy(keyword_top),
        keyword_score=_number(reply, "confidence.keyword_score"),
        margin=_number(reply, "confidence.margin"),
        agreement=int(_number(reply, "confidence.agreement") or 0),
        agent=_field(reply, "agent.name", str),
        floor=_number(reply, "gate.floor"),
        seconds=seconds,
    )


def _note_id(result: Any) -> str:
    base, path = _field(result, "base", str), _field(result, "path", str)
    if not base or not path:
        raise ValueError("a result lacks its `base` or its `path`")
    return _tidy(f"{base}/{path}")


def _tidy(note_id: str) -> str:
    return composed(note_id.replace("\\", "/"))


def _number(holder: Any, name: str) -> float | None:
    value = _field(holder, name, (int, float))
    if value is not None and not abs(value) < _LARGEST_NUMBER:
        raise ValueError(f"`{name}` is not a finite number")
    return None if value is None else float(value)


def _field(holder: Any, name: str, kind: type | tuple[type, ...]) -> Any:
    """The value at a dotted name, or None."""
    for key in name.split("."):
        if not isinstance(holder, dict):
            raise ValueError(f"what should hold `{name}` is not an object")
        if (holder := holder.get(key)) is None:
            return None
    if not isinstance(holder, kind) or isinstance(holder, bool):
        raise ValueError(f"`{name}` has the wrong type")
    return holder
