"""Which models to use, and where their files are. Only data is read, never a model's code."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kbcheck.errors import KbcheckError
from kbcheck.progress import Track, untracked

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_EMBED_SECONDS = 120

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SAFETENSORS = "model.safetensors"
# The first of these that a model has is the one that runs.
_WEIGHTS = ("onnx/model.onnx", "model.onnx", SAFETENSORS)
_OUTSIDE_DATA = "_data"  # an ONNX file too large for one piece keeps its tensors under its name plus this
_SETTINGS = (
    "config.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    POOLING,
)
_LONGEST_REASON = 200
_LISTING_SECONDS = 30


class MethodUnavailableError(KbcheckError):
    """The extra or a model is missing, or the model cannot be used."""


class Models(NamedTuple):
    """A model is a folder, or a name on the Hugging Face hub."""

    embedder: str = DEFAULT_EMBEDDER
    reranker: str = DEFAULT_RERANKER
    embed_seconds: float = DEFAULT_EMBED_SECONDS  # for passages that have no vector in the cache
    withheld: frozenset[str] = frozenset()  # models that may be used if they are here, but not downloaded
    announce: Callable[[str], object] = lambda message: None  # told before a long wait
    track: Track = untracked


# A config file can choose a method, but only the user can start a download.
DOWNLOADED_MODELS = Models(withheld=frozenset({DEFAULT_EMBEDDER, DEFAULT_RERANKER}))


class ModelFiles(NamedTuple):
    folder: str
    weights: str

    def path(self, name: str) -> str:
        return os.path.join(self.folder, *name.split("/"))

    def settings(self, name: str) -> Any:
        """Return one of the model's JSON files, or an empty one if it has none of that name."""
        if not os.path.isfile(self.path(name)):
            return {}
        with open(self.path(name), "rb") as file:
            return json.load(file)

    def fingerprint(self) -> str:
        """Return a digest that changes whenever a file that decides the model's output does."""
        stamps = []
        for name in (self.weights, self.weights + _OUTSIDE_DATA, TOKENIZER, *_SETTINGS):
            if os.path.isfile(path := os.path.realpath(self.path(name))):
                stamps.append((path, os.path.getsize(path), os.stat(path).st_mtime_ns))
        return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]


@contextmanager
def as_model_error(model: str, trouble: str) -> Iterator[None]:
    """Turn any error into one that names the model. The libraries share no narrower class of error."""
    try:
        yield
    except MethodUnavailableError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:_LONGEST_REASON] or type(error).__name__
        raise MethodUnavailableError(f"the model {model} {trouble}: {reason}") from None


def find_model(model: str, models: Models) -> ModelFiles:
    folder = os.path.expanduser(model)
    if not os.path.isdir(folder):
        if model.count("/") != 1 or model.startswith((".", "/", "~")) or os.path.exists(folder):
            raise MethodUnavailableError(f"the model {model} is neither a folder nor a hub name (owner/name)")
        if downloaded := _downloaded(model):
            return downloaded
        if model in models.withheld:
            raise MethodUnavailableError(
                f"the model {model} is not downloaded; --download fetches it, "
                "and `kbcheck index --download` fetches what the `search` setting needs"
            )
        with as_model_error(model, "is not a folder, and could not be downloaded"):
            folder = _download(model, models)
    if files := _files_in(folder):
        return files
    raise _incomplete(model)


def _incomplete(model: str) -> MethodUnavailableError:
    return MethodUnavailableError(f"the model {model} needs {TOKENIZER} and one of {', '.join(_WEIGHTS)}")


def _files_in(folder: str) -> ModelFiles | None:
    for weights in _WEIGHTS:
        files = ModelFiles(folder, weights)
        if os.path.isfile(files.path(weights)) and os.path.isfile(files.path(TOKENIZER)):
            return files
    return None


def _downloaded(model: str) -> ModelFiles | None:
    import huggingface_hub

    with as_model_error(model, "cannot be looked up"):
        tokenizer = huggingface_hub.try_to_load_from_cache(model, TOKENIZER)
        files = _files_in(os.path.dirname(tokenizer)) if isinstance(tokenizer, str) else None
        if files is None or files.weights != SAFETENSORS or files.settings("modules.json"):
            return files
        # Other programs share this cache, and may have fetched an embedder without its pooling config.
        is_reranker = "Classification" in str(files.settings("config.json").get("architectures"))
        return files if is_reranker else None


def _download(model: str, models: Models) -> str:
    import huggingface_hub

    models.announce(f"downloading {model} from the Hugging Face hub; nothing of the fleet is sent")
    listed = huggingface_hub.model_info(model, timeout=_LISTING_SECONDS).siblings
    offered = {sibling.rfilename for sibling in listed or ()}
    weights = next((name for name in _WEIGHTS if name in offered), None)
    if weights is None or TOKENIZER not in offered:
        raise _incomplete(model)
    # The tokenizer comes last: a download that has it is whole.
    for name in (*_SETTINGS, weights, weights + _OUTSIDE_DATA):
        if name in offered:
            huggingface_hub.hf_hub_download(model, name)
    return os.path.dirname(huggingface_hub.hf_hub_download(model, TOKENIZER))
