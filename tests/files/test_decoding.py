import codecs

import pytest

from kbcheck.files.decoding import BinaryError, UndecodableError, decode, split_lines

TEXT = "# Produção\r\n\r\nSearch for: “ação”, 1ª via\n"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *((b"", encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_text_is_read_and_written_back_as_it_was_saved(mark, encoding):
    data = mark + TEXT.encode(encoding)
    decoded = decode(data)
    assert decoded.text == TEXT
    assert decoded.encode(decoded.text) == data


@pytest.mark.parametrize("text", ["“MAÇÃ”", "«\u00a0voilà\u00a0»", "“perchè…”", "AÇÃO É"])
def test_windows_1252_that_looks_like_utf8_in_places(text):
    assert decode(text.encode("cp1252")).text == text


@pytest.mark.parametrize("text", ["ação", "AÇÃO", "Água", "Sé", "it’s", "ключ", "甲乙"])
def test_damaged_utf8_is_refused_at_its_line(text):
    with pytest.raises(UndecodableError, match="0xE9 is not valid UTF-8") as caught:
        decode(text.encode() + b"\r\n\r\ncaf\xe9 ")
    assert caught.value.line == 3


@pytest.mark.parametrize("data", [b"\0" * 64, b"PK\3\4\0\0text", b"text " * 20 + b"\0"])
def test_binary(data):
    with pytest.raises(BinaryError):
        decode(data)


def test_lines_end_only_where_an_editor_ends_them():
    assert split_lines("a\r\nb\rc\nd\u2028e\x0cf\n") == ["a", "b", "c", "d\u2028e\x0cf", ""]
