"""Which models to use, and what may be spent on them. This module needs no extra."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.progress import Track, untracked

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_EMBED_SECONDS = 120


class MethodUnavailableError(KbcheckError):
    """The extra or a model is missing, or the model cannot be used."""


class Models(NamedTuple):
    """A model is a folder, or a name on the Hugging Face hub."""

    embedder: str = DEFAULT_EMBEDDER
    reranker: str = DEFAULT_RERANKER
    embed_seconds: float = DEFAULT_EMBED_SECONDS  # for passages that have no vector in the cache
    withheld: frozenset[str] = frozenset()  # models that may be used if they are here, but not downloaded
    announce: Callable[[str], object] = lambda message: None  # told before a long wait
    track: Track = untracked


class EmbeddedShare(NamedTuple):
    embedded: int
    passages: int

    @property
    def shortfall(self) -> str | None:
        if self.embedded == self.passages:
            return None
        percent = 100 * self.embedded // self.passages
        return (
            f"only {percent}% of the fleet is embedded ({self.embedded:,} of {self.passages:,} passages); "
            "run again to go on, or raise --embed-seconds"
        )
