import io
import json

import pytest

from kbcheck.report.terminal import Terminal
from tests.support import note, spawn, write


def shown(*lines):
    stream = io.StringIO()
    Terminal(stream).show(lines)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\x1b[31mb", "a\\x1b[31mb"),
        ("a\n::error::b\r", "a\\n::error::b\\r"),
        ("  ::set-output", "'  ::set-output"),
        ("x ##[error]y", "x ## [error]y"),
        ("a\u202eb\udcff", "a\\u202eb\\udcff"),
        ("[bold]ação[/bold] :smile:", "[bold]ação[/bold] :smile:"),
    ],
)
def test_users_text_stays_text(text, expected, monkeypatch):
    assert shown([(text, "red")]) == f"{expected}\n"
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    coloured = shown([(text, "red")])
    assert "\x1b[31m" in coloured
    assert coloured.replace("\x1b[31m", "").replace("\x1b[0m", "") == f"{expected}\n"


def test_no_color_wins(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown([("a", "red")]) == "a\n"


def test_json_holds_no_runner_command_and_the_same_value():
    stream = io.StringIO()
    Terminal(stream).json(["##[error]"])
    assert ("##[" in stream.getvalue(), json.loads(stream.getvalue())) == (False, ["##[error]"])


@pytest.mark.parametrize("command", [("show", "чай.md"), ("route", "чай", "--no-log"), (), ("нет.md",)])
def test_a_pipe_with_a_legacy_code_page_gets_utf_8(tmp_path, command):
    write(tmp_path, {"чай.md": note("чай", "é", title="Чай é")})
    done = spawn(*command, cwd=tmp_path, env={"PYTHONIOENCODING": "cp1252"})
    printed = done.out + done.err
    assert any(word in printed for word in ("чай", "нет"))
    assert "\\u04" not in printed
    assert "\ufffd" not in printed
