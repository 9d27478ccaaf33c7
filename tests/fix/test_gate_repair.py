"""A gate that fails already."""

import io

import pytest

from tests.fix.fleets import (
    LEDGER,
    PROSE,
    added,
    fleet,
    steps,
    suggested,
    top_of,
)
from tests.support import note

KEYS = ("hopper", "burrs", "collar", "espresso shot", "dose", "clumps", "tamping", "static", "needle")
LOCKED = "A locked drawer opens with the spare key. Report a locked drawer to the manager."


@pytest.mark.parametrize(
    ("change", "step"),
    [
        ({"b.md": note("tea", "iced tea", "cold brew", pad=12, title="B")}, ("cold brew", None)),
        ({"a.md": note("beans", pad=12)}, (None, "brew")),
        ({"kb-aliases.txt": "cold = tea\nrecipe = padBtea1\n"}, None),
    ],
)
def test_a_failed_gate_gets_the_smallest_edit_that_passes(cli, repo, change, step):
    notes = fleet(a=note("beans", "brew", pad=12), b=note("tea", pad=12, title="B"))
    repo.commit({**notes, "gold.tsv": "cold brew recipe\ta.md\n"})
    repo.write(change)
    assert cli("gate", cwd=repo).code == 1
    (found,) = steps(suggested(cli), "gate")
    assert step in (found, None)
    cli("--fix-suggest", "--apply")
    assert cli("gate").code == 0


def test_a_deleted_line_is_put_back_whole_to_mend_the_gate(cli, repo):
    keyed = note("hopper", "moinho", title="Coffee grinder", pad=14, body=PROSE)
    repo.commit({**fleet(a=keyed), "gold.tsv": "clean the hopper\ta.md\n"})
    repo.write({"a.md": f"# Coffee grinder\n\n{PROSE}\n"})
    assert "with this, the gate passes" in cli("--fix-suggest", "--apply", cwd=repo).out
    assert (repo.path / "a.md").read_text() == keyed


def test_text_that_moved_to_another_note_gets_its_keys_back(cli, repo):
    keyed = note("hopper", title="Coffee grinder", pad=12, body=PROSE)
    repo.commit({**fleet(old=keyed), "gold.tsv": "clean the hopper\told.md\n"})
    files = {"old.md": None, "a.md": f"# Coffee grinder\n\n{PROSE}\n", "gold.tsv": "clean the hopper\ta.md\n"}
    repo.stage(files)
    assert "hopper" in added(suggested(cli, "--apply", cwd=repo), "gate")
    assert cli("gate").code == 0


@pytest.mark.parametrize("config", ["", "ignore: [E02]\n", "ignore: [E02, W06]\n"])
@pytest.mark.parametrize("section", [PROSE, "Brush the hopper, burrs and collar. Static makes clumps."])
def test_a_section_that_moved_gets_only_its_own_keys(cli, repo, config, section):
    moved, staying = {"hopper", "burrs", "collar", "clumps", "static"}, {"ledger", "invoice", "fiscal year"}
    rest = LEDGER if section == PROSE else "The ledger lists each invoice of a fiscal year."
    keyed = note(*sorted(moved | staying), title="Back office", pad=4, body=f"{rest}\n\n{section}")
    repo.commit({**fleet(old=keyed), ".kbcheck.yaml": f"version: 1\n{config}"})
    repo.stage({"old.md": keyed.replace(section, ""), "mill.md": f"# Mill\n\n{section}\n"})
    assert cli("gate", cwd=repo).code == 1
    (repair,) = [one for one in suggested(cli, "--apply")["suggestions"] if one["topic"] == "gate"]
    given = {step["new"]: step["origin"] for step in repair["steps"] if step["path"] == "mill.md"}
    assert all(step["path"] == "mill.md" for step in repair["steps"])
    assert {key for key in given if given[key] == "its text moved here from old.md"} == moved
    assert not given.keys() & staying
    assert cli("gate").code == 0
    assert cli("--format", "json").json["findings"] == []


def steal_with_the_twelfth_key(repo, body):
    repo.commit(
        {**fleet(b=note("till", "cash", title="Till", pad=10, body=body)), "gold.tsv": "locked phone\t-\n"}
    )
    repo.write({"b.md": note("till", "locked", title="Till", pad=10, body=body)})


def test_a_stealing_key_that_cannot_be_spared_is_narrowed(cli, repo):
    steal_with_the_twelfth_key(repo, LOCKED)
    assert steps(suggested(cli, "--apply", cwd=repo), "gate") == [("locked", "locked drawer")]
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


def test_keys_that_were_cut_are_put_back_with_no_gold(cli, repo):
    repo.commit(fleet(a=note("moinho", *KEYS, title="Mill", pad=3, body=PROSE)))
    repo.write({"a.md": note("moinho", title="Mill", pad=3, body=PROSE)})
    assert cli("gate", cwd=repo).code == 1
    assert added(suggested(cli, "--apply"), "gate") == set(KEYS)
    assert cli("gate").code == 0


@pytest.mark.parametrize(
    ("cut_on", "merged_into", "fails"), [("main", "topic", False), ("topic", "main", True)]
)
def test_in_a_merge_keys_are_put_back_only_if_the_gate_fails(cli, repo, cut_on, merged_into, fails):
    repo.commit(fleet(a=note("moinho", *KEYS, title="Mill", pad=3, body=PROSE)))
    repo.git("branch", "topic")
    repo.git("switch", "-q", cut_on)
    repo.commit({"a.md": note("moinho", title="Mill", pad=3, body=PROSE)})
    repo.git("switch", "-q", merged_into)
    repo.git("merge", "-q", "--no-ff", "--no-commit", cut_on)
    assert cli("gate", cwd=repo).code == fails
    assert added(suggested(cli), "gate") == (set(KEYS) if fails else set())


def cut_keys(repo, comment=""):
    repo.commit(fleet(a=note("moinho", *KEYS, title="Mill", pad=3, body=PROSE)))
    repo.write({"a.md": note("moinho", title="Mill", pad=3, body=f"{comment}\n\n{PROSE}")})


def test_a_refused_key_is_not_put_back(cli, repo):
    cut_keys(repo, '<!-- kbcheck-disable-key suggest "hopper" -->')
    assert added(suggested(cli, cwd=repo), "gate") == set(KEYS) - {"hopper"}


def test_a_note_that_refuses_all_suggestions_is_not_repaired_and_that_is_said(cli, repo):
    cut_keys(repo, "<!-- kbcheck-disable-file suggest -->")
    shown = cli("--fix-suggest", cwd=repo)
    assert "Nothing to suggest" in shown.out
    assert "the gate fails" in shown.err
    assert "comment in the note rules it out" in shown.err


def test_taking_too_little_of_a_repair_is_said(cli, repo, monkeypatch):
    cut_keys(repo)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nq\n"))
    assert "the gate fails with what you took" in cli("--fix-suggest", "--interactive", cwd=repo).err


def test_an_alias_that_is_put_back_can_only_be_taken_or_skipped(cli, repo, monkeypatch):
    files = {"kb-aliases.txt": "moedor = moinho\n", "gold.tsv": "moedor\ta.md\n"}
    repo.commit({**fleet(a=note("moinho", pad=30)), **files})
    repo.write({"kb-aliases.txt": ""})
    monkeypatch.setattr("sys.stdin", io.StringIO("x\ne\ny\n"))
    assert "[y,n,a,d,q,?]" in cli("--fix-suggest", "--interactive", cwd=repo).out
    assert (repo.path / "kb-aliases.txt").read_text() == files["kb-aliases.txt"]


BOOKS = ("ledger", "invoice", "fiscal year", "spreadsheet", "audit", "reconciliation", "archive", "tax code")


def test_when_two_bodies_are_swapped_their_keys_move_with_them(cli, repo):
    def notes(first, second):
        return fleet(
            a=note(*KEYS, title="A", pad=4, body=first), b=note(*BOOKS, title="B", pad=4, body=second)
        )

    repo.commit(notes(PROSE, LEDGER))
    repo.write(notes(LEDGER, PROSE))
    shown = cli("--fix-suggest", "--apply", cwd=repo).out
    assert all(part in shown for part in ("in a.md", "in b.md", " 0 lost"))
    assert (top_of(cli, "hopper"), top_of(cli, "invoice")) == ("b.md", "a.md")
    assert "`hopper`" not in (repo.path / "a.md").read_text()
    assert cli("gate").code == cli().code == 0


def test_a_stolen_key_is_not_given_back_and_one_run_is_enough(cli, repo):
    repo.commit(fleet(a=note(*KEYS, title="Mill", pad=3, body=PROSE)))
    body = "Is the hopper full? Ask about parking, vouchers and toilets. The burrs and collar are steel."
    repo.write({"faq.md": note(*KEYS[:6], "parking", title="FAQ", body=body)})
    assert "`kbcheck --fix-suggest faq.md`" in cli("gate", cwd=repo).out
    result = suggested(cli, "--apply", "faq.md")
    removed = {old for old, _ in steps(result, "gate")}
    assert removed
    assert not removed & added(result, "W06")
    assert cli("gate").code == cli().code == 0
    assert suggested(cli, "faq.md")["suggestions"] == []


def test_no_suggestion_is_advised_for_a_copy(cli, repo):
    keyed = note(*KEYS, title="Mill", pad=3, body=PROSE)
    repo.commit(fleet(a=keyed))
    repo.write({"b.md": keyed})
    refusal = cli("gate", cwd=repo)
    assert refusal.code == 1
    assert "--fix-suggest" not in refusal.out


def test_after_a_split_the_old_note_keeps_a_key_that_names_all_of_it(cli, cafe):
    kept, _, moved = (cafe.path / "kitchen/tools/oven.md").read_text().partition("## When it stays cold")
    cafe.write({"kitchen/tools/oven.md": kept, "kitchen/tools/cold.md": f"# When it stays cold{moved}"})
    cli("--fix-suggest", "--apply", cwd=cafe)
    assert (cafe.path / "kitchen/tools/oven.md").read_text() == kept
    assert cli("gate").code == 0


@pytest.mark.parametrize("gold", ["", "where is the sourdough\t{}\n"])
def test_a_merged_note_brings_the_telling_words_of_its_title(cli, repo, gold):
    body = f"{PROSE}\n\nKeep the sourdough away from it."
    books = note(*BOOKS, title="Books", pad=4, body=LEDGER)
    files = fleet(old=note(*KEYS, title="Sourdough", pad=4, body=body), books=books)
    before, after = ({"gold.tsv": gold.format(path)} if gold else {} for path in ("old.md", "books.md"))
    repo.commit(files | before)
    repo.stage({"old.md": None, "books.md": f"{books}\n{body}\n", **after})
    assert "--fix-suggest books.md" in cli("gate", cwd=repo).out
    cli("--fix-suggest", "--apply", "books.md")
    assert top_of(cli, "sourdough") == top_of(cli, "hopper") == "books.md"
    assert cli("gate").code == 0
