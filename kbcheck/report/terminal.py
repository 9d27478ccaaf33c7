"""Write to a terminal, a pipe or a CI log so that users' text stays text, and ask the person there."""

import io
import json
import os
import re
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, TextIO, TypeVar

Piece = str | tuple[str, str]  # text, alone or with a rich style


class Paragraph(NamedTuple):
    """Text that follows its opening, breaks between words, and goes on at `indent`."""

    opening: Sequence[Piece]
    text: str
    indent: int = 0
    style: str = ""


Line = str | Sequence[Piece] | Paragraph

DEFAULT_WIDTH = 100
_COMMAND = "kbcheck"
_NARROWEST = 30
_JSON_PIECES = 100_000
_FIRST_COMBINING_MARK = "\u0300"
# A word, a short quoted key or a command to copy, with the spaces before it.
_UNBROKEN = r" *(?:(?:Run )?`kbcheck [^`]+`|`[^`]{1,24}`|[^ ])+"

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in _CONTROLS} | {ord("\t"): " "}


def own_command() -> str:
    """Return how the user runs kbcheck. pre-commit's own copy is on PATH only while its hook runs."""
    if not os.environ.get("PRE_COMMIT"):
        return _COMMAND
    private = os.path.dirname(sys.executable)
    users_path = os.pathsep.join(entry for entry in os.get_exec_path() if entry != private)
    program = None if shutil.which(_COMMAND, path=users_path) else shutil.which(_COMMAND, path=private)
    return shlex.quote(program.replace(os.sep, "/")) if program else _COMMAND


def is_in_ci() -> bool:
    """Return whether what is printed goes to a log that others can read."""
    return any(map(os.environ.get, ("CI", "GITHUB_ACTIONS")))


def printable(text: str) -> str:
    """Spell out line breaks, escape codes and direction overrides, so that they cannot act."""
    if not text.isprintable():
        text = text.translate(_VISIBLE).encode("utf-8", "backslashreplace").decode()
    # CI runners obey this older form of command anywhere in a line.
    return text.replace("##[", "## [").replace("##vso[", "## vso[")


def cell_width(text: str) -> int:
    # Latin letters take one cell each, so a Portuguese line does not cost the hook an import.
    if text.isascii() or max(text) < _FIRST_COMBINING_MARK:
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


class Terminal:
    """One stream that a person may be reading. rich is loaded only to colour its lines."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream or sys.stdout
        if isinstance(self.stream, io.TextIOWrapper):
            # On Windows a pipe gets the legacy code page, though what reads it expects UTF-8.
            encoding = self.stream.encoding if self.stream.isatty() else "utf-8"
            self.stream.reconfigure(encoding=encoding, errors="backslashreplace")
        self.is_terminal = self.stream.isatty() and os.environ.get("TERM") != "dumb"
        is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
        self.has_colour = (self.is_terminal or is_forced) and not os.environ.get("NO_COLOR")

    @property
    def width(self) -> int:
        try:
            columns = int(os.environ.get("COLUMNS") or os.get_terminal_size(self.stream.fileno()).columns)
        except (OSError, ValueError):
            columns = 0
        return max(columns or DEFAULT_WIDTH, _NARROWEST)

    def show(self, lines: Iterable[Line]) -> None:
        safe = [_made_safe(pieces) for line in lines for pieces in self._wrapped(line)]
        if self.has_colour and any(style for pieces in safe for _, style in pieces):
            from rich.console import Console
            from rich.segment import Segment, Segments

            console = Console(file=self.stream, force_terminal=True, soft_wrap=True)
            segments = [
                Segment(text, console.get_style(style) if style else None)
                for pieces in safe
                for text, style in (*pieces, ("\n", ""))
            ]
            console.print(Segments(segments), end="")
        else:
            self.stream.write("".join("".join(text for text, _ in pieces) + "\n" for pieces in safe))
        self.stream.flush()

    def document(self, text: str) -> None:
        """Write a document that is already escaped for its format, as UTF-8 with its own line ends."""
        self.stream.flush()
        if (buffer := getattr(self.stream, "buffer", None)) is None:
            self.stream.write(text)
        else:
            buffer.write(text.encode("utf-8", "backslashreplace"))
            buffer.flush()

    def json(self, data: object) -> None:
        """Write it in parts, since the text of a large result takes more room than the result."""
        pieces = chain(json.JSONEncoder(indent=2, allow_nan=False).iterencode(data), "\n")
        while text := "".join(islice(pieces, _JSON_PIECES)):
            # In JSON the bracket can be escaped without changing the value.
            self.document(text.replace("##[", "##\\u005b"))

    def _wrapped(self, line: Line) -> Iterator[Sequence[Piece]]:
        if not isinstance(line, Paragraph):
            yield [line] if isinstance(line, str) else line
            return
        opening, text, indent, style = line
        # In a pipe or a log each line stays whole, for searching.
        if self.is_terminal or "COLUMNS" in os.environ:
            words, text, width = re.findall(_UNBROKEN, printable(text)), "", self.width
            used = sum(cell_width(piece) for piece, _ in _made_safe(opening))
            for word in words:
                if used > indent and used + cell_width(word) > width:
                    yield [*opening, (text, style)]
                    opening, text, used, word = [" " * indent], "", indent, word.lstrip()
                text += word
                used += cell_width(word)
        yield [*opening, (text, style)]


def _made_safe(line: Sequence[Piece]) -> list[tuple[str, str]]:
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in line)
    pieces = [(printable(text), style) for text, style in styled]
    # GitHub runs a log line that starts with `::`, even after spaces.
    if "".join(text for text, _ in pieces).lstrip().startswith("::"):
        pieces.insert(0, ("'", ""))
    return pieces


def show_notices(notices: Iterable[str]) -> None:
    Terminal(sys.stderr).show([("notice: ", "cyan"), notice] for notice in notices)


def show_error(message: str) -> None:
    Terminal(sys.stderr).show([["kbcheck: ", ("error: ", "bold red"), message]])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the rows as lines, with the first column set to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    ]


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f"  ({part / whole:.0%})" if whole else "")


_PATIENCE_SECONDS = 0.7

_T = TypeVar("_T")


def track(items: Collection[_T], doing: str) -> Iterator[_T]:
    remaining = iter(items)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    # Under pre-commit the terminal is not real: its frames would be replayed in the hook's output.
    if Terminal(sys.stderr).is_terminal and not os.environ.get("PRE_COMMIT"):
        for done, item in enumerate(remaining, 1):
            yield item
            if time.monotonic() > deadline:
                yield from _with_bar(remaining, doing, len(items) - done)
    yield from remaining


def _with_bar(items: Iterator[_T], doing: str, total: int) -> Iterator[_T]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(items, total, description=doing)


_ANSWER_BYTES = 1 << 16


class Prompts:
    """A terminal does not prove that anyone is at it, so after one silence no more is asked."""

    def __init__(self, patience_seconds: float = 60) -> None:
        is_unattended = os.environ.get("CI") or os.environ.get("PRE_COMMIT")
        self.can_ask = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty() and not is_unattended
        self._patience_seconds = patience_seconds

    def ask(self, prompt: str) -> str | None:
        """Return what was typed, or None if nobody answers."""
        if not self.can_ask:
            return None
        sys.stderr.write(printable(f"{prompt} "))
        sys.stderr.flush()
        if typed := self._read_line():
            return typed.decode(os.device_encoding(sys.stdin.fileno()) or "utf-8", "replace").strip()
        self.can_ask = False
        sys.stderr.write("\n")
        return None

    def confirm(self, question: str) -> bool:
        while (typed := self.ask(f"{question} [Y/n]")) is not None:
            if typed.lower() in ("", "y", "yes", "n", "no"):
                return not typed.lower().startswith("n")
        return False

    def _read_line(self) -> bytes:
        """Return a line, or nothing after a long wait. A thread reads, as Windows cannot poll a console."""
        typed: list[bytes] = []

        def read() -> None:
            with suppress(OSError):
                typed.append(os.read(sys.stdin.fileno(), _ANSWER_BYTES))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(self._patience_seconds)
        return b"".join(typed)
