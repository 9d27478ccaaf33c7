import json

import pytest

HOOK = {"type": "command", "command": "kbcheck agent-hook"}
FILES = (".claude/settings.json", ".codex/hooks.json", ".mcp.json")


@pytest.fixture
def init(cli, cafe):
    return lambda *flags: cli("init", "--no-hooks", *flags, cwd=cafe)


def read(repo, name):
    return json.loads((repo.path / name).read_bytes())


def test_only_the_flag_adds_them_and_only_once(cafe, init):
    assert init("--yes", "--no-workflow").code == 0
    assert not any((cafe.path / name).exists() for name in FILES)
    assert init("--no-input", "--agents").code == 0
    for name, tool in ((FILES[0], "Write"), (FILES[1], "apply_patch")):
        hooks = read(cafe, name)["hooks"]
        assert hooks["Stop"] == [{"hooks": [HOOK]}]
        assert (tool in hooks["PostToolUse"][0]["matcher"], hooks["PostToolUse"][0]["hooks"]) == (
            True,
            [HOOK],
        )
    assert read(cafe, ".mcp.json") == {"mcpServers": {"kbcheck": {"command": "kbcheck", "args": ["serve"]}}}
    cafe.commit()
    assert init("--no-input", "--agents").code == 0
    assert cafe.git("status", "--porcelain") == ""


def test_what_is_there_is_kept(cafe, init):
    theirs = {"hooks": [{"type": "command", "command": "say olá"}]}
    settings = {"permissions": {"deny": ["Bash"]}, "hooks": {"Stop": [theirs]}}
    servers = json.dumps({"mcpServers": {"notes": {"command": "/opt/bin/kbcheck", "args": ["serve", "."]}}})
    text = "\ufeff" + json.dumps(settings, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    cafe.write({FILES[0]: text, ".mcp.json": servers})
    assert init("--no-input", "--agents").code == 0
    merged = read(cafe, FILES[0])
    assert (merged["permissions"], merged["hooks"]["Stop"]) == (
        settings["permissions"],
        [theirs, {"hooks": [HOOK]}],
    )
    assert b'\r\n\t"permissions"' in (cafe.path / FILES[0]).read_bytes()
    assert (cafe.path / ".mcp.json").read_text() == servers


@pytest.mark.parametrize("text", ["{\n// mine\n}", "[]", '{"hooks": []}', '{"a": 1, "a": 2}', b"\xff\xff"])
def test_a_file_that_cannot_be_edited_is_left_with_the_lines_to_add(cafe, init, text):
    cafe.write({FILES[0]: text})
    before = (cafe.path / FILES[0]).read_bytes()
    done = init("--no-input", "--agents")
    assert (done.code, "kbcheck agent-hook" in done.out) == (2, True)
    assert (cafe.path / FILES[0]).read_bytes() == before


def test_each_of_several_fleets_gets_a_server(repo, cli):
    repo.commit(
        {f"{root}/{name}": "" for root in ("one", "two") for name in ("fleet.txt", "a/agent.txt", "a/n.md")}
    )
    cli("init", "--no-hooks", "--no-input", "--agents", cwd=repo)
    servers = read(repo, ".mcp.json")["mcpServers"]
    assert {name: server["args"][1] for name, server in servers.items()} == {
        "kbcheck-one": "./one",
        "kbcheck-two": "./two",
    }
