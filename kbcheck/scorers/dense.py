"""Search by the cosine between a question's vector and each passage's."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Mapping

import numpy as np

from kbcheck.cache.json_cache import JsonCache
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import tie_order
from kbcheck.index.text import TextIndex
from kbcheck.note.chunks import Chunk
from kbcheck.scorers.embedder import Embedder
from kbcheck.scorers.models import EmbeddedShare, Models
from kbcheck.scorers.network import Floats
from kbcheck.scorers.ranked import Ranked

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
        json_cache = JsonCache(fleet.workspace.cache_file(f"vectors-{embedder.fingerprint}", fleet.root))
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
