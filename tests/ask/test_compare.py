import json
import sys

import pytest

from kbcheck.ask.compare import sample_rows
from tests.support import PROJECT, write

GOLD = PROJECT / "examples" / "cafe" / "gold.tsv"
WITHOUT_MODELS = ["keyword", "text", "fused", "bm25", "keyword-bm25", "cascade"]


def scorers(table):
    return {scorer["method"]: scorer for scorer in table["arms"]}


def test_the_arms_that_eval_has_agree_with_it(cli):
    evaluated = cli("eval", GOLD, "--format", "json").json
    compared = scorers(cli("compare", GOLD, "--methods", "fused", "--format", "json").json)
    assert list(compared) == ["keyword", "fused"]
    for method, scorer in compared.items():
        assert scorer["right_first"] == evaluated["file"][method]
        assert evaluated["metrics"][method].items() <= scorer.items()
    assert compared["keyword"]["declines_answered"] == evaluated["gate"]["answered"]
    assert compared["keyword"]["inverted_share"] == evaluated["gate"]["inverted_share"]


def test_one_table_mends_the_text_scorer_on_clinc150(cli, clinc150):
    run = cli("compare", clinc150 / "gold.tsv", "--methods", "text,bm25,keyword-bm25", "--format", "json")
    right = {method: scorer["right_first"] for method, scorer in scorers(run.json).items()}
    assert right == pytest.approx(
        {"keyword": 1989, "text": 407, "bm25": 2357, "keyword-bm25": 2280}, rel=0.005
    )


def test_without_the_extra_its_arms_show_as_not_run(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    run = cli("compare", GOLD)
    assert run.code == 0
    assert run.out.count("not run: the extra `dense` is not installed") == 3
    assert list(scorers(cli("compare", GOLD, "--format", "json").json)) == WITHOUT_MODELS


def test_a_method_that_was_named_and_could_not_run_is_no_success(cli, tmp_path):
    run = cli("compare", GOLD, "--methods", "dense", "--model", tmp_path, "--format", "json")
    assert (run.code, list(scorers(run.json))) == (2, ["keyword"])
    assert "needs tokenizer.json" in run.json["not_run"][0]["reason"]


def test_an_unknown_method_is_refused(cli):
    run = cli("compare", GOLD, "--methods", "bm25,vectors")
    assert run.code == 2
    assert "there is no method `vectors`" in run.err


def test_a_sampled_arm_is_paired_with_the_others_on_its_own_rows(cli, tmp_path):
    reply = json.dumps({"results": [], "verdict": "nothing"})
    write(tmp_path, {"silent.py": f"print({reply!r})"})
    command = f'"{sys.executable}" -S "{tmp_path / "silent.py"}"'
    found = cli(
        "compare", GOLD, "--methods", "bm25", "--engine", command, "--sample", 7, "--format", "json"
    ).json
    assert list(scorers(found)) == ["keyword", "bm25"]
    sample = scorers(found["sample"])
    assert list(sample) == ["keyword", "bm25", "engine"]
    assert found["sample"]["answerable"] + found["sample"]["declines"] == 7
    assert 0 < sample["engine"]["losses"] == sample["keyword"]["right_first"] <= 7


def test_a_sample_is_the_same_each_time_and_grows_by_adding_rows():
    rows = range(1000)
    assert sample_rows(rows, 10) == sample_rows(rows, 10) != list(range(10))
    assert set(sample_rows(rows, 10)) < set(sample_rows(rows, 11))
    assert sample_rows(rows, 5000) == list(rows)
