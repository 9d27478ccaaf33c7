"""What fixing comes back with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gating.comparison import Shift
from kbcheck.linting.finding import Edit, LintFinding


class Effect(NamedTuple):
    """On the gold rows, and on probes: questions made from the notes' own text."""

    gained: Sequence[Outcome] = ()  # the right note is now first or, of a row to decline, none is a hit
    lost: Sequence[Outcome] = ()  # the reverse
    regressions: Sequence[Shift] = ()  # by the gate's rules
    overlap: tuple[float, float] | None = None  # the inverted share before and after, where a score moved
    fails_gate: bool = False
    promoted: int = 0  # right before and after, and now a hit
    probes: int = 0  # how many were asked
    probes_gained: Sequence[str] = ()
    probes_lost: Sequence[str] = ()

    @property
    def net(self) -> int:
        return len(self.gained) - len(self.lost)

    @property
    def probes_net(self) -> int:
        return len(self.probes_gained) - len(self.probes_lost)

    @property
    def is_loss(self) -> bool:
        """Probes never make up for people's questions."""
        return self.net < 0 or self.net + self.probes_net < 0


class FileChange(NamedTuple):
    path: str  # as the user would type it
    patch_path: str  # as `git apply` wants it
    absolute: str
    old: bytes | None  # None for a new file
    new: bytes
    steps: Sequence[tuple[str, str]] = ()  # of a safe fix: each rule's code, with what was done


class Step(NamedTuple):
    """One key or line that goes, comes, or both."""

    old: str | None
    new: str | None
    origin: str


class Suggestion(NamedTuple):
    topic: str  # a rule's code, or a reason from `moves`
    note_id: str | None
    steps: Sequence[Step]
    edits: tuple[Edit, ...]
    findings: Sequence[LintFinding]  # those that it mends
    questions: Sequence[str] = ()  # the gold rows or misses that it was made for
    effect: Effect = Effect()
    needs_others: bool = False  # it is sound only with the rest applied, and `effect` is measured so


class Unhelped(NamedTuple):
    """Why nothing is offered for a finding or a question, or what only the author can change."""

    topic: str
    path: str  # empty for a question
    subject: str  # the key, word or question
    reason: str
    finding: LintFinding | None = None


class Offer(NamedTuple):
    """One step for someone to take or leave, measured with all that they have taken so far."""

    path: str
    topic: str
    step: Step
    effect: Effect
    objection: str = ""  # why kbcheck would not take it now
    questions: Sequence[str] = ()
    number: int = 0  # among the note's offers
    total: int = 0
    is_key: bool = False  # only a note's key can be reworded, or refused for good


TAKE, SKIP, NEVER, EDIT, TAKE_REST, SKIP_REST, QUIT = "ynxeadq"


class Choice(NamedTuple):
    action: str  # TAKE_REST and SKIP_REST hold for the rest of the note
    text: str = ""  # of an EDIT


class KeptBack(NamedTuple):
    """What the first pass did for the gold rows that it was not shown."""

    rows: int
    right_before: int
    right_after: int


class Plan(NamedTuple):
    """For one fleet."""

    root: str
    suggestions: Sequence[Suggestion] = ()
    files: Sequence[FileChange] = ()
    effect: Effect = Effect()  # of all together
    gold_rows: int = 0
    sentences: int = 0  # the probes that it is measured on
    kept_back: KeptBack | None = None
    languages: Sequence[str] = ()
    unhelped: Sequence[Unhelped] = ()
