"""What the gate is asked to compare, and what it found. Paths are relative to the repository's root."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import OVERLAPS, SEPARATES, Separation, separation_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.settings import GateSettings
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.changes import Changes
from kbcheck.note.model import FILE_START, Span
from kbcheck.search.base import KEYWORD
from kbcheck.search.keyword_index import ScoreTerm

if TYPE_CHECKING:
    from kbcheck.search.methods import SearchChoice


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
    search: "SearchChoice | None" = None  # None leaves it to the control's config
    is_first_push: bool = False  # `head` is all new to the remote, so there is no control
    replaces: str | None = None  # the commit that a force push of `head` throws away
    pushed_ref: str = ""  # the branch or tag that `head` is being pushed as

    def open_workspace(self) -> Workspace:
        return Workspace(
            self.root or ".",
            include_private=self.include_private,
            use_cache=self.use_cache,
            config=self.config,
        )


class Source(StrEnum):
    """Where the files of one side come from."""

    COMMIT = "commit"
    STAGED = "staged"
    WORKING_TREE = "working-tree"
    ABSENT = "absent"  # before the first commit


class Kind(StrEnum):
    """How retrieval got worse. `report/losses.py` puts each kind into words."""

    # For one gold question, the gravest first. These are found in `question_losses.py`.
    LOST = "lost"
    DEMOTED = "demoted"
    MISROUTED = "misrouted"
    BAITED = "baited"
    # For the gold as a whole.
    OVERLAP = "overlap"
    NO_GOLD = "no-gold"
    METRIC = "metric"
    # For one note. These are found in `note_losses_by_keys.py` and `note_losses_by_text.py`.
    WEAKENED = "weakened"
    STRANDED = "stranded"
    STALE = "stale"
    LEFT = "left"


class Gain(StrEnum):
    """How a gold question got better."""

    GAINED = "gained"
    PROMOTED = "promoted"
    REROUTED = "rerouted"
    UNBAITED = "unbaited"


class Drift(StrEnum):
    """Why the author could not have helped a loss."""

    FLEET_SIZE = "fleet-size"
    SWAP = "swap"
    TIE = "tie"
    NEAR_TIE = "near-tie"


class Excuse(StrEnum):
    """Why a loss does not fail the gate."""

    ACCEPTED = "accepted"
    ALLOWED = "allowed"
    INHERITED = "inherited"


class Part(StrEnum):
    """What a cause is a change to."""

    KEY = "key"
    TITLE = "title"
    PURPOSE = "purpose"
    FILE_NAME = "file-name"
    SECTION = "section"
    WORD = "word"  # of the text
    ALIAS = "alias"
    NOTE = "note"
    AGENT = "agent"
    SETTINGS = "settings"
    GOLD = "gold"
    LAYOUT = "layout"


class Change(StrEnum):
    """What happened to that part."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    MADE_DEAD = "dead"
    UNREAD = "unread"
    MOVED = "moved"
    STALE = "stale"  # a key stayed, and its words left the text


class Effect(StrEnum):
    """What a change did to a note, in the order of a report."""

    HARDER = "harder"
    LEFT = "left"
    EASIER = "easier"
    ARRIVED = "arrived"


class Cause(NamedTuple):
    """One change to blame. The span is in the candidate: for what was removed, the place to put it back."""

    path: str
    part: Part
    change: Change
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
    change: Effect
    probes: int = 0
    found_before: int = 0  # how many of those put it first
    found_after: int = 0
    why: str = ""  # the reason that a note left
    now_at: str | None = None  # the file of a note that left and was not deleted
    words: Sequence[str] = ()  # the probes that no longer put it first, or that now do


class QuestionLoss(NamedTuple):
    """A gold question that got worse, or a measure of all the questions that did."""

    kind: Kind
    subject: str = ""  # the question or the metric; empty for the other measures
    before: Outcome | None = None  # of an overlap, the question that moved most
    after: Outcome | None = None
    drift: Drift | None = None
    loss: float = 0.0  # how far a measure moved
    detail: str = ""
    fleet: str = ""
    excuse: Excuse | None = None
    reason: str = ""  # given when it was accepted
    # Blame fills in the rest.
    causes: Sequence[Cause] = ()  # most to blame first
    sheets: Sequence[ScoreSheet] = ()

    @property
    def question(self) -> str | None:
        return None if self.after is None else self.after.row.question

    @property
    def caused_by(self) -> list[str]:
        return list(dict.fromkeys(cause.path for cause in self.causes))


class NoteLoss(NamedTuple):
    """A note that is harder to find, as the questions made from it show."""

    kind: Kind
    subject: str  # its id in the candidate, or in the control if it has none
    note: str  # its id in the control
    loss: float = 0.0  # the share of its probes' worth that is gone
    is_clear: bool = False  # the loss is large enough to fail; a lesser one only warns
    home: str | None = None  # the note that its text moved to
    taker: str | None = None  # the changed note that took its questions
    taken_from: Sequence[str] = ()  # every note that the taker took from, this one first
    is_copy: bool = False  # the taker has nearly all of its text
    words: Sequence[str] = ()  # removed keys that its text still uses; or, if stale, keys that it does not
    misspelling: str = ""  # a new key that seems to be the first of those words, mistyped
    detail: str = ""
    fleet: str = ""
    excuse: Excuse | None = None
    reason: str = ""  # given when it was accepted
    # Blame fills in the rest.
    causes: Sequence[Cause] = ()  # most to blame first
    examples: Sequence[ProbeExample] = ()
    paths: Mapping[str, str] = MappingProxyType({})  # of the notes that it names, by id

    @property
    def caused_by(self) -> list[str]:
        return list(dict.fromkeys(cause.path for cause in self.causes))


Loss = QuestionLoss | NoteLoss


class Improvement(NamedTuple):
    kind: Gain
    before: Outcome
    after: Outcome


class ScoreOverlap(NamedTuple):
    """Hit and miss scores on each side, over the questions that are right on both or wrong on both."""

    before: Separation
    after: Separation

    @classmethod
    def of(cls, before: Sequence[Outcome], after: Sequence[Outcome]) -> Self:
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.is_right == new.is_right]
        return cls(separation_of(old for old, _ in pairs), separation_of(new for _, new in pairs))

    @property
    def rise(self) -> float:
        return self.after.inverted_share - self.before.inverted_share

    def is_worse(self, tolerance: float) -> bool:
        return (self.before.status, self.after.status) == (SEPARATES, OVERLAPS) or self.rise > tolerance


class MetricShift(NamedTuple):
    name: str
    before: float
    after: float
    tolerance: float
    is_worse: bool


class Retargeted(NamedTuple):
    was: GoldRow
    now: Outcome


class Compared(NamedTuple):
    """One side of a comparison, as it was read."""

    fleet: Fleet
    gold: Mapping[str, bytes]  # the gold files by path


class Probed(NamedTuple):
    """What the probes made of a change. The effects include the notes that came and went."""

    losses: Sequence[NoteLoss]
    effects: Sequence[NoteOutcome]
    asked: int
    is_probed: bool  # the change gave them something to compare


class Tracer(Protocol):
    """Finds the causes of losses in the search that showed them."""

    changes: Changes

    def of_note(self, loss: NoteLoss) -> NoteLoss: ...

    def of_question(self, loss: QuestionLoss, before: Outcome, after: Outcome) -> QuestionLoss: ...


class FleetResult(NamedTuple):
    control: Compared
    candidate: Compared
    thresholds: GateSettings
    search: str  # the name of the method that judged it, or `engine`
    questions: int = 0  # the gold questions that both sides share
    unshared: int = 0  # new rows that cannot fail, as they were wrong before or name a new note
    uncompared: str | None = None  # why there was nothing to compare
    is_probed_alone: bool = False  # the fleet has no gold file, and probes stand in for it
    before: Sequence[Outcome] = ()  # the control's outcomes; `after` has the same questions in the same order
    after: Sequence[Outcome] = ()
    floor_before: float = 0.0
    floor_after: float = 0.0
    losses: Sequence[Loss] = ()  # all that fail unless they are excused
    warnings: Sequence[NoteLoss] = ()  # lesser losses, which never fail
    drift: Sequence[QuestionLoss] = ()
    improvements: Sequence[Improvement] = ()
    metrics: Sequence[MetricShift] = ()
    effects: Sequence[NoteOutcome] = ()
    probes: int = 0  # how many were asked
    uncovered: Sequence[str] = ()  # paths of changed notes that no gold row names
    new_rows: Sequence[Outcome] = ()
    retargeted_rows: Sequence[Retargeted] = ()
    removed_rows: Sequence[GoldRow] = ()
    renames: Mapping[str, str] = MappingProxyType({})
    notices: Sequence[str] = ()
    tracer: Tracer | None = None  # None if nothing was compared

    @property
    def root(self) -> str:
        return self.candidate.fleet.root

    @property
    def overlap(self) -> ScoreOverlap | None:
        """None if nothing was compared, or for a search whose scores are not on one scale."""
        is_by_keys = self.tracer is not None and self.search == KEYWORD
        return ScoreOverlap.of(self.before, self.after) if is_by_keys else None

    @property
    def regressions(self) -> list[Loss]:
        return [loss for loss in self.losses if loss.excuse is None]

    @property
    def passed(self) -> bool:
        return not self.regressions


class Side(NamedTuple):
    source: Source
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
    def regressions(self) -> list[Loss]:
        return [loss for fleet in self.fleets for loss in fleet.regressions]

    @property
    def excused(self) -> list[Loss]:
        return [loss for fleet in self.fleets for loss in fleet.losses if loss.excuse]

    @property
    def warnings(self) -> list[NoteLoss]:
        return [loss for fleet in self.fleets for loss in fleet.warnings]

    @property
    def drift(self) -> list[QuestionLoss]:
        return [loss for fleet in self.fleets for loss in fleet.drift]

    @property
    def improvements(self) -> list[Improvement]:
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
    def asked(self) -> int:
        """How many gold questions were asked, with the new ones that could not be compared."""
        return self.questions + sum(fleet.unshared for fleet in self.fleets)

    @property
    def uncompared(self) -> str | None:
        """Why there was nothing to compare; None if there was something, in any fleet."""
        if not all(fleet.uncompared for fleet in self.fleets):
            return None
        return "; ".join(dict.fromkeys(fleet.uncompared for fleet in self.fleets if fleet.uncompared))
