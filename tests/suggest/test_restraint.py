"""What a suggestion must leave alone, and what is said when there is none."""

import pytest

from tests.suggest.test_planning import PROSE, fleet, steps, suggested
from tests.support import note, write

LOCKED = "A locked drawer opens with the spare key. Report a locked drawer to the manager."


def vault_note(field, *entries):
    listed = "".join(f"  - {entry}\n" for entry in (*entries, *(f"filler{n}" for n in range(12))))
    return f"---\n{field}:\n{listed}---\n# Guides\n\nSome prose.\n"


@pytest.mark.parametrize("field", ["aliases", "tags", "Aliases"])
@pytest.mark.parametrize("flags", [["--fix"], ["--fix-suggest", "--apply", "--allow-trades"]])
def test_linked_entries_stay_but_for_an_exact_duplicate(cli, tmp_path, field, flags):
    kept = ("How To/How Tos", "how to", "no refund", "Backup", "backup", "weather")
    files = {
        "a.md": vault_note(field, *kept, "backup"),
        ".kbcheck.yaml": f"keys-from: [{field.lower()}]\n",
        "gold.tsv": "weather today\t-\nweather in lisbon\t-\n",
    }
    cli(*flags, cwd=write(tmp_path, files))
    assert (tmp_path / "a.md").read_text() == vault_note(field, *kept)


def test_an_alias_that_fails_the_gate_is_named_and_not_removed(cli, repo):
    files = {".kbcheck.yaml": "keys-from: [search-for, aliases]\n", "gold.tsv": "weather today\t-\n"}
    repo.commit({**fleet(a=vault_note("aliases")), **files})
    repo.write({"a.md": vault_note("aliases", "weather")})
    assert "`weather` is to blame" in cli("--fix-suggest", "--apply", cwd=repo).err
    assert "- weather\n" in (repo.path / "a.md").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [("carry over", "carryover"), ("over 18", "above 18")],
)
def test_over_is_a_comparison_only_before_an_amount(cli, tmp_path, old, new):
    result = suggested(cli, cwd=write(tmp_path, fleet(a=note(old, pad=12))))
    assert steps(result, "W07") + steps(result, "K02") == [(old, new)]


@pytest.mark.parametrize(
    "key",
    ["game over", "go under", "under review", "look after", "first aid", "new york", "say no", "sim ou não"],
)
def test_no_word_is_swapped_inside_a_fixed_expression(cli, tmp_path, key):
    assert suggested(cli, cwd=write(tmp_path, fleet(a=note(key, pad=12))))["suggestions"] == []


def test_a_synonym_is_used_where_the_note_says_it(cli, tmp_path):
    text = note("long context", pad=12, body="A lengthy context costs more to read.")
    assert steps(suggested(cli, cwd=write(tmp_path, fleet(a=text))), "W07") == [
        ("long context", "lengthy context")
    ]


def steal_with_the_twelfth_key(repo, body):
    repo.commit(
        {**fleet(b=note("till", "cash", title="Till", pad=10, body=body)), "gold.tsv": "locked phone\t-\n"}
    )
    repo.write({"b.md": note("till", "locked", title="Till", pad=10, body=body)})


@pytest.mark.parametrize("topic", ["gate", "stray-key"])
def test_a_stealing_key_that_cannot_be_spared_is_narrowed(cli, repo, topic):
    steal_with_the_twelfth_key(repo, LOCKED)
    if topic != "gate":
        repo.commit()
    assert steps(suggested(cli, "--apply", cwd=repo), topic) == [("locked", "locked drawer")]
    assert cli("gate").code == 0
    assert cli("--format", "json").json["findings"] == []


def test_with_no_phrase_to_narrow_to_the_obstacle_is_named(cli, repo):
    steal_with_the_twelfth_key(repo, "Some prose.")
    assert "removing `locked` would pass it, but raises W06 in b.md" in cli("--fix-suggest", cwd=repo).err


@pytest.mark.parametrize("pad", [11, 12])
def test_a_pending_acceptance_is_not_undone(cli, repo, pad):
    keyed = note("beans", "hopper", pad=pad - 1, body=PROSE)
    repo.commit({**fleet(a=keyed), "gold.tsv": "fill the hopper\ta.md\n"})
    repo.write({"a.md": keyed.replace("`hopper`, ", "")})
    assert cli("gate", "--accept", "--reason", "it moved", cwd=repo).code == 0
    repo.git("add", "-A")
    assert suggested(cli)["fleets"][0]["effect"]["gained"] == 0
    repo.commit()
    assert suggested(cli)["fleets"][0]["effect"]["gained"] == 1


def test_findings_in_the_baseline_are_said_to_be_left_out(cli, repo):
    repo.commit(fleet(a=note("the backup", pad=12)))
    assert cli("--write-baseline", cwd=repo).code == 0
    assert (
        "Nothing to suggest.\nLeft out: 1 finding in the baseline. Add --no-baseline"
        in cli("--fix-suggest").out
    )
    shown = cli("--fix-suggest", "--no-baseline").out
    assert "Left out" not in shown
    assert "1 suggestion. Add --apply to write it," in shown
    assert "sentences: 0 gained, 0 lost, overlap the same" in shown


@pytest.mark.parametrize(
    ("body", "gold", "is_trade"),
    [
        ("Short.", "unrelated\tother.md\n", False),
        (PROSE, "coffee grinder repair shop\t-\n", False),
        (PROSE, "coffee grinder repair shop\t-\nmy coffee grinder\ta.md\nour coffee grinder\ta.md\n", True),
    ],
)
def test_trades_are_pointed_to_only_where_they_give_more(cli, tmp_path, body, gold, is_trade):
    write(tmp_path, {**fleet(a=f"# Coffee grinder\n\n{body}\n"), "gold.tsv": gold})
    said = cli("--fix-suggest", cwd=tmp_path).err
    assert "no keys for a.md" in said
    assert ("--allow-trades" in said) == is_trade == bool(suggested(cli, "--allow-trades")["suggestions"])


def test_an_everyday_word_on_a_line_with_none_to_spare_gives_way_to_a_key_from_the_note(cli, tmp_path):
    things = ("beans", "decaf", "syrup", "lids", "napkins", "straws", "sugar", "cups", "filters", "cocoa")
    asking = "\n".join(f"- how do i reorder {thing}?" for thing in things)
    write(tmp_path, fleet(a=note("time", pad=11, body=asking)))
    assert steps(suggested(cli, "--apply", cwd=tmp_path), "stray-key") == [("time", "reorder")]
    assert cli().code == 0
