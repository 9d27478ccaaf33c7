"""`kbcheck.Memory`, and what only the command line and the server add to it."""

import os
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, TypeVar

from kbcheck.ask.classifier import DEFAULT_SECONDS, ClassifierPrompt, prompt_for, with_classification
from kbcheck.ask.lookup import quote
from kbcheck.ask.remember import weigh
from kbcheck.ask.results import Answer, Loss, Proposal, Quote, Result, StrPath
from kbcheck.ask.route import Asking, answer, neighbours_of
from kbcheck.ask.session import LiveFleet, Place, Session
from kbcheck.errors import UsageError
from kbcheck.fleet.misses import Logged, log_miss, log_path, one_line
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.search.base import DEFAULT_TOP, FUSED, KEYWORD, Query
from kbcheck.search.methods import require_method
from kbcheck.search.models import Models

_MOST_RESULTS = 1_000_000

_T = TypeVar("_T")


class Memory:
    """A fleet to ask. Every call sees the files as they are then, and threads may share one.

    `root` is the fleet's directory; with none, it is the fleet that the working directory is in.
    `model` and `reranker` serve the methods that need them: each is a folder or a name on the hub.
    """

    def __init__(
        self,
        root: StrPath | None = None,
        *,
        include_private: bool = False,
        config: StrPath | None = None,
        use_cache: bool = True,
        log_misses: bool = True,
        classifier_timeout: float = DEFAULT_SECONDS,
        model: StrPath | None = None,
        reranker: StrPath | None = None,
    ) -> None:
        if root is not None and not os.path.isdir(root):
            raise UsageError(f"{os.fspath(root)}: no such directory")
        if not classifier_timeout > 0:
            raise UsageError(f"the classifier's timeout must be above 0 seconds, not {classifier_timeout}")
        path = os.path.realpath("." if root is None else root)
        settings = None if config is None else os.path.abspath(config)
        models = self._models(model, reranker)
        self._live = LiveFleet(Place(path, root is not None, include_private, use_cache, settings, models))
        weakref.finalize(self, self._live.close)
        self._log = self._live.use(lambda session: log_path(session.fleet))
        self._log_misses = log_misses
        self._classifier_timeout = classifier_timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the cache's files. A later call opens them again."""
        self._live.close()

    def route(
        self, question: str, *, top: int = DEFAULT_TOP, base: str | None = None, classify: bool = False
    ) -> Answer:
        """Return the verdict, the owner and the best notes. A search by keys gives no passages."""
        return self._answer(Asking(question, top, base, None), classify)

    def retrieve(
        self, question: str, *, top: int = DEFAULT_TOP, base: str | None = None, method: str | None = None
    ) -> tuple[Result, ...]:
        """Return the reading list alone: `ask(...).results`."""
        return self.ask(question, top=top, base=base, method=method).results

    def ask(
        self,
        question: str,
        *,
        top: int = DEFAULT_TOP,
        base: str | None = None,
        method: str | None = None,
        classify: bool = False,
    ) -> Answer:
        """Return the verdict and owner of `route`, with a reading list that `method` ranks.

        With no method, that is the `search` setting, or `fused` where the setting is `keyword`.
        """
        if method is None:
            search = self._live.use(lambda session: session.fleet.settings.search)
            method = FUSED if search == KEYWORD else search
        require_method(method)
        return self._answer(Asking(question, top, base, method), classify)

    def remember(self, claim: str) -> Proposal:
        """Return whether the notes already say this. It writes nothing."""
        _require_text(claim, "claim")
        return self._live.use(lambda session: weigh(session, claim))

    def show(self, reference: StrPath) -> Quote:
        """Return the passage with this handle or unique prefix of one, or the note with this id or path."""
        _require_text(os.fspath(reference), "reference")
        return self._live.use(lambda session: quote(session.fleet, os.fspath(reference)))

    def _answer(self, asking: Asking, classify: bool) -> Answer:
        _require_text(asking.question, "question")
        if not isinstance(asking.top, int) or not 0 < asking.top <= _MOST_RESULTS:
            raise UsageError(f"top must be a whole number from 1 to {_MOST_RESULTS}, not {asking.top!r}")

        def prepare(session: Session) -> tuple[Answer, list[str] | None, ClassifierPrompt | None]:
            reply = answer(session, asking)
            keys = None if reply.served else _keys_to_log(session, asking.question)
            return reply, keys, prompt_for(session, asking) if classify else None

        reply, keys, prompt = self._live.use(prepare)
        # A job may run twice and holds up other threads, so the log and the classifier come after it.
        if keys is not None:
            reply = self._with_loss(reply, keys)
        return reply if prompt is None else with_classification(reply, prompt, self._classifier_timeout)

    def _with_loss(self, reply: Answer, keys: list[str]) -> Answer:
        today = time.strftime("%Y-%m-%d")
        logged = log_miss(self._log, reply.question, keys, today) if self._log_misses else Logged(False)
        loss = Loss(
            date=today, log=self._log.replace("\\", "/"), recorded=logged.is_recorded, error=logged.error
        )
        notice = logged.notice or (logged.error and f"the miss was not logged: {logged.error}")
        return replace(reply, loss=loss, notices=(*reply.notices, notice) if notice else reply.notices)

    def _models(self, model: StrPath | None, reranker: StrPath | None) -> Models:
        usual = Models()
        return Models(_pinned(model or usual.embedder), _pinned(reranker or usual.reranker))


def _keys_to_log(session: Session, question: str) -> list[str] | None:
    """Return the keys that are spelt like a missed question, or None if it is no miss of the whole fleet."""
    is_searchable = session.index.size > 0 if session.search.name == KEYWORD else bool(session.fleet.paths)
    if not is_searchable or session.search.rank(Query(question), 1).matches:
        return None
    # The log is read without `--all` too, so it holds no key of the private layer.
    neighbours = neighbours_of(session, question)
    return [similar.key for similar in neighbours if not all(map(session.fleet.is_private, similar.note_ids))]


def _pinned(model: StrPath) -> str:
    """Return a model's name, or its folder in a form that outlasts a change of directory."""
    return os.path.abspath(model) if os.path.isdir(model) else os.fspath(model)


def _require_text(text: str, noun: str) -> None:
    if not isinstance(text, str):
        raise TypeError(f"the {noun} must be a str, not {type(text).__name__}")
    if len(text) > MAX_QUESTION_CHARS:
        raise UsageError(f"the {noun} is over the limit of {MAX_QUESTION_CHARS:,} characters")
    if not one_line(text):
        raise UsageError(f"the {noun} is empty")


class CliMemory(Memory):
    """A `Memory` that takes its models from flags, and opens its fleet to the commands and the server."""

    def __init__(self, root: str | None, models: Models | None = None, **options: Any) -> None:
        self._given_models = models or Models()
        super().__init__(root, **options)

    def look(self, job: Callable[[Session], _T]) -> _T:
        """Run a job that changes nothing on the fleet as it is now."""
        return self._live.use(job)

    @property
    def logs_misses(self) -> bool:
        return self._log_misses

    def _models(self, model: StrPath | None, reranker: StrPath | None) -> Models:
        return self._given_models
