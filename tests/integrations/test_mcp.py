import asyncio
import json
import os
import sys

import pytest

from kbcheck import Memory
from tests.support import PROJECT, note, write

mcp = pytest.importorskip("mcp")

SAMOVAR = (
    "The samovar heats water for Russian tea. Fill the charcoal chimney before service.\n\n"
    "## Descaling\n\nDescale the brass boiler with citric acid every month. Polish the brass tap weekly."
)


def talk(conversation, *arguments, cwd=None):
    """Run `kbcheck serve` as a process, with the SDK's client on its stdin and stdout."""
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "kbcheck", "serve", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(PROJECT)},
        cwd=cwd,
    )

    async def connect():
        async with mcp.Client(server) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                if result.is_error:
                    return result.content[0].text
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content

            return await conversation(call, client)

    return asyncio.run(asyncio.wait_for(connect(), 120))


def test_cli_api_and_mcp_agree_on_every_gold_question(cli, ulpia_demo):
    questions = [
        row["question"] for row in cli("eval", ulpia_demo / "gold.tsv", "--format=json").json["questions"]
    ]

    async def conversation(call, client):
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        return [
            await asyncio.gather(
                call("kb_route", question=each),
                call("kb_retrieve", question=each),
                call("kb_remember", claim=each),
            )
            for each in questions
        ]

    replies, memory = talk(conversation, ulpia_demo, "--no-log"), Memory(ulpia_demo, log_misses=False)
    assert len(replies) == 13
    for question, (routed, retrieved, remembered) in zip(questions, replies, strict=True):
        assert retrieved == cli("route", question, ulpia_demo, "--json", "--no-log").json
        assert remembered == cli("remember", question, ulpia_demo, "--json").json
        for reply, answer in ((routed, memory.route(question)), (retrieved, memory.ask(question))):
            assert (reply["verdict"], reply["owner"]) == (answer.verdict, answer.owner)
            assert reply["confidence"]["keyword_score"] == round(answer.score, 6)
            listed = [f"{result['base']}/{result['path']}" for result in reply["results"]]
            assert listed == [result.note_id for result in answer.results]


def test_an_agent_checks_a_draft_writes_it_and_finds_it(cafe):
    good = note("samovar", "russian tea", title="Samovar", purpose="Brew tea", body="Boil it.", pad=12)

    async def conversation(call, _):
        assert (await call("kb_route", question="samovar"))["miss"]["recorded"]
        bad = await call("kb_check", path="bar/knowledge/samovar.md", text=note("how to", body="[[nowhere]]"))
        assert not bad["passed"]
        assert {"W06", "W07"} <= {finding["code"] for finding in bad["findings"]}
        rival = await call("kb_check", path="bar/tea.md", text=note("espresso"))
        assert "K04" in {finding["code"] for finding in rival["findings"]}
        checked = await call("kb_check", path="bar/new/samovar.md", text=good)
        assert checked.pop("gate")["passed"]
        assert checked == {"path": "bar/new/samovar.md", "replaces": False, "passed": True, "findings": []}
        assert cafe.git("status", "--porcelain") == ""
        assert (await call("kb_route", question="samovar"))["verdict"] == "nothing"

        cafe.write({"bar/new/samovar.md": f"---\nstage: raw\n---\n{good}"})
        assert (await call("kb_retrieve", question="samovar"))["keyword_top"] == "bar/new/samovar.md"
        assert [row["id"] for row in (await call("kb_list", stage="raw"))["notes"]] == ["bar/new/samovar.md"]
        page = await call("kb_list", base="kitchen", folder="protocols/", kind="skills", limit=1, offset=1)
        assert (page["total"], [row["id"] for row in page["notes"]]) == (
            2,
            ["kitchen/protocols/leftovers.md"],
        )

        for path in ("../out.md", "/bar/x.md", "bar/x.txt", "bar/../../x.md", "x.md"):
            assert "is no note's id" in await call("kb_check", path=path, text=good)
        assert "index skips" in await call("kb_check", path="bar/.hidden/x.md", text=good)
        assert "question is empty" in await call("kb_route", question="")
        cafe.write({".kbcheck.yaml": "no-such-setting: 1"})
        assert ".kbcheck.yaml:1" in await call("kb_fleet")
        cafe.write({".kbcheck.yaml": None})
        assert [base["base"] for base in (await call("kb_fleet"))["bases"]] == ["bar", "kitchen", "office"]

    talk(conversation, cafe.path)


def test_the_private_layer_is_served_only_with_all(cafe):
    private = note("biopsy results", "biopsies SECRET", title="SECRET biopsy", body="The biopsy was SECRET.")
    cafe.write({"bar/profile/SECRET.md": private, "person/agent.txt": "role = SECRET"})

    async def conversation(call, _):
        return [
            await call("kb_route", question="biopsie"),
            await call("kb_retrieve", question="biopsy"),
            await call("kb_remember", claim="biopsy"),
            await call("kb_fleet"),
            await call("kb_list", folder="profile"),
            await call("kb_check", path="bar/new.md", text=note("biopsy results")),
        ]

    assert ["SECRET" in json.dumps(reply) for reply in talk(conversation, cafe.path, "--all")] == [True] * 6
    assert "secret" not in json.dumps(talk(conversation, cafe.path)).lower()


def test_a_draft_that_takes_a_question_is_refused_mended_from_the_reply_and_passes_the_gate(cafe, cli):
    keys = ["samovar", "espresso taste sour", "espresso taste", "taste sour"]

    async def conversation(call, client):
        writing = [
            tool.name for tool in (await client.list_tools()).tools if not tool.annotations.read_only_hint
        ]
        assert writing == ["kb_route", "kb_retrieve"]
        replies = []
        while len(replies) < 4 and not (replies and replies[-1]["passed"]):
            replies.append(await call("kb_check", path="bar/samovar.md", text=note(*keys, pad=12)))
            for found in replies[-1]["gate"]["regressions"]:
                keys[:] = [key for key in keys if key not in [cause["text"] for cause in found["causes"]]]
        return replies

    cafe.write({"bar/samovar.md": note(*keys, pad=12)})
    assert (cli(cwd=cafe).code, cli("gate", cwd=cafe).code) == (0, 1)
    cafe.write({"bar/samovar.md": None})
    first, *_, last = talk(conversation, cafe.path)
    assert (first["passed"], last["passed"]) == (False, True)
    lost = first["gate"]["regressions"][0]
    assert (lost["question"], lost["caused_by"]) == ("why does my espresso taste sour", ["bar/samovar.md"])
    assert "samovar" in keys
    cafe.write({"bar/samovar.md": note(*keys, pad=12)})
    assert cli("gate", cwd=cafe).code == 0


def test_suggested_keys_pass_the_check_and_proposed_ones_are_measured(cafe):
    draft = f"# The samovar\n\n{SAMOVAR}\n"
    thief = "espresso taste sour"

    async def conversation(call, _):
        first = await call("kb_suggest", path="bar/samovar.md", text=draft)
        checked = await call("kb_check", path="bar/samovar.md", text=first["text"])
        rival = note("samovar", "espresso taste", title="Taste")
        measured = await call(
            "kb_suggest", path="bar/samovar.md", text=rival, keys=["tea urn", "how to", thief]
        )
        return first, checked, measured["proposed"]

    first, checked, proposed = talk(conversation, cafe.path)
    added = [step["new"] for one in first["suggestions"] for step in one["steps"]]
    assert added
    assert all(key in first["text"].partition("Search for:")[2].splitlines()[0] for key in added)
    assert (checked["gate"]["passed"], "E02" in [one["code"] for one in checked["findings"]]) == (True, False)
    assert [key["verdict"] for key in proposed] == ["unverified", "refused", "refused"]
    assert [key["sound"] for key in proposed] == [None, False, False]
    assert "why does my espresso taste sour" in proposed[2]["effect"]["lost_questions"]
    assert cafe.git("status", "--porcelain") == ""


def test_a_server_outside_any_fleet_says_so_until_there_is_one(tmp_path):
    async def conversation(call, _):
        assert "is in no fleet" in await call("kb_route", question="samovar")
        write(tmp_path, {"tea.md": note("samovar", body="Boil it.")})
        assert (await call("kb_retrieve", question="boil"))["method"] == "text"

    talk(conversation, "--method", "text", "--no-log", cwd=write(tmp_path, {"README.md": "Not a note."}))


def test_without_the_extra_it_says_what_to_install(cli, cafe, monkeypatch):
    monkeypatch.delitem(sys.modules, "kbcheck.integrations.mcp", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    run = cli("serve", cafe.path)
    assert run.code == 2
    assert ("needs the extra `mcp`" in run.err, "pip install" in run.err) == (True, True)
