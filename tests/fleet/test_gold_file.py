import csv
import io
import random
import unicodedata
from pathlib import Path

import pytest

from kbcheck.files.decoding import split_lines
from kbcheck.files.paths import tidy_path
from kbcheck.fleet import gold_file
from kbcheck.fleet.gold_file import GoldFile, WrittenAnswer, WrittenRow, parse_gold
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.note.model import Span

ROWS = [("who signs", ["ops/ação.md", "ops/b.md"]), ("a joke", [])]
PLAIN = "# about\nwho signs\tops/ação.md|ops/b.md\n\na joke\t-\n"
BOTH = "ops/ação.md|ops/b.md"


def parse(text):
    return parse_gold(text.encode())


def content(gold):
    return [(row.question, [answer.path for answer in row.answers]) for row in gold.rows]


def clean(text):
    gold = parse(text)
    assert gold.faults == ()
    return content(gold)


def test_kbs_format():
    answers = (WrittenAnswer("ops/ação.md", Span(2, 11, 22)), WrittenAnswer("ops/b.md", Span(2, 23, 31)))
    rows = (WrittenRow("who signs", answers, Span(2, 1, 10)), WrittenRow("a joke", (), Span(4, 1, 7)))
    assert parse(PLAIN) == GoldFile(rows, ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(encoding, line_end):
    assert parse_gold(PLAIN.replace("\n", line_end).encode(encoding)) == parse(PLAIN)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\t", ","),
        PLAIN.replace("\t", "; "),
        PLAIN.replace("\t", "\t\t\t"),
        PLAIN.replace("\t", " \t\xa0").replace("|", " | ").replace("\n", " \n "),
        PLAIN.replace("\n", "\t\t\n"),
        PLAIN.replace("ops/", ".\\ops\\"),
        PLAIN.replace("-", "–"),
        PLAIN.replace("-", "—"),
        PLAIN.replace("-", "'-"),
        PLAIN.replace("# about", '"# about, at last"\t'),
        PLAIN.replace("# about", '# about,"open'),
        unicodedata.normalize("NFD", PLAIN),
        f"```tsv\n{PLAIN}```\n",
        f"Query,Actual path,Expected\nwho signs,x.md,{BOTH}\na joke,y.md,-\n",
        f"Question,Answer,Source\nwho signs,The lead.,{BOTH}\na joke,None.,-\n",
        "sep=;\n" + PLAIN.replace("\t", ";"),
        "Question\tExpected answer(s)\n" + PLAIN,
        "Pergunta;Resposta\n" + PLAIN.replace("\t", ";"),
        f"Gold questions,file 2\nExported today,\n,,\nquestion,answer\nwho signs,{BOTH}\n,,\na joke,-",
        f"Question ID,Notes,Path,Question\nQ1,-,{BOTH},who signs\nQ2,see x.md,-,a joke\n",
        f"question,answer\nwho signs,{BOTH}\nquestion,answer\na joke,-\n",
        f"who signs\t{BOTH}\tchecked\na joke\t-\t\t3\n",
        f",1,who signs,{BOTH}\n,2,a joke,-\n",
        f"{BOTH}\twho signs\n-\ta joke\n",
        '"who\nsigns","ops/ação.md\nops/b.md","two\nlines"\n"a joke","-"\n',
    ],
)
def test_what_people_and_spreadsheets_make_of_it(text):
    assert clean(text) == ROWS


@pytest.mark.parametrize("question", ['"on hold" means what', '"a" or "b"', '"open', 'a 5" nail', "a, b; c"])
def test_quotes_and_commas_in_a_plain_question_stay(question):
    assert clean(f'{question}\ta.md\nthe end"\tb.md\n') == [(question, ["a.md"]), ('the end"', ["b.md"])]


@pytest.mark.parametrize("header", ["", "question,answer\n"])
def test_a_question_may_end_in_a_file_name(header):
    assert clean(f"{header}what is in docs/x.md,-\n") == [("what is in docs/x.md", [])]


def test_commas_in_the_questions_of_a_semicolon_file():
    assert clean("in short, why;a.md\n") == [("in short, why", ["a.md"])]


def test_an_answer_that_is_no_note_is_kept_for_the_fleet_to_judge():
    assert clean("query syntax\tnotes/sql\nb\tb.md\n") == [("query syntax", ["notes/sql"]), ("b", ["b.md"])]


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("", [("empty", 1)]),
        ("# about\nquestion,answer\n,,\n", [("empty", 1)]),
        ("how to deploy\nb\tb.md\n", [("no-answer", 1)]),
        ("b\tb.md\nc\t\nd\t|\n", [("no-answer", 2), ("no-answer", 3)]),
        ("question,answer,was\nb,,b.md\n", [("no-answer", 2)]),
        ("b\tb.md\n\tc.md\nd.md\n", [("no-question", 2), ("no-question", 3)]),
        ("a    a.md\nb\tb.md\n", [("no-separator", 1)]),
        ("well, why  a.md\na joke -\n", [("no-separator", 1), ("no-separator", 2)]),
        ("a a.md\nquestion\tanswer\nb\tb.md\n", [("no-separator", 1)]),
        ("a\ta.md\nb\tb.md\nc,c.md\n", [("no-separator", 3)]),
        ("well, why,a.md\nso, how,a.md\nb,b.md\n", [("stray-separator", 1), ("stray-separator", 2)]),
        ("answer,question\na.md,well, why\n", [("stray-separator", 2)]),
        ("a\ta.md\nb\tb.md\nc.md\twhy\n", [("swapped", 3)]),
        ("a\ta.md|-\n", [("mixed-answer", 1)]),
        ("a\ta.md\n=======\n", [("conflict", 2)]),
        ("a\ta.md\n" + "q" * (MAX_QUESTION_CHARS + 1) + "\t-", [("too-large", 2)]),
        ("a\ta.md\n" + "," * 200_000, [("too-large", 2)]),
        ("PK\x03\x04\x14\0", [("undecodable", 1)]),
        ("a\0\0\0b", [("undecodable", 1)]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_names_its_line_and_cause(text, faults):
    assert [(fault.cause, fault.line) for fault in parse(text).faults] == faults


@pytest.mark.parametrize("row", ["a\t-\n", "a,-\n"])
def test_the_row_limit(row, monkeypatch):
    monkeypatch.setattr(gold_file, "MAX_GOLD_ROWS", 3)
    assert len(clean(row * 3)) == 3
    assert [(fault.cause, fault.line) for fault in parse(row * 4).faults] == [("too-large", 4)]


def assert_spans_hold_what_they_name(text, gold):
    lines = split_lines(text)

    def under(span):
        assert 1 <= span.column <= span.end_column <= len(lines[span.line - 1]) + 1
        written = unicodedata.normalize("NFC", lines[span.line - 1][span.column - 1 : span.end_column - 1])
        return {written, written.replace('""', '"')}

    for row in gold.rows:
        assert any(form and f"{row.question} ".startswith(f"{form} ") for form in under(row.span))
        for answer in row.answers:
            assert answer.path in map(tidy_path, under(answer.span))
    for fault in gold.faults:
        under(fault)


def test_whatever_the_csv_module_writes_is_read_back():
    rng = random.Random(1)
    words = ["why", "não", "a,", "b;", '"so"', '5"', "x\ny", "it's", "日本"]
    paths = ["ops/a.md", "ops/my note.md", "café/É.MD"]
    for _ in range(500):
        rows = [
            (" ".join(rng.choices(words, k=rng.randint(1, 4))), rng.sample(paths, rng.randint(0, 2)))
            for _ in range(rng.randint(1, 5))
        ]
        table = [[question, "|".join(answers) or "-", rng.choice(words)] for question, answers in rows]
        if rng.random() < 0.5:
            order = rng.sample(range(3), 3)
            table = [[row[at] for at in order] for row in [["Question", "Answer", "Remark"], *table]]
        file = io.StringIO()
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        csv.writer(file, delimiter=rng.choice("\t,;"), quoting=quoting).writerows(table)
        text = file.getvalue()
        assert clean(text) == [(question.replace("\n", " "), answers) for question, answers in rows], text
        assert_spans_hold_what_they_name(text, parse(text))


def test_any_text_gives_rows_or_faults_with_true_spans():
    rng = random.Random(2)
    pieces = [*'\t\t\n\n,;"" |-#\\', "why", "a/b.md", "\ta.md\n", "question", "answer", "sep=;\n", "e\u0301"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 14)))
        gold = parse(text)
        assert gold.rows or gold.faults
        assert_spans_hold_what_they_name(text, gold)


def test_any_bytes_give_rows_or_faults():
    rng = random.Random(3)
    for _ in range(1000):
        gold = parse_gold(rng.choice([b"", b"\xff\xfe", b"\xef\xbb\xbf"]) + rng.randbytes(rng.randint(0, 40)))
        assert gold.rows or gold.faults


def test_no_line_of_a_plain_file_is_dropped_in_silence():
    rng = random.Random(4)
    questions = ["why", "the question", '"open', 'shut"', "a, b", "query; file", ""]
    for _ in range(3000):
        lines = [
            rng.choice(questions) + rng.choice(["\t", "\t", " "]) + rng.choice(["a.md", "-"])
            for _ in range(rng.randint(1, 5))
        ]
        gold = parse("\n".join(lines))
        seen = {row.span.line for row in gold.rows} | {fault.line for fault in gold.faults}
        assert seen == set(range(1, len(lines) + 1)), lines


def test_a_plain_file_reads_the_same_with_trailing_tabs():
    path = Path(__file__).parents[3] / "shared" / "data" / "ulpia-demo" / "gold.tsv"
    if not path.exists():
        pytest.skip("../shared is absent")
    text = path.read_text(encoding="utf-8")
    assert len(clean(text)) == 13
    assert parse(text.replace("\n", "\t\n")) == parse(text)
