"""A model's tokenizer, through either generation of the library: 1.0 does not run on Python 3.10."""

from __future__ import annotations

from typing import Any

import tokenizers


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
