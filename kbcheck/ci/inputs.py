"""The Action's inputs, which action.yml passes through the environment."""

from __future__ import annotations

import os
from typing import NamedTuple

from kbcheck.errors import UsageError


class Inputs(NamedTuple):
    root: str | None
    lint: bool
    gate: bool
    base: str
    gold: tuple[str, ...]
    strict: bool
    config: str | None
    sarif_file: str | None


def read_inputs() -> Inputs:
    inputs = Inputs(
        root=_text("root") or None,
        lint=_switch("lint", default=True),
        gate=_switch("gate", default=True),
        base=_text("base"),
        gold=tuple(filter(None, map(str.strip, _text("gold").splitlines()))),
        strict=_switch("strict", default=False),
        config=_text("config") or None,
        sarif_file=_text("sarif-file") or None,
    )
    if not inputs.lint and not inputs.gate:
        raise UsageError("the inputs `lint` and `gate` are both false, which leaves nothing to check")
    if inputs.sarif_file and not inputs.lint:
        raise UsageError("`sarif-file` holds the lint's findings, so `lint` must be true")
    return inputs


def _text(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _switch(name: str, default: bool) -> bool:
    text = _text(name).lower()
    if text not in ("", "true", "false"):
        raise UsageError(f"the input `{name}` must be true or false, not `{_text(name)}`")
    return text == "true" if text else default
