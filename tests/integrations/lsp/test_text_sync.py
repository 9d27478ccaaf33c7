import json
import random
import subprocess
import sys

import pytest

from tests.integrations.lsp.editor import editor_session
from tests.support import PROJECT, write

# Python ends a line at each of the first row, and an editor only at those of the second.
PIECES = [
    *("\u2028", "\u2029", "\x0c", "\x0b", "\x85", "\x1c"),
    *("\n", "\r\n", "\r"),
    *("😀", "𠀋", "é", "e\u0301", "word ", "some longer words "),
]
HEADER = "# A\n\n**Search for:** `tea`\n\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-32"])
def test_the_servers_text_is_the_editors_after_any_edit(tmp_path, encoding):
    """A broken link is quoted in its finding, so the diagnostics give away the server's text and places."""
    path = write(tmp_path, {".kbcheck.yaml": "select: [E01]\n", "a.md": HEADER}) / "a.md"
    dice = random.Random(encoding)
    with editor_session(encoding=encoding) as editor:
        editor.open(path)
        pieces = []
        for number in range(60):
            start = dice.randint(0, len(pieces))
            end = min(start + dice.choice([0, 0, 1, 3]), len(pieces))
            typed = [f"x{piece}x" for piece in dice.choices(PIECES, k=3)]
            typed.insert(dice.randint(0, 3), f"[[gone{number}]]")
            offsets = (len(HEADER) + len("".join(pieces[:at])) for at in (start, end))
            diagnostics = editor.splice(path, *offsets, "".join(typed))
            pieces[start:end] = typed
            links = [piece for piece in pieces if piece.startswith("[[")]
            assert [editor.underlined(path, item) for item in diagnostics] == links
            assert all(link[2:-2] in item.message for link, item in zip(links, diagnostics, strict=True))


@pytest.mark.parametrize(("methods", "code"), [(["shutdown", "exit"], 0), (["exit"], 1), ([], 1)])
def test_the_exit_code_says_whether_a_shutdown_came_first(methods, code):
    messages = [{"id": 1, "method": "initialize", "params": {"capabilities": {}}}]
    messages += [{"id": 2, "method": name} if name == "shutdown" else {"method": name} for name in methods]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    command = [sys.executable, "-m", "kbcheck", "lsp"]
    done = subprocess.run(command, input=sent.encode(), cwd=PROJECT, capture_output=True, timeout=60)
    assert done.returncode == code
