"""The keys that a thin or keyless note is given."""

import random

import pytest

from tests.fix.fleets import (
    IN_FRONT_MATTER,
    LEDGER,
    PROSE,
    TOKENS,
    added,
    fleet,
    page,
    reasons,
    site,
    steps,
    suggested,
    top_of,
)
from tests.support import note, spawn, write


def test_a_note_without_keys_gets_a_full_line_from_its_own_words(cli, tmp_path):
    write(tmp_path, fleet(a=f"# Coffee grinder\n\n{PROSE}\n"))
    shown = cli("--fix-suggest", cwd=tmp_path)
    assert shown.code == 1
    assert "no gold file" in shown.out
    assert {"coffee grinder", "hopper", "calibrating the burrs", "burr"} <= {
        new for _, new in steps(suggested(cli), "E02")
    }
    assert cli("--fix-suggest", "--apply").code == 0
    assert suggested(cli)["suggestions"] == []


def test_a_page_with_enough_to_say_gets_a_full_first_line_in_its_front_matter(cli, tmp_path):
    write(tmp_path, site(a=page("The ledger", LEDGER)))
    keys = added(suggested(cli, "--apply", cwd=tmp_path), "E02")
    assert {"ledger", "ledger export", "ledger reconciliation", "bank statement"} <= keys
    assert (tmp_path / "a.md").read_text().startswith("---\ntitle: The ledger\nkeywords: ledger")
    assert cli().code == 0


def test_one_note_in_another_language_gets_none_of_its_small_words(cli, tmp_path):
    french = """# Télétravail

Chaque salarié peut travailler à domicile deux jours par semaine. Le responsable donne son accord pour les
déplacements. Une indemnité forfaitaire couvre le chauffage et les abonnements. Elle ne vaut pas pour
les congés. En cas de panne, prévenez le service informatique, qui
fournit un écran dans la journée.
"""
    english = {f"n{n}": note(f"own{n}", pad=12, body=f"{LEDGER}\n\n{TOKENS}") for n in range(3)}
    result = suggested(cli, cwd=write(tmp_path, fleet(a=french, **english)))
    keys = added(result, "E02") - {None}
    assert "télétravail" in keys
    assert not {"les", "pas", "elle", "dans", "pour", "qui"} & set(" ".join(keys).split())


def test_the_suggestions_do_not_depend_on_the_hash_seed(tmp_path):
    write(
        tmp_path,
        fleet(a=f"# Coffee grinder\n\n{PROSE}\n", b=f"# Ledger\n\n{LEDGER}\n", c=note("key", body=TOKENS)),
    )
    runs = {spawn("--fix-suggest", cwd=tmp_path, env={"PYTHONHASHSEED": seed}).out for seed in "123"}
    (shown,) = runs
    assert "ledger export" in shown


@pytest.mark.parametrize("keys", ["", "**Search for:** `parcel`\n\n"])
def test_a_short_note_gets_a_short_line_with_its_suppression(cli, tmp_path, keys):
    text = f"# Parcels\n\n{keys}Whoever signs on behalf of the shop puts a colour sticker on the parcel.\n"
    result = suggested(cli, "--apply", cwd=write(tmp_path, fleet(a=text)))
    (suggestion,) = result["suggestions"]
    new = {step["new"] for step in suggestion["steps"]}
    assert "colour sticker" in new
    assert not new & {"whoever", "behalf", "colour"}
    assert "<!-- kbcheck-disable-file W06 -- " in (tmp_path / "a.md").read_text()
    assert cli("--format", "json").json["findings"] == []


def test_a_page_in_toml_gets_its_keys_and_its_comment_in_the_front_matter(cli, tmp_path):
    write(tmp_path, site(a=f'+++\ntitle = "Access tokens"\n+++\n\n{TOKENS}\n'))
    assert "token rotation" in added(suggested(cli, "--apply", cwd=tmp_path), "E02")
    assert (tmp_path / "a.md").read_text().endswith(f"+++\n\n{TOKENS}\n")
    assert "cactus" not in (tmp_path / "a.md").read_text().split("+++")[1]
    assert cli().code == 0


def test_a_note_with_nothing_to_say_is_given_the_reason(cli, tmp_path):
    result = suggested(cli, cwd=write(tmp_path, fleet(a="# The\n\nIt is so.\n")))
    assert result["suggestions"] == []
    assert "no further word or phrase" in reasons(result)["E02", ""]


def test_a_title_word_that_draws_other_notes_questions_is_pointed_out(cli, tmp_path):
    others = {
        f"n{n}": note(f"own{n}", pad=30, body=f"The customer pays{n}. A customer waits.") for n in range(9)
    }
    notes = {**fleet(**others), "customer-parking.md": note("lot", title="Customer parking", pad=30)}
    assert (
        "9 other notes use that word"
        in reasons(suggested(cli, cwd=write(tmp_path, notes)))["title", "customer"]
    )


def test_the_baseline_hides_nothing_from_the_suggester(cli, repo):
    repo.commit(fleet(a=note("moinho", title="Coffee grinder", body=PROSE)))
    assert cli("--write-baseline", cwd=repo).code == 0
    assert "hopper" in added(suggested(cli), "W06")
    assert cli("--fix-suggest").code == 0


def test_where_no_note_has_keys_all_get_some_though_the_config_asks_for_none(cli, tmp_path):
    notes = {"a.md": f"# Coffee grinder\n\n{PROSE}\n", "b.md": f"# Ledger\n\n{LEDGER}\n"}
    write(tmp_path, {**notes, ".kbcheck.yaml": "ignore: [E02, W06]\n"})
    assert suggested(cli, "--ignore", "E02", cwd=tmp_path)["suggestions"] == []
    assert {"hopper", "ledger export"} <= added(suggested(cli, "--apply"), "E02")
    write(tmp_path, {"c.md": f"# Tokens\n\n{TOKENS}\n"})
    shown = cli("--fix-suggest")
    assert "c.md" not in shown.out
    assert "--extend-select E02" in shown.err


ODD_WORDS = """multi-stage sign-on C# 3.5 café não İstanbul ß 漢字 **bold** `code` [link](x.md)
- — To to the a of is"""


@pytest.mark.parametrize("seed", range(8))
def test_on_any_prose_no_wording_is_lost_no_warning_raised_and_the_gate_passes(cli, repo, seed):
    chance = random.Random(seed)
    vocabulary = f"{PROSE} {TOKENS} {LEDGER} {ODD_WORDS}".replace("#", "").split()
    plain = [word for word in vocabulary if word.isalpha()]
    files, wordings = dict(IN_FRONT_MATTER) if seed % 2 else {}, []
    for number in range(5):
        words = chance.sample(vocabulary, chance.choice([2, 30, 90]))
        blocks = (
            chance.choice(["", "", "## ", "- "]) + " ".join(chance.choices(words, k=9)) for _ in range(25)
        )
        title, body = " ".join(chance.sample(plain, 2)), "\n\n".join(blocks)
        keys = [" ".join(chance.sample(plain, chance.randint(1, 2))) for _ in range(number * 2)]
        text = note(*keys, title=title, body=body) if keys else f"# {title}\n\n{body}\n"
        files[f"n{number}.md"] = page(title, body, ", ".join(keys)) if seed % 2 else text
        wordings += [(key, f"n{number}.md") for key in keys]
    repo.commit(files)

    def state():
        found = cli("--format", "json", cwd=repo).json["findings"]
        working = {(key, name) for key, name in wordings if top_of(cli, key) == name}
        return {(one["code"], one["path"], one["key"]) for one in found}, working

    findings, working = state()
    result = suggested(cli, "--apply")
    assert result["written"]
    assert all(one["effect"]["gained"] >= one["effect"]["lost"] for one in result["suggestions"])
    findings_after, working_after = state()
    assert findings_after <= findings
    assert working <= working_after
    assert cli("gate").code == 0
    assert suggested(cli)["suggestions"] == []


def test_an_everyday_word_goes_to_four_notes_at_most(cli, tmp_path):
    body = "Send the receipt to the supplier. The permission has a due date. Keep the permission."
    notes = {f"n{n}": note(f"own{n}", title=f"Topic{n}", body=body) for n in range(8)}
    others = {f"o{n}": note(f"other{n}", title=f"Other{n}", pad=12) for n in range(80)}
    result = suggested(cli, cwd=write(tmp_path, fleet(**notes, **others)))
    keys = [new for _, new in steps(result, "W06")]
    assert keys.count("permission") == 4 < keys.count("supplier")


@pytest.mark.parametrize("section", ["_index.md", "blog/_index.pt.md"])
def test_a_zola_section_is_given_no_taxonomies(cli, tmp_path, section):
    text = f'+++\ntitle = "Coffee grinder"\n+++\n\n{PROSE}\n'
    write(tmp_path, {".kbcheck.yaml": "keys-from: [taxonomies.tags]\n", section: text, "grinder.md": text})
    assert [one["path"] for one in cli("--format", "json", cwd=tmp_path).json["findings"]] == ["grinder.md"]


def test_first_keys_go_under_a_title_that_is_underlined(cli, tmp_path):
    write(tmp_path, fleet(a=f"Coffee grinder\n==============\n\n{PROSE}\n"))
    cli("--fix-suggest", "--apply", cwd=tmp_path)
    assert (tmp_path / "a.md").read_text().startswith("Coffee grinder\n==============\n\n**Search for:**")
    assert cli().code == 0


def test_after_applying_a_note_that_got_no_keys_is_told_why(cli, tmp_path):
    write(tmp_path, fleet(a="# It\n\n" + "It is what it is, and so it was. " * 5))
    assert "`kbcheck --fix-suggest` offers" in cli(cwd=tmp_path).out
    shown = cli("--fix-suggest", "--apply").out
    assert "silence E02" in shown
    assert "`kbcheck --fix-suggest` offers" not in shown


def test_unread_keys_are_not_moved_in_a_note_that_refuses_suggestions(cli, tmp_path):
    text = "# Mill\n\n{}\n\n## Use\n\n**Search for:** `hopper`, `burrs`\n"
    write(tmp_path, fleet(a=text.format(""), b=text.format("<!-- kbcheck-disable-file suggest -->")))
    assert {one["path"] for one in suggested(cli, cwd=tmp_path)["suggestions"]} == {"a.md"}


def test_after_applying_the_baseline_is_spoken_of_once(cli, tmp_path):
    write(tmp_path, fleet(a=note("how to", "what is", "moinho", pad=12)))
    cli("--write-baseline", cwd=tmp_path)
    write(tmp_path, fleet(a=note("how to", "moinho", pad=12)))
    assert cli("--fix-suggest", "--apply").err.count("no longer needed") == 1


def test_a_pages_first_tags_are_single_words(cli, tmp_path):
    write(tmp_path, {".kbcheck.yaml": "keys-from: [tags]\n", "a.md": f"# Coffee grinder\n\n{PROSE}\n"})
    tags = {new for _, new in steps(suggested(cli, cwd=tmp_path), "E02") if new}
    assert "grinder" in tags
    assert not [tag for tag in tags if " " in tag]


def test_a_real_base_with_full_lines_gets_suggestions_once(cli, data_set):
    base = data_set("ulpia-decisions") / "decisions"
    first, second = (cli("--fix-suggest", "--apply", "--format=json", cwd=base) for _ in range(2))
    assert len(first.json["suggestions"]) >= 10
    assert second.json["suggestions"] == []


def test_a_site_with_no_config_is_given_no_line_that_readers_would_see(cli, tmp_path):
    write(tmp_path, {"mkdocs.yml": "site_name: Cafe\n", "docs/grinder.md": f"# Grinder\n\n{PROSE}\n"})
    done = cli("--fix-suggest", "--apply", cwd=tmp_path)
    assert "Search for:" not in (tmp_path / "docs/grinder.md").read_text()
    assert "kbcheck init" in done.out + done.err


def test_a_line_that_passes_gets_no_word_that_other_notes_use_more(cli, tmp_path):
    shared = "## The espresso\n\nPull the espresso. Serve the espresso."
    others = {f"n{at}": note(f"word{at}", pad=30, body=shared if at < 2 else "Plain.") for at in range(8)}
    own = note("moinho", title="Mill", pad=12, body=f"{shared}\n\n{PROSE}")
    offered = added(suggested(cli, "a.md", cwd=write(tmp_path, fleet(a=own, **others))), "more-keys")
    assert offered
    assert "espresso" not in offered
