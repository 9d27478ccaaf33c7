"""The gate on a fleet whose readers search its text."""

import shlex
import sys

import pytest

import kbcheck
from tests.gating.edits import CONFIG, GOLD, MB_WAY, OVEN, found, steal_mb_way, untouchable
from tests.gating.test_probes import keys_of, with_keys
from tests.support import accept_command, note

PAGES = {
    "boiler": (
        "## Pressure\n\nThe boiler gauge should read between one and two bar when the radiators are cold. "
        "Open the filling loop slowly until the needle reaches the green band.\n\n"
        "## Bleeding\n\nTrapped air makes a radiator gurgle and stay lukewarm near its top. "
        "Turn the bleed valve with a brass key and catch the drips in a cloth."
    ),
    "compost": "Mix vegetable peelings with shredded cardboard and turn the heap monthly. "
    "Meat scraps attract rats, while eggshells rot slowly but add calcium to the soil.",
    "bicycle": "Patch a puncture by roughening the inner tube, spreading glue and pressing the rubber. "
    "Oil the chain after rain and replace worn brake pads before winter.",
    "sourdough": "Feed the starter equal weights of rye flour and water every morning. "
    "Shape the loaf, prove it overnight in a basket and bake under a lid with steam.",
    "passport": "Renew your passport online with a digital photograph taken against a plain wall. "
    "Applications take three weeks, and urgent appointments cost double the standard fee.",
    "aquarium": "Change a quarter of the tank weekly and test for ammonia before adding fish. "
    "Rinse the filter sponge gently, since chlorine kills helpful bacteria living there.",
    "piano": "Tune the piano twice yearly and keep it away from sunny windows. "
    "Sticky hammers usually mean humidity has swollen the felt inside the action.",
}
BOILER, COMPOST = "docs/boiler.md", "docs/compost.md"
GURGLE = "why does the radiator gurgle"
ROWS = f"{GURGLE}\t{BOILER}\ndo eggshells rot\t{COMPOST}\nwho won the match\t-\n"

# It scores each page by the share of the question's words that it has, and notes each run.
ENGINE = """
import json, pathlib, re, sys
root, questions, log = map(pathlib.Path, sys.argv[1:])
with log.open("a") as runs:
    print(root, file=runs)
pages = {page.relative_to(root).as_posix(): re.findall(r"[a-z]+", page.read_text().lower()) for page in root.rglob("*.md")}
for page in root.rglob("*.md"):
    page.write_text("spoilt")
for question in questions.read_text().splitlines():
    scores = {path: sum(len(word) for word in question.split() if word in text) for path, text in pages.items()}
    best = sorted(scores, key=lambda path: (-scores[path], path))
    print(json.dumps({"results": [{"path": path, "score": scores[path]} for path in best if scores[path]]}))
"""  # noqa: E501


def page(name, text=None):
    return f"# {name.title()}\n\n{PAGES[name] if text is None else text}\n"


NO_BLEEDING = {BOILER: page("boiler", PAGES["boiler"].partition("## Bleeding")[0])}
COPY = {"docs/heap.md": page("heap", PAGES["compost"])}


@pytest.fixture
def site(repo, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    pages = {f"docs/{name}.md": page(name) for name in PAGES}
    repo.commit({CONFIG: "search: bm25\n", "docs/agent.txt": "", **pages})
    return repo


@pytest.fixture
def with_gold(site):
    site.commit({GOLD: ROWS})
    return site


def first_cause(loss):
    cause = loss["causes"][0]
    return cause["path"], cause["part"], cause["change"], cause["text"]


def test_a_deleted_section_loses_its_gold_row_and_is_blamed(with_gold, gate):
    with_gold.write(
        {BOILER: page("boiler", PAGES["boiler"].partition("## Bleeding")[0].replace("radiators", "pipes"))}
    )
    report = gate(with_gold)
    assert (found(report), report["questions"], report["fleets"][0]["search"]) == (
        [("lost", GURGLE)],
        3,
        "bm25",
    )
    assert first_cause(report["regressions"][0]) == (BOILER, "section", "removed", "Bleeding")


def test_a_renamed_term_is_blamed_by_its_word(with_gold, gate):
    with_gold.write({COMPOST: page("compost").replace("eggshells rot", "husks decay")})
    (loss,) = gate(with_gold)["regressions"]
    assert first_cause(loss) == (COMPOST, "word", "removed", "eggshells")


def test_a_near_tie_that_tips_is_drift(site, gate):
    twin = "docs/twin.md"
    site.commit({twin: page("compost") + "Stir well.\n", GOLD: ROWS})
    site.write({COMPOST: page("compost") + "Cover everything during storms.\n"})
    report = gate(site)
    assert (report["passed"], [loss["drift"] for loss in report["drift"]]) == (True, ["near-tie"])
    assert not gate(site, "--strict")["passed"]


def test_without_gold_a_deleted_section_only_warns(site, gate):
    site.write(NO_BLEEDING)
    report = gate(site)
    (warning,) = report["warnings"]
    assert (report["passed"], warning["note"]) == (True, BOILER)
    assert first_cause(warning) == (BOILER, "section", "removed", "Bleeding")


@pytest.mark.parametrize("method", ["bm25", "text", "fused", "keyword-bm25", "cascade"])
@pytest.mark.parametrize("path", ["docs/a-heap.md", "docs/z-heap.md"])
def test_a_copy_fails_whichever_way_the_tie_breaks(site, gate, method, path):
    site.write({path: page("compost")})
    (loss,) = gate(site, "--method", method)["regressions"]
    assert (loss["note"], loss["caused_by"]) == (COMPOST, [path])


def test_a_copy_is_named_as_one_and_its_examples_are_on_the_subject(site, cli):
    site.write({"docs/a-heap.md": page("compost")})
    lines = cli("gate", cwd=site).out.splitlines()
    assert [line.split("`")[1] for line in lines if line.startswith("  asked")] == [
        "compost mix",
        "compost vegetable",
        "compost peelings",
    ]
    assert any(f"{COMPOST}: no longer first for `compost mix`" in line for line in lines)
    assert f"  arrived docs/a-heap.md: a copy of {COMPOST}" in lines
    assert lines[-1].startswith("Gate failed: 1 note weakened by a copy (")


@pytest.mark.parametrize(("edits", "count"), [({}, 0), (NO_BLEEDING, 1)])
def test_a_first_config_draws_a_notice_only_beside_edits_that_it_does_not_judge(site, gate, edits, count):
    site.commit({CONFIG: None})
    site.write({CONFIG: "search: bm25\n", **edits})
    assert sum("`search` changed" in notice for notice in gate(site)["notices"]) == count


def test_a_digest_of_other_notes_fails(site, gate):
    openings = [text.partition(". ")[0] for name, text in PAGES.items() if name != "boiler"]
    site.write({"docs/faq.md": "# Answers\n" + "".join(f"\n## Item\n\n{text}.\n" for text in openings)})
    assert [loss["caused_by"] for loss in gate(site)["regressions"]] == [["docs/faq.md"]]


TERMS = {
    "boiler": "gauge, radiators, pressure, bleeding",
    "compost": "peelings, cardboard, vegetable, heap",
    "bicycle": "puncture, tube, patch, glue",
    "sourdough": "starter, rye, flour, water",
    "passport": "renew, online, digital, photograph",
    "aquarium": "tank, quarter, weekly, ammonia",
}


@pytest.mark.parametrize(
    ("form", "blamed"), [("{0}", [["docs/topics.md"]]), ("[{0}]({0}.md)", []), ("[[{0}]]", [])]
)
def test_a_list_of_titles_and_terms_fails_unless_it_links_to_those_notes(site, gate, form, blamed):
    items = "".join(f"- {form.format(name)}: {terms}\n" for name, terms in TERMS.items())
    site.write({"docs/topics.md": f"# All topics\n\n{items}"})
    assert [loss["caused_by"] for loss in gate(site)["regressions"]] == blamed


HARMLESS = {
    "a new subject": {"docs/kites.md": page("kites", "Fly a kite on an open beach, away from power lines.")},
    "a sentence added": {COMPOST: page("compost") + "Ask a neighbour if you need more.\n"},
    "renamed and edited": {BOILER: None, "docs/heating.md": page("boiler") + "Call an engineer yearly.\n"},
    "another language": {f"docs/fr/{name}.md": page(name) for name in PAGES},
    "another version": {f"docs/v2/{name}.md": page(name) for name in PAGES},
}


@pytest.mark.parametrize("edit", HARMLESS)
def test_an_ordinary_edit_passes_in_silence(with_gold, gate, edit):
    with_gold.write(HARMLESS[edit])
    report = gate(with_gold)
    assert (report["regressions"], report["warnings"], report["drift"]) == ([], [], [])


def test_a_note_cut_down_to_its_title_has_had_its_sections_removed(site, gate):
    site.write({BOILER: page("boiler", "")})
    (warning,) = gate(site)["warnings"]
    assert {cause["change"] for cause in warning["causes"]} == {"removed"}


def test_a_section_may_move_to_a_note_of_its_own(site, gate):
    site.write({**NO_BLEEDING, "docs/air.md": page("air", PAGES["boiler"].partition("## Bleeding")[2])})
    report = gate(site)
    assert (report["regressions"], report["warnings"]) == ([], [])


def test_a_note_that_is_no_longer_read_is_named(site, gate):
    site.write({COMPOST: None, "docs/compost.txt": page("compost")})
    assert [(loss["kind"], loss["note"]) for loss in gate(site)["warnings"]] == [("left", COMPOST)]


def test_the_setting_from_before_the_change_judges_it(site, gate):
    site.write({**COPY, CONFIG: "search: keyword\n"})
    report = gate(site)
    assert (report["passed"], any("`search`" in notice for notice in report["notices"])) == (False, True)
    assert gate(site, "--method", "keyword")["passed"]


def test_a_metric_is_measured_on_the_search_that_is_judged(site, gate):
    site.commit({GOLD: ROWS, CONFIG: "search: bm25\ngate: {metrics: mrr, allow: {lost: 1}}\n"})
    site.write({COMPOST: page("compost", "Nothing yet.")})
    report = gate(site)
    assert found(report) == [("metric", None)]
    assert [(metric["before"], metric["after"]) for metric in report["fleets"][0]["metrics"]] == [(1, 0.5)]


@pytest.mark.parametrize("form", ["text", "markdown", "github", "html"])
def test_every_format_names_the_section_and_the_copy(with_gold, cli, form):
    with_gold.write({**COPY, BOILER: page("boiler", "Call an engineer.")})
    done = cli("gate", "--format", form, "--verbose", cwd=with_gold)
    assert (done.code, "Bleeding" in done.out, "docs/heap.md" in done.out) == (1, True, True)
    assert "fix-suggest" not in done.out
    assert "floor" not in done.out.rpartition("</style>")[2].partition("<script")[0]


def test_the_printed_command_accepts_a_copy_under_the_same_method(site, cli):
    site.commit({CONFIG: ""})
    site.write(COPY)
    refused = cli("gate", "--method", "bm25", cwd=site)
    assert (refused.code, cli(*accept_command(refused.out)[1:]).code) == (1, 0)
    assert "1 accepted" in cli("gate", "--method", "bm25").out


def test_a_record_of_one_copy_does_not_excuse_a_second(site, gate):
    site.write(COPY)
    assert gate(site, "--accept", "--reason", "meant")["passed"]
    site.write({"docs/pile.md": page("pile", PAGES["compost"])})
    assert not gate(site)["passed"]
    assert gate(site, "--accept", "--reason", "meant")["passed"]


def test_a_changed_alias_is_blamed(with_gold, gate):
    with_gold.commit({"docs/kb-aliases.txt": "manure = eggshells\n", GOLD: f"{ROWS}manure\t{COMPOST}\n"})
    with_gold.write({"docs/kb-aliases.txt": ""})
    (loss,) = gate(with_gold)["regressions"]
    assert first_cause(loss)[:3] == ("docs/kb-aliases.txt", "alias", "removed")


def test_a_search_that_reads_keys_too_still_guards_them(cafe, gate):
    steal_mb_way(cafe)
    cafe.write({OVEN: (cafe.path / OVEN).read_bytes() + b"\nWe accept MB WAY.\n"})
    loss = next(loss for loss in gate(cafe, "--method", "fused")["regressions"] if loss["question"] == MB_WAY)
    assert first_cause(loss)[:3] == (OVEN, "key", "added")


def test_a_merge_inherits_what_the_mainline_lost_and_answers_for_another_branch(with_gold, gate):
    with_gold.git("branch", "work")
    with_gold.commit({COMPOST: page("compost", "Nothing yet.")})
    with_gold.git("checkout", "-qb", "other", "work")
    with_gold.commit({"docs/keys.md": page("piano")})
    with_gold.git("checkout", "-q", "work")
    with_gold.commit(HARMLESS["a new subject"])
    with_gold.git("merge", "--no-commit", "main")
    assert [loss["excuse"] for loss in gate(with_gold, "--staged")["excused"]] == ["inherited"]
    with_gold.commit()
    with_gold.git("merge", "--no-commit", "other")
    assert not gate(with_gold, "--staged")["passed"]


def test_the_hook_and_the_api_follow_the_setting(site, cli):
    site.write(COPY)
    site.stage()
    assert "Gate failed" in cli("hook", cwd=site).out
    assert (kbcheck.gate(site.path).passed, kbcheck.gate(site.path, method="keyword").passed) == (False, True)


def test_a_missing_model_stops_the_gate(site, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no-models"))
    site.write(COPY)
    done = cli("gate", "--method", "dense", "--model", tmp_path / "absent", cwd=site)
    assert (done.code, "Gate" in done.out, "Traceback" in done.err) == (2, False, False)


@pytest.fixture
def engine(tmp_path):
    (tmp_path / "engine.py").write_text(ENGINE)
    return shlex.join(
        [sys.executable, str(tmp_path / "engine.py"), "{root}", "{questions}", str(tmp_path / "runs")]
    )


def test_an_engine_runs_once_for_each_side_on_a_copy(with_gold, gate, engine, tmp_path):
    with_gold.write({**COPY, **NO_BLEEDING, GOLD: f"{ROWS}sticky hammers\tdocs/piano.md\n"})
    with_gold.write({BOILER: page("boiler", "Call an engineer.")})
    before = untouchable(with_gold)
    report = gate(with_gold, "--engine", engine)
    assert found(report) == [("lost", GURGLE)]
    assert [loss["caused_by"] for loss in report["regressions"]] == [[BOILER], ["docs/heap.md"]]
    assert (len((tmp_path / "runs").read_text().splitlines()), untouchable(with_gold)) == (2, before)


@pytest.mark.parametrize(("script", "cause"), [("exit(3)", "exited with 3"), ("pass", "one line of JSON")])
def test_an_engine_that_fails_stops_the_gate(with_gold, cli, script, cause):
    with_gold.write(COPY)
    done = cli(
        "gate", "--engine", shlex.join([sys.executable, "-c", script, "{root}", "{questions}"]), cwd=with_gold
    )
    assert (done.code, cause in done.err) == (2, True)


def test_a_search_that_reads_keys_too_reports_each_loss_of_a_note(cafe, gate):
    keys = keys_of(OVEN)
    cafe.write({OVEN: with_keys(OVEN, keys[:10]), "office/faq.md": note(*keys[:10], body="Ask the manager.")})
    for method in ("keyword", "fused"):
        losses = gate(cafe, "--method", method)["regressions"]
        assert {loss["taken_by"] for loss in losses if loss.get("note") == OVEN} == {None, "office/faq.md"}


def test_strict_sees_two_untouched_notes_swap(site, gate):
    fruit = {"docs/quince.md": "# One\n\nquince\n", "docs/medlar.md": "# Two\n\nmedlar\n"}
    site.commit({**fruit, GOLD: "quince medlar\tdocs/medlar.md\n"})
    site.write({COMPOST: page("compost") + "word " * 400 + "medlar\n"})
    assert (gate(site)["passed"], gate(site, "--strict")["passed"]) == (True, False)


def test_health_follows_a_renamed_page_that_has_no_keys(with_gold):
    start = with_gold.git("rev-parse", "HEAD")
    with_gold.git("mv", BOILER, "docs/heating.md")
    with_gold.commit({GOLD: ROWS.replace(BOILER, "docs/heating.md")})
    assert [point.gold_right for point in kbcheck.health(with_gold, since=start).history] == [2, 2]
