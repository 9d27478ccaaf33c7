from collections import Counter

import pytest

from benchmarks import composed
from benchmarks.history import replay
from benchmarks.mutations import total
from benchmarks.probes import HiddenQuestions, measure, shortfalls
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from tests.gating.edits import CONFIG, GOLD, OVEN, add_prose
from tests.gating.test_probes import keys_of, with_keys
from tests.support import PROJECT


def test_a_short_run_on_the_example_meets_every_target():
    cafe = str(PROJECT / "examples" / "cafe")
    with Workspace(cafe, use_cache=False) as workspace:
        hidden = HiddenQuestions(open_fleet(workspace, cafe), seed=1)
        harmful, ordinary, _ = measure(hidden, 3)
        assert not hidden.fleet.snapshot.has(f"examples/cafe/{GOLD}")
    assert shortfalls(harmful, ordinary) == []
    assert min(total(harmful)["edits"], total(ordinary)["edits"]) >= 9


def test_each_missed_target_is_reported():
    wrong = {"any": Counter({"edits": 2, "fail": 1, "fail or warn": 1})}
    assert len(shortfalls(wrong, wrong)) == 3


def test_a_replay_counts_what_was_compared_and_refused(cafe, capsys):
    cafe.commit({GOLD: None, CONFIG: "{}"})
    add_prose(cafe)
    cafe.commit()
    cafe.commit({OVEN: with_keys(OVEN, keys_of(OVEN)[:8])})
    tally = replay(cafe.path)
    assert (tally["commits"], tally["had probes asked"], tally["refused"]) == (3, 1, 2)
    assert "error, weakened" in capsys.readouterr().out


def test_the_gate_is_right_about_composed_edits(data_set, tmp_path):
    tally = composed.measure(data_set("campus-edits"), tmp_path / "repository")
    assert tally["harmful"]["fail"] >= 24
    assert tally["harmless"]["fail"] <= 1
    assert tally["harmless"]["fail or warn"] <= 6
    assert tally["one-key"]["fail or warn"] >= 3


@pytest.mark.parametrize("name", ["marina-edits", "studio-edits"])
def test_the_gate_is_right_about_the_later_sets(monkeypatch, capsys, name):
    archive = PROJECT / "benchmarks" / name / f"{name}.tar.xz"
    monkeypatch.setattr("sys.argv", ["composed", str(archive)])
    assert not composed.main()
    assert "Every target is met." in capsys.readouterr().out
