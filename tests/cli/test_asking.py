import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kbcheck.fleet.misses import read_log
from tests.support import PROJECT, note, write


@pytest.fixture
def demo(ulpia_demo, tmp_path):
    shutil.copytree(ulpia_demo, tmp_path / "demo")
    (tmp_path / "demo").chmod(0o755)
    return tmp_path / "demo"


def first_question(demo):
    rows = (demo / "gold.tsv").read_text("utf-8").splitlines()
    return next(row for row in rows if row and row[0] != "#").split("\t")[0]


def test_the_published_reply(cli, demo):
    reply = cli("route", first_question(demo), demo, "--json").json
    zed, steve = pytest.approx(33.69244, rel=1e-5), pytest.approx(7.487209, rel=1e-5)
    margin = pytest.approx(4.5, rel=1e-5)
    results = reply.pop("results")
    assert reply == {
        "question": first_question(demo),
        "verdict": "hit",
        "gate": {"served": True, "ranked_by_text_only": False, "floor": pytest.approx(6.916209, rel=1e-5)},
        "confidence": {"agreement": 2, "keyword_score": zed, "margin": margin},
        "agent": {
            "name": "zed",
            "score": zed,
            "files": 1,
            "margin": margin,
            "contenders": 2,
            "totals": [{"agent": "zed", "score": zed}, {"agent": "steve", "score": steve}],
        },
        "keyword_top": "zed/knowledge/deploy-checklist.md",
        "indexed": {"entries": 11, "agents": 3, "aliases": 0},
        "skipped": [],
        "index_was_rebuilt": False,
        "suggestions": [],
        "miss": None,
        "owner": "zed",
        "classifier": None,
        "notices": [],
        "method": "fused",
        "methods": ["keyword", "text", "fused"],
    }
    fused = round(1 / 61 + 1 / 62, 6)
    names = ("base", "path", "score", "keyword_score", "why", "matched")
    assert [tuple(result[name] for name in names) for result in results[:2]] == [
        (
            "zed",
            "knowledge/deploy-checklist.md",
            fused,
            zed,
            ["keywords #1", "text #2"],
            ["deploy", "producao"],
        ),
        ("steve", "knowledge/hooks-that-hold.md", fused, steve, ["keywords #2", "text #1"], ["decide"]),
    ]
    assert set(results[0]) == {*names, "title", "purpose", "memory", "passages"}
    assert set(results[0]["passages"][0]) == {
        "handle",
        "heading_path",
        "text",
        "excerpt",
        "provenance",
        "stage",
    }


@pytest.mark.parametrize(
    ("question", "offered"),
    [
        ("come funziona il registro delle decisioni", ["technical decision"]),
        ("how do I roll back", ["backup do banco", "database backup", "parar o scroll", "stop the scroll"]),
    ],
)
def test_the_published_suggestions(cli, demo, question, offered):
    reply = cli("route", question, demo, "--json").json
    assert (reply["verdict"], reply["gate"]["served"], reply["agent"]) == ("nothing", False, None)
    assert reply["suggestions"] == reply["miss"]["looked_like"] == offered
    assert set(reply["miss"]) == {"question", "looked_like", "date", "log", "recorded", "error"}
    printed = cli("route", question, demo).out
    assert "spelling, not meaning):\n" + "".join(f"    {key}\n" for key in offered) in printed
    (miss,) = read_log(reply["miss"]["log"])
    assert miss.times == 2
    assert f"looked like: {', '.join(offered)}\n" in Path(reply["miss"]["log"]).read_text("utf-8")


def test_with_no_neighbour_nothing_is_offered(cli, demo):
    assert "spelling" not in cli("route", "zzzz", demo).out


def test_explain_shows_the_score_term_by_term(cli, demo):
    printed = cli("route", first_question(demo), demo, "--explain", "--top", "1").out
    assert "deploy: idf 1.872 x weight 12 (keyword + title + file name)" in printed
    assert "33.69  keyword score" in printed
    assert "steve" not in printed
    result = cli("route", first_question(demo), demo, "--explain", "--json").json["results"][0]
    assert sum(term["points"] for term in result["terms"]) == pytest.approx(result["keyword_score"])


def test_in_and_method(cli, demo):
    reply = cli("route", first_question(demo), demo, "--in", "steve", "--method", "bm25", "--json").json
    assert {result["base"] for result in reply["results"]} == {"steve"}
    assert (reply["owner"], reply["method"], reply["results"][0]["why"]) == ("steve", "bm25", ["bm25 #1"])


def test_a_nothing_within_one_base_says_whether_another_would_answer(cli, cafe):
    assert "no key of office matched; another" in cli("route", "espresso", "--in", "office", cwd=cafe).out
    assert "no key of office matched\n" in cli("route", "zzzz", "--in", "office").out


def test_the_verdicts_note_is_named_when_another_leads_the_list(cli, tmp_path):
    fleet = write(tmp_path, {"a/agent.txt": "", "a/keyed.md": note("otter"), "a/prose.md": "An otter."})
    assert "top      a/keyed.md, by keywords" in cli("route", "otter", fleet, "--method", "text").out
    assert "by keywords" not in cli("route", "otter", fleet).out


def test_misses_lists_by_count_with_nearest_notes_and_marks_the_answered(cli, cafe):
    cafe.write({"bar/yak.md": note("butter", "yoghurts", title="Dairy", body="Churn it in Lhasa.")})
    assert "No question is logged" in cli("misses", cwd=cafe).out
    assert "info/exclude" in cli("route", "quokka").err
    for question in ("yoghurt from Lhasa", "YOGHURT from lhasa", "zzzz"):
        assert cli("route", question).err == ""
    cafe.write({"bar/pets.md": note("quokka")})
    misses = cli("misses", "--json").json["misses"]
    assert [(miss["question"], miss["count"], miss["answered"]) for miss in misses] == [
        ("yoghurt from Lhasa", 2, False),
        ("quokka", 1, True),
        ("zzzz", 1, False),
    ]
    assert misses[0]["nearest"][0] == {
        "base": "bar",
        "path": "yak.md",
        "words": ["lhasa"],
        "keys": ["yoghurts"],
    }
    printed = cli("misses", "--top", "2").out
    assert "now answered by bar/pets.md" in printed
    assert "2 of 3 questions" in printed
    assert "kb-misses" not in cafe.git("status", "--porcelain")


def test_lint_eval_and_gate_neither_write_the_log_nor_print_it(cli, cafe):
    cli("route", "xylophone secret", cwd=cafe)
    before = (cafe.path / "kb-misses.txt").read_bytes()
    cafe.replace("bar/tools/grinder.md", "# ", "# The ")
    for command in ([], ["eval", "gold.tsv"], ["gate"], ["misses", "--top", "1"], ["remember", "zzz"]):
        run = cli(*command)
        assert run.code == 0
        assert ("xylophone" in run.out + run.err) == ("misses" in command)
    assert (cafe.path / "kb-misses.txt").read_bytes() == before


def test_twenty_commands_at_once_lose_no_count(cafe):
    command = [sys.executable, "-m", "kbcheck", "route", "zzzz", cafe.path]
    options = {"env": {**os.environ, "PYTHONPATH": str(PROJECT)}, "stdout": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, **options) for _ in range(20)]
    assert [process.wait() for process in processes] == [0] * 20
    assert [miss.times for miss in read_log(str(cafe.path / "kb-misses.txt"))] == [20]
    assert cafe.git("status", "--porcelain") == ""
    assert (cafe.path / ".git/info/exclude").read_text().count("/kb-misses.txt\n") == 1


def test_the_private_layer_stays_out_even_after_all_warmed_the_cache(cli, tmp_path):
    files = {
        "a/agent.txt": "",
        "a/open.md": note("weather", body="Doctors like sun."),
        "a/profile/health.md": note("diagnosis SECRET", "doctors", body="Doctors found SECRET."),
        "person/agent.txt": "",
        "person/me.md": note("diagnostics SECRET", body="Doctors SECRET."),
        "person/kb-aliases.txt": "doctors = SECRET",
    }
    fleet = write(tmp_path, {**files, "fleet.txt": ""})
    results = cli("route", "doctors", fleet, "--all", "--json").json["results"]
    handle = next(result for result in results if "health" in result["path"])["passages"][0]["handle"]
    commands = [
        ["route", "doctors", "--json"],
        ["route", "doctors", "--hybrid", "--explain"],
        ["route", "doctors", "--method", "bm25"],
        ["route", "diagnosic"],
        ["remember", "doctors found"],
        ["misses"],
        ["show", handle],
        ["show", "a/profile/health.md"],
        ["show", "person/me.md"],
        ["route", "doctors", "--in", "person", "--hybrid"],
    ]
    for command in commands:
        assert "SECRET" in cli(*command, "--all", cwd=fleet).out, command
        run = cli(*command)
        assert "secret" not in (run.out + run.err).lower(), command
    cli("route", "diagnosic", "--all")
    assert "SECRET" not in (fleet / "kb-misses.txt").read_text("utf-8")
    assert "health" not in cli("show", "a/helth.md").err
    present, absent = (cli("show", f"a/profile/{name}.md").err for name in ("health", "nobody"))
    assert present.replace("health", "nobody") == absent
    assert cli("route", "doctors", "--json").json["indexed"] == {"entries": 1, "agents": 1, "aliases": 0}


def test_notes_and_questions_cannot_drive_the_terminal(cli, tmp_path):
    text = note("alarm", purpose="\x1b[2Jwipe", body="alarm \x1b]0;title\x07\n::error::forged")
    fleet = write(tmp_path, {"a/agent.txt": "", "a/n.md": text})
    cli("route", "zzz\x1b[2J\n::error::x", fleet)
    for command in (["route", "alarm", "--hybrid"], ["show", "a/n.md"], ["remember", "alarm"], ["misses"]):
        printed = cli(*command, fleet).out
        assert "\x1b" not in printed
        assert not any(line.lstrip().startswith("::") for line in printed.splitlines())


def test_a_bad_root_exits_2(cli, tmp_path):
    run = cli("route", "q", tmp_path / "absent")
    assert (run.code, run.out) == (2, "")
    assert "no such directory" in run.err
