import gc
import os
import sqlite3
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbcheck
from kbcheck import Memory, UsageError
from kbcheck.ask import session
from kbcheck.ask.memory import CliMemory
from kbcheck.search import methods
from tests.support import note, write

FLEET = {
    "fleet.txt": "",
    "ops/agent.txt": "",
    "ops/deploy.md": note(
        "deploy", "Roll-Back plan", title="Shipping", body="Tag it.\n\n## Undo\n\nRevert it."
    ),
    "ops/tools/ci.md": note("pipeline", "deploy", title="Robots", body="The robots tag each build."),
    "ops/inbox/idea.md": "---\nprovenance: agent\nstage: raw\n---\nCanary releases, with no heading.\n",
    "pub/agent.txt": "",
    "pub/launch.md": note("launch", "deploy", title="Announcing", body="Tag the press."),
}


@pytest.fixture
def fleet(tmp_path):
    return write(tmp_path / "kb", FLEET)


@pytest.fixture
def settled(monkeypatch):
    """Files count as old at once, so the fleet is kept open between calls."""
    monkeypatch.setattr("kbcheck.files.disk._SETTLED_NS", 0)


@pytest.fixture
def openings(monkeypatch):
    opened, real = [], session.open_fleet
    monkeypatch.setattr(
        session, "open_fleet", lambda *given, **named: opened.append(1) or real(*given, **named)
    )
    return opened


def test_route_retrieve_and_ask_agree(fleet):
    memory = Memory(fleet)
    routed, asked = memory.route("roll back plan, deploy"), memory.ask("roll back plan, deploy")
    assert (routed.verdict, routed.keyword_top, routed.owner) == ("hit", "ops/deploy.md", "ops")
    assert (asked.verdict, asked.score, asked.contenders) == (routed.verdict, routed.score, routed.contenders)
    assert (routed.methods, asked.methods) == (("keyword",), ("keyword", "text", "fused"))
    assert memory.retrieve("roll back plan, deploy") == asked.results
    assert routed.results[0].matched == ("Roll-Back plan", "deploy")
    assert sum(term.points for term in routed.results[0].terms) == routed.score
    assert set(routed.contenders[0].by_species) == {"memory", "tools"}


def test_it_agrees_with_the_eval_on_real_questions(clinc150, tmp_path):
    rows = (clinc150 / "gold.tsv").read_text("utf-8").splitlines()[::25]
    report = kbcheck.evaluate(write(tmp_path, {"g.tsv": "\n".join(rows)}) / "g.tsv", clinc150)
    assert len(report.questions) > 100
    memory = Memory(clinc150, log_misses=False)
    for row in report.questions:
        answer = memory.ask(row.question)
        fused_top = answer.results[0].note_id if answer.results else None
        found = (answer.keyword_top, fused_top, answer.score, answer.margin, answer.verdict, answer.owner)
        assert found == (row.keyword_top, row.fused_top, row.score, row.margin, row.verdict, row.agent)


def test_a_refusal_carries_what_the_text_scorer_found(fleet):
    answer = Memory(fleet).ask("canary")
    assert (answer.served, answer.agreement, answer.owner) == (False, 0, None)
    (result,) = answer.results
    assert (result.memory, result.why, result.keyword_score) == ("short", ("text #1",), 0)
    (passage,) = result.passages
    assert (passage.heading_path, passage.provenance, passage.stage) == ("", "agent", "raw")
    assert passage.text == "Canary releases, with no heading."


@pytest.mark.parametrize("method", ["keyword", "text", "fused", "bm25", "keyword-bm25", "cascade"])
def test_a_method_changes_only_the_reading_list(fleet, method):
    memory = Memory(fleet)
    usual, answer = memory.ask("launch robots tag"), memory.ask("launch robots tag", method=method)
    for name in ("verdict", "owner", "keyword_top", "score", "margin", "agreement"):
        assert getattr(answer, name) == getattr(usual, name)
    assert answer.method == method in answer.methods
    assert answer.results
    within = memory.ask("launch tag", method=method, base="pub", top=1)
    assert [result.note_id for result in within.results] == ["pub/launch.md"]


def test_a_missing_model_is_said_and_the_method_that_ran_is_named(fleet, tmp_path):
    (tmp_path / "empty").mkdir()
    answer = Memory(fleet, model=tmp_path / "empty").ask("deploy", method="dense")
    assert answer.method == "fused"
    assert "dense" not in answer.methods
    assert answer.notices[0].startswith("`dense` did not run")


def test_one_base_keeps_the_fleets_scores(fleet):
    memory = Memory(fleet)
    everywhere = {result.note_id: result.score for result in memory.route("deploy").results}
    answer = memory.route("deploy", base="PUB/")
    assert (answer.owner, answer.score, answer.margin) == ("pub", everywhere["pub/launch.md"], 1.0)
    assert memory.route("pipelines", base="pub").suggestions == ()
    assert memory.route("pipelines", base="ops").suggestions == ("pipeline",)


def test_only_a_nothing_from_the_whole_fleet_is_a_loss(fleet, tmp_path):
    memory, log = Memory(fleet), fleet / "kb-misses.txt"
    assert memory.route("launch").loss is None
    assert Memory(write(tmp_path / "one", {"a.md": note("solo")})).route("solo").verdict == "guess"
    assert memory.route("pipeline", base="pub").verdict == "nothing"
    assert Memory(write(tmp_path / "bare", {"a.md": "No keys."})).ask("anything").loss is None
    assert not Memory(fleet, log_misses=False).ask("canary").loss.recorded
    assert not list(tmp_path.rglob("kb-misses*"))
    assert memory.route("canary").loss.recorded
    memory.ask("Canary")
    memory.retrieve("CANARY")
    assert "\n3    " in log.read_text("utf-8")


def test_a_failed_write_does_not_fail_the_question(fleet, monkeypatch):
    monkeypatch.setenv("KB_MISSES_PATH", str(fleet / "absent" / "log.txt"))
    answer = Memory(fleet).ask("canary")
    assert not answer.loss.recorded
    assert answer.loss.error in answer.notices[0]


def test_the_null_device_turns_the_log_off(fleet, monkeypatch):
    monkeypatch.setenv("KB_MISSES_PATH", os.devnull)
    answer = Memory(fleet).ask("canary")
    assert (answer.loss.recorded, answer.notices) == (False, ())


def test_it_survives_a_change_of_directory_and_a_close(fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(fleet / "ops")
    monkeypatch.setenv("KB_MISSES_PATH", "log.txt")
    with Memory() as here, Memory("..") as named:
        monkeypatch.chdir(tmp_path)
    assert here.route("launch").owner == named.route("launch").owner == "pub"
    assert named.route("canary").loss.log == (fleet / "ops" / "log.txt").as_posix()


@pytest.mark.parametrize(
    ("change", "question", "top"),
    [
        ({"pub/launch.md": FLEET["pub/launch.md"].replace("launch", "lunchy")}, "lunchy", "pub/launch.md"),
        ({"pub/launch.md": None}, "launch", None),
        ({"ops/tools/deep/new.md": note("zebra")}, "zebra", "ops/tools/deep/new.md"),
        ({"zoo/agent.txt": "", "zoo/a.md": note("zebra")}, "zebra", "zoo/a.md"),
        ({"spare/agent.txt": ""}, "quagga", "spare/a.md"),
        ({"pub/kb-aliases.txt": "zebra = launch"}, "zebra", "pub/launch.md"),
        ({"pub/agent.txt": "private = ."}, "launch", None),
        ({"fleet.txt": "disable = pub"}, "launch", None),
        ({"../.gitignore": "draft.md"}, "okapi", None),
        ({"../.kbcheck.yaml": "stopwords:\n  add: [launch]\n"}, "launch", None),
    ],
)
def test_every_kind_of_edit_is_seen(repo, settled, openings, change, question, top):
    fleet = write(repo.path / "kb", {**FLEET, "spare/a.md": note("quagga")})
    repo.commit()
    write(fleet, {"pub/draft.md": note("okapi")})
    memory = Memory(fleet, log_misses=False)
    assert memory.ask(question).keyword_top != top
    memory.ask(question)
    assert len(openings) == 1
    write(fleet, change)
    assert memory.ask(question).keyword_top == top


def test_logging_a_miss_does_not_make_it_read_the_fleet_again(fleet, settled, openings):
    memory = Memory(fleet)
    assert all(memory.ask("canary").loss.recorded for _ in range(3))
    assert len(openings) == 1


def test_while_idle_it_leaves_the_cache_free_and_notices_other_writers(fleet, settled, tmp_path, monkeypatch):
    monkeypatch.setenv("KBCHECK_CACHE_DIR", str(tmp_path / "cache"))
    memory = Memory(fleet)
    expected = memory.ask("deploy tag").results
    (path,) = (tmp_path / "cache").glob("text-*.kbcache")
    other = sqlite3.connect(path, isolation_level=None, timeout=0)
    other.execute("DELETE FROM shards")
    assert other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    other.close()
    assert memory.ask("deploy tag").results == expected


def test_a_save_in_the_middle_of_a_question_is_retried(fleet, monkeypatch):
    memory, real = Memory(fleet, use_cache=False), methods.open_index

    def save_first(opened):
        assert opened.content_ids
        write(fleet, {"pub/launch.md": note("zebra")})
        return real(opened)

    monkeypatch.setattr(methods, "open_index", save_first)
    assert memory.ask("zebra").keyword_top == "pub/launch.md"


def test_threads_may_share_one(fleet, settled):
    memory = Memory(fleet)
    questions = ["deploy tag", "launch", "canary", "robots"] * 10
    expected = [Memory(fleet, log_misses=False).retrieve(question) for question in questions[:4]] * 10
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(memory.retrieve, questions)) == expected
    assert "\n10   " in (fleet / "kb-misses.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"question": " \n"}, "is empty"),
        ({"question": "x" * 10_001}, "over the limit"),
        ({"top": 0}, "top must be"),
        ({"base": "nope"}, "its bases are ops, pub"),
        ({"method": "nope"}, "choose from keyword"),
    ],
)
def test_a_bad_argument_is_named(fleet, options, message):
    with pytest.raises(UsageError, match=message):
        Memory(fleet).ask(**{"question": "deploy", **options})


def test_a_question_at_the_limit_is_answered(fleet):
    question = " ".join(["launch tag", *(f"w{n}" for n in range(3000))])[:10_000]
    memory = Memory(fleet)
    assert memory.ask(question).keyword_top == "pub/launch.md"
    assert memory.remember(question).action == "ADD"


def test_any_text_can_be_asked(fleet, settled):
    memory = Memory(fleet, log_misses=False)

    @given(st.lists(st.sampled_from(['"', "*", "AND", "NEAR(", "tag", "\0", "\udcff", "é", "-", " ", "猫"])))
    def ask(parts):
        question = "".join(parts) + " launch"
        assert memory.ask(question).keyword_top == "pub/launch.md"
        assert 0 <= memory.remember(question).share <= 1

    ask()


def test_a_closed_view_is_freed_without_collecting_cycles(cafe):
    memory = CliMemory(str(cafe.path))
    held = memory.look(lambda view: weakref.ref(view.shared(lambda same: same)))
    gc.disable()
    try:
        memory.close()
        assert held() is None
    finally:
        gc.enable()
