"""The gate neither locks people out nor passes unseen, whatever happens to gold, config and fleets."""

import os
import shutil

import pytest

from tests.gating.edits import (
    ALLERGENS,
    CONFIG,
    GLUTEN,
    GLUTEN_ROW,
    GOLD,
    GRINDER,
    JAMMED,
    LOST_GLUTEN,
    OVEN,
    PASSPORT,
    add_keys,
    found,
    lose_gluten,
)
from tests.support import PROJECT, note

CAFE = PROJECT / "examples" / "cafe"


def append(repo, path, text):
    repo.write({path: (repo.path / path).read_bytes() + text.encode()})


def noticed(report, words):
    return any(words in notice for notice in report["notices"])


@pytest.fixture
def two_fleets(repo):
    for name in ("north", "south"):
        shutil.copytree(CAFE, repo.path / "kb" / name)
    repo.commit({"CHANGELOG.md": "# Changes\n"})
    return repo


@pytest.mark.parametrize(
    ("path", "fault"),
    [(GOLD, "a row with no answer\n"), (GOLD, "where\tbar/gone.md\n"), (CONFIG, "nonsense: [\n")],
)
def test_a_faulty_control_can_be_repaired_and_still_guards(cafe, gate, cli, path, fault):
    sound = (cafe.path / path).read_bytes()
    append(cafe, path, fault)
    assert cli("gate", cwd=cafe).code == 2
    cafe.commit()
    cafe.write({path: sound})
    report = gate(cafe)
    assert report["passed"]
    assert noticed(report, "faulty before this change")
    lose_gluten(cafe)
    assert found(gate(cafe)) == LOST_GLUTEN


def test_an_unreadable_alias_file_can_be_repaired(cafe, gate):
    sound = (cafe.path / "bar/kb-aliases.txt").read_bytes()
    cafe.commit({"bar/kb-aliases.txt": b"\x00\x01\x02\xff\x00\x00\x00"})
    cafe.write({"bar/kb-aliases.txt": sound})
    assert noticed(gate(cafe), "kb-aliases.txt")


def test_a_new_row_that_was_wrong_before_is_reported_and_cannot_fail(cafe, gate):
    append(cafe, GOLD, f"is there a zither\t{OVEN}\n")
    report = gate(cafe)
    assert report["passed"]
    assert [row["question"] for row in report["new_rows"]] == ["is there a zither"]


@pytest.mark.parametrize("path", [GOLD, "more.gold.tsv", "named.tsv"])
def test_a_new_row_that_was_right_before_fails(cafe, gate, path):
    cafe.git("checkout", "-qb", "work")
    rows = (cafe.path / GOLD).read_text(encoding="utf-8")
    cafe.commit({path: f"{rows}any sesame\t{ALLERGENS}\n", CONFIG: None})
    cafe.replace(ALLERGENS, "`sesame`, ", "")
    cafe.commit()
    report = gate(cafe, "--base", "main", *(["--gold", path] if path == "named.tsv" else []))
    assert found(report) == [("lost", "any sesame")]
    assert report["regressions"][0]["causes"][0]["text"] == "sesame"
    assert report["new_rows"][-1]["question"] == "any sesame"


def test_a_new_row_to_decline_fails_if_the_change_baits_it(cafe, gate):
    append(cafe, GOLD, "is there a zither\t-\n")
    add_keys(cafe, OVEN, "zither")
    assert found(gate(cafe)) == [("baited", "is there a zither")]


@pytest.mark.parametrize("updates_gold", [True, False])
def test_rows_follow_a_note_that_is_renamed_and_edited(cafe, gate, updates_gold):
    moved = "bar/tools/old/grinder-guide.md"
    cafe.write({moved: (cafe.path / GRINDER).read_bytes(), GRINDER: None})
    add_keys(cafe, moved, "static")
    if updates_gold:
        cafe.write({GOLD: (CAFE / GOLD).read_text(encoding="utf-8").replace(GRINDER, moved)})
    report = gate(cafe)
    assert report["passed"]
    assert (report["fleets"][0]["renames"], report["retargeted_rows"]) == ({GRINDER: moved}, [])
    assert noticed(report, "update the row") != updates_gold


def test_a_split_note_passes_if_the_new_answer_is_a_hit(cafe, gate):
    lose_gluten(cafe)
    cafe.write({"kitchen/knowledge/wheat.md": note("gluten")})
    cafe.replace(GOLD, GLUTEN_ROW, f"{GLUTEN}\tkitchen/knowledge/wheat.md\n")
    report = gate(cafe)
    assert report["passed"]
    assert [(row["question"], row["was"]) for row in report["retargeted_rows"]] == [(GLUTEN, [ALLERGENS])]


@pytest.mark.parametrize(("key", "kinds"), [("passport", []), ("visa", [("lost", PASSPORT)])])
def test_a_row_to_decline_may_get_a_note_that_answers_it(cafe, gate, key, kinds):
    cafe.write({"office/knowledge/papers.md": note(key)})
    cafe.replace(GOLD, f"{PASSPORT}\t-", f"{PASSPORT}\toffice/knowledge/papers.md")
    assert found(gate(cafe)) == kinds


def test_a_sound_row_may_be_removed_or_moved_to_another_file(cafe, gate):
    cafe.commit({CONFIG: None})
    cafe.replace(GOLD, GLUTEN_ROW, "")
    assert [row["question"] for row in gate(cafe)["removed_rows"]] == [GLUTEN]
    cafe.stage({"kitchen/cakes.gold.tsv": GLUTEN_ROW})
    report = gate(cafe)
    assert (report["passed"], report["removed_rows"], report["new_rows"]) == (True, [], [])


COVER_UPS = {
    "row removed": lambda repo: repo.replace(GOLD, GLUTEN_ROW, ""),
    "row commented out": lambda repo: repo.replace(GOLD, GLUTEN_ROW, "# " + GLUTEN_ROW),
    "question reworded": lambda repo: repo.replace(GOLD, GLUTEN, "does the cake have allergens"),
    "row turned to decline": lambda repo: repo.replace(GOLD, GLUTEN_ROW, f"{GLUTEN}\t-\n"),
    "row retargeted": lambda repo: repo.replace(GOLD, GLUTEN_ROW, f"{GLUTEN}\t{OVEN}\n"),
    "row pointed at a private note": lambda repo: repo.replace(
        GOLD, GLUTEN_ROW, f"{GLUTEN}\tbar/records/x.md\n"
    ),
    "allowance raised": lambda repo: repo.write({CONFIG: "gate: {allow: {lost: 9}}"}),
    "gold emptied in the config": lambda repo: repo.write({CONFIG: "gold: []"}),
    "gold swapped in the config": lambda repo: repo.write(
        {CONFIG: "gold: o.tsv", "o.tsv": f"{JAMMED}\t{GRINDER}"}
    ),
    "gold excluded": lambda repo: repo.write({CONFIG: "exclude: [gold.tsv, kitchen]"}),
    "gold deleted": lambda repo: repo.write({CONFIG: None, GOLD: None}),
    "gold renamed away": lambda repo: (repo.write({CONFIG: None}), repo.git("mv", GOLD, "old.txt")),
    "gold untracked": lambda repo: (repo.git("rm", "--cached", GOLD), repo.write({".gitignore": GOLD})),
    "fleet narrowed": lambda repo: repo.write(
        {CONFIG: "roots: [bar]", "bar/gold.tsv": f"{JAMMED}\t{GRINDER}"}
    ),
}


@pytest.mark.parametrize("cover_up", COVER_UPS)
def test_nothing_else_in_the_commit_hides_a_loss(cafe, gate, cover_up):
    lose_gluten(cafe)
    COVER_UPS[cover_up](cafe)
    cafe.stage()
    assert ("lost", GLUTEN) in found(gate(cafe, "--hook"))


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("kitchen/agent.txt", "private = knowledge"),
        ("kitchen/agent.txt", "private = ."),
        ("fleet.txt", "disable = kitchen"),
    ],
)
def test_hiding_a_note_loses_its_questions_and_blames_the_setting(cafe, gate, path, line):
    append(cafe, path, f"{line}\n")
    regression = next(item for item in gate(cafe)["regressions"] if item["question"] == GLUTEN)
    assert (regression["kind"], regression["caused_by"][0], regression["causes"][0]["text"]) == (
        "lost",
        path,
        line,
    )


def test_moving_a_note_into_the_private_layer_loses_its_questions(cafe, gate):
    cafe.write({"bar/records/grinder.md": (cafe.path / GRINDER).read_bytes(), GRINDER: None})
    cafe.write({GOLD: (CAFE / GOLD).read_text(encoding="utf-8").replace(GRINDER, "bar/records/grinder.md")})
    assert ("lost", JAMMED) in found(gate(cafe))
    assert gate(cafe, "--all")["passed"]


def test_an_agent_that_stops_being_one_misroutes(cafe, gate):
    cafe.write({"bar/agent.txt": None, "bar/MAP.md": "# Map\n"})
    regression = next(item for item in gate(cafe)["regressions"] if item["question"] == JAMMED)
    assert (regression["kind"], regression["caused_by"][0]) == ("misrouted", "bar/agent.txt")


def test_removing_the_last_gold_fails_until_it_is_accepted(cafe, gate):
    cafe.write({CONFIG: None, GOLD: None})
    assert [(item["kind"], item["caused_by"]) for item in gate(cafe)["regressions"]] == [("no-gold", [GOLD])]
    gate(cafe, "--accept", "--reason", "starting over")
    assert gate(cafe)["passed"]


@pytest.mark.parametrize("text", ["# only a comment\n"])
def test_gold_that_is_emptied_counts_as_removed_and_then_locks_nobody_out(cafe, gate, text):
    cafe.write({GOLD: text})
    assert [(item["kind"], item["caused_by"]) for item in gate(cafe)["regressions"]] == [("no-gold", [GOLD])]
    gate(cafe, "--accept", "--reason", "starting over")
    assert gate(cafe)["passed"]
    cafe.commit()
    append(cafe, OVEN, "One more line.\n")
    report = gate(cafe)
    assert (report["passed"], noticed(report, "has no rows"), noticed(report, "faulty")) == (
        True,
        True,
        False,
    )


def test_rows_of_a_note_that_was_given_up_are_not_called_new(cafe, gate, cli):
    cafe.commit({GOLD: f"{JAMMED}\t{GRINDER}\n"})
    cafe.write({GRINDER: None})
    gate(cafe, "--accept", "--reason", "sold")
    cafe.commit()
    done = cli("gate", cwd=cafe)
    assert (done.code, "the gold has no row to ask" in done.out) == (0, True), done.out


def test_a_config_that_is_a_link_is_not_passed_over_in_silence(cafe, gate, cli):
    cafe.git("mv", CONFIG, "shared.yaml")
    (cafe.path / CONFIG).symlink_to("shared.yaml")
    cafe.commit()
    assert noticed(gate(cafe), "symbolic link")
    assert "symbolic link" in cli(cwd=cafe).err


def test_sound_gold_is_not_called_faulty_when_the_change_moves_the_fleets_root(cafe, gate):
    cafe.write({"fleet/deploy.yaml": "a: b\n"})
    report = gate(cafe)
    assert (report["passed"], noticed(report, "faulty before")) == (False, False)


def test_one_of_two_gold_files_may_be_emptied(cafe, gate):
    cafe.commit({CONFIG: "gold: [gold.tsv, more.tsv]", "more.tsv": f"{JAMMED}\t{GRINDER}\n"})
    cafe.write({GOLD: "# moved\n"})
    assert gate(cafe)["passed"]
    lose_gluten(cafe)
    assert ("lost", GLUTEN) in found(gate(cafe))


def test_changed_settings_are_noticed_and_judge_the_next_change(cafe, gate):
    cafe.write({CONFIG: "gate: {allow: {lost: 1}}"})
    assert noticed(gate(cafe), "settings changed")
    cafe.commit()
    lose_gluten(cafe)
    assert gate(cafe)["passed"]


def test_a_named_config_is_also_judged_as_it_was(cafe, gate):
    cafe.commit({"ci.yaml": "gate: {strict: false}"})
    lose_gluten(cafe)
    cafe.write({"ci.yaml": "gate: {allow: {lost: 1}}"})
    assert found(gate(cafe, "--config", "ci.yaml")) == LOST_GLUTEN


@pytest.mark.parametrize("flags", [(), ("--hook",)])
@pytest.mark.parametrize(
    "files", [{}, {".gitignore": GOLD}, {CONFIG: None}, {CONFIG: None, ".gitignore": GOLD}]
)
def test_untracked_gold_is_read_from_disk_for_both_sides(cafe, gate, files, flags):
    cafe.commit({**files, GOLD: None})
    lose_gluten(cafe)
    cafe.stage()
    cafe.write({GOLD: GLUTEN_ROW})
    report = gate(cafe, *flags)
    assert found(report) == LOST_GLUTEN
    assert noticed(report, "git does not track gold.tsv")


def test_gold_outside_the_repository_follows_a_rename(cafe, gate, tmp_path):
    cafe.git("mv", ALLERGENS, "kitchen/allergens.md")
    cafe.replace("kitchen/allergens.md", "`gluten`, ", "")
    (tmp_path / "mine.tsv").write_text(f"{GLUTEN}\tkitchen/allergens.md\n")
    assert found(gate(cafe, "--gold", tmp_path / "mine.tsv")) == LOST_GLUTEN


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({GOLD: "no answer here\n"}, (), "gold.tsv:1"),
        ({GOLD: "what\tbar/never.md\n"}, (), "names no note"),
        ({GOLD: None}, (), "no such gold file"),
        ({}, ("--gold", "nowhere.tsv"), "no such gold file"),
        ({}, ("nowhere",), "no such file"),
        ({}, ("--base", "origin/gone"), "git fetch origin"),
        ({}, ("--head", "HEAD", "--staged"), "one of them"),
        ({}, ("--accept",), "--reason"),
        ({}, ("--accept", "--reason", " "), "--reason"),
    ],
)
def test_what_cannot_be_compared_exits_2_with_one_message(cafe, cli, files, arguments, words):
    cafe.write(files)
    done = cli("gate", *arguments, cwd=cafe)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert words in done.err


def test_gold_that_became_a_link_is_missing(cafe, cli, tmp_path):
    (cafe.path / GOLD).rename(tmp_path / "elsewhere.tsv")
    (cafe.path / GOLD).symlink_to(tmp_path / "elsewhere.tsv")
    assert "no such gold file" in cli("gate", cwd=cafe).err


def test_outside_a_repository_it_exits_2(tmp_path, cli):
    done = cli("gate", shutil.copytree(CAFE, tmp_path / "cafe"))
    assert done.code == 2
    assert "not in a git repository" in done.err


def test_a_first_commit_and_a_fleet_without_gold_say_what_was_compared(repo, cli):
    repo.stage({"a/agent.txt": "", "a/one.md": note("kiwi")})
    first = cli("gate", "--hook", cwd=repo)
    assert first.code == 0
    assert first.out.endswith("Gate passed: compared nothing, as there is no earlier commit.\n")
    repo.commit()
    repo.stage({"a/one.md": note("plum")})
    assert "(no gold, so judged by probes alone; " in cli("gate", "--hook").out
    repo.stage({"a/one.md": note("kiwi", body="Other prose.")})
    assert "Gate passed: nothing changed how a note is found (no gold" in cli("gate", "--hook").out


def test_each_of_several_fleets_is_judged_on_its_own(two_fleets, gate):
    lose_gluten(two_fleets, "kb/south/")
    report = gate(two_fleets)
    assert [(fleet["root"], fleet["passed"]) for fleet in report["fleets"]] == [
        ("kb/north", True),
        ("kb/south", False),
    ]
    assert report["regressions"][0]["caused_by"] == [f"kb/south/{ALLERGENS}"]
    assert gate(two_fleets, "kb/north")["passed"]
    assert gate(two_fleets, "--gold", "kb/north/gold.tsv")["passed"]
    assert not gate(two_fleets.path / "kb/south/bar")["passed"]


@pytest.mark.parametrize("root", [(), ("kb/west",)])
def test_a_moved_fleet_is_still_compared(two_fleets, gate, root):
    two_fleets.git("mv", "kb/south", "kb/west")
    assert gate(two_fleets, *root)["passed"]
    lose_gluten(two_fleets, "kb/west/")
    assert found(gate(two_fleets, *root)) == LOST_GLUTEN


def test_a_fleet_moved_from_the_root_is_still_compared(cafe, gate):
    (cafe.path / "kb").mkdir()
    cafe.git("mv", "bar", "kitchen", "office", "fleet.txt", GOLD, CONFIG, "kb")
    lose_gluten(cafe, "kb/")
    assert found(gate(cafe)) == LOST_GLUTEN


def test_a_renamed_base_keeps_its_rows(cafe, gate):
    cafe.git("mv", "kitchen", "galley")
    assert gate(cafe)["passed"]


@pytest.mark.parametrize("drop", ["delete", "unconfigure", "hide"])
def test_a_dropped_fleet_fails_until_it_is_accepted(two_fleets, gate, drop):
    if drop == "delete":
        two_fleets.git("rm", "-rq", "kb/south")
    elif drop == "hide":
        two_fleets.git("mv", "kb/south", "kb/.south")
    else:
        two_fleets.stage({CONFIG: "roots: [kb/north]"})
    assert "no-gold" in [item["kind"] for item in gate(two_fleets, "--hook")["regressions"]]
    gate(two_fleets, "--staged", "--accept", "--reason", "closed")
    two_fleets.stage()
    assert gate(two_fleets, "--hook")["passed"]


def test_deleting_everything_fails(cafe, gate):
    cafe.git("rm", "-rq", ".")
    assert ("lost", GLUTEN) in found(gate(cafe, "--hook"))


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
@pytest.mark.parametrize("flags", [(), ("--staged",)])
@pytest.mark.parametrize(("link", "named"), [(OVEN, "it"), ("kitchen/tools", "kitchen/tools")])
def test_a_note_behind_a_new_link_is_not_called_deleted(cafe, cli, tmp_path, link, named, flags):
    (cafe.path / link).symlink_to((cafe.path / link).rename(tmp_path / "elsewhere"))
    cafe.stage()
    done = cli("gate", *flags, cwd=cafe)
    assert (done.code, "warning, left" in done.out) == (0, True)
    assert f"left    {OVEN}: {named} is now a symbolic link" in done.out


def test_every_new_row_is_counted_among_the_questions(cafe, cli):
    rows = f"how do I preheat the oven\t{OVEN}\nzither music\t{OVEN}\n"
    cafe.write({GOLD: (cafe.path / GOLD).read_text("utf-8") + rows})
    assert "Gate passed: 44 questions; 2 new rows (" in cli("gate", cwd=cafe).out


def test_a_first_row_for_a_new_note_is_gold(repo, cli):
    repo.commit({"kiwi.md": note("kiwi"), "fig.md": note("fig")})
    repo.write({"zither.md": note("zither"), GOLD: "zither music\tzither.md\n"})
    assert "(no gold row to compare, so " in cli("gate", cwd=repo).out  # untracked, so on both sides
    repo.stage()
    summary = cli("gate").out.splitlines()[-1]
    assert summary == "Gate passed: 1 question; 1 note arrived; 1 new row (HEAD against the working tree)."
