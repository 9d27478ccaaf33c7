import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcheck.errors import GoldError
from kbcheck.fleet.gold_editing import with_row
from kbcheck.fleet.gold_file import parse_gold

QUESTION = 'é "hot", or; not'


def add(data, question=QUESTION, answers=("a/new.md",)):
    return with_row(data, question, answers, (), "gold.tsv")[0]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("# remark\nq one\ta/x.md\n", 'é "hot", or; not\ta/new.md\n'),
        ("# only a remark\n", 'é "hot", or; not\ta/new.md\n'),
        ("q one\ta/x.md", '\né "hot", or; not\ta/new.md'),
        ("question,answer\n", '"é ""hot"", or; not",a/new.md\n'),
        ("sep=;\nq one;a/x.md\n", '"é ""hot"", or; not";a/new.md\n'),
        ("id,Answer,Question,remark\n1,a/x.md,q one,\n", ',a/new.md,"é ""hot"", or; not",\n'),
        ('"q one","a/x.md"\n', '"é ""hot"", or; not","a/new.md"\n'),
        ('question,answer,remark\nq one,a/x.md,"two\nlines\n"\n', '"é ""hot"", or; not",a/new.md,\n'),
        ("q one\t\t\ta/x.md\n", 'é "hot", or; not\ta/new.md\t\t\n'),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_the_row_has_the_format_of_the_file(text, row, encoding, line_end):
    line_end = line_end if "\n" in text else "\n"
    before, after = (whole.replace("\n", line_end).encode(encoding) for whole in (text, text + row))
    assert add(before) == after


def test_a_legacy_encoding_is_kept_and_what_it_cannot_hold_is_refused():
    data = "onde está o café com pão\ta/x.md\n".encode("cp1252")
    assert add(data, "você já comeu") == data + "você já comeu\ta/new.md\n".encode("cp1252")
    with pytest.raises(GoldError, match="save it as UTF-8"):
        add(data, "認証")


def test_a_faulty_file_is_refused_with_its_line():
    with pytest.raises(GoldError, match=r"gold\.tsv:2: the row has no answer"):
        add(b"q one\ta/x.md\nq two\n")


@pytest.mark.parametrize(
    ("answers", "section"), [(["bar/new/x.md"], 1), (["till/k/z.md"], 2), ([], 3), (["till/k/y.md"], 2)]
)
def test_the_row_joins_the_section_of_its_like(answers, section):
    data = b"# Bar\nq1\tbar/k/a.md\n# Till\nq2\ttill/k/a.md\nq3\ttill/k/b.md\n\n"
    data += b"# Decline\nq4\t-\n# Odd\nq5\ttill/k/y.md\n"
    assert b"new one" in add(data, "new one", answers).split(b"#")[section]


@settings(max_examples=150)
@given(st.text("=+-@#\"',;| aé", max_size=6), st.sampled_from("\t,;"), st.sampled_from(["a/b.md", "=a/b.md"]))
def test_a_question_reads_back_and_stays_text_in_a_spreadsheet(start, separator, answer):
    question = f"{start}sum(1)".strip()
    edited = add(f"q one{separator}a/x.md\nq two{separator}-\n".encode(), question, [answer])
    added = parse_gold(edited).rows[-1]
    assert added.question in (question, f"'{question}")
    assert added.answers[0].path == answer
    cells = list(csv.reader(io.StringIO(edited.decode()), delimiter=separator))[-1]
    assert cells[0] == added.question
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
