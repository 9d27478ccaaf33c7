"""Every way to search a fleet, by name, and the fusion that makes one search of two."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import NamedTuple

from kbcheck.errors import UsageError, install_hint
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import tie_order
from kbcheck.search.base import (
    DEFAULT_TOP,
    DEPTH,
    ENGINE,
    FUSED,
    KEYWORD,
    BuiltInSearch,
    Match,
    Query,
    Search,
)
from kbcheck.search.external import Engine, External
from kbcheck.search.keyword_search import Keywords, open_index
from kbcheck.search.models import DOWNLOADED_MODELS, MethodUnavailableError, Models
from kbcheck.search.similar_keys import SimilarKeys
from kbcheck.search.text import Cascade, Text, TextByBase, open_text

TEXT, BM25, KEYWORD_BM25, CASCADE = "text", "bm25", "keyword-bm25", "cascade"
DENSE, BM25_DENSE, RERANKED = MODEL_METHODS = "dense", "bm25-dense", "reranked"
METHODS = (KEYWORD, TEXT, FUSED, BM25, KEYWORD_BM25, CASCADE, *MODEL_METHODS)

# For a reading list of k notes, `kb` fuses this many times k of each kind.
KEYWORD_FILES_PER_RESULT = 4
TEXT_CHUNKS_PER_RESULT = 6
RRF_K = 60  # the constant of reciprocal rank fusion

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
        self.fleet = fleet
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
    def own(self) -> BuiltInSearch:
        """The search that the config names. It decides each question's verdict and owner."""
        return self.open(self.fleet.settings.search)

    @cached_property
    def similar_keys(self) -> SimilarKeys:
        return SimilarKeys(self.fleet)

    @cached_property
    def keywords(self) -> Keywords:
        return Keywords(self.fleet, open_index(self.fleet))

    @cached_property
    def text(self) -> TextByBase:
        return TextByBase(TEXT, open_text(self.fleet, as_kb=True))

    @cached_property
    def bm25(self) -> Text:
        return Text(BM25, open_text(self.fleet))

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
                return Dense(DENSE, self.fleet, self._models)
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


class Fused(BuiltInSearch):
    """The lists of several searches, merged by rank."""

    def __init__(self, name: str, parts: Sequence[BuiltInSearch], depths: Sequence[int]) -> None:
        """Each part gives as many of its best entries as its depth says, whatever limit is asked for."""
        super().__init__(name, parts[0].fleet)
        self.parts = parts
        self._depths = depths
        self.shortfall = next((part.shortfall for part in parts if part.shortfall), None)

    def lists(self, query: Query) -> list[Sequence[Match]]:
        """Return the entries that each part gives to the fusion."""
        return [
            part.entries(query, depth)[:depth] for part, depth in zip(self.parts, self._depths, strict=True)
        ]

    def entries(self, query: Query, notes: int) -> list[Match]:
        return fuse(self.lists(query))

    def after(self, fleet: Fleet) -> Fused:
        return Fused(self.name, [part.after(fleet) for part in self.parts], self._depths)


def fuse(lists: Sequence[Iterable[Match]]) -> list[Match]:
    """Return the notes, best first. Each counts once per list, at its first place, and places keep gaps."""
    ranks: dict[str, list[int | None]] = {}
    passages: dict[str, list[tuple[int, int]]] = {}
    for which, entries in enumerate(lists):
        for rank, entry in enumerate(entries, 1):
            places = ranks.setdefault(entry.note, [None] * len(lists))
            places[which] = places[which] or rank
            passages.setdefault(entry.note, []).extend((rank, passage) for passage in entry.passages)
    fused = [
        Match(
            note,
            score=sum(1 / (RRF_K + rank) for rank in places if rank),
            passages=tuple(dict.fromkeys(passage for _, passage in sorted(passages[note]))),
            ranks=tuple(places),
        )
        for note, places in ranks.items()
    ]
    return sorted(fused, key=lambda match: (-match.score, tie_order(match.note)))


def agreement_of(fused: Sequence[Match]) -> int:
    """Return 2 if the text list holds the keyword top, else 1, and 0 if no key matched."""
    for match in fused:
        by_keys, by_text = match.ranks
        if by_keys == 1:
            return 2 if by_text else 1
    return 0
