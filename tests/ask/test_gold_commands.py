import itertools
import os
import subprocess
import sys

import pytest

from tests.support import PROJECT, note

GRINDER = "bar/tools/grinder.md"
MISSES = """\
# private
2    2026-01-01 2026-01-02 zzz my name is Ana Silva

9    2026-01-01 2026-01-09 zzz qqq
     looked like: x

1    2026-01-01 2026-01-01 my grinder is jammed

1    2026-01-01 2026-01-01 Who won the football last night?
"""
MISROUTES = "# private\n5\t2026-01-01\t2026-01-05\tbar\toffice\tmilk delivery is late\twhy\nbroken\n"

needs_terminal = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


@pytest.fixture(autouse=True)
def _not_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)


def text_of(repo, name="gold.tsv"):
    return (repo.path / name).read_text(encoding="utf-8")


def added_rows(repo):
    lines = repo.git("diff", "-U0", "--", "gold.tsv").splitlines()[4:]
    assert not any(line.startswith("-") for line in lines)
    return {line[1:] for line in lines if line.startswith("+")}


def typing(repo, typed, *arguments):
    """Run `kbcheck gold` on a terminal, and return all that it showed."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    command = [sys.executable, "-m", "kbcheck", "gold", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT), "NO_COLOR": "1"}
    with subprocess.Popen(
        command, cwd=repo.path, env=environment, stdin=terminal, stdout=terminal, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        try:
            while piece := os.read(keyboard, 10_000):
                shown += piece
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(keyboard)
    assert process.returncode == 0, shown
    return shown.decode()


@pytest.mark.parametrize(
    ("typed", "place"),
    [(GRINDER, ""), ("tools/grinder.md", "bar"), ("grinder", "office"), ("Bar\\tools\\grinder.md", "")],
)
def test_a_note_is_named_by_id_path_or_name(cafe, cli, typed, place):
    done = cli("gold", "add", " my grinder\tis\njammed ", typed, cwd=cafe.path / place)
    assert added_rows(cafe) == {f"my grinder is jammed\t{GRINDER}"}
    assert "Today it finds that note, and" in done.out
    line = int(done.out.partition("gold.tsv:")[2].partition(":")[0])
    assert text_of(cafe).splitlines()[line - 1].startswith("my grinder")


def test_a_row_that_fails_today_is_added_and_passes_the_gate(cafe, cli):
    assert "--fix-suggest" in cli("gold", "add", "zzz yyy", GRINDER, cwd=cafe.path).out
    assert cli("gold", "add", "how tall is Everest", "-").code == 0
    assert added_rows(cafe) == {f"zzz yyy\t{GRINDER}", "how tall is Everest\t-"}
    assert (cli().code, cli("gate").code) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["The grinder is jammed, what now?", GRINDER], 0, "Already in gold.tsv:15"),
        (["the grinder is jammed, what now", "-"], 2, "gold.tsv:15: this question is already there"),
        (["new", "bar/tools/grindr.md"], 2, f"did you mean `{GRINDER}`?"),
        (["new", "bar/profile/me.md"], 2, "private layer"),
        (["new", "fleet.txt"], 2, "not one of the fleet's notes"),
        (["?", "-"], 2, "no words"),
        (["x " * 50_000, "-"], 2, "over the limit"),
        ([], 2, "give the question"),
        (["the burrs are worn"], 2, f"1  {GRINDER}"),
        (["soggy underneath"], 2, "1  kitchen/knowledge/pastel-de-nata.md"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_adds_no_row(cafe, cli, arguments, code, said):
    done = cli("gold", "add", *arguments, cwd=cafe.path)
    assert (done.code, said in done.out + done.err) == (code, True), done
    assert cafe.git("status", "--porcelain") == ""


def test_the_first_row_names_the_base_as_kb_needs_and_works_in_any_clone(repo, cli, tmp_path):
    repo.commit({"dns.md": note("dns")})
    cli("gold", "add", "what is dns", "dns.md", cwd=repo.path)
    assert text_of(repo).endswith(f"\nwhat is dns\t{repo.path.name}/dns.md\n")
    repo.commit()
    repo.git("clone", "-q", ".", str(tmp_path / "another name"))
    assert cli("eval", "--format", "json", cwd=tmp_path / "another name").json["file"]["keyword"] == 1


def test_a_sites_gold_is_kept_out_of_its_pages(repo, cli):
    config = "roots: [content]\r\nkeys-from: [keywords]"
    repo.commit({".kbcheck.yaml": config, "content/dns.md": "---\nkeywords: dns\n---\n"})
    assert "added `gold: [gold.tsv]`" in cli("gold", "add", "what is dns", "dns", cwd=repo.path).err
    cli("gold", "add", "what is mail", "-")
    assert text_of(repo).endswith("\nwhat is dns\tcontent/dns.md\nwhat is mail\t-\n")
    repo.commit()
    repo.write({"content/dns.md": None})
    assert "K08" in cli().out


def test_a_base_with_its_own_gold_gets_the_row(cafe, cli):
    cafe.commit({".kbcheck.yaml": None, "bar/bar.gold.tsv": f"grinder noise\t{GRINDER}\n"})
    cli("gold", "add", "worn burrs", GRINDER, cwd=cafe.path)
    cli("gold", "add", "tall mountains", "-")
    assert "worn burrs" in text_of(cafe, "bar/bar.gold.tsv")
    assert added_rows(cafe) == {"tall mountains\t-"}
    assert "does not read extra.csv" in cli("gold", "add", "a, b", "-", "--gold", "extra.csv").err
    assert text_of(cafe, "extra.csv") == 'question,answer\n"a, b",-\n'


def test_branches_that_each_add_rows_seldom_conflict(cafe, cli):
    notes = sorted(path.relative_to(cafe.path).as_posix() for path in cafe.path.glob("*/*/*.md"))
    answers = [*notes[::2], GRINDER, GRINDER, "-"]
    for number, answer in enumerate(answers):
        cafe.git("checkout", "-q", "-b", f"b{number}", "main")
        for row in range(3):
            assert cli("gold", "add", f"question {row} of branch {number}", answer, cwd=cafe.path).code == 0
        cafe.commit()
    pairs = list(itertools.combinations(range(len(answers)), 2))
    conflicts = 0
    for ours, theirs in pairs:
        cafe.git("checkout", "-q", "-f", "--detach", f"b{ours}")
        merge = subprocess.run(
            ["git", "merge", "--no-edit", f"b{theirs}"], cwd=cafe.path, capture_output=True
        )
        conflicts += merge.returncode != 0
        assert text_of(cafe).count(" of branch ") == 6
    # Rows that were appended would conflict in every pair.
    assert conflicts <= len(pairs) / 10


@needs_terminal
def test_add_offers_the_likely_notes(cafe):
    shown = typing(cafe, "9\nnowhere.md\n1\n", "add", "the burrs are worn")
    assert ("has the number 9" in shown, "`nowhere.md` names no note" in shown) == (True, True)
    assert added_rows(cafe) == {f"the burrs are worn\t{GRINDER}"}


@needs_terminal
def test_review_goes_through_both_logs_with_the_most_frequent_first(cafe):
    cafe.write({"kb-misses.txt": MISSES, "kb-misroutes.txt": MISROUTES})
    shown = typing(cafe, "y\n\n1\nr\nwhat is my name, José\n-\n", "review")
    assert added_rows(cafe) == {
        "milk delivery is late\toffice/knowledge/suppliers.md",
        "what is my name, José\t-",
    }
    assert text_of(cafe, "kb-misses.txt") == (
        "# private\n\n9    2026-01-01 2026-01-09 zzz qqq\n     looked like: x\n"
    )
    assert text_of(cafe, "kb-misroutes.txt") == MISROUTES
    assert "kb-misroutes.txt:3: skipped" in shown
    assert "[1/1] zzz qqq" in typing(cafe, "q\n", "review")


@needs_terminal
@pytest.mark.parametrize("typed", ["\x04", "n\n\n\n\n", "n\ny\nq\n"])
def test_no_question_enters_gold_without_a_chosen_answer(cafe, typed):
    cafe.write({"kb-misses.txt": MISSES})
    typing(cafe, typed, "review")
    assert added_rows(cafe) == set()
    assert "my grinder is jammed" in text_of(cafe, "kb-misses.txt")


def test_review_with_no_terminal_lists_and_changes_nothing(cafe, cli, monkeypatch):
    assert "Nothing to review" in cli("gold", "review", cwd=cafe.path).out
    cafe.write({"kb-misses.txt": MISSES, "kb-misroutes.txt": MISROUTES.encode("utf-16")})
    done = cli("gold", "review", cafe.path, cwd=cafe.path.parent)
    assert done.code == 0
    assert done.out.index("qqq") < done.out.index("milk delivery") < done.out.index("Ana Silva")
    assert (added_rows(cafe), text_of(cafe, "kb-misses.txt")) == (set(), MISSES)
    monkeypatch.setenv("CI", "true")
    done = cli("gold", "review", "--drop-answered", cwd=cafe.path)
    assert done.out.startswith("Dropped 2 questions from the miss log.\n3 logged questions wait")
    assert not any(word in done.out + done.err for word in ("qqq", "Silva", "milk", "jammed"))
    assert "jammed" not in text_of(cafe, "kb-misses.txt")
