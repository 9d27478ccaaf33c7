"""An ONNX graph for a BERT or RoBERTa model that is published with safetensors weights alone."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_KINDS = ("bert", "roberta", "xlm-roberta")
_OPSET = 17
_IR_VERSION = 8

Tensors = Mapping[str, NDArray[Any]]


def bert_graph(config: Mapping[str, Any], tensors: Tensors) -> tuple[bytes, dict[str, NDArray[np.float32]]]:
    """Return a graph over one unpadded text, and its weights, which stay outside it to spare a copy.

    It gives the logits of a model that has a classifier, else a vector for each token.
    """
    kind = config.get("model_type")
    shape = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
    if kind not in _KINDS or shape != ("gelu", "absolute"):
        raise ValueError(f"only plain {', '.join(_KINDS)} models run without an ONNX file; export one")
    graph = _Graph(
        config, {name.removeprefix("bert.").removeprefix("roberta."): tensors[name] for name in tensors}
    )
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    return graph.serialised(graph.head(hidden)), graph.weights


class _Graph:
    """Each method adds nodes, and returns the name of what they compute."""

    def __init__(self, config: Mapping[str, Any], tensors: Tensors) -> None:
        self._config = config
        self._tensors = tensors
        self._nodes: list[Any] = []
        self._initializers: list[TensorProto] = []
        self.weights: dict[str, NDArray[np.float32]] = {}

    def embeddings(self) -> str:
        # RoBERTa numbers positions from just past its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        end = self._op("Add", self._op("Size", "input_ids"), self._constant(first))
        positions = self._op("Range", self._constant(first), end, self._constant(1))
        words, places, types = (
            self._op("Gather", self._weight(f"embeddings.{table}_embeddings.weight"), ids)
            for table, ids in (
                ("word", "input_ids"),
                ("position", positions),
                ("token_type", "token_type_ids"),
            )
        )
        return self._normalised(self._op("Add", words, types), places, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._linear(
            self._attention(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense"
        )
        hidden = self._normalised(attended, hidden, f"{name}.attention.output")
        widened = self._gelu(self._linear(hidden, f"{name}.intermediate.dense"))
        return self._normalised(self._linear(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def head(self, hidden: str) -> str:
        for pooler, classifier in (
            ("pooler.dense", "classifier"),
            ("classifier.dense", "classifier.out_proj"),
        ):
            if f"{classifier}.weight" in self._tensors:
                first_token = self._op("Gather", hidden, self._constant(0), axis=1)
                return self._linear(self._op("Tanh", self._linear(first_token, pooler)), classifier)
        return hidden

    def serialised(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._initializers)
        model = helper.make_model(
            graph, ir_version=_IR_VERSION, opset_imports=[helper.make_opsetid("", _OPSET)]
        )
        return bytes(model.SerializeToString())

    def _attention(self, hidden: str, name: str) -> str:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]

        def by_head(part: str, order: list[int]) -> str:
            shape = self._constant([1, -1, heads, width // heads])
            return self._op(
                "Transpose", self._op("Reshape", self._linear(hidden, f"{name}.{part}"), shape), perm=order
            )

        scores = self._op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self._op("Softmax", self._op("Div", scores, self._constant(math.sqrt(width // heads))))
        mixed = self._op(
            "Transpose", self._op("MatMul", shares, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        return self._op("Reshape", mixed, self._constant([1, -1, width]))

    def _gelu(self, value: str) -> str:
        curve = self._op(
            "Add", self._op("Erf", self._op("Div", value, self._constant(math.sqrt(2)))), self._constant(1.0)
        )
        return self._op("Mul", self._op("Mul", value, curve), self._constant(0.5))

    def _linear(self, value: str, name: str) -> str:
        product = self._op("MatMul", value, self._weight(f"{name}.weight", transposed=True))
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _normalised(self, value: str, residual: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._op("LayerNormalization", self._op("Add", value, residual), scale, bias, epsilon=epsilon)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _constant(self, value: float | list[int]) -> str:
        array = np.array(value, np.float32 if isinstance(value, float) else np.int64)
        self._initializers.append(numpy_helper.from_array(array, f"constant{len(self._initializers)}"))
        return str(self._initializers[-1].name)

    def _weight(self, name: str, transposed: bool = False) -> str:
        tensor = self._tensors[name].T if transposed else self._tensors[name]
        self.weights[name] = np.ascontiguousarray(tensor, np.float32)
        stub = TensorProto(
            name=name, dims=tensor.shape, data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL
        )
        stub.external_data.add(key="location", value="supplied")
        self._initializers.append(stub)
        return name
