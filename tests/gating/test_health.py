"""`kbcheck health`, in real repositories."""

import re
import shlex

import pytest

import kbcheck
from tests.support import Repo, note, write

OVEN, GRINDER = "kitchen/tools/oven.md", "bar/tools/grinder.md"
ALLERGENS = "kitchen/knowledge/allergens.md"
PLANTS = "Ferns like shade and damp soil. Water the ficus on Mondays, and turn each pot towards the window."
LONGER = " ".join(f"fern{number}x" for number in range(30))


@pytest.fixture
def health(cli):
    def run(place, *flags):
        done = cli("health", "--format", "json", *flags, cwd=place)
        assert done.code == 0, done.err
        return done.json

    return run


def text_of(repo, path):
    return (repo.path / path).read_text("utf-8")


def with_keys(repo, path, *keys):
    line = "**Search for:** " + ", ".join(f"`{key}`" for key in keys)
    return re.sub(r"\*\*Search for:.*", line, text_of(repo, path))


def test_a_sound_fleet_fits_a_screen_and_is_left_as_it_was(cafe, cli, health):
    done = cli("health", cwd=cafe)
    assert (done.code, done.err, cafe.git("status", "--porcelain", "--ignored")) == (0, "", "")
    assert len(done.out.splitlines()) <= 24
    data, graded = health(cafe), kbcheck.evaluate()
    assert (data["duplicates"], data["stale"], data["history"]) == ([], [], None)
    assert data["gold"] == {"rows": graded.answerable, "right": graded.keyword_right}


def test_without_gold_the_note_that_lost_its_keys_comes_first_and_its_taker_is_named(cafe, cli, health):
    cafe.write({"gold.tsv": None, ".kbcheck.yaml": None, GRINDER: with_keys(cafe, GRINDER, "mill", "quern")})
    cafe.replace(OVEN, "**Search for:** ", "**Search for:** `burrs`, `hopper`, ")
    worst = health(cafe)["notes"][0]
    assert worst["path"] == GRINDER
    assert {"burrs", "hopper"} <= {
        word for loss in worst["lost"] if loss["to"] == OVEN for word in loss["words"]
    }
    out = cli("health").out
    assert out.splitlines()[1].startswith(f"  {GRINDER}: ")
    assert "rests on probes alone" in out


def test_peoples_questions_outrank_probes_and_the_log_stays_out_of_ci(cafe, cli, health, monkeypatch):
    cafe.write({"gold.tsv": f"how does the zither work\t{OVEN}\n"})
    assert health(cafe)["notes"][0]["path"] == OVEN
    cafe.replace(GRINDER, "\n## ", "\nThe chute sheds chaff.\n\n## ")
    for _ in range(2):
        assert "Logged as a miss" in cli("route", "chaff xylophone").out
    data = health(cafe)
    assert [(note["path"], note["misses"]) for note in data["notes"][:2]] == [(GRINDER, 2), (OVEN, 0)]
    assert data["ask_next"][0]["path"] == GRINDER
    assert "miss log" in cli("health").out
    assert not any("miss log" in cli("health", "--format", form).out for form in ("markdown", "html"))
    monkeypatch.setenv("CI", "true")
    assert health(cafe)["notes"][0]["path"] == OVEN


def line_on(path, output):
    return next(line for line in output.splitlines() if line.startswith(f"  {path}: "))


def command_in(line):
    return shlex.split(re.search("`kbcheck ([^`]+)`", line)[1])


def test_a_note_with_a_full_line_is_told_to_add_its_uncommon_words(cafe, cli):
    assert "Nothing to suggest" in cli("--fix-suggest", OVEN, cwd=cafe).out
    assert line_on(OVEN, cli("health", "--verbose").out).endswith(
        "nothing is found for `latched`, `scalds` and `breaker`. "
        "If people would ask with these, add them to its keys."
    )


def test_the_command_for_a_note_with_no_keys_works_where_the_config_allows_such_notes(cafe, cli):
    cafe.commit({".kbcheck.yaml": "ignore: [E02]\n", "office/plants.md": f"# Ferns\n\n{PLANTS}\n"})
    assert "+ `ferns`" in cli(*command_in(line_on("office/plants.md", cli("health", cwd=cafe).out))).out


def test_the_command_for_a_taken_probe_shows_the_taker_in_the_same_search(cafe, cli):
    cafe.commit({"gold.tsv": None, ".kbcheck.yaml": None, "kitchen/a.md": text_of(cafe, OVEN)})
    command = command_in(line_on(OVEN, cli("health", "--method", "bm25", cwd=cafe).out))
    assert (command[0], command[-2:]) == ("route", ["--method", "bm25"])
    assert " 1. kitchen/a.md" in cli(*command).out


def test_a_search_by_text_gets_advice_on_text_and_no_uncontested_note(cafe, cli, health):
    out = cli("health", "--method", "bm25", cwd=cafe).out
    assert line_on(ALLERGENS, out).endswith("Use the words of that question in a heading or in its text.")
    assert [note["path"] for note in health(cafe, "--method", "bm25")["ask_next"]] == [OVEN]


def test_the_history_says_that_it_ends_at_head(repo, cli):
    start = repo.commit({"a.md": note("kiwi", body="")})
    repo.commit({"b.md": note("kiwi", body="")})
    out = cli("health", "--since", start, cwd=repo).out
    assert "0.0% do at HEAD. Uncommitted edits are left out." in out
    assert ": 50.00 percentage points, in a.md" in out


def test_a_copy_and_a_stale_note_are_found(cafe, health):
    header = text_of(cafe, OVEN).partition("\n## ")[0]
    copy = text_of(cafe, ALLERGENS) + "\nAsk the chef if in doubt.\n"
    cafe.write({"office/copy.md": copy, OVEN: f"{header}\n{PLANTS}\n"})
    data = health(cafe)
    assert data["duplicates"] == [{"notes": [ALLERGENS, "office/copy.md"]}]
    assert [note["path"] for note in data["stale"]] == [OVEN]


@pytest.mark.parametrize("pages", [4, 30])
def test_pages_that_share_a_template_are_no_duplicates(tmp_path, health, pages):
    template = " ".join(f"step{number}x" for number in range(300))
    files = {
        f"p{page}.md": note(
            f"p{page}x", body=f"{template}.\n\n" + " ".join(f"own{page}w{n}" for n in range(60))
        )
        for page in range(pages)
    }
    assert health(write(tmp_path, files))["duplicates"] == []
    assert health(write(tmp_path, {"copy.md": files["p1.md"]}))["duplicates"] == [
        {"notes": ["copy.md", "p1.md"]}
    ]


def test_two_pages_filled_in_for_different_things_are_no_duplicates(tmp_path, health):
    steps = " ".join(f"step{number}x" for number in range(300))
    files = {
        f"{name}.md": note(name, body=f"Get {name}. {steps}. Boot {name}. Update {name}.")
        for name in ("alma", "arch")
    }
    assert health(write(tmp_path, files))["duplicates"] == []


def test_many_copies_of_one_page_are_one_group(tmp_path, health):
    body = " ".join(f"step{number}x" for number in range(40))
    files = {f"p{page:02}.md": note(f"p{page}x", body=body) for page in range(15)}
    assert health(write(tmp_path, files))["duplicates"] == [{"notes": list(files)}]


def test_it_follows_the_search_setting_and_keeps_editions_apart(tmp_path, health):
    pages = {
        "ferns.md": f"# Ferns\n\n{PLANTS} {LONGER}\n",
        "bread.md": "# Bread\n\nKnead the dough, then bake the loaf.\n",
    }
    write(tmp_path, {f"{version}/{name}": text for version in ("v1", "v2") for name, text in pages.items()})
    assert health(tmp_path)["findable"] == 0
    data = health(write(tmp_path, {".kbcheck.yaml": "search: bm25\n"}))
    assert (data["search"], data["findable"], data["duplicates"]) == ("bm25", 1, [])


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
@pytest.mark.parametrize("files", [{}, {"a.md": note("kiwi")}])
def test_an_empty_fleet_one_note_and_no_commit_get_a_plain_answer(repo, cli, files, form):
    repo.write(files)
    done = cli("health", "--since", "HEAD", "--format", form, cwd=repo)
    assert (done.code, "no commit yet" in done.err) == (0, True)
    assert form == "json" or ("1 note" if files else "no notes") in done.out


def test_ten_commits_that_each_pass_the_gate_show_as_a_fall(cafe, cli, health):
    start = cafe.commit({"gold.tsv": None, ".kbcheck.yaml": None})
    commits = {}
    for examined in health(cafe)["notes"][:10]:
        path = examined["path"]
        keys = re.findall("`([^`]+)`", text_of(cafe, path).splitlines()[2])
        unused = next(key for key in keys if key.isalpha() and text_of(cafe, path).lower().count(key) == 1)
        cafe.write({path: with_keys(cafe, path, *(key for key in keys if key != unused))})
        assert cli("gate").code == 0
        commits[cafe.commit(message=f"Drop {unused}")] = path
    points = health(cafe, "--since", start)["history"]
    assert [(point["commit"], point["harder"]) for point in points[1:]] == [
        (c, [p]) for c, p in commits.items()
    ]
    figures = [point["findable"] for point in points]
    assert figures == sorted(set(figures), reverse=True)
    out = cli("health", "--since", start).out
    assert all(commit[:7] in out for commit in commits)


def test_a_rename_or_an_arrival_is_no_fall_and_a_lost_gold_row_is(cafe, health):
    start = cafe.git("rev-parse", "HEAD")
    cafe.git("mv", OVEN, "kitchen/oven.md")
    cafe.commit({"gold.tsv": text_of(cafe, "gold.tsv").replace(OVEN, "kitchen/oven.md")})
    cafe.commit({"office/plants.md": note("zither", title="Zz", body="Ferns.")})
    cafe.replace(ALLERGENS, "`gluten`", "`wheat`")
    cafe.commit()
    first, renamed, arrived, lost = kbcheck.health(cafe, since=start).history
    assert first.findable == renamed.findable == arrived.findable
    assert first.gold_right == renamed.gold_right == arrived.gold_right == lost.gold_right + 1
    assert lost.gold_right == kbcheck.evaluate(root=cafe).keyword_right


def test_since_takes_a_date_and_a_shallow_clone_is_told_to_fetch(cafe, cli, health, tmp_path, monkeypatch):
    for day in ("2020-03-01", "2020-04-01", "2020-05-01"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        cafe.commit()
    assert [point["date"] for point in health(cafe, "--since", "2020-04-15")["history"]] == [
        "2020-04-01",
        "2020-05-01",
    ]
    assert len(health(cafe, "--since", "2001-01-01")["history"]) == 4
    assert cli("health", "--since", "no-such-branch").code == cli("health", "--since", "2026-13-45").code == 2
    cafe.git("clone", "-q", "--depth=1", cafe.path.as_uri(), tmp_path / "shallow")
    for since in ("2020-04-15", "HEAD~2"):
        done = cli("health", "--since", since, cwd=Repo(tmp_path / "shallow"))
        assert (done.code, "git fetch" in done.err) == (2, True)


def test_a_long_history_is_sampled(repo, health, monkeypatch):
    monkeypatch.setattr("kbcheck.gating.trend._MOST_POINTS", 4)
    commits = [repo.commit({"a.md": note("kiwi", body=f"Take {number}.")}) for number in range(10)]
    points = health(repo, "--since", commits[0])["history"]
    assert [(point["commit"], point["commits"]) for point in points] == [
        (commits[0], 1),
        *((commit, 3) for commit in commits[3::3]),
    ]
