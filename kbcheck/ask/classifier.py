"""Let the fleet's own command choose the owner, from a dossier that holds no note's body."""

import os
import re
import tempfile
from dataclasses import replace
from typing import NamedTuple

from kbcheck.ask.lookup import base_named
from kbcheck.ask.results import Answer, Classification
from kbcheck.ask.route import Asking, answer
from kbcheck.ask.session import Session
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.process import Bounds, ChildError, run_child, split_command
from kbcheck.fleet.layout import Agent
from kbcheck.fleet.misses import one_line
from kbcheck.note.words import fold

MAX_OUTPUT_BYTES = 1 << 20
DEFAULT_SECONDS = 30.0

_EVIDENCE_LINES = 5
_COVERAGES = ("covered", "adjacent", "uncovered")
_NOBODY = ("", "none", "nobody")
_DECORATION = "*-#_`> \t"
_QUOTED_CHARS = 80
_INSTRUCTIONS = """\
Choose the agent who should take the question. Scores count shared words, not meaning.
Reply with these four lines:
SUBJECT: what the question is about, in a few words
REASON: one sentence
COVERAGE: covered, adjacent or uncovered
OWNER: a name from the roster, or none
"""


class ClassifierPrompt(NamedTuple):
    """All that a run of the classifier needs, so that the fleet is free for other threads meanwhile."""

    command: str | None
    root: str
    roster: dict[str, Agent]
    dossier: str


def prompt_for(session: Session, asking: Asking) -> ClassifierPrompt:
    fleet = session.fleet
    only = None if asking.base is None else base_named(fleet, asking.base)
    roster = {
        base.name: base.agent for base in fleet.served_bases if base.agent and only in (None, base.name)
    }
    routed = answer(session, asking._replace(top=_EVIDENCE_LINES, method=None))
    root = fleet.workspace.absolute(fleet.root)
    return ClassifierPrompt(fleet.layout.classifier, root, roster, _dossier(roster, routed))


def with_classification(routed: Answer, prompt: ClassifierPrompt, seconds: float) -> Answer:
    result = _classify(prompt, seconds)
    return replace(
        routed, classification=result, owner=result.owner if result.status == "answered" else routed.owner
    )


def _dossier(roster: dict[str, Agent], routed: Answer) -> str:
    agents = [
        f"{name} | name: {agent.name} | role: {agent.role} | ends: {agent.ends}"
        for name, agent in roster.items()
    ]
    evidence = [
        f"{result.note_id} | score {result.score:.1f} | matched: {', '.join(result.matched)}"
        f" | exists to: {result.purpose}"
        for result in routed.results
    ]
    bests = [
        f"{agent.agent} | " + ", ".join(f"{species} {best:.1f}" for species, best in agent.by_species.items())
        for agent in routed.contenders
    ]
    sections = {"ROSTER": agents, "QUESTION": [routed.question], "EVIDENCE": evidence, "BEST SCORES": bests}
    listed = (
        f"{title}\n" + "".join(f"  {one_line(line)}\n" for line in lines or ["(none)"])
        for title, lines in sections.items()
    )
    return "\n".join([*listed, _INSTRUCTIONS])


def _classify(prompt: ClassifierPrompt, seconds: float) -> Classification:
    if prompt.command is None:
        return Classification(status="not-configured")
    try:
        arguments = _arguments_of(prompt.command, prompt.root)
        bounds = Bounds(seconds, MAX_OUTPUT_BYTES, "--classifier-timeout")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            output = run_child(arguments, bounds, stdin=prompt.dossier.encode(), directory=empty)
        return read_reply(decode(output).text, prompt.roster)
    except ChildError as error:
        return Classification(status="failed", problem=f"`{prompt.command}` {error}")
    except UndecodableError:
        return Classification(status="failed", problem=f"`{prompt.command}` did not reply in text")


def _arguments_of(command: str, root: str) -> list[str]:
    """Return the command's words. A file under `root` gets its full path, as the command starts elsewhere."""
    try:
        typed = split_command(command)
    except ValueError as error:
        raise ChildError(f"cannot be split into words: {str(error).lower()}") from None
    return [os.path.join(root, word) if os.path.isfile(os.path.join(root, word)) else word for word in typed]


def read_reply(reply: str, roster: dict[str, Agent]) -> Classification:
    fields: dict[str, str] = {}
    for line in split_lines(reply):
        label, colon, value = line.partition(":")
        if colon:
            fields.setdefault(label.strip(_DECORATION).lower(), value.strip(_DECORATION))
    if "owner" not in fields and "coverage" not in fields:
        raise ChildError("replied with no OWNER or COVERAGE line")
    named = fields.get("owner", "").strip(f"{_DECORATION}.\"'")
    names = {fold(agent.name): name for name, agent in roster.items()} | {fold(name): name for name in roster}
    owner = named if named in roster else names.get(fold(named))
    is_off_roster = owner is None and fold(named) not in _NOBODY
    coverage = re.split(r"\W", fields.get("coverage", "").lower(), maxsplit=1)[0]
    return Classification(
        status="answered",
        owner=owner,
        coverage=coverage if coverage in _COVERAGES else None,
        subject=fields.get("subject", ""),
        reason=fields.get("reason", ""),
        problem=f"it named `{named[:_QUOTED_CHARS]}`, who is not on the roster" if is_off_roster else None,
    )
