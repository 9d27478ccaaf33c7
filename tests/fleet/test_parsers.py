import random
import sys

import pytest

from kbcheck.fleet import note_cache as note_cache
from kbcheck.fleet import parsers
from kbcheck.note.parse import parse_note
from tests.index.generated import random_note

FRONT_MATTER = "---\nkeywords: [one, 'two words']\n---\n"


@pytest.fixture
def files(monkeypatch):
    monkeypatch.setattr(note_cache, "PARALLEL_FROM", 50)
    monkeypatch.setattr(parsers, "usable_cores", lambda: 3)
    rng = random.Random(0)
    notes = {f"a/{n:03}.md": FRONT_MATTER * (n % 2) + random_note(rng) for n in range(500)}
    config = "keys-from: [search-for, keywords]\nstopwords: {add: [code]}"
    return notes | {
        "a/agent.txt": "",
        "a/300.md": b"\0\1",
        "a/301.md": "",
        "a/302.md": "",
        ".kbcheck.yaml": config,
    }


def assert_parsed_as_here(fleet, note_ids):
    for note_id in note_ids:
        assert fleet.note(note_id) == parse_note(
            fleet.snapshot.read(fleet.paths[note_id]), fleet.settings.reading
        )


@pytest.mark.parametrize("use_cache", [False, True])
def test_other_processes_parse_as_this_one_does(fleet_of, files, use_cache, tmp_path, monkeypatch):
    fleet = fleet_of(files | {"json.py": "raise SystemExit"}, use_cache=use_cache)
    monkeypatch.chdir(tmp_path / "files")
    assert_parsed_as_here(fleet, fleet.paths)
    assert fleet.note_cache.parsed_elsewhere == 399


def test_notes_may_be_asked_for_in_any_order(fleet_of, files):
    fleet = fleet_of(files)
    note_ids = list(fleet.paths)
    assert_parsed_as_here(fleet, note_ids[:150] + random.Random(1).sample(note_ids, 500))
    assert fleet.note_cache.parsed_elsewhere > 50


@pytest.mark.parametrize("broken", [(sys, "executable", "no-such-python"), (parsers, "_START", "pass")])
def test_a_process_that_fails_costs_only_time(fleet_of, files, monkeypatch, broken):
    monkeypatch.setattr(*broken)
    fleet = fleet_of(files)
    assert_parsed_as_here(fleet, fleet.paths)
    assert fleet.note_cache.parsed_elsewhere == 0
