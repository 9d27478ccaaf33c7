"""A model's tokenizer and its network, run by ONNX Runtime on the CPU."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import tokenizers
from numpy.typing import NDArray

from kbcheck.search.models import SAFETENSORS, TOKENIZER, ModelFiles, Models, blaming, find_model


class Tokens:
    def __init__(self, path: str, most: int) -> None:
        spec: Any = tokenizers.Tokenizer.from_file(path)
        self.most = most
        self._is_compiled = hasattr(spec, "compile")
        if self._is_compiled:
            spec.padding = spec.truncation = None
            spec = spec.compile()
        else:
            spec.no_padding()
        self._tokenizer = spec

    def of(self, text: str, framed: bool = False) -> list[int]:
        """All of the text's ids; if `framed`, between the model's special tokens."""
        if not self._is_compiled:
            self._tokenizer.no_truncation()
        return list(self._tokenizer.encode(_encodable(text), add_special_tokens=framed).ids)

    def of_pair(self, first: str, second: str) -> tuple[list[int], list[int]]:
        """Ids and type ids, with the longer text cut until both fit."""
        pair = _encodable(first), _encodable(second)
        if self._is_compiled:
            encoded = self._tokenizer.encode(pair, truncation=tokenizers.Truncation(self.most))
        else:
            self._tokenizer.enable_truncation(self.most)
            encoded = self._tokenizer.encode(*pair)
        return encoded.ids, encoded.type_ids


def _encodable(text: str) -> str:
    """A question from the command line can hold lone surrogates."""
    return text.encode("utf-8", "replace").decode()


Floats = NDArray[np.float32]

_MOST_TOKENS = 512
_FATAL_ONLY = 4  # the runtime's errors reach the user as ours, not as its log


class Network:
    def __init__(self, model: str, models: Models) -> None:
        self.name = model
        self.files = files = find_model(model, models)
        with blaming(model, "cannot be loaded"):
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
        """One text at a time: on a CPU a batch gains nothing, and pays for its padding."""
        tokens = np.array([ids], np.int64)
        offered = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens) if type_ids is None else np.array([type_ids], np.int64),
        }
        with blaming(self.name, "failed"):
            feed = {name: offered[name] for name in self._inputs if name in offered}
            result: Floats = np.asarray(self._session.run([output], feed)[0][0], np.float32)
            if not np.isfinite(result).all():
                raise ValueError("its output is not finite")
        return result


def _open_session(files: ModelFiles) -> tuple[Any, list[Any]]:
    """The session, and the weights that must live as long as it does."""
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
