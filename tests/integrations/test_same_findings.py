"""The language server, `--stdin-filename`, `kb_check` and the command line agree on any text."""

import io
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcheck.ask.memory import CliMemory
from tests.integrations.lsp.editor import editor_session

tools = pytest.importorskip("kbcheck.integrations.mcp")

KEYS = [
    "espresso",
    "Espresso",
    "how to",
    "pão 🥐 quente",
    "não usar",
    "long term plan",
    "short term plan",
    "oven",
    "𝒜 b",
]
LINES = [
    *("", "# Chá 🍵", "## More", "**Exists to:** brew", "`wrapped key`, `another`", "Serch for: slip, keys"),
    *("É 🍵 [[nowhere]] and [[grinder]]", "form\ffeed\u2028[[gone]]", "```", "---", "stage: wrong"),
    *("<!-- kbcheck-disable-file W06 -->", '<!-- kbcheck-disable-key W07 "how to" -->'),
]
key_lines = st.lists(st.sampled_from(KEYS), max_size=6).map(
    lambda keys: "**Search for:** " + ", ".join(f"`{key}`" for key in keys)
)
lines = st.lists(st.sampled_from(LINES) | st.text(st.characters(codec="utf-8"), max_size=8), max_size=3)
texts = st.builds(
    lambda mark, above, keys, below, newline: mark + newline.join([*above, *keys, *below]),
    st.sampled_from(["", "\ufeff"]),
    lines,
    st.lists(key_lines, max_size=2),
    lines,
    st.sampled_from(["\n", "\r\n"]),
)
PATHS = ["kitchen/tools/oven.md", "bar/knowledge/new/tea.md", "bar/inbox/draft.md"]


def test_four_ways_to_check_a_text_agree(cafe, cli, monkeypatch):
    codes_met = set()

    def listed(findings):
        return [
            (one["code"], one["line"], one["column"], one["end_column"], one["message"]) for one in findings
        ]

    def served(path, text):
        found = editor.open(path, text)
        spans = [
            (*editor.place(path, one.range.start), editor.place(path, one.range.end)[1]) for one in found
        ]
        editor.close(path)
        # The gate's kinds are in lower case, and the command line's lint has none of them.
        return [
            (one.code, *span, one.message.rpartition("\n")[0])
            for one, span in zip(found, spans, strict=True)
            if one.code and one.code[0].isupper()
        ]

    @settings(max_examples=25)
    @given(st.sampled_from(PATHS), texts)
    def check(name, text):
        path = cafe.path / name
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        piped = listed(cli("--stdin-filename", name, "--info", "--format=json", cwd=cafe).json["findings"])
        drafted = listed(tools.Tools(memory, False, "fused").kb_check(name, text)["findings"])
        typed = served(path, text)
        original = path.read_bytes() if path.exists() else None
        cafe.write({name: text})
        saved = listed(cli(name, "--info", "--format=json", cwd=cafe).json["findings"])
        cafe.write({name: original})
        assert piped == drafted == typed == saved
        codes_met.update(finding[0] for finding in saved)

    with editor_session("--info") as editor, CliMemory(str(cafe.path)) as memory:
        check()
    assert {"E01", "E02", "K03", "K04", "W07"} <= codes_met
