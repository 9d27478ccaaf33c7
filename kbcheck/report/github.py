"""GitHub Actions annotations."""

from __future__ import annotations

from kbcheck.report.terminal import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(
    level: str,
    message: str,
    *,
    title: str | None = None,
    file: str | None = None,
    line: int | None = None,
    column: int | None = None,
    end_column: int | None = None,
) -> str:
    """One workflow command, with no line end. Write it with `Terminal.document`: `show` would disarm it.

    `level` is error, warning or notice, and `file` is a path from the repository's root.
    """
    properties = {"file": file, "line": line, "col": column, "endColumn": end_column, "title": title}
    written = ",".join(
        f"{name}={_escaped(str(value), _IN_PROPERTY)}" for name, value in properties.items() if value
    )
    return f"::{level}{' ' * bool(written)}{written}::{_escaped(message, _IN_MESSAGE)}"


def _escaped(text: str, table: dict[int, str]) -> str:
    return printable(text.translate(table))
