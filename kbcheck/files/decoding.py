"""Turn bytes into text: strictly for the files that `kb` reads, and through chardet for the rest."""

import codecs
import re
import shlex
from typing import NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.disk import Memo
from kbcheck.files.snapshot import content_id

_BYTE_ORDER_MARK = "\ufeff"
_SAMPLE_CHARS = 40  # on each side of the first letter that is not ASCII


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
        """Return the file as it most likely reads, for an old commit that nobody can mend."""
        try:
            return convert(self.data, detect_encoding(self.data))[0].encode()
        except UndecodableError:
            return None


class Decoded(NamedTuple):
    """Text with its line ends untouched, and what it takes to write it back as it was saved."""

    text: str
    encoding: str
    mark: str = ""  # the byte order mark, if the file has one

    def encode(self, text: str) -> bytes:
        return (self.mark + text).encode(self.encoding)


class Reading(NamedTuple):
    """The first line of a file that is not UTF-8, in which a wrong encoding would show."""

    line: int
    encoding: str  # as editors name it
    words: str


def detect_encoding(data: bytes, memo: Memo | None = None) -> str:
    """Return the codec's name. A hook passes `memo`, since chardet is slow to load."""
    # Paths and English comments would outvote the few lines that tell one code page from another.
    telling = data if b"\0" in data else b"".join(_lines_not_utf8(data).values())
    key = f"encoding:{content_id(telling)}"
    encoding: str | None = memo.get(key) if memo else None
    if encoding is None:
        import chardet

        encoding = chardet.detect(telling, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"
        if memo:
            memo.put(key, encoding)
    return encoding


def decode(data: bytes, memo: Memo | None = None) -> Decoded:
    """Read a file in whatever encoding it has. Raises UndecodableError if it has none, or two."""
    encoding = detect_encoding(data, memo)
    if encoding in ("utf-16", "utf-32"):  # these codecs read either byte order, and write only one
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    _refuse_mixture(data, encoding)
    text = _decode_as(data, encoding)
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    return Decoded(text.removeprefix(mark), encoding, mark)


def decode_utf8(data: bytes) -> str:
    """Read a note, an alias file, `agent.txt` or `fleet.txt`. Raises UndecodableError unless it is UTF-8."""
    try:
        return _decode_as(data, "utf-8").removeprefix(_BYTE_ORDER_MARK)
    except UndecodableError:
        if (reading := first_reading(data)) is None:
            raise
    reads = f'as {reading.encoding} it reads "{reading.words}"'
    raise UndecodableError(reading.line, f"the file is not UTF-8, so searches skip it; {reads}")


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data


def first_reading(data: bytes, memo: Memo | None = None) -> Reading | None:
    """Return how a file that is not UTF-8 is read, or None if it is UTF-8 or is no text at all."""
    if is_utf8(data):
        return None
    encoding = detect_encoding(data, memo)
    try:
        lines = split_lines(convert(data, encoding)[0])
    except UndecodableError:
        return None
    number = 1 if _is_wide(encoding) else min(_lines_not_utf8(data))
    return Reading(number, encoding_name(encoding), _excerpt(lines[min(number, len(lines)) - 1]))


def convert(data: bytes, encoding: str) -> tuple[str, int]:
    """Return the text to save as UTF-8, and how many lines beyond ASCII were UTF-8 already.

    Those stay as they are. Programs append UTF-8 to any file, and converting that would garble it.
    """
    if _is_wide(encoding):
        return _decode_as(data, encoding).lstrip(_BYTE_ORDER_MARK), 0
    data = data.removeprefix(codecs.BOM_UTF8)
    kept = set(_lines_in_utf8(data, encoding))
    lines = [
        _decode_as(line, "utf-8" if number in kept or line.isascii() else encoding, number)
        for number, line in enumerate(data.splitlines(keepends=True), 1)
    ]
    return "".join(lines), len(kept)


def conversion_advice(data: bytes, shown_path: str) -> str:
    """Say what to do about a file that `decode_utf8` refused."""
    path = shlex.quote(f"./{shown_path}" if shown_path.startswith("-") else shown_path)
    if first_reading(data) is None:
        return f"to save it as UTF-8, run `kbcheck --fix --encoding NAME {path}` with its encoding as NAME"
    command = f"kbcheck --fix --encoding {detect_encoding(data)} {path}"
    return f"if that reads right, save it as UTF-8 with `{command}`"


def encoding_name(encoding: str) -> str:
    """Return the codec's name as editors show it."""
    return encoding.upper().replace("CP125", "Windows-125")


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF or CR only, as editors number lines. `str.splitlines` splits at more."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _decode_as(data: bytes, encoding: str, first_line: int = 1) -> str:
    if b"\0" in data and not _is_wide(encoding):
        raise BinaryError(first_line + data.count(b"\n", 0, data.index(b"\0")))
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        above = error.object[: error.start].decode(encoding, "replace")
        reason = f"byte 0x{error.object[error.start]:02X} is not valid {encoding_name(encoding)}"
        raise UndecodableError(first_line + len(split_lines(above)) - 1, reason) from None
    if "\0" in text:
        raise BinaryError
    return text


def _refuse_mixture(data: bytes, encoding: str) -> None:
    """Name the first of the lines that are in the minority, since those were most likely added later."""
    others = [] if _is_wide(encoding) else list(_lines_not_utf8(data))
    if not others or b"\0" in data or not (in_utf8 := _lines_in_utf8(data, encoding)):
        return
    advice = "retype the line, or convert the file with `kbcheck --fix --encoding NAME FILE`"
    if len(others) <= len(in_utf8):
        raise UndecodableError(others[0], f"this line is not UTF-8, though line {in_utf8[0]} is; {advice}")
    raise UndecodableError(in_utf8[0], f"this line is UTF-8, though line {others[0]} is not; {advice}")


def _lines_not_utf8(data: bytes) -> dict[int, bytes]:
    lines = [] if is_utf8(data) else data.splitlines(keepends=True)
    return {number: line for number, line in enumerate(lines, 1) if not is_utf8(line)}


def _lines_in_utf8(data: bytes, encoding: str) -> list[int]:
    """Return the numbers of the lines that have letters beyond ASCII, and have them in UTF-8."""
    # Many of the two-byte letters of GBK, Big5 or EUC are also, by chance, two-byte letters of UTF-8.
    is_east_asian = len("一".encode(encoding, "ignore")) == 2
    telling = re.compile(b"[\xe0-\xff]" if is_east_asian else b"[\x80-\xff]")
    lines = enumerate(data.splitlines(), 1)
    return [number for number, line in lines if telling.search(line) and is_utf8(line)]


def _is_wide(encoding: str) -> bool:
    return b"\0" in "\n".encode(encoding)


def _excerpt(line: str) -> str:
    """Return the whole words round the line's first letter that is not ASCII."""
    at = next((at for at, letter in enumerate(line) if not letter.isascii()), 0)
    start, end = max(at - _SAMPLE_CHARS, 0), at + _SAMPLE_CHARS
    words = line[start:end].split()
    whole = words[start > 0 : len(words) - (end < len(line))]
    shown = words if "".join(whole).isascii() else whole
    return "".join(filter(str.isprintable, " ".join(shown)))
