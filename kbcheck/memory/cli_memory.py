"""`Memory` with what only the command line and the server need. None of this is public."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from kbcheck.memory.losses import Review, review
from kbcheck.memory.memory import Memory
from kbcheck.memory.results import StrPath
from kbcheck.memory.view import View
from kbcheck.scorers.models import Models

_T = TypeVar("_T")


class CliMemory(Memory):
    def __init__(self, root: str | None, models: Models | None = None, **options: Any) -> None:
        self._given_models = models or Models()
        super().__init__(root, **options)

    def look(self, job: Callable[[View], _T]) -> _T:
        """Run a job that changes nothing on the fleet as it is now."""
        return self._live.use(job)

    @property
    def logs_misses(self) -> bool:
        return self._log_misses

    def misses(self, most: int | None) -> Review:
        return self.look(lambda view: review(view, self._log, most))

    def _models(self, model: StrPath | None, reranker: StrPath | None) -> Models:
        return self._given_models
