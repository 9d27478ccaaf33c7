import codecs
import sys

import pytest
from hypothesis import example, given, settings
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
        ("você", "cp1252"),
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
        (
            ("word " * 50 + "devolução " * 50).encode("cp1252"),
            1,
            '"word word word word word word devolução devolução devolução devolução"',
        ),
        (RUSSIAN.encode("cp1251"), 1, 'as Windows-1251 it reads "# Возврат"'),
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


QUESTIONS = [
    ("cp1250", "jak zwrócić towar", "gdzie są świeże bułki"),
    ("cp1253", "πώς επιστρέφω ένα προϊόν", "πού είναι ο φούρνος"),
    ("cp1254", "ürünü nasıl iade ederim", "fırın sıcaklığı kaç derece"),
    ("cp1255", "איך מחזירים מוצר", "מה טמפרטורת התנור"),
    ("shift_jis", "返品の方法", "オーブンの温度"),
    ("gbk", "烤箱温度是多少", "联通"),  # the second is valid UTF-8 too
    ("big5", "烤箱溫度是多少", "如何退貨"),
    ("euc_kr", "오븐 온도는 몇 도인가요", "반품하는 방법"),
    ("koi8_r", "как вернуть товар", "температура печи"),
    ("mac_roman", "où est le café", "crème brûlée à emporter"),
]
OVEN = "kitchen/tools/oven.md"


@pytest.mark.parametrize(("encoding", "first", "second"), QUESTIONS)
def test_a_gold_file_in_any_code_page_gives_what_utf8_does(cafe, cli, encoding, first, second):
    english = f"# Questions that guard the notes\nhow hot should the oven be\t{OVEN}\n" * 10
    text = f"{english}{first}\t{OVEN}\n{second}\t{OVEN}\n"
    runs = []
    for data in (text.encode(), text.encode(encoding)):
        cafe.write({"gold.tsv": data})
        runs.append(cli("eval", "gold.tsv", cwd=cafe))
    assert decode(text.encode(encoding)).text == text
    assert runs[0].code == runs[1].code
    assert "not UTF-8" not in runs[0].err
    assert "gold.tsv:21: the file is not UTF-8" in runs[1].err
    assert first in runs[1].err


@pytest.mark.parametrize(
    ("data", "line", "reason"),
    [
        ("ação\nplain\npão\n".encode() + "maçã\n".encode("cp1252"), 4, "is not UTF-8, though line 1 is"),
        ("\ufeffplain\n".encode() + "maçã\n".encode("cp1252"), 2, "is not UTF-8, though line 1 is"),
        ("ação\r\npão\r\n".encode("cp1252") + "à\r\n".encode(), 3, "is UTF-8, though line 1 is not"),
        ("烤箱温度是多少\n营业时间\n".encode("gbk") + "退货\n".encode(), 3, "is UTF-8, though line 1 is not"),
        ("a question, ação\t-\n".encode() * 40 + "b\t-\n".encode("utf-16"), 41, "binary"),
    ],
)
def test_a_line_added_in_another_encoding_is_named(data, line, reason):
    with pytest.raises(UndecodableError, match=reason) as caught:
        decode(data)
    assert caught.value.line == line


def test_a_mixed_gold_file_stops_the_commit_and_its_repair_passes(cafe, cli):
    rows = (cafe.path / "gold.tsv").read_bytes() + f"forno de convecção\t{OVEN}\n".encode()
    cafe.commit({"gold.tsv": rows})
    cafe.stage({"gold.tsv": rows + f"o forno está quente\t{OVEN}\n".encode("cp1252")})
    refused = cli("gate", "--staged", cwd=cafe)
    assert refused.code == 2
    assert f"gold.tsv:{len(rows.splitlines()) + 1}: this line is not UTF-8" in refused.err
    cafe.commit()
    cli("--fix", "--encoding", "cp1252", "gold.tsv")
    assert (cafe.path / "gold.tsv").read_bytes() == rows + f"o forno está quente\t{OVEN}\n".encode()
    assert cli("gate").code == 0


def test_a_config_that_is_not_utf8_is_shown_as_read_on_every_run(cafe, cli):
    cafe.write({".kbcheck.yaml": "version: 1\nstopwords:\n  add: [świeże, żółty]\n".encode("cp1250")})
    for _ in range(2):
        assert ".kbcheck.yaml:3: the file is not UTF-8" in (said := cli(cwd=cafe).err)
        assert "świeże, żółty" in said


@settings(max_examples=150)
@given(
    st.lists(st.binary(max_size=12) | st.sampled_from([b"plain", "ação".encode(), b"\xff\xfe"]), max_size=5)
)
@example([b"plain", b"plain", "“perchè…”".encode("cp1252")])  # chardet takes this for EBCDIC
def test_any_bytes_are_read_or_refused_with_a_line(lines):
    data = b"\n".join(lines)
    for read in (decode, decode_utf8):
        try:
            read(data)
        except UndecodableError as error:
            line = error.line
        else:
            line = 1
        assert 1 <= line <= len(data) + 1
    assert "kbcheck --fix --encoding" in conversion_advice(data, "a.md")
