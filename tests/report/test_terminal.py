import io
import json

import pytest

from kbcheck.report.terminal import Terminal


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
