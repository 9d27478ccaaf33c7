"""An outside retriever: a command, run once for each question, that prints `route --json`."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.evaluation.external.reply import Reply, read_reply
from kbcheck.external_command import Bounds, Finished, run_child, split_command
from kbcheck.fleet.fleet import Fleet
from kbcheck.progress import Track, untracked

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
