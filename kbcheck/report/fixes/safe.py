"""What `--fix` did, for a person."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from kbcheck.linting.targets import HOOK, Source
from kbcheck.report.fixes.wording import cost_lines
from kbcheck.report.terminal import Line
from kbcheck.suggest.result import FileChange

if TYPE_CHECKING:
    from kbcheck.suggest.fix import SafeFixes


def fixed_lines(written: Sequence[FileChange], fixes: Sequence[SafeFixes], source: Source) -> Iterator[Line]:
    for change in written:
        for code, text in change.steps:
            yield [("fixed ", "green"), f"{change.path}: {code} {text}"]
    for fleet in fixes:
        if fleet.effect.fails_gate:
            yield [("These fixes cost what the gate checks:", "bold yellow")]
            yield from cost_lines(fleet.effect)
            words = ["--staged"] * (source.kind == HOOK) + ["--all"] * source.include_private
            words += ["--config", source.config] if source.config else []
            words += [] if fleet.root == "." else ["./" * fleet.root.startswith("-") + fleet.root]
            yield f"To keep them, {'stage them and ' * (source.kind == HOOK)}run:"
            yield f'  kbcheck gate --accept --reason "mend the keys" {shlex.join(words)}'.rstrip()
