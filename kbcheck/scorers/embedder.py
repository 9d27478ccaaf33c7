"""Texts into unit vectors, with the model's own pooling and prompts."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from kbcheck.note.chunks import Chunk
from kbcheck.scorers.model_files import POOLING, blaming
from kbcheck.scorers.models import Models
from kbcheck.scorers.network import Floats, Network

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
