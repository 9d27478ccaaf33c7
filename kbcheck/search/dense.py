"""Search by meaning: embed and compare passages, and reorder notes with a cross-encoder."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from kbcheck.files.cache import JsonCache
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import tie_order
from kbcheck.note.passages import Chunk
from kbcheck.search.base import Ranked
from kbcheck.search.models import POOLING, EmbeddedShare, Models, blaming
from kbcheck.search.network import Floats, Network
from kbcheck.search.text import TextIndex

_POOLED_OUTPUT = "sentence_embedding"
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")
# By their names in either generation of sentence-transformers' pooling config.
_POOLINGS: dict[tuple[str, str], Callable[[Floats], Floats]] = {
    ("cls", "cls_token"): lambda tokens: tokens[0],
    ("max", "max_tokens"): lambda tokens: tokens.max(axis=0),
    ("mean", "mean_tokens"): lambda tokens: tokens.mean(axis=0),
    ("lasttoken", "lasttoken"): lambda tokens: tokens[-1],
}


class Embedder:
    def __init__(self, models: Models) -> None:
        self._network = network = Network(models.embedder, models)
        self._ids = network.tokens.of
        self.fingerprint = network.files.fingerprint()
        with blaming(network.name, "cannot embed"):
            is_pooled = _POOLED_OUTPUT in network.outputs
            self._output = _POOLED_OUTPUT if is_pooled else network.outputs[0]
            self._pool = (lambda vector: vector) if is_pooled else self._pooling()
            prompts = network.files.settings("config_sentence_transformers.json").get("prompts") or {}
            self._question_prompt: str = prompts.get("query") or ""
            self._passage_prompt: str = prompts.get("document") or prompts.get("passage") or ""
            # The special tokens that go round a text, as they stand round a word.
            framed, word = self._ids("a", framed=True), self._ids("a")
            start = framed.index(word[0])
            self._opening, self._closing = framed[:start], framed[start + len(word) :]
            self._room = network.tokens.most - len(framed) + len(word)
            if network.run(self._output, framed).ndim != (1 if is_pooled else 2):
                raise ValueError("it gives no vectors; is it a cross-encoder?")
            self.width = len(self.question("a"))

    def question(self, question: str) -> Floats:
        return self._vector(self._ids(self._question_prompt + question)[: self._room])

    def passage(self, chunk: Chunk) -> Floats:
        """A row for each part that fits the model, so that no text is cut off. Each has the headings."""
        lead = self._ids(self._passage_prompt + chunk.heading_path)[: self._room // 2]
        body = self._ids(chunk.text)
        parts = max(-(-len(body) // (self._room - len(lead))), 1)
        cuts = [len(body) * part // parts for part in range(parts + 1)]
        return np.stack([self._vector(lead + body[cuts[at] : cuts[at + 1]]) for at in range(parts)])

    def _vector(self, ids: list[int]) -> Floats:
        vector = self._pool(self._network.run(self._output, [*self._opening, *ids, *self._closing]))
        unit: Floats = vector / (np.linalg.norm(vector) or np.float32(1))
        return unit

    def _pooling(self) -> Callable[[Floats], Floats]:
        files = self._network.files
        config = files.settings(POOLING)
        for module in files.settings("modules.json"):
            if not module["type"].endswith(_KNOWN_MODULES):
                raise ValueError(f"its module {module['type']} is not in its ONNX graph")
            if module["type"].endswith("Pooling") and not config:
                raise ValueError(f"it lacks {POOLING}")
        flags = [
            key.removeprefix("pooling_mode_")
            for key in config
            if key.startswith("pooling_mode_") and config[key]
        ]
        modes = [config["pooling_mode"]] if config.get("pooling_mode") else flags or ["mean"]
        for names, pool in _POOLINGS.items():
            if len(modes) == 1 and modes[0] in names:
                return pool
        raise ValueError(f"its pooling, {' with '.join(map(str, modes))}, is not supported")


_STORED_AS = "<f4"
_SAVE_EVERY = 32  # passages; a run that is killed loses no more than this


class DenseIndex:
    def __init__(self, fleet: Fleet, text: TextIndex, models: Models) -> None:
        self._embedder = embedder = Embedder(models)
        keys: dict[tuple[str, int], str] = {}
        chunks: dict[str, Chunk] = {}
        for note_id in sorted(fleet.paths, key=tie_order):
            for ordinal, chunk in enumerate(text.chunks(note_id)):
                key = keys[note_id, ordinal] = hashlib.sha256(ascii(tuple(chunk)).encode()).hexdigest()
                chunks[key] = chunk
        json_cache = JsonCache(fleet.cache_file(f"vectors-{embedder.fingerprint}"))
        vectors = _vectors_of(chunks, embedder, json_cache, models)
        self._places = [place for place, key in keys.items() if key in vectors]
        self.coverage = EmbeddedShare(len(self._places), len(keys))
        blocks = [vectors[keys[place]] for place in self._places]
        self._matrix = np.concatenate([np.empty((0, embedder.width), np.float32), *blocks])
        self._first_rows = np.cumsum([0, *map(len, blocks)])[:-1]

    def search(self, question: str, limit: int) -> list[Ranked]:
        """The best chunks, each scored by its best part."""
        if not self._places or not question.strip():
            return []
        # Unlike BLAS, einsum gives equal rows equal sums, so copies of a passage tie.
        cosines = np.einsum("ij,j->i", self._matrix, self._embedder.question(question))
        scores = np.maximum.reduceat(cosines, self._first_rows)
        best: list[int] = np.argsort(-scores, kind="stable")[:limit].tolist()
        return [Ranked(*self._places[at], float(scores[at])) for at in best]


def _vectors_of(
    chunks: Mapping[str, Chunk], embedder: Embedder, json_cache: JsonCache, models: Models
) -> dict[str, Floats]:
    """From the cache, and then from the model for as long as is allowed."""
    vectors: dict[str, Floats] = {}
    try:
        for key in chunks:
            if (stored := json_cache.get(key)) is not None:
                vectors[key] = np.frombuffer(base64.b64decode(stored), _STORED_AS).reshape(-1, embedder.width)
        deadline = time.monotonic() + models.embed_seconds
        missing = [key for key in chunks if key not in vectors]
        if len(missing) > _SAVE_EVERY and models.embed_seconds:
            models.announce(f"embedding {len(missing):,} passages, for at most {models.embed_seconds:g} s")
        for done, key in enumerate(models.track(missing, "Embedding"), 1):
            if time.monotonic() >= deadline:
                break
            vectors[key] = embedder.passage(chunks[key])
            json_cache.put(key, base64.b64encode(vectors[key].astype(_STORED_AS).tobytes()).decode())
            if done % _SAVE_EVERY == 0:
                json_cache.close(chunks)
    finally:
        json_cache.close(chunks)
    return vectors


class Reranker:
    def __init__(self, text: TextIndex, models: Models) -> None:
        self._text = text
        self._network = Network(models.reranker, models)
        self.score("a", "a")  # a model of the wrong kind fails here, not halfway through a run

    def rerank(self, question: str, notes: Sequence[Ranked]) -> list[Ranked]:
        """Each note is judged by its best chunk. Equal scores keep their order."""
        scored = []
        for found in notes:
            chunk = self._text.chunks(found.note_id)[found.ordinal or 0]
            scored.append(found._replace(score=self.score(question, f"{chunk.heading_path}\n{chunk.text}")))
        return sorted(scored, key=lambda found: -found.score)

    def score(self, question: str, passage: str) -> float:
        network = self._network
        with blaming(network.name, "cannot rerank"):
            logits = network.run(network.outputs[0], *network.tokens.of_pair(question, passage))
            if logits.shape != (1,):
                raise ValueError("it does not give one score for a pair; is it a cross-encoder?")
        return float(logits[0])
