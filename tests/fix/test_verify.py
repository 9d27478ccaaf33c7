from types import SimpleNamespace

from kbcheck.fix.choose import Verifier
from kbcheck.fix.result import MORE_KEYS, Move
from kbcheck.fix.trials import ImpactMeter, Wordings
from kbcheck.linting.rule import LintContext
from kbcheck.linting.targets import LintRequest
from tests.support import note


def test_a_note_weakened_by_narrower_leads_costs_only_the_keys_that_share_its_words(fleet_of):
    notes = {name: note(name, title=name, pad=12) for name in ("invoice", "refund", "parking")}
    fleet = fleet_of({"a/agent.txt": "", **{f"a/{name}.md": text for name, text in notes.items()}})
    view = LintContext(fleet)
    # No probe turns to another note here, so nothing but the note's name tells what to blame.
    verdict = SimpleNamespace(regressions=[SimpleNamespace(kind="weakened", subject="", note="a/invoice.md")])
    effects, wordings = ImpactMeter(fleet, view.index, []), Wordings(view.index, fleet.paths)
    verifier = Verifier(view, effects, wordings, lambda _: verdict, LintRequest())
    rival = Move("a/refund.md", None, "invoice", MORE_KEYS, "")
    unrelated = Move("a/parking.md", None, "garage", MORE_KEYS, "")
    assert list(verifier.faults([rival, unrelated])) == [rival]
