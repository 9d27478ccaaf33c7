"""Flags and formats."""

import pytest

from tests.fix.fleets import (
    suggested,
)


def test_the_edits_in_json_come_to_what_apply_writes(cli, cafe):
    cafe.replace(
        "bar/tools/grinder.md", "**Search for:** ", "**Search for:** `how to`, `the hopper`, `C#`,\n"
    )
    cafe.replace("kitchen/tools/oven.md", "**Search for:** ", "**Search for:** `how to`, `the tray`, ")
    cafe.commit()
    edits = [edit for one in suggested(cli, cwd=cafe)["suggestions"] for edit in one["edits"]]
    texts = {edit["path"]: (cafe.path / edit["path"]).read_text(encoding="utf-8") for edit in edits}
    for edit in sorted(edits, key=lambda edit: (edit["line"], edit["column"]))[::-1]:
        lines = texts[edit["path"]].splitlines(True)
        start = len("".join(lines[: edit["line"] - 1])) + edit["column"] - 1
        end = len("".join(lines[: edit["end_line"] - 1])) + edit["end_column"] - 1
        texts[edit["path"]] = "".join(lines)[:start] + edit["replacement"] + "".join(lines)[end:]
    sarif = cli("--fix-suggest", "--format", "sarif").json["runs"][0]
    assert {"gold", "W07", "K03"} <= {result["ruleId"] for result in sarif["results"] if "fixes" in result}
    assert all(
        sarif["tool"]["driver"]["rules"][r["ruleIndex"]]["id"] == r["ruleId"] for r in sarif["results"]
    )
    assert cafe.git("status", "--short") == ""
    assert cli("--fix-suggest", "--apply").code == 0
    assert texts == {path: (cafe.path / path).read_text(encoding="utf-8") for path in texts}
    assert cli("gate").code == 0
    assert suggested(cli)["suggestions"] == []


@pytest.mark.parametrize(
    "flags",
    [
        ["--apply"],
        ["--interactive"],
        ["--fix-suggest", "--interactive", "--diff"],
        ["--fix", "--staged"],
        ["--fix", "--diff", "--format", "json"],
    ],
)
def test_flags_that_do_not_go_together_are_refused(cli, cafe, flags):
    assert cli(*flags, cwd=cafe).code == 2
