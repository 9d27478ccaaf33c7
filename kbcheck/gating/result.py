"""What the gate is asked to compare, and what it found. Paths are relative to the repository's root."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.settings import GateSettings
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.comparison import QuestionChange, ScoreOverlap
from kbcheck.note.model import FILE_START, Span
from kbcheck.search.keywords import ScoreTerm

if TYPE_CHECKING:
    from kbcheck.gating.comparison import MetricShift


class GateRequest(NamedTuple):
    """Paths are as typed. By default HEAD is compared with the working tree."""

    root: str | None = None  # None takes the fleets near the current directory, or else all of them
    base: str | None = None  # the control is its merge base with the candidate
    head: str | None = None
    staged: bool = False
    gold: tuple[str, ...] = ()
    strict: bool = False
    hook: bool = False  # with no `head`, what is staged
    accept: str | None = None  # the reason to record the present regressions with
    include_private: bool = False
    use_cache: bool = True
    config: str | None = None
    quick: bool = False  # the same verdict and lists, but a result that passes may lack scores to plot
    is_first_push: bool = False  # `head` is all new to the remote, so there is no control
    pushed_ref: str = ""  # the branch or tag that `head` is being pushed as

    def open_workspace(self) -> Workspace:
        return Workspace(
            self.root or ".",
            include_private=self.include_private,
            use_cache=self.use_cache,
            config=self.config,
        )


COMMIT, STAGED, WORKING_TREE, ABSENT = "commit", "staged", "working-tree", "absent"
ACCEPTED, ALLOWED, INHERITED = "accepted", "allowed", "inherited"

# What a cause is a change to.
KEY, TITLE, PURPOSE, FILE_NAME = "key", "title", "purpose", "file-name"
ALIAS, NOTE, AGENT, SETTINGS, GOLD = "alias", "note", "agent", "settings", "gold"
LAYOUT = "layout"
# What happened to it.
ADDED, REMOVED, CHANGED, MADE_DEAD, UNREAD, MOVED = "added", "removed", "changed", "dead", "unread", "moved"
# What a change did to a note.
EASIER, HARDER, ARRIVED, LEFT = "easier", "harder", "arrived", "left"


class Cause(NamedTuple):
    """One change to blame. The span is in the candidate: for what was removed, the place to put it back."""

    path: str
    part: str
    change: str
    text: str = ""  # the key, alias line or word
    span: Span = FILE_START


class ScoreSheet(NamedTuple):
    """One note's score on one question, term by term."""

    note_id: str
    is_answer: bool  # otherwise it is the rival
    before: Sequence[ScoreTerm]
    after: Sequence[ScoreTerm]


class ProbeExample(NamedTuple):
    """A question that found a note safely before the change."""

    question: str
    top: str | None  # the note that it finds now
    is_tie: bool  # the right note scores as much as that one
    score_before: float  # the right note's
    score_after: float


class NoteOutcome(NamedTuple):
    note: str
    path: str  # in the candidate, or in the control for a note that left
    change: str  # EASIER, HARDER, ARRIVED or LEFT
    probes: int = 0
    found_before: int = 0  # how many of those put it first
    found_after: int = 0
    why: str = ""  # it left
    now_at: str | None = None  # the file of a note that left and was not deleted

    @property
    def size(self) -> int:
        return abs(self.found_after - self.found_before)


class GateRegression(NamedTuple):
    kind: str
    subject: str = ""  # the question, note, key taken over or metric; empty for the whole set
    before: Outcome | None = None  # of an overlap, the question that moved most
    after: Outcome | None = None
    causes: Sequence[Cause] = ()  # most to blame first
    sheets: Sequence[ScoreSheet] = ()
    detail: str = ""
    drift: str | None = None  # why the author could not have helped it
    excuse: str | None = None  # ACCEPTED, ALLOWED or INHERITED
    reason: str = ""  # given when it was accepted
    fleet: str = ""
    is_secret: bool = False  # it may quote a private or encrypted note
    # The rest are for a finding about a note, whose subject is its id in the candidate if it has one.
    note: str | None = None  # its id in the control
    loss: float = 0.0  # the share of its probes' worth that is gone
    home: str | None = None  # the note that its text moved to
    examples: Sequence[ProbeExample] = ()
    paths: Mapping[str, str] = MappingProxyType({})  # of the notes that it names, by id

    @property
    def question(self) -> str | None:
        return None if self.after is None else self.after.row.question

    @property
    def caused_by(self) -> list[str]:
        return list(dict.fromkeys(cause.path for cause in self.causes))


class Retargeted(NamedTuple):
    was: GoldRow
    now: Outcome


class Hashes(NamedTuple):
    corpus: str
    gold: str
    settings: str


class FleetResult(NamedTuple):
    root: str
    control_root: str
    thresholds: GateSettings
    hashes: tuple[Hashes, ...]  # the control's, then the candidate's; none in a quick run
    uncompared: str | None = None  # why there was nothing to compare
    before: Sequence[Outcome] = ()  # the control's outcomes; `after` has the same questions in the same order
    after: Sequence[Outcome] = ()
    floor_before: float = 0.0
    floor_after: float = 0.0
    found: Sequence[GateRegression] = ()  # all that fail unless they are excused
    warnings: Sequence[GateRegression] = ()  # lesser losses, which never fail
    drift: Sequence[GateRegression] = ()
    improvements: Sequence[QuestionChange] = ()
    overlap: ScoreOverlap | None = None
    metrics: Sequence[MetricShift] = ()
    takeovers: Sequence[GateRegression] = ()
    effects: Sequence[NoteOutcome] = ()
    probes: int = 0  # how many were asked
    uncovered: Sequence[str] = ()  # paths of changed notes that no gold row names
    new_rows: Sequence[Outcome] = ()
    retargeted_rows: Sequence[Retargeted] = ()
    removed_rows: Sequence[GoldRow] = ()
    renames: Mapping[str, str] = MappingProxyType({})
    notices: Sequence[str] = ()
    unreached: int = 0  # questions that a quick run left out of `before`, as the change cannot reach them

    @property
    def regressions(self) -> list[GateRegression]:
        return [found for found in self.found if found.excuse is None]

    @property
    def questions(self) -> int:
        return len(self.before) + len(self.retargeted_rows) + self.unreached

    @property
    def passed(self) -> bool:
        return not self.regressions


class Side(NamedTuple):
    source: str  # COMMIT, STAGED, WORKING_TREE, or ABSENT before the first commit
    commit: str | None = None
    ref: str = ""  # as the user named it; empty for a merge base that lies behind that ref


class GateResult(NamedTuple):
    request: GateRequest  # with the refs that a hook found filled in
    control: Side
    candidate: Side
    fleets: Sequence[FleetResult]
    notices: Sequence[str] = ()
    directory: str = ""  # where the user stands in the repository, or its absolute root if they do not
    records: Sequence[str] = ()  # the acceptances that this run wrote
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return all(fleet.passed for fleet in self.fleets)

    @property
    def regressions(self) -> list[GateRegression]:
        return [found for fleet in self.fleets for found in fleet.regressions]

    @property
    def excused(self) -> list[GateRegression]:
        return [found for fleet in self.fleets for found in fleet.found if found.excuse]

    @property
    def warnings(self) -> list[GateRegression]:
        return [found for fleet in self.fleets for found in fleet.warnings]

    @property
    def drift(self) -> list[GateRegression]:
        return [found for fleet in self.fleets for found in fleet.drift]

    @property
    def takeovers(self) -> list[GateRegression]:
        return [found for fleet in self.fleets for found in fleet.takeovers]

    @property
    def improvements(self) -> list[QuestionChange]:
        return [shift for fleet in self.fleets for shift in fleet.improvements]

    @property
    def effects(self) -> list[NoteOutcome]:
        return [effect for fleet in self.fleets for effect in fleet.effects]

    @property
    def probes(self) -> int:
        return sum(fleet.probes for fleet in self.fleets)

    @property
    def uncovered(self) -> list[str]:
        return [path for fleet in self.fleets for path in fleet.uncovered]

    @property
    def questions(self) -> int:
        return sum(fleet.questions for fleet in self.fleets)

    @property
    def uncompared(self) -> str | None:
        """Why there was nothing to compare; None if there was something, in any fleet."""
        if not all(fleet.uncompared for fleet in self.fleets):
            return None
        return "; ".join(dict.fromkeys(fleet.uncompared for fleet in self.fleets if fleet.uncompared))
