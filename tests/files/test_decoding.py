import codecs
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.files.cache import JsonCache
from kbcheck.files.decoding import (
    BinaryError,
    UndecodableError,
    conversion_advice,
    convert,
    decode,
    decode_utf8,
    split_lines,
)

PORTUGUESE = "# Produção\r\n\r\nSearch for: “ação”, você, 1ª via\n"
RUSSIAN = "# Возврат\r\n\r\nSearch for: «возврат товара», чек №1\n"
UNICODE = [
    *((b"", encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
]


@pytest.mark.parametrize(
    ("text", "mark", "encoding"),
    [
        *((text, *saved) for text in (PORTUGUESE, RUSSIAN) for saved in UNICODE),
        (PORTUGUESE, b"", "cp1252"),
        (RUSSIAN, b"", "cp1251"),
    ],
)
def test_text_is_read_and_written_back_as_it_was_saved(text, mark, encoding):
    data = mark + text.encode(encoding)
    decoded = decode(data)
    assert decoded.text == text
    assert decoded.encode(decoded.text) == data


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("“MAÇÃ”", "«\u00a0voilà\u00a0»", "“perchè…”", "AÇÃO É", "você")),
        ("name: café", "cp1252"),
        ("name: склад", "cp1251"),
        ("как вернуть товар\tshop/refunds.md", "cp1251"),
    ],
)
def test_one_short_line(text, encoding):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize("text", ["", "BMW warranty\t-\n", "ID3 tags, ação\t-\n", "a\x1b[0m\x01\x1a"])
def test_text_that_starts_like_a_binary_format(text):
    assert decode(text.encode()).text == decode_utf8(text.encode()) == text


def test_the_whole_of_a_long_file_counts():
    text = "a question in English\t-\n" * 20_000 + "devolução\t-\n"
    assert decode(text.encode()).text == decode(text.encode("cp1252")).text == text


def test_any_letter_can_be_added_to_an_ascii_file():
    assert decode(b"plain\n").encode("猫\n") == "猫\n".encode()


def test_a_known_file_is_read_without_chardet(tmp_path, monkeypatch):
    data, path = RUSSIAN.encode("cp1251"), str(tmp_path / "cache")
    for _ in range(2):
        cache = JsonCache(path)
        assert decode(data, cache).text == RUSSIAN
        cache.close()
        monkeypatch.setitem(sys.modules, "chardet", None)
    assert decode_utf8(codecs.BOM_UTF8 + RUSSIAN.encode()) == RUSSIAN


@pytest.mark.parametrize(
    ("data", "line", "reading"),
    [
        (b"# A\r\n\r\n" + "não há troca".encode("cp1252"), 3, 'as Windows-1252 it reads "não há troca"'),
        (("word " * 50 + "devolução " * 50).encode("cp1252"), 1, '"word word word devolução devolução"'),
        (RUSSIAN.encode("cp1251"), 1, 'as Windows-1251 it reads "# Возврат Search for:'),
        (RUSSIAN.encode("utf-16"), 1, 'as UTF-16 it reads "# Возврат'),
        ("Search for: dns".encode("utf-16-le"), 1, 'as UTF-16-LE it reads "Search for: dns"'),
        ("ação\nação".encode()[:-2], 2, "byte 0xC3 is not valid UTF-8"),
    ],
)
def test_what_kb_reads_must_be_utf8(data, line, reading):
    with pytest.raises(UndecodableError) as caught:
        decode_utf8(data)
    assert caught.value.line == line
    assert reading in caught.value.reason


@pytest.mark.parametrize(("path", "typed"), [("a b;$x.md", "'a b;$x.md'"), ("--x.md", "./--x.md")])
def test_a_path_in_the_command_stays_a_path(path, typed):
    assert f"`kbcheck --fix --encoding cp1251 {typed}`" in conversion_advice(RUSSIAN.encode("cp1251"), path)


def test_conversion_keeps_lines_that_are_utf8_already():
    assert convert(RUSSIAN.encode("cp1251") + "ещё\r\nplain".encode(), "cp1251") == (
        RUSSIAN + "ещё\r\nplain",
        1,
    )


@pytest.mark.parametrize("read", [decode, decode_utf8])
@pytest.mark.parametrize(
    "data", [b"\0" * 64, b"PK\3\4\0\0text", b"text " * 20 + b"\0", b"\x89PNG\r\n\x1a\n\0\0"]
)
def test_binary(read, data):
    with pytest.raises(BinaryError):
        read(data)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_any_utf8_text_reads_as_itself(text):
    assert decode(text.encode()).text == decode_utf8(text.encode()) == text


def test_lines_end_only_where_an_editor_ends_them():
    assert split_lines("a\r\nb\rc\nd\u2028e\x0cf\n") == ["a", "b", "c", "d\u2028e\x0cf", ""]
