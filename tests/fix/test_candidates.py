from kbcheck.fix.candidates import Corpus, candidates_of
from kbcheck.progress import untracked
from tests.support import note


def test_a_phrase_from_the_fleets_template_is_no_candidate(fleet_of):
    shared = "Fill in the escalation form. The escalation form is required."
    files = {f"a/n{n}.md": note(f"key{n}", title=f"Topic{n}", body=shared) for n in range(30)}
    own = note("boiler", title="Boiler", body=f"{shared} Check the pressure valve. The pressure valve leaks.")
    fleet = fleet_of({"a/agent.txt": "", "a/boiler.md": own, **files})
    terms = {one.term for one in candidates_of(Corpus(fleet, ["a/boiler.md"], untracked), "a/boiler.md")}
    assert "pressure valve" in terms
    assert "escalation form" not in terms
