from types import SimpleNamespace

from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.suggest.moves import MORE_KEYS, Move
from kbcheck.suggest.search.verify import Verifier
from kbcheck.suggest.trial.effect import Effects
from kbcheck.suggest.trial.wordings import Wordings
from tests.support import note


def test_a_note_weakened_by_narrower_leads_costs_only_the_keys_that_share_its_words(fleet_of):
    notes = {name: note(name, title=name, pad=12) for name in ("invoice", "refund", "parking")}
    fleet = fleet_of({"a/agent.txt": "", **{f"a/{name}.md": text for name, text in notes.items()}})
    view = FleetView(fleet)
    # No probe turns to another note here, so nothing but the note's name tells what to blame.
    verdict = SimpleNamespace(regressions=[SimpleNamespace(kind="weakened", subject="", note="a/invoice.md")])
    effects, wordings = Effects(fleet, view.index, []), Wordings(view.index, fleet.paths)
    verifier = Verifier(view, effects, wordings, lambda _: verdict, LintRequest())
    rival = Move("a/refund.md", None, "invoice", MORE_KEYS, "")
    unrelated = Move("a/parking.md", None, "garage", MORE_KEYS, "")
    assert list(verifier.faults([rival, unrelated])) == [rival]
