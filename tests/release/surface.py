"""What users can depend on, as flat lists of facts, collected only through public entry points.

`data/surface.json` holds these lists for the release. Never regenerate it to make a test pass.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import re
import sys

import pytest
from ruamel.yaml import YAML

import kbcheck
from tests.release.shop import (
    BRAKES,
    CHAINS,
    CONFIG,
    DATA,
    GOLD,
    REFUNDS,
    lose_two_questions,
    take_over_a_key,
)
from tests.support import PROJECT, note

REQUIRED = " is required"
_LISTED_IN_PROSE = ("--format", "--method", "--methods")


def commands(cli):
    listing = cli("--help").out.partition("\ncommands:\n")[2]
    for command in ("", *re.findall(r"^  (\w[\w-]*)", listing, re.MULTILINE)):
        name = f"kbcheck {command}".strip()
        yield name
        usage, _, body = cli(*command.split(), "--help").out.partition("\n\n")
        yield from _operands(name, usage, body)
        for entry in re.findall(r"^  (-.*(?:\n {3,}.*)*)", body, re.MULTILINE):
            yield from _flag(name, entry)


def _operands(command, usage, body):
    for position, operand in enumerate(re.findall(r"^  ([A-Z]+)\b", body, re.MULTILINE), 1):
        yield f"{command}: operand {position}"
        if f"[{operand} ...]" in usage:
            yield f"{command}: operand {position} repeats"
        elif f"[{operand}]" not in usage:
            yield f"{command}: operand {position}{REQUIRED}"


def _flag(command, entry):
    spelling, *prose = re.split(r"\s{2,}", entry)
    lists = re.findall(r"\{(.*?)\}", spelling)
    flags = re.findall(r"(?:^|, )(--?[\w-]+)", spelling)
    if not lists and flags[0] in _LISTED_IN_PROSE:
        lists = re.findall(r"[\w-]+(?:(?:,? or|,) [\w-]+)+", " ".join(prose).replace("- ", "-"))
    for flag in flags:
        yield f"{command} {flag}"
        for choices in lists:
            yield from (f"{command} {flag}={choice}" for choice in re.split(r",? or |, ?", choices))


def rules(cli):
    for code, name in re.findall(r"^([A-Z]+\d+) +(\S+)", cli("explain").out, re.MULTILINE):
        yield f"{code} {name}"


def settings():
    schema = json.loads((PROJECT / "kbcheck" / "config" / "schema.json").read_text(encoding="utf-8"))

    def walk(node, path):
        if not isinstance(node, dict):
            return
        yield path
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        yield from (f"{path}={json.dumps(value)}" for value in node.get("enum", ()))
        yield from (f"{path}.{name}{REQUIRED}" for name in node.get("required", ()))
        for branch in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
            yield from walk(branch, path)
        for name, child in node.get("properties", {}).items():
            yield from walk(child, f"{path}.{name}")
        yield from walk(node.get("items"), f"{path}[]")
        yield from walk(node.get("additionalProperties"), f"{path}.*")

    return (fact.removeprefix(".") for fact in walk(schema, "") if fact)


def hooks():
    return (hook["id"] for hook in YAML(typ="safe").load(PROJECT / ".pre-commit-hooks.yaml"))


def action():
    metadata = YAML(typ="safe").load(PROJECT / "action.yml")
    yield from (f"output {name}" for name in metadata["outputs"])
    for name, spec in metadata["inputs"].items():
        yield f"input {name}"
        if "default" not in spec:
            yield f"input {name}{REQUIRED}"


def python():
    for name in kbcheck.__all__:
        yield name
        thing = getattr(kbcheck, name)
        if inspect.isclass(thing):
            yield from _class(name, thing)
        elif callable(thing):
            yield from _signature(name, thing)


def _class(name, cls):
    for base in cls.__mro__[1:]:
        if base is Exception or base.__name__ in kbcheck.__all__:
            yield f"{name} is a {base.__name__}"
    if dataclasses.is_dataclass(cls):  # results, which users read and do not build
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(cls))
    elif inspect.isfunction(cls.__init__):
        yield from _signature(name, cls)
    for member, value in inspect.getmembers(cls):
        if member.startswith("_") and member not in ("__enter__", "__exit__"):
            continue
        if inspect.isfunction(value) or isinstance(value, property):
            yield f"{name}.{member}"
        if inspect.isfunction(value) and not member.startswith("_"):
            yield from _signature(f"{name}.{member}", value)


def _signature(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters, 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name}: {each.kind.description}"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{name}: {each.name} is argument {position}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{name}: {each.name} is a keyword"
        if each.default is each.empty:
            yield f"{name}: {each.name}{REQUIRED}"
        else:
            yield f"{name}: {each.name} defaults to {each.default!r}"


def mcp_tools(shop):
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "kbcheck", "serve", str(shop.path / "kb"), "--no-log"],
        env={**os.environ, "PYTHONPATH": str(PROJECT)},
    )
    calls = {
        "kb_route": {"question": "refund"},
        "kb_retrieve": {"question": "refund"},
        "kb_remember": {"claim": "A refund needs the receipt"},
        "kb_fleet": {},
        "kb_list": {},
        "kb_check": {"path": "shop/knowledge/bells.md", "text": note("bell", "the")},
    }

    async def ask():
        facts = []
        # The server needs a real file for its stderr, which the `cli` fixture's capture is not.
        async with mcp.Client(mcp.stdio_client(server, errlog=sys.__stderr__)) as client:
            for tool in (await client.list_tools()).tools:
                facts.append(tool.name)
                facts += [f"{tool.name}: {name}" for name in tool.input_schema.get("properties", ())]
                facts += [f"{tool.name}: {name}{REQUIRED}" for name in tool.input_schema.get("required", ())]
                if tool.name in calls:
                    reply = await client.call_tool(tool.name, calls[tool.name])
                    facts += _paths(reply.structured_content, f"{tool.name} reply")
        return facts

    return asyncio.run(asyncio.wait_for(ask(), 120))


def _paths(value, path):
    if isinstance(value, dict):
        for name, child in value.items():
            yield f"{path}.{name}"
            if name != "renames":  # its keys are notes, not fields
                yield from _paths(child, f"{path}.{name}")
    elif isinstance(value, list):
        for child in value:
            yield from _paths(child, f"{path}[]")


def _fields(cli, label, *arguments):
    run = cli(*arguments, "--format=json")
    assert run.code in (0, 1), run.err
    return _paths(run.json, label)


def lint_fields(cli, shop):
    yield from _fields(cli, "check", "check", "--statistics")
    yield from _fields(cli, "index", "index")
    yield from _fields(cli, "fix-suggest", "--fix-suggest")
    yield from _fields(cli, "fix", "--fix")


def eval_fields(cli, shop):
    # Twin notes, so that one answer hangs on a tie.
    twins = {f"kb/shop/knowledge/{name}.md": note("bell", title="Twin") for name in ("one", "two")}
    shop.write({GOLD: (shop.path / GOLD).read_bytes() + b"a bell\tshop/knowledge/one.md\n"})
    shop.commit({**twins, "controls.txt": "write me a poem\n"})
    yield from _fields(cli, "eval", "eval", GOLD, "kb", "--sweep", "--ties", "--control=controls.txt")
    yield from _fields(cli, "compare", "compare", GOLD, "kb", "--methods=bm25")


def asking_fields(cli, shop):
    shop.write({"kb/kb-misses.txt": (DATA / "miss-log.txt").read_bytes()})
    yield from _fields(cli, "route", "route", "refund for a brake", "kb", "--explain")
    yield from _fields(cli, "route", "route", "refund", "kb", "--classify")
    yield from _fields(cli, "route", "route", "sprockets", "kb")
    yield from _fields(cli, "misses", "misses", "kb")
    yield from _fields(cli, "show", "show", "shop/knowledge/refunds.md", "kb")
    yield from _fields(cli, "remember", "remember", "A refund needs the receipt", "kb")


def gate_fields(cli, shop):
    shop.replace(CONFIG, "takeovers: fail", "takeovers: warn")
    shop.commit()
    lose_two_questions(shop)
    take_over_a_key(shop)
    shop.replace(BRAKES, "`rotor`", "`rotor`, `alcohol`")  # an improvement
    shop.replace(GOLD, "who sells pizza", "who sells sushi")  # a row removed, and a new one
    shop.replace(GOLD, f"bad\t{CHAINS[3:]}", f"bad\t{REFUNDS[3:]}")  # a row with another answer
    yield from _fields(cli, "gate", "gate")
    shop.write({".kbcheck-accepted/trade.yaml": (DATA / "acceptance.yaml").read_bytes()})
    yield from _fields(cli, "gate", "gate")


def sections(cli, shop):
    """The collector of each list in the listing. Each expects a shop that no other has changed."""
    return {
        "commands": lambda: commands(cli),
        "rules": lambda: rules(cli),
        "settings": settings,
        "hooks": hooks,
        "action": action,
        "python": python,
        "mcp": lambda: mcp_tools(shop),
        "lint-json": lambda: lint_fields(cli, shop),
        "eval-json": lambda: eval_fields(cli, shop),
        "asking-json": lambda: asking_fields(cli, shop),
        "gate-json": lambda: gate_fields(cli, shop),
    }
