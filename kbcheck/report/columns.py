"""Figures lined up in columns, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    ]


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f"  ({part / whole:.0%})" if whole else "")
