"""Reorder notes by a cross-encoder, which reads the question and a passage together."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.index.text import TextIndex
from kbcheck.scorers.model_files import blaming
from kbcheck.scorers.models import Models
from kbcheck.scorers.network import Network
from kbcheck.scorers.ranked import Ranked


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
