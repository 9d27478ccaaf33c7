"""The keys that a thin or keyless note is given."""

import random
import shutil

import pytest

from tests.suggest.test_planning import PROSE, fleet, steps, suggested
from tests.support import note, spawn, write

IN_FRONT_MATTER = {".kbcheck.yaml": "keys-from: [keywords]\n"}
TOKENS = """Access tokens replace passwords. An access token has a scope and an expiry date.

## Token rotation

To revoke a token, open the console. Token rotation is automatic, and a rotated token stays valid for a day.
Our colleague keeps a cactus on the windowsill, and each leaked token triggers an alert."""
LEDGER = """The ledger records each invoice. A ledger entry has an invoice number and a tax code.

## Ledger export

The ledger export is a spreadsheet. To export the ledger, pick a fiscal year. A ledger export lists each
ledger entry, with its invoice number.

## Ledger reconciliation

Ledger reconciliation compares the ledger balance with the bank statement. The ledger balance and the bank
statement must agree. To reconcile the ledger, import the bank statement.

## Ledger archive

The ledger archive holds each fiscal year. A ledger audit reads the ledger archive and the ledger history.

## Ledger permissions

A ledger owner grants ledger permissions. The ledger owner can order a ledger audit."""


def page(title, body, keywords=""):
    return f"---\ntitle: {title}\n{f'keywords: {keywords}{chr(10)}' if keywords else ''}---\n\n{body}\n"


def site(**pages):
    other = page("Other", "Some prose.", ", ".join(f"filler{n}" for n in range(12)))
    return {**IN_FRONT_MATTER, "other.md": other, **{f"{name}.md": text for name, text in pages.items()}}


def added(result, topic):
    return {new for _, new in steps(result, topic)}


def findings(cli):
    return {
        (one["code"], one["path"], one["key"]) for one in cli("--info", "--format", "json").json["findings"]
    }


def test_a_page_with_enough_to_say_gets_a_full_first_line_in_its_front_matter(cli, tmp_path):
    write(tmp_path, site(a=page("The ledger", LEDGER)))
    keys = added(suggested(cli, "--apply", cwd=tmp_path), "E02")
    assert {"ledger", "ledger export", "ledger reconciliation", "bank statement"} <= keys
    assert (tmp_path / "a.md").read_text().startswith("---\ntitle: The ledger\nkeywords: ledger")
    assert cli().code == 0


@pytest.mark.parametrize("by_config", [False, True])
def test_a_first_line_under_the_minimum_is_given_only_on_request(cli, tmp_path, by_config):
    write(tmp_path, site(a=page("Access tokens", TOKENS)))
    refused = cli("--fix-suggest", cwd=tmp_path)
    assert refused.out.startswith("Nothing to suggest")
    assert "no keys for a.md: fewer than 12 telling words" in refused.err
    assert "`--ignore W06`" in refused.err
    if by_config:
        write(tmp_path, {".kbcheck.yaml": "keys-from: [keywords]\nignore: [W06]\n"})
    flags = [] if by_config else ["--ignore", "thin-keyword-line"]
    keys = added(suggested(cli, "--apply", *flags), "E02")
    assert {"access token", "token rotation"} <= keys
    assert not {"cactus", "windowsill", "colleague"} & keys
    assert cli(*flags).code == 0
    assert suggested(cli, *flags)["suggestions"] == []


def test_ignoring_the_minimum_takes_no_line_below_it(cli, tmp_path):
    gold = "weather today\t-\nweather in lisbon\t-\n"
    write(tmp_path, {**fleet(a=note("espresso", "weather", pad=10)), "gold.tsv": gold})
    assert suggested(cli, "--ignore", "W06", cwd=tmp_path)["suggestions"] == []


def test_front_matter_gets_only_what_the_page_dwells_on(cli, tmp_path):
    published = write(tmp_path / "site", site(a=page("Access tokens", TOKENS, "credentials")))
    lined = write(tmp_path / "fleet", fleet(a=note("credentials", title="Access tokens", body=TOKENS)))
    few, many = (added(suggested(cli, cwd=root), "W06") for root in (published, lined))
    assert {"token rotation"} < few < many
    assert all("token" in key for key in few)
    assert len(many) == 11


def test_words_that_a_note_merely_has_are_added_only_to_mend_the_line(cli, tmp_path):
    write(
        tmp_path,
        fleet(a=note("kettle", title="Kettle", body="Our colleague left a blanket near the ladder.")),
    )
    assert "blanket" not in added(suggested(cli, cwd=tmp_path), "W06")
    write(
        tmp_path,
        fleet(a=note("kettle", title="Kettle", body="Our colleague left a blanket near the ladder.", pad=8)),
    )
    assert added(suggested(cli), "W06") == {"colleague", "blanket", "ladder"}


def test_a_links_text_is_another_pages_subject(cli, tmp_path):
    body = "\n\n".join(
        f"Read about the [{name} cluster](x.md) {when}."
        for when in ("now", "later")
        for name in ("kafka", "redis")
    )
    write(tmp_path, site(a=page("Sample clusters", body)))
    assert added(suggested(cli, "--ignore", "W06", cwd=tmp_path), "E02") == {"sample clusters", "clusters"}


def test_each_note_left_without_keys_is_given_its_own_reason(cli, tmp_path):
    pages = site(a=page("Access tokens", TOKENS), b=page("Overview", "See below."))
    said = cli("--fix-suggest", cwd=write(tmp_path, pages)).err
    assert "no keys for a.md: fewer than 12" in said
    assert "no keys for b.md: its text has no telling key that it would win" in said


def test_a_title_that_would_take_another_pages_key_is_said_to(cli, tmp_path):
    keys = ", ".join(["kettle boiler", *(f"spare{n}" for n in range(11))])
    pages = site(
        a=page("Kettle boiler descaling", "A kettle boiler descaling takes a while."), b=page("B", "B.", keys)
    )
    pages["kettle-boiler.md"] = pages.pop("a.md").replace("---\n\n", "description: kettle boiler\n---\n\n")
    shown = cli("--fix-suggest", "--ignore", "W06", cwd=write(tmp_path, pages))
    assert "would take or weaken another note's key" in shown.err


def test_a_first_line_in_front_matter_is_held_to_more_whatever_else_is_read(cli, tmp_path):
    files = {**site(a=page("Access tokens", TOKENS)), ".kbcheck.yaml": "keys-from: [search-for, keywords]\n"}
    assert suggested(cli, cwd=write(tmp_path, files))["suggestions"] == []


@pytest.mark.parametrize("top", ['+++\ntitle = "Ledger"\n+++', '{\n"title": "Ledger"\n}'])
@pytest.mark.parametrize("config", [{}, IN_FRONT_MATTER])
def test_nothing_is_put_above_front_matter_in_toml_or_json(cli, tmp_path, top, config):
    write(tmp_path, {**site(a=f"{top}\n\n{LEDGER}\n"), ".kbcheck.yaml": "", **config})
    shown = cli("--fix-suggest", "--apply", "--ignore", "W06", "a.md", cwd=tmp_path)
    assert "no keys for a.md: only front matter in YAML" in shown.err
    assert (tmp_path / "a.md").read_text() == f"{top}\n\n{LEDGER}\n"


def test_one_note_in_another_language_gets_none_of_its_small_words(cli, tmp_path):
    french = """# Télétravail

Chaque salarié peut travailler à domicile deux jours par semaine. Le responsable donne son accord pour les
déplacements. Une indemnité forfaitaire couvre le chauffage et les abonnements. Elle ne vaut pas pour
les congés. En cas de panne, prévenez le service informatique, qui
fournit un écran dans la journée.
"""
    english = {f"n{n}": note(f"own{n}", pad=12, body=f"{LEDGER}\n\n{TOKENS}") for n in range(3)}
    result = suggested(cli, cwd=write(tmp_path, fleet(a=french, **english)))
    keys = added(result, "E02")
    assert "télétravail" in keys
    assert not {"les", "pas", "elle", "cas", "dans", "pour", "qui"} & set(" ".join(keys).split())


def test_the_suggestions_do_not_depend_on_the_hash_seed(tmp_path):
    write(
        tmp_path,
        fleet(a=f"# Coffee grinder\n\n{PROSE}\n", b=f"# Ledger\n\n{LEDGER}\n", c=note("key", body=TOKENS)),
    )
    runs = {spawn("--fix-suggest", cwd=tmp_path, env={"PYTHONHASHSEED": seed}).out for seed in "123"}
    (shown,) = runs
    assert "ledger export" in shown


ODD_WORDS = """multi-stage sign-on C# 3.5 café não İstanbul ß 漢字 **bold** `code` [link](x.md)
- — To to the a of is"""


@pytest.mark.parametrize("seed", range(12))
def test_on_any_prose_the_keys_raise_no_finding_and_a_second_run_adds_none(cli, tmp_path, seed):
    chance = random.Random(seed)
    vocabulary = f"{PROSE} {TOKENS} {LEDGER} {ODD_WORDS}".replace("#", "").split()

    def text(words, most):
        return " ".join(chance.choices(words, k=chance.randint(1, most)))

    files = dict(IN_FRONT_MATTER) if seed % 2 else {}
    for number in range(4):
        words = chance.sample(vocabulary, chance.choice([2, 30, 90]))
        title, key = (
            text([word for word in words if word[0].isalpha()] or ["Odd"], 3).replace(":", ""),
            f"own{number}",
        )
        body = "\n\n".join(f"{chance.choice(['', '', '## ', '- '])}{text(words, 14)}" for _ in range(25))
        if seed % 2:
            files[f"n{number}.md"] = page(title, body, key * (number % 2))
        else:
            files[f"n{number}.md"] = (
                note(key, title=title, body=body) if number % 2 else f"# {title}\n\n{body}\n"
            )
    cli("--help", cwd=write(tmp_path, files))
    before = findings(cli)
    assert suggested(cli, "--apply")["written"]
    assert {one for one in findings(cli) - before if one[0] != "K06"} == set()
    assert suggested(cli)["suggestions"] == []


def test_real_pages_without_keys_get_lines_that_are_sound_together(cli, docker_docs, tmp_path):
    for folder in ("manuals/build/cache", "guides/docker-scout", "reference/cli/docker/plugin"):
        shutil.copytree(docker_docs / "content" / folder, tmp_path / folder)
    cli("--help", cwd=write(tmp_path, IN_FRONT_MATTER))
    keyless = {path for code, path, _ in findings(cli) if code == "E02"}
    result = suggested(cli, "--apply", "--ignore", "W06")
    assert "docker plugin install" in added(result, "E02")
    assert 2 * len({path for code, path, _ in findings(cli) if code == "E02"}) < len(keyless)


@pytest.mark.parametrize("flags", [[], ["--ignore", "W06"], ["--allow-trades"]])
@pytest.mark.parametrize("base", ["home", "kitchen_and_dining", "work"])
def test_real_questions_with_and_without_keys_settle_in_one_run(cli, clinc150, tmp_path, base, flags):
    chance, rows = random.Random(base), (clinc150 / "gold.tsv").read_text("utf-8").splitlines(True)
    files = {f"{base}/agent.txt": (clinc150 / base / "agent.txt").read_text("utf-8"), "gold.tsv": ""}
    for path in sorted((clinc150 / base).rglob("*.md"))[:5]:
        name, lines = path.relative_to(clinc150).as_posix(), path.read_text("utf-8").splitlines(True)
        is_keyless = chance.random() < 0.6
        files[name] = "".join(line for line in lines if not (is_keyless and "Search for" in line))
        # With five rows, a word of Zipf 4 is charged exactly what a move must be worth.
        files["gold.tsv"] += "".join([row for row in rows if row.endswith(f"\t{name}\n")][:5])
    assert suggested(cli, "--apply", *flags, cwd=write(tmp_path, files))["written"]
    assert suggested(cli, *flags)["suggestions"] == []
