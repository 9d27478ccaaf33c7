import pytest

from kbcheck import Memory
from tests.support import note, write

TWENTY = [f"word{n}" for n in range(20)]


@pytest.fixture
def memory(tmp_path):
    files = {
        "a/agent.txt": "",
        "a/kb-aliases.txt": "word0 = canonical, extra, terms",
        "a/list.md": note("listing", body=" ".join(TWENTY)),
        "a/dose.md": note("dose", body="Adults swallow 2 tablets daily."),
    }
    return Memory(write(tmp_path, files))


@pytest.mark.parametrize(("known", "action"), [(18, "NOOP"), (17, "UPDATE"), (11, "UPDATE"), (10, "ADD")])
def test_the_thresholds(memory, known, action):
    new = [f"new{n}" for n in range(20 - known)]
    proposal = memory.remember(" ".join([*TWENTY[:known], "the", *new, "word1"]))
    assert (proposal.action, proposal.share) == (action, known / 20)
    assert proposal.evidence[0].missing == tuple(new)


@pytest.mark.parametrize("claim", ["zebras gallop", "it is"])
def test_a_claim_that_meets_nothing_is_new_and_nothing_is_written(memory, tmp_path, claim):
    before = sorted(tmp_path.rglob("*"))
    proposal = memory.remember(claim)
    assert (proposal.action, proposal.evidence) == ("ADD", ())
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("claim", "lacking"),
    [("Adults swallow 4 tablets daily", "`4`"), ("Adults do not swallow tablets", "`not`")],
)
def test_it_warns_of_a_difference_that_the_share_cannot_see(memory, claim, lacking):
    assert memory.remember(claim).action == "NOOP"
    assert lacking in memory.remember(claim).reason
    assert "lacks" not in memory.remember("Adults swallow 2 tablets daily").reason


def test_the_nearest_passage_is_found_in_the_last_of_many_bases(tmp_path):
    files = {
        f"b{n:02}/{name}": text for n in range(40) for name, text in (("agent.txt", ""), ("n.md", "Otters."))
    }
    proposal = Memory(write(tmp_path, {**files, "b39/n.md": "Otters juggle."})).remember("otters juggle")
    assert (proposal.action, proposal.evidence[0].passage.note_id) == ("NOOP", "b39/n.md")
