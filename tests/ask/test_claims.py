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


@pytest.mark.parametrize(("known", "action"), [(18, "UPDATE"), (17, "UPDATE"), (11, "UPDATE"), (10, "ADD")])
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
    [("Adults swallow 4 tablets daily", "`4`"), ("Adults swallow large tablets", "`large`")],
)
def test_it_names_a_difference_that_the_share_cannot_see(memory, claim, lacking):
    assert memory.remember(claim).action == "UPDATE"
    assert lacking in memory.remember(claim).reason
    assert "lacks" not in memory.remember("Adults swallow 2 tablets daily").reason


def test_the_nearest_passage_is_found_in_the_last_of_many_bases(tmp_path):
    files = {
        f"b{n:02}/{name}": text for n in range(40) for name, text in (("agent.txt", ""), ("n.md", "Otters."))
    }
    proposal = Memory(write(tmp_path, {**files, "b39/n.md": "Otters juggle."})).remember("otters juggle")
    assert (proposal.action, proposal.evidence[0].passage.note_id) == ("NOOP", "b39/n.md")


@pytest.mark.parametrize(
    ("written", "claim", "action"),
    [
        ("We do not deploy on Fridays.", "We do deploy on Fridays", "UPDATE"),
        ("We deploy on Fridays.", "We do not deploy on Fridays", "UPDATE"),
        ("We don’t deploy on Fridays.", "We deploy on Fridays", "UPDATE"),
        ("We never deploy\non Fridays.", "We deploy on Fridays", "UPDATE"),
        ("We deploy.", "We never deploy", "UPDATE"),
        ("There are no refunds on sale items.", "There are refunds on sale items", "UPDATE"),
        ("We do not deploy on Mondays, Fridays or Sundays.", "We deploy on Fridays", "UPDATE"),
        ("Deploy on Fridays, not Sundays.", "Deploy on Sundays, not Fridays", "UPDATE"),
        ("Deploys on Fridays are not good.", "Deploys on Fridays are good", "UPDATE"),
        ("Não fazemos deploy na sexta.", "Fazemos deploy na sexta", "UPDATE"),
        ("We do not deploy on Fridays.", "We do not deploy on Fridays", "NOOP"),
        ("We do not deploy on Fridays.", "We don't deploy on Fridays", "NOOP"),
        ("We deploy on Fridays.", "We don't deploy on Fridays", "UPDATE"),
        ("We never deploy on Fridays.", "We do not deploy on Fridays", "NOOP"),
        ("We do not test on Mondays. We deploy on Fridays.", "We deploy on Fridays", "NOOP"),
        ("- no smoking\n- deploy on Fridays", "We deploy on Fridays", "NOOP"),
        ("O backup fica no servidor de arquivos.", "O backup fica em servidor de arquivos", "NOOP"),
        ("We deploy on Fridays.", "Otters do not juggle pebbles on Fridays", "ADD"),
    ],
)
def test_a_reversed_negation_is_an_update(tmp_path, written, claim, action):
    proposal = Memory(write(tmp_path, {"a/agent.txt": "", "a/n.md": note("k", body=written)})).remember(claim)
    assert proposal.action == action
    assert ("negated" in proposal.reason) == (action == "UPDATE" and "Sundays, not" not in claim)


THAW = "Thaw food on the shelf, never on the counter."
BURRS = "Never wash the burrs, because they rust. Empty the hopper."


@pytest.mark.parametrize(
    ("written", "claim", "difference"),
    [
        (THAW, "Thaw food on the shelf", "its sentence also has a negation, `counter`"),
        (THAW, "Thaw food on the counter", "only one of the two is negated"),
        (THAW, "Never thaw food on the shelf", "only one of the two is negated"),
        (BURRS, "The burrs rust", "its sentence also has a negation, `wash`, `because`, `they`"),
        (BURRS, "Wash the hopper", "has them in different sentences"),
        (BURRS, "Never empty the hopper", "only one of the two is negated"),
        ("Cats are allowed, and dogs are not.", "Dogs are allowed", "only one of the two is negated"),
        ("Deploy at noon. Never deploy at night.", "Never deploy", "its sentence also has `night`"),
    ],
)
def test_a_negation_counts_only_where_it_bears_on_the_claim(tmp_path, written, claim, difference):
    proposal = Memory(write(tmp_path, {"a/agent.txt": "", "a/n.md": note("k", body=written)})).remember(claim)
    assert (proposal.action, proposal.reason.partition(", but ")[2]) == ("UPDATE", difference)


DOSE = "Adults take 2 tablets of the blue medicine with water every 8 hours after their meals."


@pytest.mark.parametrize(
    ("written", "claim"),
    [
        (DOSE, DOSE.replace("2 tablets", "8 tablets")),
        (DOSE, DOSE.replace("2 tablets", "8 tablets").replace("8 hours", "2 hours")),
        (DOSE, DOSE.replace("after", "before")),
        (DOSE, DOSE.replace("blue", "green")),
        (DOSE, DOSE.replace("Adults take", "Adults may take")),
        (DOSE, DOSE + " Children too."),
        ("We open and close the shop together.", "We open"),
        ("We open because people ask.", "We open"),
        ("We open:\n\n- on Mondays\n- on Fridays", "We open"),
        ("Kitchen staff and managers may sign.", "Kitchen staff"),
        ("Dogs are allowed in the yard. Smoking is forbidden.", "Dogs are forbidden in the yard"),
        ("Cats are allowed, and dogs are forbidden.", "Cats are forbidden"),
        ("Smoking in the yard is not allowed.", "Smoking in the yard"),
        ("Keep the freezer at -18 degrees.", "Keep the freezer at 18 degrees"),
        ("A refill costs 2.50 euros.", "A refill costs 50.2 euros"),
        ("Alert when disk use is > 90%.", "Alert when disk use is < 90%"),
        ("Alice approves the expenses of Bob.", "Bob approves the expenses of Alice"),
        ("Visitors need a badge or an escort.", "Visitors need a badge and an escort"),
        ("Adultos tomam 2 comprimidos antes do almoço.", "Adultos tomam 3 comprimidos antes do almoço"),
    ],
)
def test_a_claim_that_adds_anything_is_an_update(tmp_path, written, claim):
    memory = Memory(write(tmp_path, {"a/agent.txt": "", "a/n.md": note("k", body=written)}))
    assert (memory.remember(claim).action, memory.remember(written).action) == ("UPDATE", "NOOP")


@pytest.mark.parametrize(
    ("written", "claim"),
    [
        ("Put 18 g in the basket and stop at 36 g.", "put 18 g in a basket"),
        ("We close early on Fridays because the cook leaves.", "We close early on Fridays"),
        ("Dogs are allowed, and cats are forbidden.", "Dogs are allowed"),
        ("Dogs are allowed; cats are forbidden.", "Cats are forbidden"),
        ("On Fridays, we **close** the `kitchen` early.", "We close the kitchen early on Fridays"),
        ("| Drink | Price |\n| Flat white | 3.50 |", "A flat white is 3.50"),
    ],
)
def test_a_claim_that_only_repeats_is_a_noop(tmp_path, written, claim):
    memory = Memory(write(tmp_path, {"a/agent.txt": "", "a/n.md": note("k", body=written)}))
    assert memory.remember(claim).action == "NOOP"


@pytest.mark.parametrize(
    ("written", "claim", "left_out"),
    [
        ("Dogs are allowed on weekdays.", "Dogs are allowed", "weekdays"),
        ("On weekdays, we allow dogs.", "We allow dogs", "weekdays"),
        ("Trained dogs are allowed.", "Dogs are allowed", "trained"),
        ("Dogs are allowed (on weekdays).", "Dogs are allowed", "weekdays"),
        ("Dogs are allowed; only on weekdays.", "Dogs are allowed", "weekdays"),
        (
            "Visitors enter if they have a badge and an escort.",
            "Visitors enter if they have a badge",
            "escort",
        ),
        ("Never drink and drive.", "Never drink", "drive"),
        ("Cães são permitidos aos sábados.", "Cães são permitidos", "sabados"),
        (DOSE, "adults take 2 tablets with water", "hours"),
    ],
)
def test_a_claim_that_drops_a_qualifier_is_an_update_that_names_it(tmp_path, written, claim, left_out):
    proposal = Memory(write(tmp_path, {"a/agent.txt": "", "a/n.md": note("k", body=written)})).remember(claim)
    assert proposal.action == "UPDATE"
    assert f"`{left_out}`" in proposal.reason
