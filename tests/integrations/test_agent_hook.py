import io
import json
import re
import sys

import pytest

from tests.support import note, spawn, write

OVEN = "kitchen/tools/oven.md"
LABEL = "**Search for:** "
THIEF = "`espresso taste sour`, `espresso taste`, `taste sour`, "


def claude_edit(directory, path):
    return {
        "session_id": "s",
        "hook_event_name": "PostToolUse",
        "cwd": str(directory),
        "tool_name": "Write",
        "tool_input": {"file_path": str(directory / path), "content": "..."},
        "tool_response": {},
    }


def codex_edit(directory, path):
    patch = f"*** Begin Patch\n*** Delete File: gone.md\n*** Update File: old.md\n*** Move to: {path}\n"
    return {
        "turn_id": "t",
        "hook_event_name": "PostToolUse",
        "cwd": str(directory),
        "tool_name": "apply_patch",
        "tool_input": {"command": f"{patch}@@\n+*** Add File: bar/other.md\n*** End Patch\n"},
    }


def stop(directory, active=False):
    return {"hook_event_name": "Stop", "cwd": str(directory), "stop_hook_active": active}


@pytest.fixture
def hook(cli, monkeypatch, tmp_path):
    """The reason that the agent is given, or None if the hook says nothing."""

    def run(event, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        done = cli("agent-hook", *flags, cwd=tmp_path)
        assert (done.code, done.err) == (0, "")
        if not done.out:
            return None
        if event.get("tool_name") == "apply_patch":
            assert list(done.json) == ["hookSpecificOutput"]
            assert done.json["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
            return done.json["hookSpecificOutput"]["additionalContext"]
        assert (set(done.json), done.json["decision"]) == ({"decision", "reason"}, "block")
        return done.json["reason"]

    return run


@pytest.mark.parametrize("edit", [claude_edit, codex_edit])
def test_after_an_edit_only_the_edited_note_is_linted(cafe, hook, edit):
    cafe.write({"bar/other.md": "no keys"})
    assert hook(edit(cafe.path, OVEN)) is None
    cafe.write({"bar/chá verde.md": note("how to", pad=12)})
    reason = hook(edit(cafe.path, "bar/chá verde.md"))
    assert "- bar/chá verde.md:3:18 W07 `how to`" in reason
    assert reason.startswith("Your edit was saved")
    assert "other.md" not in reason
    assert "- chá verde.md:3:18" in hook(edit(cafe.path / "bar", "chá verde.md"))


def test_stop_lints_and_gates_what_a_shell_wrote_and_never_loops(cafe, hook):
    assert hook(stop(cafe.path)) is None
    cafe.replace(OVEN, LABEL, LABEL + THIEF)
    cafe.write({"bar/new.md": note("how to", pad=12)})
    before = cafe.git("status", "--porcelain")
    reason = hook(stop(cafe.path / "office"))
    assert "../bar/new.md:3:18 W07" in reason
    assert re.search(
        r"\.\./kitchen/tools/oven.md:\d+:\d+ `why does my espresso taste sour`.* the key", reason
    )
    assert hook(stop(cafe.path, active=True)) is None
    assert cafe.git("status", "--porcelain") == before


def test_the_agent_is_never_told_to_accept_or_undo_a_loss(cafe, hook):
    cafe.write({OVEN: None})
    cafe.replace("bar/knowledge/espresso-recipe.md", LABEL, "")
    reason = hook(stop(cafe.path))
    assert "harder to find" in reason
    assert not re.search(r"(?i)accept|restore|undo|revert|put .{1,20} back|checkout", reason)
    assert "Mend only what you wrote" in reason


def test_the_agent_is_not_offered_to_give_up_the_questions_of_a_deleted_note(cafe, hook):
    cafe.write({"bar/tools/grinder.md": None})
    reason = hook(stop(cafe.path))
    rows = [line for line in reason.splitlines() if " K08 " in line]
    assert (len(rows), any("`-`" in line for line in rows)) == (2, False)
    assert "Only the user may give a question up" in reason


@pytest.mark.parametrize("folder", [".", "docs/kb"])
def test_stop_gates_a_fleet_that_lost_every_marker(repo, hook, folder):
    fleet = {"a/agent.txt": "", "a/tea.md": note("samovar", pad=12), "gold.tsv": "samovar\ta/tea.md\n"}
    repo.commit({"README.md": "# Hello\n", **{f"{folder}/{path}": text for path, text in fleet.items()}})
    repo.write({f"{folder}/{path}": None for path in fleet})
    assert "`samovar`" in hook(stop(repo.path))


def test_stop_passes_over_old_findings_but_not_what_the_change_broke(cafe, hook):
    cafe.commit(
        {"bar/old.md": note("how to", body="[[samovar]]", pad=12), "bar/samovar.md": note("samovar", pad=12)}
    )
    assert hook(stop(cafe.path)) is None
    cafe.write({"bar/samovar.md": None})
    reason = hook(stop(cafe.path))
    assert ("E01" in reason, "W07" in reason) == (True, False)


def test_a_fleet_outside_git_is_linted(tmp_path, hook):
    root = write(tmp_path / "fleet", {"a/agent.txt": "", "a/n.md": "no keys"})
    reason = hook(stop(root))
    assert "a/n.md:1:1 E02" in reason
    assert "`kb_suggest`" in reason


def test_other_files_and_events_get_nothing(repo, cafe, tmp_path, hook):
    plain = write(tmp_path / "plain", {"page.md": "no keys"})
    cafe.write({"tool.py": "", "bar/bad.md": "no keys"})
    reading = {**claude_edit(cafe.path, "bar/bad.md"), "tool_name": "Read"}
    odd = [
        {**claude_edit(cafe.path, ""), "tool_input": value}
        for value in (None, [], {"file_path": "\0"}, {"command": 1})
    ]
    events = [claude_edit(plain, "page.md"), stop(plain), claude_edit(cafe.path, "tool.py"), reading, *odd]
    assert [hook(event) for event in [*events, {"hook_event_name": "SessionStart"}]] == [None] * 9


def test_a_repository_with_no_fleet_gets_nothing(repo, hook):
    repo.commit({"README.md": "no keys"})
    repo.write({"docs/page.md": "no keys"})
    assert hook(stop(repo.path)) is hook(claude_edit(repo.path, "docs/page.md")) is None


def test_the_private_layer_and_the_miss_log_stay_out(cafe, hook):
    cafe.write({"bar/profile/secret.md": note("the biopsy"), "kb-misses.txt": "1\tsome misery\n"})
    for event in (claude_edit(cafe.path, "bar/profile/secret.md"), stop(cafe.path)):
        assert hook(event) is None
        assert "biopsy" in hook(event, "--all")
        assert "misery" not in hook(event, "--all")


def test_a_check_that_cannot_run_says_why(cafe, hook):
    cafe.write({".kbcheck.yaml": "no-such-setting: 1\n"})
    for event in (claude_edit(cafe.path, ".kbcheck.yaml"), claude_edit(cafe.path, OVEN), stop(cafe.path)):
        assert ".kbcheck.yaml:1" in hook(event)


def test_a_long_list_of_keys_still_says_what_became_of_them(cafe, hook):
    keys = [f"samovar{n}descaling kettle{n}polishing" for n in range(30)]
    cafe.commit({"bar/tea.md": note(*keys)})
    cafe.write({"bar/tea.md": note("teapot", pad=12)})
    assert re.search(r"harder to find.* \.\.\. .* were removed\n", hook(stop(cafe.path)))


def test_the_reason_stays_short(cafe, hook):
    cafe.write({f"bar/n{n}.md": note("the " * 2000 + f"\x1b{n}", pad=12) for n in range(30)})
    reason = hook(stop(cafe.path))
    assert len(reason) < 10_000
    assert re.search(r"and \d+ more", reason)
    assert "\x1b" not in reason


@pytest.mark.parametrize(
    "garbage",
    [
        b"",
        b"{",
        b"\xff\x00\xfe",
        b"[]",
        b"null",
        b"[" * 100_000,
        b'{"hook_event_name": 3}',
        b'{"hook_event_name": "Stop", "cwd": "\\u0000"}',
    ],
    ids=range(8),
)
def test_garbage_is_shown_to_the_user_and_never_holds_the_agent(cli, monkeypatch, garbage):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(garbage)))
    done = cli("agent-hook")
    assert (done.code, done.out, "hook event" in done.err) == (1, "", True)


def test_a_wrong_flag_never_holds_the_agent(cafe):
    done = spawn("agent-hook", "--no-such-flag", stdin=json.dumps(stop(cafe.path)))
    assert (done.code, done.out, "--no-such-flag" in done.err) == (1, "", True)


def test_a_retargeted_row_is_not_said_to_have_left_the_note_that_it_still_finds(cafe, hook):
    cafe.replace("gold.tsv", "gluten\tkitchen/knowledge/allergens.md", f"gluten\t{OVEN}")
    assert "still finds kitchen/knowledge/allergens.md, which is not" in hook(stop(cafe.path))


def test_under_ci_the_agent_is_not_given_a_private_notes_words(cafe, hook, monkeypatch):
    cafe.write({"bar/profile/me.md": note("the biopsy", pad=12)})
    events = claude_edit(cafe.path, "bar/profile/me.md"), stop(cafe.path)
    assert all("biopsy" in hook(event, "--all") for event in events)
    monkeypatch.setenv("CI", "true")
    reasons = [hook(event, "--all") for event in events]
    assert all("me.md:3:18 W07" in reason and "biopsy" not in reason for reason in reasons)
