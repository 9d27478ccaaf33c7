import random

import ir_measures
import pytest

from tests.support import PROJECT, note, write

CAFE = PROJECT / "examples" / "cafe"


def assert_agrees_with_trec_eval(cli, gold, directory, top):
    run = cli("eval", gold, "--format", "json", "--trec", directory, "--top", top)
    names = {
        f"recall@{top}": f"R@{top}",
        f"precision@{top}": f"P@{top}",
        f"ndcg@{top}": f"nDCG@{top}",
        "mrr": "RR",
    }
    measures = {ours: ir_measures.parse_measure(theirs) for ours, theirs in names.items()}
    qrels = list(ir_measures.read_trec_qrels((directory / "qrels.txt").read_text("utf-8")))
    asked = {qrel.query_id for qrel in qrels}
    assert list(run.json["metrics"]) == ["keyword", "fused"]
    for ranking, reported in run.json["metrics"].items():
        scored = list(ir_measures.read_trec_run((directory / f"{ranking}.run").read_text("utf-8")))
        theirs = ir_measures.pytrec_eval.calc_aggregate(measures.values(), qrels, scored)
        expected = {name: theirs[measure] for name, measure in measures.items()}
        expected["zero-hit-rate"] = 1 - len({line.query_id for line in scored}) / len(asked)
        assert reported == pytest.approx(expected, abs=1e-6)
        assert 0 < reported["mrr"] < 1


@pytest.mark.parametrize("top", [1, 5, 10])
def test_the_example_agrees_with_trec_eval(cli, tmp_path, top):
    assert_agrees_with_trec_eval(cli, CAFE / "gold.tsv", tmp_path / "new" / "folder", top)


def test_clinc150_agrees_with_trec_eval(cli, clinc150, tmp_path):
    assert_agrees_with_trec_eval(cli, clinc150 / "gold.tsv", tmp_path, 5)


@pytest.mark.parametrize("seed", range(5))
def test_ties_several_answers_and_odd_names_agree_with_trec_eval(cli, tmp_path, seed):
    chance = random.Random(seed)
    vocabulary = [f"word{n}" for n in range(8)]
    names = ["x y", "x%20y", "x\u00a0y", "größe", *(f"n{n}" for n in range(8))]
    ids = [f"{base}/{name}.md" for base in ("one", "my base") for name in names]
    files = {
        path: note(*chance.sample(vocabulary, 2), body=" ".join(chance.sample(vocabulary, 3))) for path in ids
    }
    rows = [
        f"{' '.join(chance.sample([*vocabulary, 'absent'], chance.randint(1, 2)))} q{n}\t"
        + ("|".join(chance.sample(ids, chance.randint(0, 7))) or "-")
        for n in range(60)
    ]
    write(tmp_path, {**files, "one/agent.txt": "", "my base/agent.txt": "", "gold.tsv": "\n".join(rows)})
    assert_agrees_with_trec_eval(cli, tmp_path / "gold.tsv", tmp_path / "trec", 3)


def test_with_no_answerable_row_there_is_no_metric(cli, tmp_path):
    write(tmp_path, {"a/agent.txt": "", "a/n.md": note("dns"), "gold.tsv": "dns\t-\n"})
    assert set(cli("eval", tmp_path / "gold.tsv", "--format", "json").json["metrics"]["fused"].values()) == {
        None
    }
    assert cli("eval", tmp_path / "gold.tsv", "--sweep").code == 0
    assert cli("eval", tmp_path / "gold.tsv", "--format", "html").code == 0


def test_an_export_onto_a_file_is_an_error(cli, tmp_path):
    write(tmp_path, {"taken": "mine"})
    run = cli("eval", CAFE / "gold.tsv", "--trec", tmp_path / "taken")
    assert (run.code, (tmp_path / "taken").read_text()) == (2, "mine")
    assert "taken" in run.err
