"""Every way to search a fleet, by name."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import NamedTuple

from kbcheck.errors import UsageError, install_hint
from kbcheck.fleet.fleet import Fleet
from kbcheck.search.base import BuiltInSearch, Search
from kbcheck.search.build import Keywords, open_index
from kbcheck.search.external import Engine, External
from kbcheck.search.fusion import (
    DEFAULT_TOP,
    DEPTH,
    ENGINE,
    FUSED,
    KEYWORD,
    KEYWORD_FILES_PER_RESULT,
    TEXT_CHUNKS_PER_RESULT,
    Fused,
)
from kbcheck.search.models import DOWNLOADED_MODELS, MethodUnavailableError, Models
from kbcheck.search.text import Cascade, Text, TextByBase, open_text

TEXT, BM25, KEYWORD_BM25, CASCADE = "text", "bm25", "keyword-bm25", "cascade"
DENSE, BM25_DENSE, RERANKED = MODEL_METHODS = "dense", "bm25-dense", "reranked"
METHODS = (KEYWORD, TEXT, FUSED, BM25, KEYWORD_BM25, CASCADE, *MODEL_METHODS)

_RUNTIME = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")


class SearchChoice(NamedTuple):
    """What the command line asked for. With neither a method nor an engine, the config decides."""

    method: str | None = None
    models: Models = DOWNLOADED_MODELS
    engine: Engine | None = None

    def name_for(self, fleet: Fleet) -> str:
        return ENGINE if self.engine is not None else self.method or fleet.settings.search


BY_CONFIG = SearchChoice()


def open_search(fleet: Fleet, choice: SearchChoice = BY_CONFIG, top: int = DEFAULT_TOP) -> Search:
    """Return the chosen search. Raises MethodUnavailableError if its model or libraries are missing."""
    if choice.engine is not None:
        return External(choice.engine, fleet)
    return Methods(fleet, choice.models).open(choice.name_for(fleet), top)


def require_method(name: str) -> None:
    if name not in METHODS:
        raise UsageError(f"there is no method `{name}`; choose from {', '.join(METHODS)}")


class Methods:
    """The searches of one fleet. They share their indexes and vectors, which are opened at first use."""

    def __init__(self, fleet: Fleet, models: Models = DOWNLOADED_MODELS) -> None:
        self._fleet = fleet
        self._models = models
        self._failure: MethodUnavailableError | None = None

    def open(self, name: str, top: int = DEFAULT_TOP) -> BuiltInSearch:
        """Return the method of this name. `top` is the length of the list that its readers get."""
        require_method(name)
        searches: dict[str, Callable[[], BuiltInSearch]] = {
            KEYWORD: lambda: self.keywords,
            TEXT: lambda: self.text,
            FUSED: lambda: self.fused(top),
            BM25: lambda: self.bm25,
            KEYWORD_BM25: lambda: self._with_keywords(KEYWORD_BM25, self.bm25, top),
            CASCADE: lambda: Cascade(CASCADE, self.bm25.index),
            DENSE: lambda: self._dense,
            BM25_DENSE: lambda: self._bm25_dense,
            RERANKED: lambda: self._reranked,
        }
        return searches[name]()

    @cached_property
    def keywords(self) -> Keywords:
        return Keywords(self._fleet, open_index(self._fleet))

    @cached_property
    def text(self) -> TextByBase:
        return TextByBase(TEXT, open_text(self._fleet, as_kb=True))

    @cached_property
    def bm25(self) -> Text:
        return Text(BM25, open_text(self._fleet))

    def fused(self, top: int) -> Fused:
        return self._with_keywords(FUSED, self.text, top)

    def _with_keywords(self, name: str, text: Text, top: int) -> Fused:
        depths = KEYWORD_FILES_PER_RESULT * top, TEXT_CHUNKS_PER_RESULT * top
        return Fused(name, (self.keywords, text), depths)

    @cached_property
    def _dense(self) -> BuiltInSearch:
        if any(find_spec(module) is None for module in _RUNTIME):
            raise MethodUnavailableError(f"the extra `dense` is not installed; run: {install_hint('dense')}")
        from kbcheck.search.dense import Dense

        # Three methods share the embedder, and a download that failed is not worth three tries.
        if self._failure is None:
            try:
                return Dense(DENSE, self._fleet, self._models)
            except MethodUnavailableError as error:
                self._failure = error
        raise self._failure

    @cached_property
    def _bm25_dense(self) -> Fused:
        return Fused(BM25_DENSE, (self.bm25, self._dense), (DEPTH, DEPTH))

    @cached_property
    def _reranked(self) -> BuiltInSearch:
        first = self._bm25_dense  # it says so if the libraries of the import below are missing
        from kbcheck.search.dense import CrossEncoder, Reranked

        return Reranked(RERANKED, first, CrossEncoder(self._models))
