"""Turn bytes into text, however an editor or a spreadsheet saved them."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Bytes that are far likelier as UTF-8 than as Windows-1252, where `MAÇÃ”` and `voilà »` look much the same.
_UTF8_LETTER = (
    rb"(?<![A-Z\xc0-\xde])[\xc3-\xc5\xce-\xd1][\x80-\xbf]|\xc3[\x80-\x84\x87-\x8d\xa1-\xaa]"
    rb"|\xe2\x80[\x80-\xbf]|(?<![a-z])[\xe0\xe2-\xe8](?!\xa0\xbb)[\x80-\xbf]{2}"
)
_SNIFFED_BYTES = 4096


class UndecodableError(ValueError):
    """The bytes are not text, or are text in no encoding that can be told for sure."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line = line
        self.reason = reason


class BinaryError(UndecodableError):
    def __init__(self, line: int = 1, reason: str = "the file is binary, not text") -> None:
        super().__init__(line, reason)


class Decoded(NamedTuple):
    """Text with its line ends untouched, and what it takes to write the same bytes back."""

    text: str
    encoding: str
    byte_order_mark: bytes

    def encode(self, text: str) -> bytes:
        return self.byte_order_mark + text.encode(self.encoding)


def decode(data: bytes) -> Decoded:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return Decoded(_decode_as(data[len(mark) :], encoding), encoding, mark)
    if b"\0" in data:
        encoding = _unmarked_utf16(data)
        return Decoded(_decode_as(data, encoding), encoding, b"")
    try:
        return Decoded(data.decode("utf-8"), "utf-8", b"")
    except UnicodeDecodeError:
        # Damaged UTF-8 read as Windows-1252 would garble every accent without a word.
        encoding = "utf-8" if re.search(_UTF8_LETTER, data) else "cp1252"
        return Decoded(_decode_as(data, encoding), encoding, b"")


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF or CR only, as editors number lines. `str.splitlines` splits at more."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(split_lines(data[: error.start].decode(encoding, "replace")))
        name = "UTF-8 or Windows-1252" if encoding == "cp1252" else encoding.upper()
        raise UndecodableError(line, f"byte 0x{data[error.start]:02X} is not valid {name}") from None
    if "\0" in text:
        raise BinaryError
    return text


def _unmarked_utf16(data: bytes) -> str:
    start = data[:_SNIFFED_BYTES]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if len(data) % 2 or max(even, odd) < len(start) / 16 or min(even, odd) > max(even, odd) / 4:
        raise BinaryError
    return "utf-16-le" if odd > even else "utf-16-be"
