import json
import sys
import time

import pytest

from tests.support import PROJECT, note, write

RESULT = {"base": "ops", "path": "dns.md", "score": 2.5}
QUESTIONS = ["--help", "@dns; echo $(id) `id` {root} 'é' \"x\" > out", "moon"]


@pytest.fixture
def fleet(tmp_path):
    gold = f"{QUESTIONS[0]}\tops/mail.md\n{QUESTIONS[1]}\tops/dns.md\n{QUESTIONS[2]}\t-\n"
    files = {"ops/agent.txt": "", "ops/dns.md": note("dns"), "ops/mail.md": note("mail", "help")}
    return write(tmp_path / "my fleet", {**files, "fleet.txt": "", "gold.tsv": gold})


@pytest.fixture
def engine(tmp_path):
    """The command that runs a Python script."""

    def command(source):
        write(tmp_path, {"retriever.py": f"import json, os, subprocess, sys, time\n{source}\n"})
        return f'"{sys.executable}" -S "{tmp_path / "retriever.py"}"'

    return command


def printing(reply):
    return f"print({json.dumps(reply)!r})"


@pytest.mark.parametrize("command", ["eval", "compare"])
@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("sys.exit('the index is locked')", "exited with 1: the index is locked"),
        (printing({"results": [RESULT]}) + "; sys.exit(3)", "exited with 3"),
        ("pass", "it is not JSON (it printed nothing)"),
        ("print('Loading...')", "it is not JSON (it printed: Loading...)"),
        ("sys.stdout.buffer.write(b'\\xff\\x1b[2J')", "it is not JSON"),
        ("print('[' * 200_000)", "it is not JSON"),
        ("while True: print('y' * 100_000)", "printed over 16 MiB"),
        (printing({"error": "no index"}), "it has no `results`"),
        (printing([RESULT]), "is not an object"),
        (printing({"results": ["ops/dns.md"]}), "is not an object"),
        (printing({"results": "none"}), "`results` has the wrong type"),
        (printing({"results": [{"base": "ops"}]}), "lacks its `path`"),
        (printing({"results": [{**RESULT, "score": None}]}), "has no `score`"),
        (printing({"results": [{**RESULT, "score": float("nan")}]}), "not a finite number"),
        (printing({"results": [], "verdict": "maybe"}), "`verdict` is not hit, guess or nothing"),
        (printing({"results": [{**RESULT, "base": "other"}]}), "named no note of this fleet"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_engine_is_an_error_that_names_it(cli, fleet, engine, command, source, reason):
    run = cli(command, fleet / "gold.tsv", "--engine", engine(source))
    assert (run.code, run.out) == (2, "")
    assert "retriever.py" in run.err
    assert reason in run.err
    assert "\x1b" not in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="only the engine itself is ended on Windows")
def test_a_hanging_engine_is_ended_with_what_it_started(cli, fleet, engine, tmp_path):
    pulse = tmp_path / "pulse"
    worker = f"import time\nfor _ in range(3000): open({str(pulse)!r}, 'a').write('.'); time.sleep(0.01)"
    command = engine(f"subprocess.run([sys.executable, '-S', '-c', {worker!r}])")
    run = cli("eval", fleet / "gold.tsv", "--engine", command, "--engine-timeout", 2)
    assert (run.code, run.out) == (2, "")
    assert "retriever.py" in run.err
    assert 'gave no answer in 2 s (see --engine-timeout), when asked "--help"' in run.err
    time.sleep(0.1)
    beats = pulse.read_text()
    time.sleep(0.3)
    assert pulse.read_text() == beats


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("no-such-retriever route", "names no program"),
        ("", "names no program"),
        ("'open", "cannot be split"),
        (f'"{sys.executable}" -c "print({{question}})"', "as an argument of its own"),
    ],
)
def test_a_command_that_cannot_be_used_is_refused(cli, fleet, command, reason):
    run = cli("eval", fleet / "gold.tsv", "--engine", command)
    assert run.code == 2
    assert reason in run.err


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("", lambda question, root: [question, root]),
        ("--in {root}", lambda question, root: ["--in", root, question]),
        ("--ask={question} -j", lambda question, root: [f"--ask={question}", "-j"]),
    ],
)
def test_the_question_arrives_as_one_argument(cli, fleet, engine, tmp_path, written, expected):
    log = tmp_path / "log"
    source = f"print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'))\n" + printing(
        {"results": [RESULT]}
    )
    assert cli("eval", fleet / "gold.tsv", "--engine", f"{engine(source)} {written}", cwd=fleet).code == 0
    as_data = [" " + QUESTIONS[0], " " + QUESTIONS[1], QUESTIONS[2]]
    received = [json.loads(line) for line in log.read_text().splitlines()]
    copy = next((word for word in received[0] if word.endswith(fleet.name)), None)
    assert received == [expected(question, copy) for question in as_data]
    assert not (fleet / "out").exists()


@pytest.mark.parametrize("command", [["eval"], ["compare", "--methods", "keyword"]])
def test_the_engine_gets_a_copy_of_the_fleet_with_the_index_of_kb(cli, fleet, engine, tmp_path, command):
    outer = write(tmp_path / "outer", {"agent.txt": "", "far.md": note("far")})
    write(fleet, {"fleet.txt": f"name = Ours\nattach = {outer}\n", "ops/.kb/index.db": "built"})
    source = """
os.chdir(sys.argv[2])
assert open("fleet.txt").read() == "name = Ours\\nattach = outer\\n"
assert open("ops/.kb/index.db").read() == "built"
for path in ("ops/dns.md", "outer/far.md"):
    open(path, "r+").write("rewritten")
"""
    run = cli(*command, fleet / "gold.tsv", "--engine", engine(source + printing({"results": [RESULT]})))
    assert (run.code, run.err) == (0, "")
    assert ((fleet / "ops/dns.md").read_text(), (outer / "far.md").read_text()) == (note("dns"), note("far"))


def test_an_engine_with_no_verdict_gets_a_threshold(cli, fleet, engine):
    source = f"print(json.dumps({{'results': [{{**{RESULT}, 'score': len(sys.argv[1])}}]}}))"
    run = cli(
        "compare", fleet / "gold.tsv", "--engine", engine(source), "--methods", "keyword", "--format", "json"
    )
    scorer = run.json["arms"][-1]
    assert (scorer["method"], scorer["right_first"], scorer["losses"]) == ("engine", 1, 1)
    assert (scorer["threshold"], scorer["served"], scorer["declines_answered"]) == (len(" --help"), 2, 0)


def test_an_engine_that_finds_nothing_or_strange_notes_is_remarked_on(cli, fleet, engine):
    run = cli("eval", fleet / "gold.tsv", "--engine", engine(printing({"results": []})))
    assert "found no note for any question" in run.err
    strange = printing({"results": [{**RESULT, "path": "gone.md"}, RESULT]})
    run = cli("eval", fleet / "gold.tsv", "--engine", engine(strange), "--format", "json")
    assert "ops/gone.md" in run.err
    assert run.json["metrics"]["engine"]["mrr"] == 0.25


def test_our_own_route_as_an_engine_scores_as_we_do_and_logs_no_miss(cli, fleet, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    command = f'"{sys.executable}" -m kbcheck route --json'
    inside = cli("eval", fleet / "gold.tsv", "--format", "json").json
    outside = cli("eval", fleet / "gold.tsv", "--format", "json", "--engine", command).json
    for row in (*inside["questions"], *outside["questions"]):
        del row["ranks"]
    for block in ("questions", "floor", "file", "agent", "gate"):
        assert outside[block] == inside[block]
    assert outside["metrics"]["engine"] == inside["metrics"]["fused"]
    assert outside["questions"][2]["verdict"] == "nothing"
    assert not list(fleet.rglob("kb-misses*"))
