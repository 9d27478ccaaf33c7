"""Search by meaning: compare the vectors of passages, and reorder notes with a cross-encoder."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence

import numpy as np

from kbcheck.files.cache import JsonCache
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, tie_order
from kbcheck.note.passages import Chunk
from kbcheck.search.base import BuiltInSearch, Match, Query
from kbcheck.search.build import differing_notes
from kbcheck.search.editions import Editions
from kbcheck.search.models import Models
from kbcheck.search.network import CrossEncoder, Embedder, Floats
from kbcheck.search.text import titled_passages_in

RERANKED_NOTES = 40

_STORED_AS = "<f4"
_SAVE_EVERY = 32  # passages; a run that is killed loses no more than this


class Dense(BuiltInSearch):
    def __init__(self, name: str, fleet: Fleet, models: Models, before: Dense | None = None) -> None:
        super().__init__(name, fleet)
        self._models = models
        self._editions = Editions(fleet.paths)
        self._embedder: Embedder = Embedder(models) if before is None else before._embedder
        self._passages: dict[str, Sequence[Chunk]] = self._read_passages(before)
        passages = {
            (note_id, at): passage
            for note_id in sorted(self._passages, key=tie_order)
            for at, passage in enumerate(self._passages[note_id])
        }
        self._vectors: dict[Chunk, Floats] = {} if before is None else dict(before._vectors)
        self._embed({_key_of(passage): passage for passage in passages.values()})
        self._places = [place for place, passage in passages.items() if passage in self._vectors]
        if len(self._places) < len(passages):
            self.shortfall = _shortfall(len(self._places), len(passages))
        blocks = [self._vectors[passages[place]] for place in self._places]
        self._matrix = np.concatenate([np.empty((0, self._embedder.width), np.float32), *blocks])
        self._first_rows = np.cumsum([0, *map(len, blocks)])[:-1]

    def entries(self, query: Query, notes: int) -> list[Match]:
        """Return the best passages, each scored by its best part."""
        if not self._places or not query.text.strip():
            return []
        # Unlike BLAS, einsum gives equal rows equal sums, so copies of a passage tie.
        cosines = np.einsum("ij,j->i", self._matrix, self._embedder.question(query.text))
        scores = np.maximum.reduceat(cosines, self._first_rows)
        edition = self._editions.beside(query.beside)
        matches, seen = [], set()
        for row in np.argsort(-scores, kind="stable"):
            note_id, at = self._places[row]
            if query.base in (None, base_of(note_id)) and (edition is None or note_id in edition):
                matches.append(Match(note_id, float(scores[row]), (at,)))
                seen.add(note_id)
                if len(seen) == notes:
                    break
        return matches

    def after(self, fleet: Fleet) -> Dense:
        return Dense(self.name, fleet, self._models, self)

    def _read_passages(self, before: Dense | None) -> dict[str, Sequence[Chunk]]:
        fleet = self.fleet
        if before is None or before.fleet.settings.reading != fleet.settings.reading:
            return {note_id: titled_passages_in(fleet, note_id) for note_id in fleet.paths}
        changed = differing_notes(before.fleet, fleet)
        return {
            note_id: titled_passages_in(fleet, note_id) if note_id in changed else before._passages[note_id]
            for note_id in fleet.paths
        }

    def _embed(self, passages: Mapping[str, Chunk]) -> None:
        """Add the vectors that are missing: from the cache, then from the model for as long as is allowed."""
        embedder, models, vectors = self._embedder, self._models, self._vectors
        stored = JsonCache(self.fleet.cache_file(f"vectors-{embedder.fingerprint}"))
        try:
            for key, passage in passages.items():
                if passage not in vectors and (data := stored.get_bytes(key)) is not None:
                    vectors[passage] = np.frombuffer(data, _STORED_AS).reshape(-1, embedder.width)
            deadline = time.monotonic() + models.embed_seconds
            missing = [key for key, passage in passages.items() if passage not in vectors]
            if len(missing) > _SAVE_EVERY and models.embed_seconds:
                models.announce(
                    f"embedding {len(missing):,} passages, for at most {models.embed_seconds:g} s"
                )
            for done, key in enumerate(models.track(missing, "Embedding"), 1):
                if time.monotonic() >= deadline:
                    break
                vector = vectors[passages[key]] = embedder.passage(passages[key])
                stored.put_bytes(key, vector.astype(_STORED_AS).tobytes())
                if done % _SAVE_EVERY == 0:
                    stored.close(passages)
        finally:
            stored.close(passages)


def _key_of(passage: Chunk) -> str:
    return hashlib.sha256(ascii(tuple(passage)).encode()).hexdigest()


def _shortfall(embedded: int, passages: int) -> str:
    return (
        f"only {100 * embedded // passages}% of the fleet is embedded ({embedded:,} of {passages:,} "
        "passages); run again to go on, or raise --embed-seconds"
    )


class Reranked(BuiltInSearch):
    """The first notes of another search, each judged by a cross-encoder at its best passage."""

    def __init__(self, name: str, first: BuiltInSearch, encoder: CrossEncoder) -> None:
        super().__init__(name, first.fleet)
        self._first = first
        self._encoder = encoder
        self.shortfall = first.shortfall

    def entries(self, query: Query, notes: int) -> list[Match]:
        scored = []
        for match in self._first.rank(query, RERANKED_NOTES).matches:
            passage = titled_passages_in(self.fleet, match.note)[match.passages[0]]
            score = self._encoder.score(query.text, f"{passage.heading_path}\n{passage.text}")
            scored.append(Match(match.note, score, match.passages))
        # Equal scores keep their order.
        return sorted(scored, key=lambda match: -match.score)

    def after(self, fleet: Fleet) -> Reranked:
        return Reranked(self.name, self._first.after(fleet), self._encoder)
