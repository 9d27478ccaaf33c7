"""Every way to rank a fleet, by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from importlib.util import find_spec
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.errors import UsageError, install_hint
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import tie_order
from kbcheck.note.words import words
from kbcheck.search.base import Ranked, best_per_note, fuse_chunks
from kbcheck.search.fusion import DEPTH, FUSED, KEYWORD, TEXT_CHUNKS_PER_RESULT, keyword_ranking, retrieve
from kbcheck.search.keywords import KeywordIndex
from kbcheck.search.models import MethodUnavailableError, Models
from kbcheck.search.text import TextIndex, quoted

if TYPE_CHECKING:
    from kbcheck.search.dense import DenseIndex


TIMES_THE_MEDIAN = 1.2


def cascade(text: TextIndex, own_words: Collection[str], asked: Sequence[str]) -> list[Ranked]:
    """The chunks of the first step that finds any, best first.

    `asked` also has the words that aliases add. They score but are not required: a passage that uses
    either name for a thing seldom uses both.
    """
    required = frozenset(own_words)
    scores: dict[tuple[str, int], float] = {}
    found: Counter[tuple[str, int]] = Counter()
    # BM25 is a sum over words, so a search for each gives both the score and how many a chunk has.
    for word, times in Counter(asked).items():
        for note_id, ordinal, score in text.search_expression(quoted(word), text.chunk_count):
            scores[note_id, ordinal] = scores.get((note_id, ordinal), 0.0) + times * score
            found[note_id, ordinal] += word in required
    if not scores:
        return []
    most = max(found.values())
    if most >= len(required) - 1:
        kept = [chunk for chunk in scores if found[chunk] == most]
    else:
        bar = TIMES_THE_MEDIAN * median(scores.values())
        kept = [chunk for chunk, score in scores.items() if score >= bar]
    kept.sort(key=lambda chunk: (-scores[chunk], tie_order(chunk[0]), chunk[1]))
    return [Ranked(*chunk, scores[chunk]) for chunk in kept]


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
        from kbcheck.search.dense import Reranker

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
            from kbcheck.search.dense import DenseIndex

            try:
                self._dense = DenseIndex(self._fleet, self._one_table, self._models)
            except MethodUnavailableError as error:
                self._dense = error
        if isinstance(self._dense, MethodUnavailableError):
            raise self._dense
        return self._dense


def _depth(top: int) -> int:
    return max(DEPTH, TEXT_CHUNKS_PER_RESULT * top)
