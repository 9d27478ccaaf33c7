"""An outside search engine: a command that prints `route --json`."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection
from typing import Any, NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.files.paths import composed
from kbcheck.files.process import Bounds, Finished, run_child, split_command
from kbcheck.fleet.fleet import Fleet
from kbcheck.progress import Track, untracked
from kbcheck.search.terms import GUESS, HIT, NOTHING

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


DEFAULT_TIMEOUT_SECONDS = 30
MAX_OUTPUT_BYTES = 16 << 20

_QUESTION, _ROOT = "{question}", "{root}"
_QUOTED_CHARS = 200


class Engine(NamedTuple):
    command: str
    timeout: float = DEFAULT_TIMEOUT_SECONDS


class EngineError(KbcheckError):
    def __init__(self, engine: Engine, trouble: str) -> None:
        super().__init__(f"the engine `{engine.command}` {trouble}")


def ask_engine(
    engine: Engine, fleet: Fleet, questions: Collection[str], track: Track = untracked
) -> list[Reply]:
    """Raises on the first fault: a score from an engine that did not work would be read as a poor engine."""
    template = _template(engine, fleet.workspace.absolute(fleet.root))
    bounds = Bounds(engine.timeout, MAX_OUTPUT_BYTES, "--engine-timeout")
    replies = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Gold questions are not real people's, so they stay out of the fleet's log of misses.
        environment = {**os.environ, "KB_MISSES_PATH": os.path.join(scratch, "kb-misses.txt")}
        for question in track(questions, "Asking the engine"):
            try:
                finished = run_child(_filled(template, question), bounds, environment=environment)
                replies.append(_reply(finished))
            except OSError as error:
                raise EngineError(engine, f"could not be started: {error.strerror}") from None
            except ValueError as error:
                raise EngineError(engine, f'{error}, when asked "{question[:_QUOTED_CHARS]}"') from None
    _require_same_fleet(engine, fleet, replies)
    return replies


def _template(engine: Engine, root: str) -> list[str]:
    try:
        words = split_command(engine.command)
    except ValueError as error:
        raise EngineError(engine, f"cannot be split into arguments: {str(error).lower()}") from None
    program = shutil.which(os.path.expanduser(words[0])) if words else None
    if program is None:
        raise EngineError(engine, "names no program that can be run")
    if sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
        raise EngineError(engine, "is a batch file, whose shell would run a question as a command")
    arguments = words[1:]
    asking = [word for word in arguments if _QUESTION in word]
    if not all(re.fullmatch(rf"(-[\w-]+=)?{re.escape(_QUESTION)}", word) for word in asking):
        raise EngineError(
            engine, f"must have {_QUESTION} as an argument of its own, or as --option={_QUESTION}"
        )
    if not asking:
        arguments += [_QUESTION] if any(_ROOT in word for word in arguments) else [_QUESTION, _ROOT]
    return [program, *(word.replace(_ROOT, root) for word in arguments)]


def _filled(template: list[str], question: str) -> list[str]:
    # A space keeps it from being read as an option or a file of arguments. Not every parser knows `--`.
    as_data = f" {question}" if question.startswith(("-", "@")) else question
    return [word.replace(_QUESTION, as_data) for word in template]


def _reply(finished: Finished) -> Reply:
    if finished.overrun:
        raise ValueError(finished.overrun)
    if finished.code:
        last_words = _excerpt((finished.errors.strip() or finished.output.strip()).rpartition(b"\n")[2])
        raise ValueError(f"exited with code {finished.code} ({last_words})")
    try:
        return read_reply(finished.output, finished.seconds)
    except ValueError as error:
        raise ValueError(f"did not print `route --json`: {error} ({_excerpt(finished.output)})") from None


def _excerpt(printed: bytes) -> str:
    text = " ".join(printed[:_QUOTED_CHARS].decode("utf-8", "replace").split())
    return f"it printed: {text}" if text else "it printed nothing"


def _require_same_fleet(engine: Engine, fleet: Fleet, replies: list[Reply]) -> None:
    named = {note_id for reply in replies for note_id in reply.results}
    unknown = sorted(named - fleet.paths.keys())
    if not named:
        fleet.workspace.notice("the engine found no note for any question; is it reading this fleet?")
    elif len(unknown) == len(named):
        raise EngineError(engine, f"named no note of this fleet, only others such as {unknown[0]}")
    elif unknown:
        fleet.workspace.notice(
            f"the engine named notes that this fleet lacks, such as {unknown[0]}; they count as wrong"
        )
