"""Search by meaning, with models that ONNX Runtime runs on the CPU: an embedder and a cross-encoder."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import tokenizers
from numpy.typing import NDArray

from kbcheck.files.cache import JsonCache
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, tie_order
from kbcheck.note.passages import Chunk
from kbcheck.search.base import BuiltInSearch, Match, Query
from kbcheck.search.editions import Editions
from kbcheck.search.keyword_search import differing_notes
from kbcheck.search.models import (
    POOLING,
    SAFETENSORS,
    TOKENIZER,
    ModelFiles,
    Models,
    as_model_error,
    find_model,
)
from kbcheck.search.text import titled_passages_in

RERANKED_NOTES = 40

_STORED_AS = "<f4"
_SAVE_EVERY = 32  # passages; a run that is killed loses no more than this

Floats = NDArray[np.float32]

_MOST_TOKENS = 512
_FATAL_ONLY = 4  # the runtime's errors reach the user as ours, not as its log

_POOLED_OUTPUT = "sentence_embedding"
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")
# By their names in either generation of sentence-transformers' pooling config.
_POOLINGS: dict[tuple[str, str], Callable[[Floats], Floats]] = {
    ("cls", "cls_token"): lambda tokens: tokens[0],
    ("max", "max_tokens"): lambda tokens: tokens.max(axis=0),
    ("mean", "mean_tokens"): lambda tokens: tokens.mean(axis=0),
    ("lasttoken", "lasttoken"): lambda tokens: tokens[-1],
}


class Dense(BuiltInSearch):
    """The search by embeddings. `before` is an earlier state, whose model and vectors are used again."""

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


class Tokens:
    def __init__(self, path: str, most: int) -> None:
        spec: Any = tokenizers.Tokenizer.from_file(path)
        spec.padding = spec.truncation = None
        self._tokenizer = spec.compile()
        self.most = most

    def of(self, text: str, framed: bool = False) -> list[int]:
        """Return all of the text's ids; if `framed`, between the model's special tokens."""
        return list(self._tokenizer.encode(_encodable(text), add_special_tokens=framed).ids)

    def of_pair(self, first: str, second: str) -> tuple[list[int], list[int]]:
        """Return ids and type ids, with the longer text cut until both fit."""
        pair = _encodable(first), _encodable(second)
        encoded = self._tokenizer.encode(pair, truncation=tokenizers.Truncation(self.most))
        return encoded.ids, encoded.type_ids


def _encodable(text: str) -> str:
    """Return the text without the lone surrogates that a question from the command line can hold."""
    return text.encode("utf-8", "replace").decode()


class Network:
    """A model that is ready to run, with its tokenizer."""

    def __init__(self, model: str, models: Models) -> None:
        self.name = model
        self.files = files = find_model(model, models)
        with as_model_error(model, "cannot be loaded"):
            limits = (
                files.settings("sentence_bert_config.json").get("max_seq_length"),
                files.settings("tokenizer_config.json").get("model_max_length"),
                files.settings("config.json").get("max_position_embeddings"),
            )
            self.tokens = Tokens(files.path(TOKENIZER), int(min([_MOST_TOKENS, *filter(None, limits)])))
            self._session, self._weights = _open_session(files)
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        self._inputs: list[str] = [wanted.name for wanted in self._session.get_inputs()]

    def run(self, output: str, ids: Sequence[int], type_ids: Sequence[int] | None = None) -> Floats:
        """Return the output for one text. On a CPU a batch gains nothing, and pays for its padding."""
        tokens = np.array([ids], np.int64)
        offered = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens) if type_ids is None else np.array([type_ids], np.int64),
        }
        with as_model_error(self.name, "failed"):
            feed = {name: offered[name] for name in self._inputs if name in offered}
            result: Floats = np.asarray(self._session.run([output], feed)[0][0], np.float32)
            if not np.isfinite(result).all():
                raise ValueError("its output is not finite")
        return result


def _open_session(files: ModelFiles) -> tuple[Any, list[Any]]:
    """Return the session, and the weights that must live as long as it does."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        options.intra_op_num_threads = int(threads)
    graph: str | bytes = files.path(files.weights)
    values = []
    if files.weights == SAFETENSORS:
        from safetensors.numpy import load_file

        from kbcheck.search.bert_graph import bert_graph

        graph, weights = bert_graph(files.settings("config.json"), load_file(files.path(SAFETENSORS)))
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"]), values


class Embedder:
    def __init__(self, models: Models) -> None:
        self._network = network = Network(models.embedder, models)
        self._ids = network.tokens.of
        self.fingerprint = network.files.fingerprint()
        with as_model_error(network.name, "cannot embed"):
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
        """Return a row for each part that fits the model, so that no text is cut. Each has the headings."""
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


class CrossEncoder:
    def __init__(self, models: Models) -> None:
        self._network = Network(models.reranker, models)
        self.score("a", "a")  # a model of the wrong kind fails here, not halfway through a run

    def score(self, question: str, passage: str) -> float:
        network = self._network
        with as_model_error(network.name, "cannot rerank"):
            logits = network.run(network.outputs[0], *network.tokens.of_pair(question, passage))
            if logits.shape != (1,):
                raise ValueError("it does not give one score for a pair; is it a cross-encoder?")
        return float(logits[0])
