import pytest

from tests.support import note

GOLD = "backup tape\tops/second.md\nprinter\tops/printer.md\nmoon\t-\n"


@pytest.fixture
def gate(cli, repo):
    """The first row's answer is second on both lists, so only a metric can see it slip."""

    def run(metrics, change):
        repo.commit(
            {
                ".kbcheck.yaml": f"gate:\n  probes: 'off'\n  metrics: {metrics}\n",
                "ops/agent.txt": "",
                "ops/first.md": note("backup", "tape", body="backup tape"),
                "ops/second.md": note("backup", "spare", body="backup"),
                "ops/printer.md": note("printer"),
                "gold.tsv": GOLD,
            }
        )
        repo.write(change)
        return cli("gate", "--format", "json", cwd=repo.path)

    return run


@pytest.mark.parametrize(
    ("metrics", "fails"),
    [
        ("[]", False),
        ("[mrr]", True),
        ("{mrr: 0.24}", True),
        ("{mrr: 0.25}", False),
        ("[recall@1]", False),
        ("[recall@2]", True),
        ("[precision@2]", True),
        ("[ndcg@5]", True),
        ("[zero-hit-rate]", False),
        ("[fused-mrr]", False),
    ],
)
def test_an_answer_that_leaves_the_keyword_list(gate, metrics, fails):
    run = gate(metrics, {"ops/second.md": note("spare", body="backup")})
    assert (run.code, [found["kind"] for found in run.json["regressions"]]) == (fails, ["metric"] * fails)


@pytest.mark.parametrize(("metrics", "fails"), [("[fused-recall@5]", True), ("[fused-recall@1]", False)])
def test_each_side_is_fused_with_its_own_text(gate, metrics, fails):
    assert gate(metrics, {"ops/second.md": note("spare", body="other words")}).code == fails


def test_the_zero_hit_rate_is_worse_when_it_rises(gate):
    run = gate("[zero-hit-rate]", {"ops/first.md": note("other"), "ops/second.md": note("spare")})
    assert "metric" in [found["kind"] for found in run.json["regressions"]]


def test_a_new_hard_row_does_not_lower_a_metric(gate):
    assert gate("[mrr, fused-mrr, zero-hit-rate]", {"gold.tsv": GOLD + "toner\tops/printer.md\n"}).code == 0
