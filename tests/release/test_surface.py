"""Things may be added to what commit 89b5c37 released, and never lost."""

import json

import pytest

from tests.release.shop import DATA
from tests.release.surface import REQUIRED, sections

RELEASED = json.loads((DATA / "surface.json").read_text(encoding="utf-8"))


def broken(released, current):
    """What was lost, and what a caller of something released must now supply."""
    lost = {fact for fact in released - current if not fact.endswith(REQUIRED)}
    demands = {fact for fact in current - released if fact.endswith(REQUIRED)}
    return sorted(lost | {fact for fact in demands if _owner(fact) in {"", *released}})


def _owner(demand):
    """The command, function, tool or setting that makes the demand; "" for the Action or the config."""
    return demand.rpartition(":" if ":" in demand else ".")[0]


@pytest.mark.parametrize("section", RELEASED)
def test_nothing_released_is_lost(section, cli, shop):
    assert broken(set(RELEASED[section]), set(sections(cli, shop)[section]())) == []


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        ({"f", "f: a", "f: a is required", "f: b", "g", "g: c is required"}, []),
        ({"f", "f: a"}, []),
        ({"f"}, ["f: a"]),
        ({"f", "f: a", "f: b is required"}, ["f: b is required"]),
        ({"f", "f: a", "input b is required"}, ["input b is required"]),
    ],
)
def test_only_a_loss_or_a_new_demand_breaks_the_release(current, expected):
    assert broken({"f", "f: a", "f: a is required"}, current) == expected
