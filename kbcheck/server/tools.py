"""The tools. A model reads their docstrings and the arguments' descriptions."""

from typing import Annotated, Any, Literal

from pydantic import Field

from kbcheck.index.build import derive_index
from kbcheck.index.fusion import DEFAULT_TOP
from kbcheck.linting.finding import fails, in_order
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.memory.cli_memory import CliMemory
from kbcheck.memory.drafts import with_draft
from kbcheck.memory.inventory import Facets, notes_with, roster_of
from kbcheck.memory.view import View
from kbcheck.report.ask.json import answer_json, proposal_json
from kbcheck.report.lint.json import finding_json

_LISTED_ROWS = 50

Question = Annotated[str, Field(description="The question, in the words that a person would use.")]
Top = Annotated[int, Field(ge=1, description="How many notes to return.")]
BaseName = Annotated[str | None, Field(description="Only this base; kb_fleet names them.")]


class Tools:
    def __init__(self, memory: CliMemory, classify: bool) -> None:
        self._desk = memory
        self._classify = classify

    def kb_route(self, question: Question, top: Top = DEFAULT_TOP, base: BaseName = None) -> dict[str, Any]:
        """Which notes to open for a question, ranked by their keys, and which agent owns it. No note text.

        The verdict is `hit` (trust the first note), `guess` (weak; say so) or `nothing`. On `nothing`,
        `suggestions` has keys that are spelt like the question's words: ask again with one that fits.
        """
        answer = self._desk.ask(question, top=top, base=base, method="keyword", classify=self._classify)
        return answer_json(answer, passages=False)

    def kb_retrieve(
        self, question: Question, top: Top = DEFAULT_TOP, base: BaseName = None
    ) -> dict[str, Any]:
        """The passages that answer a question, found by keys and full text together, with kb_route's verdict.

        The verdict is about `keyword_top`, which need not be the first result.
        Where `gate.served` is false the results are leads, not answers. Cite a passage by its `handle`.
        A result whose `memory` is `short` is from an inbox, and nobody has reviewed it.
        """
        return answer_json(self._desk.ask(question, top=top, base=base, classify=self._classify))

    def kb_remember(
        self, claim: Annotated[str, Field(description="One sentence that you mean to write down.")]
    ) -> dict[str, Any]:
        """Whether the notes already hold a claim: NOOP, UPDATE or ADD, with the nearest passages.

        It counts shared words and cannot tell which text is true, so read the evidence. It writes nothing.
        """
        return proposal_json(self._desk.remember(claim))

    def kb_fleet(self) -> dict[str, Any]:
        """The fleet's name and role, and its bases: each one's agent, that agent's role and where it ends."""
        name, role, members = self._desk.look(roster_of)
        bases = [{**member._asdict(), "agent": member.agent and member.agent._asdict()} for member in members]
        return {"name": name, "role": role, "bases": bases}

    def kb_list(
        self,
        base: BaseName = None,
        folder: Annotated[str | None, Field(description="Only at or under this folder of a base.")] = None,
        kind: Literal["memory", "skills", "tools"] | None = None,
        stage: Annotated[str | None, Field(description="raw, captured, distilled or derived.")] = None,
        provenance: Annotated[str | None, Field(description="human, agent or external.")] = None,
        limit: Annotated[int, Field(ge=1, description="How many rows to return.")] = _LISTED_ROWS,
        offset: Annotated[int, Field(ge=0, description="How many rows to skip first.")] = 0,
    ) -> dict[str, Any]:
        """The notes that pass every filter given, by id, whether or not they have keys. It is no search."""
        facets = Facets(base, folder, kind, stage, provenance)
        notes = self._desk.look(lambda view: notes_with(view.fleet, facets))
        return {"total": len(notes), "notes": [note._asdict() for note in notes[offset : offset + limit]]}

    def kb_check(
        self,
        path: Annotated[str, Field(description="The id that the note would have: base/folder/name.md.")],
        text: Annotated[str, Field(description="The whole note, in Markdown.")],
    ) -> dict[str, Any]:
        """Lint a draft as if it were saved in the fleet, replacing any note of that id. It writes nothing.

        Each finding says what to do. Those of severity `info`, such as a key that another note would
        win, do not count against `passed`.
        """
        return self._desk.look(lambda view: _check(view, path, text))


def _check(view: View, typed_id: str, text: str) -> dict[str, Any]:
    fleet, note_id = with_draft(view.fleet, typed_id, text)
    whole = FleetView(fleet, lambda: derive_index(view.index, view.fleet, fleet))
    findings = in_order(lint_files(whole, [fleet.paths[note_id]], LintRequest(info=True)))
    return {
        "path": note_id,
        "replaces": note_id in view.fleet.paths,
        "passed": not fails(findings, fleet.settings.fail_on),
        "findings": [
            {**finding_json(finding), "path": finding.note_id or finding.path} for finding in findings
        ],
    }
