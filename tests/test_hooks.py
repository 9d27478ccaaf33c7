"""Real commits through the real pre-commit framework."""

import pytest

from tests.precommit import hook_source, install_hooks  # noqa: F401

ALLERGENS = "kitchen/knowledge/allergens.md"
GLUTEN = "does the almond cake have gluten"


@pytest.fixture
def hooked(cafe, install_hooks):  # noqa: F811
    return install_hooks(cafe)


def test_deleting_an_answer_note_is_refused(hooked):
    hooked.git("rm", "-q", "bar/tools/grinder.md")
    refused = hooked.try_commit()
    assert refused.code == 1
    assert "the grinder is jammed, what now" in refused.out
