"""An outside search engine: a command that prints `route --json` for each question."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.files.paths import composed, is_within, join, name_of, relative_to
from kbcheck.files.process import Bounds, ChildError, excerpt_of, run_child, split_command
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, attached_bases, read_pairs
from kbcheck.progress import Track, untracked
from kbcheck.search.base import ENGINE, Match, Query, Ranking, Search, by_note, routing_of
from kbcheck.search.editions import Editions
from kbcheck.search.keyword_index import UNROUTED
from kbcheck.search.terms import GUESS, HIT, NOTHING

SECONDS_PER_QUESTION, SECONDS_PER_BATCH = 30, 300
_BYTES_PER_QUESTION, _BYTES_PER_BATCH = 16 << 20, 256 << 20

_QUESTION, _QUESTIONS, _ROOT = "{question}", "{questions}", "{root}"
_KB_INDEX = ".kb"
_QUOTED_CHARS = 200
_LARGEST_NUMBER = 1e30
_UNNAMED = "?"  # a reply gives the margin over the runner-up, but not its name


class Engine(NamedTuple):
    command: str
    timeout: float | None = None  # for each run of the command
    is_for_one_state: bool = False  # it is asked about the notes on disk, and not about two sides of a change

    @property
    def is_batch(self) -> bool:
        return _QUESTIONS in self.command


class EngineError(KbcheckError):
    def __init__(self, engine: Engine, trouble: str) -> None:
        super().__init__(f"the engine `{engine.command}` {trouble}")


class External(Search):
    """An engine as a search. It raises at the first fault, or a broken engine would pass for a poor one."""

    is_scored_by_words = True  # as most engines are; one that is not still has its first places compared

    def __init__(self, engine: Engine, fleet: Fleet) -> None:
        super().__init__(ENGINE, fleet)
        self.engine = engine
        self._template = _template(engine)
        self._editions = Editions(fleet.paths)
        self._ids = {composed(self._from_root(path)): note_id for note_id, path in fleet.paths.items()}

    def search(self, queries: Sequence[Query], limit: int, track: Track = untracked) -> list[Ranking]:
        if not queries:
            return []
        questions = [query.text for query in queries]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            root = self._copy_into(scratch)
            command = [word.replace(_ROOT, root) for word in self._template]
            if self.engine.is_batch:
                replies = self._ask_all(command, questions, scratch)
            else:
                replies = [
                    self._ask(command, text, scratch) for text in track(questions, "Asking the engine")
                ]
        rankings = [self._read(reply, query) for reply, query in zip(replies, queries, strict=True)]
        self._require_same_fleet(rankings)
        return [ranking._replace(matches=ranking.matches[:limit]) for ranking in rankings]

    def after(self, fleet: Fleet) -> External:
        return External(self.engine, fleet)

    def clock(self) -> float:
        return time.perf_counter()

    def _copy_into(self, scratch: Path) -> str:
        """Copy the fleet, since an engine may rewrite what it indexes, and return the copy's root."""
        fleet = self.fleet
        # A base is known by the name of its directory.
        own_names = [base.name for base in fleet.bases.values() if base.directory == fleet.root]
        root = scratch / "notes" / (Path(own_names[0] if own_names else fleet.root).name or "fleet")
        root.mkdir(parents=True)
        cards = (join(base.directory, AGENT_CARD) for base in fleet.served_bases)
        for path in (*filter(fleet.snapshot.has, cards), *fleet.alias_paths, *fleet.paths.values()):
            copy = root / self._from_root(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(fleet.snapshot.read(path))
        if fleet.snapshot.has(join(fleet.root, MANIFEST)):
            (root / MANIFEST).write_text(self._manifest(), "utf-8")
        # `kb` searches the text in an index that it does not rebuild, and that fits only the notes on disk.
        for index in (join(base.directory, _KB_INDEX) for base in fleet.served_bases):
            if self.engine.is_for_one_state and os.path.isdir(fleet.workspace.absolute(index)):
                shutil.copytree(fleet.workspace.absolute(index), root / self._from_root(index))
        return str(root)

    def _manifest(self) -> str:
        """Return the copy's `fleet.txt`. It attaches the copies of bases, and never the bases themselves."""
        fleet = self.fleet
        pairs = read_pairs(fleet.snapshot, join(fleet.root, MANIFEST))
        attached = {directory for directory, _ in attached_bases(pairs, fleet.root, fleet.workspace.anchor)}
        copies = [
            self._from_root(base.directory) for base in fleet.served_bases if base.directory in attached
        ]
        kept = [pair.text for pair in pairs if pair.key.lower() != "attach"]
        return "\n".join([*kept, *(f"attach = {copy.rstrip('/') or '.'}" for copy in copies), ""])

    def _from_root(self, path: str) -> str:
        """Return a file's path in the copy. A base that is attached from elsewhere goes under its name."""
        fleet = self.fleet
        is_inside = is_within(path, fleet.root) and ".." not in path.split("/") and not os.path.isabs(path)
        return relative_to(path, fleet.root) if is_inside else fleet.id_at(path) or name_of(path)

    def _ask(self, command: list[str], question: str, scratch: Path) -> bytes:
        # A space keeps it from being read as an option or a file of arguments. Not every parser knows `--`.
        as_data = f" {question}" if question.startswith(("-", "@")) else question
        arguments = [word.replace(_QUESTION, as_data) for word in command]
        return self._run(arguments, scratch, SECONDS_PER_QUESTION, _BYTES_PER_QUESTION, _when_asked(question))

    def _ask_all(self, command: list[str], questions: list[str], scratch: Path) -> list[bytes]:
        listed = scratch / "questions.txt"
        listed.write_bytes(
            "".join(" ".join(text.split()) + "\n" for text in questions).encode(errors="replace")
        )
        arguments = [word.replace(_QUESTIONS, str(listed)) for word in command]
        printed = self._run(arguments, scratch, SECONDS_PER_BATCH, _BYTES_PER_BATCH)
        lines = [line for line in printed.split(b"\n") if line.strip()]
        if len(lines) != len(questions):
            raise EngineError(
                self.engine,
                f"must print one line of JSON for each question, but printed {len(lines):,} "
                f"for {len(questions):,} ({_excerpt(printed)})",
            )
        return lines

    def _run(self, arguments: list[str], scratch: Path, seconds: float, size: int, when: str = "") -> bytes:
        bounds = Bounds(self.engine.timeout or seconds, size, "--engine-timeout")
        # These questions are not real people's, so they stay out of the fleet's log of misses.
        environment = {**os.environ, "KB_MISSES_PATH": str(scratch / "kb-misses.txt")}
        try:
            return run_child(arguments, bounds, environment=environment)
        except ChildError as error:
            raise EngineError(self.engine, f"{error}{when}") from None

    def _read(self, printed: bytes, query: Query) -> Ranking:
        try:
            return self._ranking(_parsed(printed), query)
        except ValueError as error:
            trouble = f"did not print `route --json`: {error} ({_excerpt(printed)}){_when_asked(query.text)}"
            raise EngineError(self.engine, trouble) from None

    def _ranking(self, reply: Any, query: Query) -> Ranking:
        results = _field(reply, "results", list)
        if results is None:
            raise ValueError("it has no `results`")
        verdict = _field(reply, "verdict", str)
        if verdict not in (None, HIT, GUESS, NOTHING):
            raise ValueError(f"`verdict` is not {HIT}, {GUESS} or {NOTHING}")
        matches = by_note(Match(self._note_id(result), _number(result, "score") or 0.0) for result in results)
        if results and _number(results[0], "score") is None:
            raise ValueError("its first result has no `score`")
        if (edition := self._editions.beside(query.beside)) is not None:
            matches = [
                match for match in matches if match.note in edition or match.note not in self.fleet.paths
            ]
        routing = routing_of(self._deciding(reply) or matches, self.fleet.agents)
        if verdict == NOTHING or routing.top is None:
            routing = UNROUTED
        else:
            agent = _field(reply, "agent.name", str) or routing.agent
            routing = routing._replace(verdict=verdict or HIT, agent=agent)
        floor, agreement = _number(reply, "gate.floor"), _number(reply, "confidence.agreement")
        return Ranking(matches, routing, verdict is not None, floor or 0.0, int(agreement or 0))

    def _deciding(self, reply: Any) -> list[Match]:
        """Return the first two notes of the engine's keyword ranking, if it reports one as `kb` does."""
        top = _field(reply, "keyword_top", (str, dict))
        if not top:
            return []
        score, margin = _number(reply, "confidence.keyword_score"), _number(reply, "confidence.margin")
        if score is None and reply["results"]:
            score = _number(reply["results"][0], "score")
        first = Match(self._note_id(top) if isinstance(top, dict) else _tidy(top), score or 0.0)
        return [first, Match(_UNNAMED, score / margin)] if score and margin else [first]

    def _note_id(self, result: Any) -> str:
        """Return the note that a result names: by `base` and `path`, or by a `path` from the root."""
        base, path = _field(result, "base", str), _field(result, "path", str)
        if not path:
            raise ValueError("a result lacks its `path`")
        path = _tidy(path).removeprefix("./")
        in_base = _tidy(f"{base}/{path}") if base else path
        return in_base if base and in_base in self.fleet.paths else self._ids.get(path, in_base)

    def _require_same_fleet(self, rankings: list[Ranking]) -> None:
        named = {match.note for ranking in rankings for match in ranking.matches}
        unknown = sorted(named - self.fleet.paths.keys())
        notice = self.fleet.workspace.notice
        if not named:
            notice("the engine found no note for any question; is it reading this fleet?")
        elif len(unknown) == len(named):
            raise EngineError(self.engine, f"named no note of this fleet, only others such as {unknown[0]}")
        elif unknown:
            notice(f"the engine named notes that this fleet lacks, such as {unknown[0]}; they count as wrong")


def _template(engine: Engine) -> list[str]:
    """Return the command's words, with a placeholder for each thing that it is given."""
    try:
        words = split_command(engine.command)
    except ValueError as error:
        raise EngineError(engine, f"cannot be split into arguments: {str(error).lower()}") from None
    program = shutil.which(os.path.expanduser(words[0])) if words else None
    if program is None:
        raise EngineError(engine, "names no program that can be run")
    arguments = words[1:]
    asking = [word for word in arguments if _QUESTION in word]
    has_root = any(_ROOT in word for word in arguments)
    if engine.is_batch:
        if asking or not has_root:
            raise EngineError(
                engine, f"has {_QUESTIONS}, so it needs {_ROOT} too and cannot have {_QUESTION}"
            )
        return [program, *arguments]
    if sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
        raise EngineError(engine, "is a batch file, whose shell would run a question as a command")
    if not all(re.fullmatch(rf"(-[\w-]+=)?{re.escape(_QUESTION)}", word) for word in asking):
        raise EngineError(
            engine, f"must have {_QUESTION} as an argument of its own, or as --option={_QUESTION}"
        )
    if not asking:
        arguments += [_QUESTION] if has_root else [_QUESTION, _ROOT]
    elif not has_root and not engine.is_for_one_state:
        raise EngineError(engine, f"needs {_ROOT}, or it would search the same notes before and after")
    return [program, *arguments]


def _parsed(printed: bytes) -> Any:
    try:
        return json.loads(printed)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None


def _number(holder: Any, name: str) -> float | None:
    value = _field(holder, name, (int, float))
    if value is not None and not abs(value) < _LARGEST_NUMBER:
        raise ValueError(f"`{name}` is not a finite number")
    return None if value is None else float(value)


def _field(holder: Any, name: str, kind: type | tuple[type, ...]) -> Any:
    """Return the value at a dotted name, or None."""
    for key in name.split("."):
        if not isinstance(holder, dict):
            raise ValueError(f"what should hold `{name}` is not an object")
        if (holder := holder.get(key)) is None:
            return None
    if not isinstance(holder, kind) or isinstance(holder, bool):
        raise ValueError(f"`{name}` has the wrong type")
    return holder


def _tidy(path: str) -> str:
    return composed(path.replace("\\", "/"))


def _when_asked(question: str) -> str:
    return f', when asked "{question[:_QUOTED_CHARS]}"'


def _excerpt(printed: bytes) -> str:
    return f"it printed: {excerpt_of(printed)}" if printed.strip() else "it printed nothing"
