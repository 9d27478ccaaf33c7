"""The editor, MCP and the agent hook give the gate's verdict on a fleet that is searched by its text."""

import io
import json
import sys

import pytest

from kbcheck.ask.memory import CliMemory
from tests.gating.edits import CONFIG, GOLD
from tests.gating.test_text_search import BOILER, PAGES, ROWS, page
from tests.integrations.lsp.editor import editor_session
from tests.integrations.test_agent_hook import stop

tools = pytest.importorskip("kbcheck.integrations.mcp")

EDITS = {
    "gutted": (BOILER, page("boiler", "Call an engineer."), {"lost", "weakened"}, False),
    "a copy": ("docs/piano.md", page("piano") + "\n## Heap\n\n" + PAGES["aquarium"], {"weakened"}, False),
    "harmless": (BOILER, page("boiler") + "Call an engineer yearly.\n", set(), True),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_way_to_ask_gives_the_same_verdict(repo, cli, monkeypatch, edit):
    path, text, kinds, passes = EDITS[edit]
    pages = {f"docs/{name}.md": page(name) for name in PAGES}
    repo.commit({CONFIG: "search: bm25\nignore: [E02]\n", "docs/agent.txt": "", GOLD: ROWS, **pages})

    with editor_session() as editor:
        assert {mark.code for mark in editor.open(repo.path / path, text)} == kinds
    with CliMemory(str(repo.path)) as memory:
        reply = tools.Tools(memory, False, None).kb_check(path, text)["gate"]
    assert ({loss["kind"] for loss in reply["regressions"] + reply["warnings"]}, reply["passed"]) == (
        kinds,
        passes,
    )

    repo.write({path: text})
    report = cli("gate", "--format=json", cwd=repo).json
    assert ({loss["kind"] for loss in report["regressions"] + report["warnings"]}, report["passed"]) == (
        kinds,
        passes,
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(stop(repo.path)).encode())))
    assert (path in cli("agent-hook", cwd=repo).out) != passes
