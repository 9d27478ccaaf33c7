"""The tools as functions, since starting a server takes most of a test's time."""

import json

import pytest

from kbcheck.ask.memory import CliMemory
from kbcheck.errors import UsageError
from tests.support import note, write

Tools = pytest.importorskip("kbcheck.integrations.mcp").Tools

FILES = {
    "a/agent.txt": "",
    "a/tea.md": note("samovar", "russian tea", purpose="Brew it", body="## Steps\n\nBoil the water."),
    "a/bare.md": note("teapot", "china pot", body=""),
    "a/long.md": note("almanac", body="word " * 10_000),
    "gold.tsv": "russian tea\ta/tea.md\n",
}
THIEF = note("russian tea", "russian", "tea", title="Russian tea", pad=12)


def tools_of(root, method="fused", **options):
    return Tools(CliMemory(str(root), **options), False, method)


@pytest.mark.parametrize("method", ["fused", "keyword", "text", "bm25"])
@pytest.mark.parametrize(("question", "said"), [("samovar", "Boil the water."), ("china pot", "teapot")])
def test_a_hit_by_key_alone_has_a_passage_that_can_be_shown(tmp_path, method, question, said):
    tools = tools_of(write(tmp_path, FILES), method)
    reply = tools.kb_retrieve(question)
    (passage,) = reply["results"][0]["passages"]
    assert (reply["verdict"], said in passage["text"]) == ("hit", True)
    assert passage["text"] in tools.kb_show(passage["handle"])["text"]


def test_a_long_note_is_shown_in_parts(tmp_path):
    tools, parts, offset = tools_of(write(tmp_path, FILES)), [], 0
    while offset is not None:
        reply = tools.kb_show("a/long.md", offset)
        parts, offset = [*parts, reply["text"]], reply["next_offset"]
    assert (len(parts), "".join(parts)) == (3, FILES["a/long.md"])


@pytest.mark.parametrize(
    ("path", "words"),
    [("a/new.mdx", "extension"), ("a/tea.md/new.md", "as a file"), ("a/linked/new.md", "symbolic link")],
)
def test_a_draft_that_no_search_would_read_never_passes(tmp_path, path, words):
    root = write(tmp_path / "fleet", FILES)
    (root / "a/linked").symlink_to(write(tmp_path / "elsewhere", {"x.txt": ""}))
    with pytest.raises(UsageError, match=words):
        tools_of(root).kb_check(path, note("kettle", pad=12))


def test_the_gate_needs_no_git_and_follows_the_gold_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("kbcheck.files.disk._SETTLED_NS", 0)  # or young files alone would open it anew
    tools = tools_of(write(tmp_path, FILES))
    reply = tools.kb_check("a/new.md", THIEF)
    assert (reply["passed"], reply["gate"]["regressions"][0]["caused_by"]) == (False, ["a/new.md"])
    assert tools.kb_check("a/new.md", note("kettle", pad=12))["passed"]
    write(tmp_path, {"gold.tsv": "almanac\ta/long.md\n"})
    assert "lost" not in [found["kind"] for found in tools.kb_check("a/new.md", THIEF)["gate"]["regressions"]]
    write(tmp_path, {"gold.tsv": "almanac\ta/long.md\nno answer here\n"})
    reply = tools.kb_check("a/new.md", note("kettle", pad=12))
    assert (reply["passed"], "gold.tsv:2" in reply["gate"]["error"]) == (False, True)


def test_the_private_layer_needs_all_and_the_logs_are_never_served(tmp_path, cli, monkeypatch):
    monkeypatch.delenv("CI", raising=False)  # there the command line leaves the log out too
    logs = dict.fromkeys(("kb-misses.txt", "a/kb-rounds.txt"), "9 2026-01-01 2026-01-02 MISERY kettles\n")
    private = {
        "a/profile/p.md": note("biopsy results", title="SECRET", body="A SECRET biopsy."),
        "a/profile/SECRET.md": note("zebra", title="Zebra"),
    }
    gold = {"gold.tsv": FILES["gold.tsv"] + "SECRET biopsy results\ta/profile/p.md\n"}
    write(tmp_path, {**FILES, **private, **gold, **logs})
    draft = note(
        "biopsy results", "biopsy", "results", "kettle", title="Biopsy results", body="Kettle descaling."
    )

    def replies(tools):
        calls = [
            lambda: tools.kb_show("a/profile/p.md"),
            lambda: tools.kb_check("a/new.md", draft),
            lambda: tools.kb_suggest("a/new.md", draft, ["zebra"]),
            *(lambda name=name: tools.kb_show(name) for name in logs),
            lambda: tools.kb_retrieve("kettle descaling"),
            lambda: tools.kb_remember("kettle descaling"),
            tools.kb_list,
            tools.kb_fleet,
        ]
        for call in calls:
            try:
                yield json.dumps(call()).upper()
            except UsageError as error:
                yield str(error).upper()

    narrow, wide = (list(replies(tools_of(tmp_path, include_private=flag))) for flag in (False, True))
    assert ["SECRET" in reply for reply in wide[:3]] == [True] * 3
    assert not [reply for reply in narrow if "SECRET" in reply]
    assert not [reply for reply in narrow + wide if "MISERY" in reply]
    write(tmp_path, {"a/new.md": draft})
    assert "MISERY" in cli("--fix-suggest", "--format=json", cwd=tmp_path).out
    with pytest.raises(UsageError, match="private layer"):
        tools_of(tmp_path).kb_check("a/profile/p.md", draft)


ALLERGENS = "kitchen/knowledge/allergens.md"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ALLERGENS, "`gluten`, ", ""),
        ("kitchen/tools/oven.md", "**Search for:** ", "**Search for:** `almond cake`, `gluten`, "),
    ],
)
def test_suggestions_mend_a_draft_that_fails_the_gate(cafe, path, old, new):
    tools, text = tools_of(cafe.path), (cafe.path / path).read_text(encoding="utf-8").replace(old, new)
    assert not tools.kb_check(path, text)["passed"]
    reply = tools.kb_suggest(path, text)
    assert (reply["passes_gate"], tools.kb_check(path, reply["text"])["passed"]) == (True, True)


def test_suggestions_never_pass_a_gate_that_cannot_run(tmp_path):
    tools = tools_of(write(tmp_path, {**FILES, "gold.tsv": "no answer here\n"}))
    reply = tools.kb_suggest("a/new.md", note("kettle", body="Descale the brass boiler with citric acid."))
    assert (reply["passes_gate"], "`citric acid`" in reply["text"]) == (False, True)


def test_a_faulty_gold_row_does_not_stop_the_command_lines_suggestions_either(cafe, cli):
    body = "Descale the brass boiler with citric acid."
    cafe.write({"gold.tsv": "no answer here\n", "bar/kettle.md": note("kettle", body=body)})
    done = cli("--fix-suggest", "bar/kettle.md", cwd=cafe)
    assert (done.code, "citric acid" in done.out, "faulty rows" in done.err) == (1, True, True)


def test_health_is_the_commands_and_sees_a_commit_made_while_serving(cafe, cli):
    tools, start = tools_of(cafe.path), cafe.git("rev-parse", "HEAD")
    assert len(tools.kb_health(since=start)["history"]) == 1
    cafe.commit({"bar/tea.md": THIEF})
    printed = cli("health", "--since", start, "--format", "json", cwd=cafe).json
    reply = tools.kb_health(since=start, limit=2)
    assert (reply["notes"], reply["total"]) == (printed["notes"][:2], len(printed["notes"]))
    assert reply["history"] == printed["history"]
