"""What the gate prints. Users' text stays text in every format."""

import json
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from kbcheck.report.markdown import code
from tests.gating.edits import ALLERGENS, GLUTEN, add_keys, lose_gluten
from tests.support import note

HOSTILE = [
    "::error::boom",
    "say ##[error]boom",
    "100% %0A sure",
    "aa | bb \\| cc",
    "<script>alert(1)</script>",
    "[bold red]loud[/] [/x]",
    "\x1b[2J\x1b]0;title\x07",
    "one\x0b\x85\u2028::warning::two",
    "``` [link](https://example.invalid) @someone **b** &amp;",
]


@pytest.fixture
def hostile(repo):
    """Every text stands in a lost question, a stealing key, a new row, an uncovered path and a reason."""
    rows = [f"{text} kiwi{n}\ta/fruit.md\n" for n, text in enumerate(HOSTILE)]
    fillers = {f"a/n{n}.md": note(f"n{n}x") for n in range(9)}
    fruit = note(*(f"kiwi{n}" for n in range(len(HOSTILE))))
    repo.commit({"a/agent.txt": "", "a/fruit.md": fruit, "gold.tsv": "".join(rows), **fillers})
    keys = [f"{text.replace(';', ' ')} kiwi{n}" for n, text in enumerate(HOSTILE)]
    new_rows = [row.replace("kiwi", "plum") for row in rows]
    repo.stage({"a/50%, [b]&#1.md": note(*keys), "gold.tsv": "".join(rows + new_rows)})
    return repo


def test_json_keeps_the_text(hostile, cli):
    done = cli("gate", "--format", "json", cwd=hostile)
    lost = [item["question"] for item in done.json["regressions"] if item["kind"] == "lost"]
    assert lost == [f"{text} kiwi{n}" for n, text in enumerate(HOSTILE)]
    assert "##[" not in done.out


@pytest.mark.parametrize("colour", ["0", "1"])
def test_the_terminal_obeys_none_of_it(hostile, cli, monkeypatch, colour):
    monkeypatch.setenv("FORCE_COLOR", colour)
    reason = "\n".join(HOSTILE)
    out = cli("gate", "--verbose", cwd=hostile).out + cli("gate", "--accept", "--reason", reason).out
    plain = re.sub(r"\x1b\[[\d;]*m", "", out)
    assert plain.replace("\n", "").isprintable()
    assert "[bold red]loud[/] [/x]" in plain
    assert not re.search(r"^\s*::|##\[", plain, re.MULTILINE)


def test_the_only_workflow_commands_are_the_gates_own(hostile, cli):
    out = cli("gate", "--format", "github", cwd=hostile).out
    commands = [line for line in out.splitlines() if line.lstrip().startswith("::")]
    ours = r"::error file=a/50%25%2C \[b\]&#1\.md,line=3,col=\d+,endColumn=\d+,title=[^:,]+::.+"
    assert len(commands) == len(HOSTILE)
    assert all(re.fullmatch(ours, command) for command in commands)
    assert "100%25 %250A sure" in out
    assert "##[" not in out


def test_markdown_renders_it_as_text(hostile, cli):
    page = (
        MarkdownIt("commonmark").enable("table").render(cli("gate", "--format", "markdown", cwd=hostile).out)
    )
    ours = "h2 h3 p table thead tbody tr th td code br details summary strong pre ul li"
    assert set(re.findall(r"<(\w+)", page)) <= set(ours.split())
    rows = re.findall(r"<tr>\s*<td>lost</td>(.*?)</tr>", page, re.DOTALL)
    assert [row.count("<td>") for row in rows] == [3] * len(HOSTILE)
    assert all(f"<code>{text} kiwi" in unescape(page) for text in HOSTILE[2:6])


def test_the_page_holds_none_of_it_as_markup(hostile, cli):
    assert "<script>alert" not in cli("gate", "--format", "html", cwd=hostile).out


@pytest.mark.parametrize("text", ["a`b", "`", " a ", "a\\", "*a*", "_a_", "a|b", "<b>", "&lt;", "é — ü"])
def test_code_is_the_text_itself(text):
    assert unescape(MarkdownIt().renderInline(code(text))) == f"<code>{text}</code>"


def test_a_refusal_says_what_broke_where_and_what_to_do(cafe, cli):
    cafe.replace(ALLERGENS, "`gluten`", "`the gluten`")
    column = (cafe.path / ALLERGENS).read_text(encoding="utf-8").splitlines()[2].index("the gluten") + 1
    lines = cli("gate", cwd=cafe).out.splitlines()
    assert lines[0].startswith(f"{ALLERGENS}:3:{column}: lost: the key `the gluten` is dead")
    assert lines[1:4] == [f"  asked   {GLUTEN}", f"  before  hit 12.8 {ALLERGENS}", "  after   nothing"]
    assert lines[-2].startswith("  kbcheck gate --accept --reason")
    assert lines[-1] == "Gate failed: 1 lost of 42 questions; 1 warning (HEAD against the working tree)."


def test_a_split_note_is_told_which_gold_row_to_change(cafe, cli):
    lose_gluten(cafe)
    cafe.write({"kitchen/knowledge/gluten.md": note("gluten")})
    assert "If the rival is now the right answer, say so at gold.tsv:19." in cli("gate", cwd=cafe).out


def test_thousands_of_regressions_stay_short_and_fit_a_job_summary(repo, cli):
    rows = "".join(f"kiwi{n % 50} {'long ' * 30}{n}\ta/n{n % 50}.md\n" for n in range(3000))
    notes = {f"a/n{n}.md": note(f"kiwi{n}", "other") for n in range(50)}
    repo.commit({"a/agent.txt": "", "gold.tsv": rows, **notes})
    repo.write(dict.fromkeys(notes, note("other")))
    text = cli("gate", cwd=repo).out
    assert len(text.splitlines()) < 60
    assert "3,000 lost" in text
    summary = cli("gate", "--format", "markdown").out
    assert len(summary.encode()) < 1 << 19
    assert "more, which `--format json` lists" in summary
    regressions = json.loads(cli("gate", "--format", "json").out)["regressions"]
    assert sum(loss["kind"] == "lost" for loss in regressions) == 3000


@pytest.mark.parametrize("columns", [30, 60, 200])
def test_the_plot_fits_and_puts_each_score_on_its_side_of_the_floor(cafe, cli, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    lose_gluten(cafe)
    add_keys(cafe, "kitchen/tools/oven.md", "gluten")
    lines = cli("gate", "--verbose", cwd=cafe).out.splitlines()
    start = next(at for at, line in enumerate(lines) if line.startswith("before hits"))
    assert all(
        len(line) <= columns or " " not in line.strip() for line in lines[: start + 6] if ".md" not in line
    )
    sides = [[bool(part.strip(".")) for part in line[14:].split("|")] for line in lines[start : start + 4]]
    assert sides == [[False, True], [True, False], [False, True], [True, True]]


def test_suggestions_are_offered_only_where_they_can_help(cli, cafe):
    offer = "kbcheck --fix-suggest"
    lose_gluten(cafe)
    assert f"`{offer} {ALLERGENS}` looks for" in cli("gate", cwd=cafe).out
    cafe.commit()
    committed = cli("gate", "--base", "HEAD~1")
    cafe.write({ALLERGENS: None})
    deleted = cli("gate")
    assert [(run.code, offer in run.out) for run in (committed, deleted)] == [(1, False), (1, False)]
    assert "names no note; correct or remove the row" in cli("eval", "gold.tsv").err
