"""Every way to rank a fleet, by name. A method gives a reading list; verdict and owner stay with keywords."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.errors import UsageError
from kbcheck.evaluation.rankings import DEPTH, FUSED, KEYWORD, keyword_ranking
from kbcheck.extras import install_hint
from kbcheck.fleet.fleet import Fleet
from kbcheck.index.fusion import TEXT_CHUNKS_PER_RESULT, retrieve
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.text import TextIndex
from kbcheck.note.words import words
from kbcheck.scorers.cascade import cascade
from kbcheck.scorers.models import MethodUnavailableError, Models
from kbcheck.scorers.ranked import Ranked, best_per_note, fuse_chunks

if TYPE_CHECKING:
    from kbcheck.scorers.dense import DenseIndex

__all__ = [
    "FUSED",
    "KEYWORD",
    "METHODS",
    "Method",
    "MethodUnavailableError",
    "Methods",
    "Models",
    "Ranked",
]

TEXT, BM25, KEYWORD_BM25, CASCADE = "text", "bm25", "keyword-bm25", "cascade"
DENSE, BM25_DENSE, RERANKED = MODEL_METHODS = "dense", "bm25-dense", "reranked"
METHODS = (KEYWORD, TEXT, FUSED, BM25, KEYWORD_BM25, CASCADE, *MODEL_METHODS)

RERANKED_NOTES = 40

_RUNTIME = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")

Search = Callable[[str, int], list[Ranked]]


class Method(NamedTuple):
    name: str
    candidates: Search  # the notes weighed for a list of that length, best first
    shortfall: str | None = None  # says so, with the share covered, if the fleet is only partly embedded

    def rank(self, question: str, top: int) -> list[Ranked]:
        return self.candidates(question, top)[:top]


class Methods:
    """Arms opened here share their tables and vectors. They are usable while the workspace is open."""

    def __init__(self, fleet: Fleet, index: KeywordIndex, models: Models) -> None:
        self._fleet = fleet
        self._index = index
        self._models = models
        self._dense: DenseIndex | MethodUnavailableError | None = None

    def open(self, name: str) -> Method:
        if name not in METHODS:
            raise UsageError(f"there is no method `{name}`; choose from {', '.join(METHODS)}")
        if name == KEYWORD:
            return Method(name, self._by_keyword)
        if name in MODEL_METHODS:
            return self._open_with_models(name)
        text = self._per_base if name in (TEXT, FUSED) else self._one_table
        if name == CASCADE:
            return Method(name, self._cascade)
        if name in (TEXT, BM25):
            return Method(
                name, lambda question, top: best_per_note(self._chunks(text, question, _depth(top)))
            )
        return Method(name, lambda question, top: self._with_keywords(text, question, top))

    @cached_property
    def _per_base(self) -> TextIndex:
        return TextIndex(self._fleet)

    @cached_property
    def _one_table(self) -> TextIndex:
        return TextIndex(self._fleet, one_table=True)

    def _by_keyword(self, question: str, top: int) -> list[Ranked]:
        ranking = keyword_ranking(self._index, self._index.expand(question), top)
        return [Ranked(note_id, None, score) for note_id, score in ranking]

    def _chunks(self, text: TextIndex, question: str, limit: int) -> list[Ranked]:
        return [Ranked(*match) for match in text.search(self._index.expand(question), limit)]

    def _with_keywords(self, text: TextIndex, question: str, top: int) -> list[Ranked]:
        found = retrieve(self._index, text, self._index.expand(question), top)
        by_keyword = [Ranked(note_id, None, score) for note_id, score in found.by_keyword]
        return fuse_chunks(by_keyword, [Ranked(*match) for match in found.by_text])

    def _cascade(self, question: str, top: int) -> list[Ranked]:
        own_words = words(question, self._fleet.stopwords)
        return best_per_note(cascade(self._one_table, own_words, self._index.expand(question)))[: _depth(top)]

    def _open_with_models(self, name: str) -> Method:
        dense = self._open_dense()

        def alone(question: str, top: int) -> list[Ranked]:
            return best_per_note(dense.search(question, _depth(top)))

        def with_bm25(question: str, top: int) -> list[Ranked]:
            return fuse_chunks(self._chunks(self._one_table, question, DEPTH), dense.search(question, DEPTH))

        if name != RERANKED:
            return Method(name, alone if name == DENSE else with_bm25, dense.coverage.shortfall)
        from kbcheck.scorers.reranker import Reranker

        reranker = Reranker(self._one_table, self._models)
        return Method(
            name,
            lambda question, top: reranker.rerank(question, with_bm25(question, top)[:RERANKED_NOTES]),
            dense.coverage.shortfall,
        )

    def _open_dense(self) -> DenseIndex:
        if any(find_spec(module) is None for module in _RUNTIME):
            raise MethodUnavailableError(f"the extra `dense` is not installed; run: {install_hint('dense')}")
        if self._dense is None:
            from kbcheck.scorers.dense import DenseIndex

            try:
                self._dense = DenseIndex(self._fleet, self._one_table, self._models)
            except MethodUnavailableError as error:
                self._dense = error
        if isinstance(self._dense, MethodUnavailableError):
            raise self._dense
        return self._dense


def _depth(top: int) -> int:
    return max(DEPTH, TEXT_CHUNKS_PER_RESULT * top)
