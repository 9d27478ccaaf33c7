"""Turn bytes into text: strictly for the files that `kb` reads, and through chardet for the rest."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, Protocol

from kbcheck.errors import ConfigError
from kbcheck.files.snapshot import content_id

# Left to choose freely, chardet takes short Portuguese files for Polish ones.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251")

_SAMPLE_CHARS = 24  # on each side of the first letter that is not ASCII


class UndecodableError(ValueError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line = line
        self.reason = reason


class BinaryError(UndecodableError):
    def __init__(self, line: int = 1, reason: str = "the file is binary, not text") -> None:
        super().__init__(line, reason)


class NotUtf8FileError(ConfigError):
    """`fleet.txt`, `agent.txt` or an alias file that `kb` cannot read."""

    def __init__(self, path: str, line: int, reason: str, data: bytes) -> None:
        super().__init__(path, line, reason)
        self.data = data

    def __str__(self) -> str:
        # Not part of `reason`, since the path is rewritten for where the user stands.
        return f"{super().__str__()}; {conversion_advice(self.data, self.path)}"

    def as_utf8(self) -> bytes | None:
        """The file as it most likely reads, for an old commit that nobody can mend."""
        try:
            return decode(self.data).text.encode()
        except UndecodableError:
            return None


class EncodingCache(Protocol):
    """`Workspace.json_cache` is one."""

    def get(self, key: str) -> Any: ...

    def put(self, key: str, value: Any) -> None: ...


class Decoded(NamedTuple):
    """Text with its line ends untouched, and what it takes to write it back as it was saved."""

    text: str
    encoding: str
    is_big_endian: bool = False  # by its mark. Python's "utf-16" reads either order and writes only one.

    def encode(self, text: str) -> bytes:
        if self.is_big_endian:
            return f"\ufeff{text}".encode(f"{self.encoding}-be")
        return text.encode(self.encoding)


def decode_utf8(data: bytes) -> str:
    """A note, an alias file, `agent.txt` or `fleet.txt`. Raises UndecodableError unless it is UTF-8."""
    try:
        return decode_as(data, "utf-8-sig")
    except UndecodableError as error:
        raise _explained(error, data) from None


def decode(data: bytes, cache: EncodingCache | None = None) -> Decoded:
    """Any other file. A hook passes `cache`, as loading chardet takes longer than its whole run."""
    encoding = likely_encoding(data, cache)
    is_big_endian = encoding in ("utf-16", "utf-32") and not data.startswith(b"\xff\xfe")
    return Decoded(decode_as(data, encoding), encoding, is_big_endian)


def likely_encoding(data: bytes, cache: EncodingCache | None = None) -> str:
    key = f"encoding:{content_id(data)}"
    encoding: str | None = cache.get(key) if cache else None
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, compat_names=False)
        # ASCII may be written back with more letters. Text that starts with "BMW" gets no name, as a bitmap.
        encoding = "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])
        if cache:
            cache.put(key, encoding)
    return encoding


def decode_as(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if b"\0" in data and "\n".encode(encoding).count(0) == 0:
            raise BinaryError from None
        line = len(split_lines(error.object[: error.start].decode(encoding, "replace")))
        reason = f"byte 0x{error.object[error.start]:02X} is not valid {encoding_name(encoding)}"
        raise UndecodableError(line, reason) from None
    if "\0" in text:
        raise BinaryError
    return text


def convert(data: bytes, encoding: str) -> tuple[str, int]:
    """The text to save as UTF-8, and how many lines beyond ASCII were UTF-8 already.

    Those stay as they are. Programs append UTF-8 to any file, and converting that would garble it.
    """
    if "\n".encode(encoding) != b"\n":
        return decode_as(data, encoding).lstrip("\ufeff"), 0
    lines, kept = [], 0
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True), 1):
        try:
            lines.append(decode_as(line, "utf-8"))
            kept += not line.isascii()
        except UndecodableError:
            try:
                lines.append(decode_as(line, encoding))
            except UndecodableError as error:
                error.line = number
                raise
    return "".join(lines), kept


def encoding_name(encoding: str) -> str:
    """As editors name it."""
    return encoding.removesuffix("-sig").upper().replace("CP125", "Windows-125")


def conversion_advice(data: bytes, shown_path: str) -> str:
    """What to do about a file that `decode_utf8` refused."""
    import shlex

    encoding = likely_encoding(data)
    path = shlex.quote(f"./{shown_path}" if shown_path.startswith("-") else shown_path)
    if _sample(data, encoding) is None:
        return f"to save it as UTF-8, run `kbcheck --fix --encoding NAME {path}` with its encoding as NAME"
    return f"if that reads right, save it as UTF-8 with `kbcheck --fix --encoding {encoding} {path}`"


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF or CR only, as editors number lines. `str.splitlines` splits at more."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _explained(error: UndecodableError, data: bytes) -> UndecodableError:
    encoding = likely_encoding(data)
    sample = _sample(data, encoding, error.line)
    if sample is None:
        return error
    reads = f'as {encoding_name(encoding)} it reads "{sample}"'
    return UndecodableError(error.line, f"the file is not UTF-8, so searches skip it; {reads}")


def _sample(data: bytes, encoding: str, line: int = 1) -> str | None:
    """A few words from that line on, in which a wrong encoding would show. None if it does not fit."""
    try:
        text = " ".join(split_lines(decode_as(data, encoding))[line - 1 :])
    except UndecodableError:
        return None
    at = found.start() if (found := re.search("[^\0-\x7f]", text)) else 0
    start, end = max(at - _SAMPLE_CHARS, 0), at + _SAMPLE_CHARS
    words = text[start:end].split()
    whole = words[start > 0 : len(words) - (end < len(text))]
    shows_enough = not "".join(whole).isascii() if found else bool(whole)
    return "".join(filter(str.isprintable, " ".join(whole if shows_enough else words)))
