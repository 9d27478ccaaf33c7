"""No command prints the words of a private or encrypted note where others can read them."""

import io
import json
import re
import sys

import pytest

import kbcheck
from kbcheck.ask.memory import CliMemory
from tests.support import note

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
# Each word stands only in the secret note, in one of its parts.
WORDS = re.compile("biopsy|oncology|lymphoma|remission|chemotherapy|radiology", re.IGNORECASE)
BODY = "## Chemotherapy plan\n\nThe radiology scan of the kiwi shows remission. See [[oncology ward]]."
KEYS = ("biopsy", "lymphoma", "biopsy result", "kiwi", "the biopsy")

LINT = [("--format", form) for form in ("text", "concise", "json", "sarif", "github")]
COMMANDS = [
    *LINT,
    *(("--fix-suggest", *form) for form in LINT),
    *(("gate", "--format", form) for form in ("text", "json", "markdown", "github", "html")),
    ("gate", "--verbose"),
    ("hook",),
    *(("health", "--since", "HEAD", "--format", form) for form in ("text", "json", "markdown", "html")),
    ("--fix", "--diff"),
    ("--fix-suggest", "--diff"),
    *(
        (*command, "--format", form)
        for command in (
            ("route", "kiwi scan", "--hybrid", "--explain", "--no-log"),
            ("route", "remision", "--no-log"),
            ("show", "NOTE"),
            ("remember", "the kiwi scan shows nothing"),
        )
        for form in ("text", "json")
    ),
    ("--fix",),
]
FOR_OTHERS = {"sarif", "github", "markdown", "html"}


def secret_note(*keys):
    return note(*keys, title="Oncology visit", purpose="Track the lymphoma.", body=BODY)


@pytest.fixture(params=["encrypted", "private"])
def secret(request, repo):
    """Stage an edit that harms the secret note. Return its path, and the flags that have it read."""
    path, flags = ("a/profile/visit.md", ["--all"]) if request.param == "private" else ("a/visit.md", [])
    if request.param == "encrypted":
        repo.git("config", "filter.rot.clean", ROT13)
        repo.git("config", "filter.rot.smudge", ROT13)
        repo.write({".gitattributes": "visit.md filter=rot\n"})
    others = {f"a/n{n}.md": note(f"n{n}x", pad=12) for n in range(6)}
    repo.commit({"a/agent.txt": "", **others, path: secret_note(*KEYS)})
    edited = secret_note("kiwi", "remission", "remission", "the biopsy").replace("Oncology visit", "Visit")
    repo.stage({path: edited, "a/n0.md": note("n0x", "the samovar", pad=12)})
    return path, flags


@pytest.fixture
def run(secret, repo, cli):
    """Run a command on that edit, and return all that it printed."""
    path, flags = secret

    def printed(*command):
        done = cli(*(path if word == "NOTE" else word for word in command), *flags, cwd=repo)
        assert done.code in (0, 1), done.err
        return done.out + done.err

    return printed


def test_under_ci_no_command_or_format_shows_them(run, monkeypatch):
    for command in COMMANDS:
        monkeypatch.setenv("CI", "true")
        assert not WORDS.findall(run(*command)), command
    assert "samovar" in run()
    assert "visit.md:3:" in run()
    assert "visit" not in run("health", "--format", "json")


def test_on_the_owners_screen_only_the_formats_for_others_hide_them(run):
    for command in COMMANDS:
        is_for_others = FOR_OTHERS.intersection(command) or command == ("gate", "--format", "json")
        assert bool(WORDS.search(run(*command))) != bool(is_for_others), command


@pytest.mark.parametrize("is_ci", [False, True])
def test_the_mcp_tools_follow_the_same_rule(secret, repo, monkeypatch, is_ci):
    path, flags = secret
    mcp = pytest.importorskip("kbcheck.integrations.mcp")
    repo.write({path: secret_note(*KEYS)})
    tools = mcp.Tools(CliMemory(str(repo.path), include_private=bool(flags), log_misses=False), False, None)
    if is_ci:
        monkeypatch.setenv("CI", "true")
    cut = secret_note("kiwi", "the biopsy")
    thief = note("biopsy", "lymphoma", "biopsy result", "kiwi", title="Biopsy result")
    replies = {
        "route": tools.kb_route("kiwi"),
        "retrieve": tools.kb_retrieve("kiwi scan"),
        "show": tools.kb_show(path),
        "remember": tools.kb_remember("the kiwi scan shows nothing"),
        "list": tools.kb_list(),
        "findings": tools.kb_check(path, cut)["findings"],
        "gate": tools.kb_check(path, cut)["gate"],
        "taken": tools.kb_check("a/new.md", thief)["gate"],
        "suggest": tools.kb_suggest(path, cut, ["scan"]),
        "health": tools.kb_health(since="HEAD"),
    }
    showing = {name for name, reply in replies.items() if WORDS.search(json.dumps(reply))}
    assert showing == (set() if is_ci else set(replies))
    assert (replies["gate"]["passed"], replies["suggest"]["passes_gate"]) == (False, True)


@pytest.mark.parametrize("name", ["PostToolUse", "Stop"])
def test_the_agent_hook_follows_the_same_rule(secret, run, repo, monkeypatch, name):
    event = {"hook_event_name": name, "cwd": str(repo.path), "tool_input": {"file_path": secret[0]}}

    def reply():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        return run("agent-hook")

    assert WORDS.search(reply())
    monkeypatch.setenv("CI", "true")
    assert ("visit.md:3:" in reply(), WORDS.findall(reply())) == (True, [])


def test_the_questions_of_an_encrypted_gold_file_are_hidden_too(repo, cli, monkeypatch):
    repo.git("config", "filter.rot.clean", ROT13)
    repo.git("config", "filter.rot.smudge", ROT13)
    files = {"a/agent.txt": "", "a/one.md": note("kiwi"), "a/two.md": note("plum")}
    repo.commit({**files, ".gitattributes": "gold.tsv filter=rot\n", "gold.tsv": "kiwi biopsy\ta/one.md\n"})
    repo.write({"a/one.md": note("pear"), "gold.tsv": "kiwi biopsy\ta/one.md\nplum oncology\ta/two.md\n"})
    commands = [("gate", "--verbose"), ("gate", "--format", "html"), ("eval", "gold.tsv")]
    assert WORDS.search(cli(*commands[0], cwd=repo).out)
    monkeypatch.setenv("CI", "true")
    for command in commands:
        out = cli(*command).out
        assert ("(hidden)" in out, WORDS.findall(out)) == (True, []), command
    assert {graded.question for graded in kbcheck.evaluate("gold.tsv").questions} == {"(hidden)"}
