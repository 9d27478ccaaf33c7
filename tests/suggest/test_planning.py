import re
import shutil
import subprocess

import pytest

from kbcheck.suggest.phrases.language import detect_languages
from tests.support import note, write

PROSE = """The grinder has steel burrs and a hopper. Clean the hopper with a brush every week.

## Calibrating the burrs

Turn the collar until the espresso shot runs for thirty seconds. Check the dose on the scale.

## Static and clumps

A spray of water stops the static. Break the clumps with a needle before tamping the basket."""


@pytest.fixture(autouse=True)
def _not_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)


def suggested(cli, *arguments, cwd=None):
    return cli("--fix-suggest", "--format", "json", *arguments, cwd=cwd).json


def steps(result, topic):
    found = (one for one in result["suggestions"] if one["topic"] == topic)
    return [(step["old"], step["new"]) for one in found for step in one["steps"]]


def fleet(**notes):
    return {"other.md": note("unrelated", title="Other", pad=12), **{f"{k}.md": v for k, v in notes.items()}}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("nao contestar", "proibido contestar"),
        ("no refund", "without refund"),
        ("C#", "csharp"),
        ("the backup", "backup"),
        ("not safe for work", "unsafe for work"),
        ("sem glúten", "ausência de glúten"),
        ("can't login", "cannot login"),
        ("log in", "login"),
        ("not supported", "unsupported"),
        ("not received", "never received"),
        ("not compatible", "non-compatible"),
        ("no longer supported", "formerly supported"),
        ("A/B testing", "ab testing"),
        ("how to", None),
    ],
)
def test_a_rewrite_keeps_the_meaning(cli, tmp_path, old, new):
    result = suggested(cli, cwd=write(tmp_path, fleet(a=note(old, pad=12))))
    assert steps(result, "W07") + steps(result, "K02") == [(old, new)]
    assert "fix" in next(finding for finding in result["findings"] if finding["key"] == old)


@pytest.mark.parametrize(
    "key",
    [
        *("Gen Z", "vitamin a", "real estate", "São Paulo", "são joão", "Will Smith", "The Who"),
        *("on call", "at risk", "in stock", "por favor", "apr on", "turn off", "make up"),
        *("not get", "not included", "no way", "no one", "não funciona", "não incluído"),
    ],
)
def test_a_key_is_neither_cut_nor_dropped_where_meaning_would_go(cli, tmp_path, key):
    assert suggested(cli, cwd=write(tmp_path, fleet(a=note(key, pad=12))))["suggestions"] == []


@pytest.mark.parametrize(("key", "rewrites"), [("no checkout", []), ("no refund", ["without refund"])])
def test_in_a_portuguese_note_no_is_a_negation_only_before_an_english_word(cli, tmp_path, key, rewrites):
    body = "O frete é calculado no checkout, e o cliente pode pagar com cartão ou com boleto."
    result = suggested(cli, cwd=write(tmp_path, fleet(a=note(key, pad=12, body=body))))
    assert [new for _, new in steps(result, "W07")] == rewrites


def test_a_failing_row_gets_its_topic_before_its_verb(cli, tmp_path):
    write(
        tmp_path, {**fleet(a=note("oven", pad=12)), "gold.tsv": "where do we keep the extinguisher\ta.md\n"}
    )
    assert steps(suggested(cli, cwd=tmp_path), "gold") == [(None, "extinguisher")]


def test_misses_come_most_frequent_first_and_only_a_slip_or_a_form_is_a_neighbour(cli, tmp_path):
    misses = [(9, "refunds please"), (5, "termometo avariado"), (3, "bitten by a dog"), (2, "espressos")]
    log = "".join(f"{times} 2026-01-01 2026-01-02 {question}\n" for times, question in misses)
    notes = fleet(a=note("espresso", "bitter", pad=12), z=note("refund", "termómetro", pad=12))
    shown = cli("--fix-suggest", cwd=write(tmp_path, {**notes, "kb-misses.txt": log})).out
    assert re.findall(r"\+ `(.+)`", shown) == ["refunds", "termometo = termómetro", "espressos = espresso"]


def test_a_key_that_the_encoding_cannot_hold_is_not_written(cli, tmp_path):
    text = note("coffee", pad=12, body="Um café.").encode("cp1252")
    write(tmp_path, {**fleet(a=text), "gold.tsv": "кофе\ta.md\nгде кофейня\ta.md\n"})
    assert cli("--fix-suggest", "--apply", cwd=tmp_path).code == 0
    assert (tmp_path / "a.md").read_bytes() == text


def test_a_note_without_keys_gets_a_full_line_from_its_own_words(cli, tmp_path):
    write(tmp_path, fleet(a=f"# Coffee grinder\n\n{PROSE}\n"))
    shown = cli("--fix-suggest", cwd=tmp_path)
    assert shown.code == 1
    assert "no gold file" in shown.out
    assert {"coffee grinder", "hopper", "calibrating the burrs"} <= {
        new for _, new in steps(suggested(cli), "E02")
    }
    assert cli("--fix-suggest", "--apply").code == 0
    assert suggested(cli)["suggestions"] == []


def test_what_would_fail_the_gate_is_offered_only_as_a_trade(cli, repo):
    gold = "restore a backup\ta.md\nnightly backup\ta.md\nbackup singer\t-\n"
    repo.commit({**fleet(a=note("the backup", pad=12)), "gold.tsv": gold})
    assert ("the backup", "backup") not in steps(suggested(cli, cwd=repo), "W07")
    traded = suggested(cli, "--allow-trades", "--select", "W07")
    assert steps(traded, "W07") == [("the backup", "backup")]
    effect = traded["suggestions"][0]["effect"]
    assert (effect["gained"], effect["regressions"]) == (2, [{"kind": "baited", "question": "backup singer"}])
    cli("--fix-suggest", "--apply")
    assert cli("gate").code == 0


def test_a_key_that_draws_off_topic_questions_is_offered_for_removal(cli, tmp_path):
    gold = "weather today\t-\nweather in lisbon\t-\nespresso\ta.md\n"
    write(tmp_path, {**fleet(a=note("espresso", "weather", pad=12)), "gold.tsv": gold})
    assert steps(suggested(cli, cwd=tmp_path), "stray-key") == [("weather", None)]


def test_the_note_that_loses_a_key_gets_a_narrower_phrase(cli, tmp_path):
    notes = fleet(a=note("filter", title="Filter", pad=12), b=note("filter", title="Water filter", pad=12))
    assert steps(suggested(cli, cwd=write(tmp_path, notes)), "K04") == [("filter", "water filter")]


@pytest.mark.parametrize(
    ("path", "title"), [("b.md", "Introduction to the filter"), ("filter/index.md", "Filter care")]
)
def test_a_key_is_not_narrowed_to_a_whole_title_or_on_its_own_folders_page(cli, tmp_path, path, title):
    winner = note("filter", title="Filter", purpose="Filter", pad=12)
    notes = {**fleet(filter=winner), path: note("filter", title=title, pad=12)}
    result = suggested(cli, cwd=write(tmp_path, notes))
    assert [(one["code"], one["path"]) for one in result["findings"] if one["key"]] == [("K04", path)]
    assert result["suggestions"] == []


def test_a_miss_gets_an_alias_that_git_applies_and_stays_out_of_ci(cli, repo, monkeypatch):
    repo.commit({**fleet(a=note("rollback", pad=12)), ".gitignore": "kb-misses.txt\n"})
    repo.write({"kb-misses.txt": "# misses\n   5 2026-01-01 2026-01-02 secret rollbac plan\n"})
    assert steps(suggested(cli, cwd=repo), "miss") == [(None, "rollbac = rollback")]
    assert "rollbac " not in cli("--fix-suggest", "--format", "sarif").out
    with monkeypatch.context() as patch:
        patch.setenv("CI", "true")
        assert cli("--fix-suggest").out.startswith("Nothing to suggest")
    subprocess.run(["git", "apply"], input=cli("--fix-suggest", "--diff").out.encode(), check=True)
    assert (repo.path / "kb-aliases.txt").read_text() == "rollbac = rollback\n"
    assert suggested(cli)["suggestions"] == []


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


def test_a_gate_that_only_a_whole_new_line_mends_is_said_to_pass_with_it(cli, repo):
    keyed = note("hopper", title="Coffee grinder", pad=12, body=PROSE)
    repo.commit({**fleet(old=keyed), "gold.tsv": "clean the hopper\told.md\n"})
    files = {"old.md": None, "a.md": f"# Coffee grinder\n\n{PROSE}\n", "gold.tsv": "clean the hopper\ta.md\n"}
    repo.stage(files)
    assert "it passes with all the suggestions" in cli("--fix-suggest", "--apply", cwd=repo).err
    assert cli("gate").code == 0


def test_paths_select_and_exclude_narrow_what_is_applied(cli, tmp_path):
    texts = {name: note(f"the {name}x", f"{name}y", f"{name}y", pad=12, title=name) for name in "abc"}
    write(tmp_path, {**fleet(**texts), ".kbcheck.yaml": "exclude: [c.md]\n"})
    assert suggested(cli, "--apply", "--select", "W07", "a.md", "c.md", cwd=tmp_path)["written"] == ["a.md"]
    assert (tmp_path / "a.md").read_text() == texts["a"].replace("`the ax`", "`ax`")


def test_the_edits_in_json_come_to_what_apply_writes(cli, cafe):
    cafe.replace(
        "bar/tools/grinder.md", "**Search for:** ", "**Search for:** `how to`, `the hopper`, `C#`,\n"
    )
    cafe.replace("kitchen/tools/oven.md", "**Search for:** ", "**Search for:** `how to`, `the tray`, ")
    cafe.commit()
    edits = [edit for one in suggested(cli, cwd=cafe)["suggestions"] for edit in one["edits"]]
    texts = {edit["path"]: (cafe.path / edit["path"]).read_text(encoding="utf-8") for edit in edits}
    for edit in sorted(edits, key=lambda edit: (edit["line"], edit["column"]))[::-1]:
        lines = texts[edit["path"]].splitlines(True)
        start = len("".join(lines[: edit["line"] - 1])) + edit["column"] - 1
        end = len("".join(lines[: edit["end_line"] - 1])) + edit["end_column"] - 1
        texts[edit["path"]] = "".join(lines)[:start] + edit["replacement"] + "".join(lines)[end:]
    sarif = cli("--fix-suggest", "--format", "sarif").json["runs"][0]
    assert {"gold", "W07", "K03"} <= {result["ruleId"] for result in sarif["results"] if "fixes" in result}
    assert all(
        sarif["tool"]["driver"]["rules"][r["ruleIndex"]]["id"] == r["ruleId"] for r in sarif["results"]
    )
    assert cafe.git("status", "--short") == ""
    assert cli("--fix-suggest", "--apply").code == 0
    assert texts == {path: (cafe.path / path).read_text(encoding="utf-8") for path in texts}
    assert cli("gate").code == 0
    assert suggested(cli)["suggestions"] == []


def test_a_real_base_gains_on_unseen_rows_raises_no_finding_and_settles(cli, clinc150, tmp_path):
    def found():
        return {(f["code"], f["path"], f["key"]) for f in cli("--info", "--format", "json").json["findings"]}

    def right():
        questions = cli("eval", tmp_path / "unseen.tsv", ".", "--format", "json").json["questions"]
        return sum(one["keyword_top"] in one["expected"] for one in questions)

    shutil.copytree(clinc150 / "travel", tmp_path / "fleet" / "travel")
    rows = [row for row in (clinc150 / "gold.tsv").read_text("utf-8").splitlines(True) if "\ttravel/" in row]
    write(tmp_path, {"fleet/gold.tsv": "".join(rows[::2]), "unseen.tsv": "".join(rows[1::2])})
    cli("--help", cwd=tmp_path / "fleet")
    findings, before = found(), right()
    result = suggested(cli, "--apply", "--allow-trades")
    assert result["fleets"][0]["kept_back"]["rows"] > 0
    assert right() > before
    assert found() < findings
    assert suggested(cli, "--allow-trades")["suggestions"] == []


@pytest.mark.parametrize(
    "flags", [["--apply"], ["--fix", "--staged"], ["--fix", "--diff", "--format", "json"]]
)
def test_flags_that_do_not_go_together_are_refused(cli, cafe, flags):
    assert cli(*flags, cwd=cafe).code == 2


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("pt", "o leite que sobra no jarro não se volta a aquecer"),
        ("de", "die Milch wird nicht noch einmal in der Kanne erhitzt"),
        ("ru", "молоко в кувшине не нужно греть ещё раз и это важно"),
    ],
)
def test_the_language_is_read_from_the_text(code, text):
    assert detect_languages([text] * 5) == (code,)
