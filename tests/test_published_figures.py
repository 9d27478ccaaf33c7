"""The figures that Ulpia publishes for its demo fleet, and those of independent models on CLINC150."""

import pytest

from kbcheck.ask.grading import grade_search
from kbcheck.fleet.gold import read_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.search.base import Query
from kbcheck.search.methods import Methods, agreement_of


def test_the_demo_table_and_blocks(cli, ulpia_demo):
    run = cli("eval", ulpia_demo / "gold.tsv", ulpia_demo)
    rows = [line.split()[3:5] for line in run.out.splitlines() if line.startswith("  ok")]
    assert " ".join(map("/".join, rows)) == (
        "33.7/4.50 11.2/1.00 22.5/1.00 29.3/1.00 24.8/1.00 24.8/1.00 66.9/5.95 11.2/1.00 24.8/1.00 33.0/1.00"
        " 0.0/0.00 0.0/0.00 0.0/0.00"
    )
    for figure in (
        *(
            "11 entries across 3 agents",
            "FILE   fused   10/10",
            "       keyword 10/10",
            "AGENT  routes  10/10",
        ),
        *("always-yaron 4/10", "flagged 0/0", "demoted 0/10", "refused 3, hedged 0, answered 0", "SPEED"),
    ):
        assert figure in run.out
    assert "SEPARATES" not in run.out
    assert "OVERLAPS" not in run.out


def test_the_demo_tie(ulpia_demo):
    with Workspace(str(ulpia_demo)) as workspace:
        fleet = open_fleet(workspace, str(ulpia_demo))
        methods, query = Methods(fleet), Query(read_gold(fleet, f"{fleet.root}/gold.tsv").rows[0].question)
        by_keys, fused = (methods.open(name).rank(query, 5) for name in ("keyword", "fused"))
    zed, steve = "zed/knowledge/deploy-checklist.md", "steve/knowledge/hooks-that-hold.md"
    assert by_keys.floor == pytest.approx(6.916209, rel=1e-6)
    assert [match[:2] for match in by_keys.matches] == [
        (zed, pytest.approx(33.69244, rel=1e-6)),
        (steve, pytest.approx(7.487209, rel=1e-6)),
    ]
    assert [match[:2] for match in fused.matches[:2]] == [(zed, 1 / 61 + 1 / 62), (steve, 1 / 61 + 1 / 62)]
    assert agreement_of(fused.matches) == 2


def test_the_demo_lints_clean(cli, ulpia_demo):
    run = cli(ulpia_demo, "--format", "json")
    assert (run.code, run.json["findings"], run.json["notes_checked"]) == (0, [], 11)


def test_clinc150_by_keyword_and_fused(cli, clinc150):
    result = cli("eval", clinc150 / "gold.tsv", clinc150, "--format", "json").json
    assert result["file"] == {"answerable": 3000, "keyword": 1989, "fused": 1861}
    assert [result["gate"][count] for count in ("demoted", "nothing", "answered")] == [3, 177, 46]


@pytest.mark.parametrize(("method", "right"), [("text", 407), ("bm25", 2357)])
def test_clinc150_by_text_alone(clinc150, method, right):
    with Workspace(str(clinc150)) as workspace:
        fleet = open_fleet(workspace, str(clinc150))
        rows = read_gold(fleet, f"{fleet.root}/gold.tsv").rows
        assert (
            sum(outcome.is_right for outcome in grade_search(Methods(fleet).open(method), rows, 1)) == right
        )


def test_clinc150_dead_keys(cli, clinc150):
    findings = cli(clinc150, "--format", "json").json["findings"]
    assert sum(finding["code"] == "W07" for finding in findings) == 2668
