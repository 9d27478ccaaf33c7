"""`kbcheck.Memory`, and what only the command line and the server add to it."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

from kbcheck.ask.classifier import DEFAULT_SECONDS, ClassifierPrompt, brief_for, with_classification
from kbcheck.ask.lookup import quote
from kbcheck.ask.missed import Review, is_loss, keys_to_log, review, with_loss
from kbcheck.ask.remember import weigh
from kbcheck.ask.results import Answer, Proposal, Quote, Result, StrPath
from kbcheck.ask.route import Asking, answer
from kbcheck.ask.session import LiveFleet, Place, Session
from kbcheck.errors import UsageError
from kbcheck.fleet.misses import log_path, one_line
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.search.base import DEFAULT_TOP, FUSED, KEYWORD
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

        def prepare(session: Session) -> Callable[[], Answer]:
            reply = answer(session, asking)
            is_missed = not reply.served and is_loss(session, asking.question)
            keys = keys_to_log(session, asking.question) if is_missed else None
            brief = brief_for(session, asking) if classify else None
            return lambda: self._finish(reply, keys, brief)

        # Logging and classifying happen once, and while other threads have the fleet.
        return self._live.use(prepare)()

    def _finish(self, reply: Answer, keys: list[str] | None, brief: ClassifierPrompt | None) -> Answer:
        if keys is not None:
            reply = with_loss(reply, self._log, keys, self._log_misses)
        if brief is not None:
            reply = with_classification(reply, brief, self._classifier_timeout)
        return reply

    def _models(self, model: StrPath | None, reranker: StrPath | None) -> Models:
        usual = Models()
        return Models(_pinned(model or usual.embedder), _pinned(reranker or usual.reranker))


def _pinned(model: StrPath) -> str:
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

    def misses(self, most: int | None) -> Review:
        return self.look(lambda session: review(session, self._log, most))

    def _models(self, model: StrPath | None, reranker: StrPath | None) -> Models:
        return self._given_models
