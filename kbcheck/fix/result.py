"""What the suggester is asked to do, and what comes back."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.fix.edit import FileChange
from kbcheck.fix.key_edits import Step
from kbcheck.gating.result import QuestionLoss
from kbcheck.linting.rule import Edit, Finding
from kbcheck.linting.targets import LintRequest
from kbcheck.progress import Track, untracked

THIN, KEYLESS, DEAD_KEY, COLLAPSED, CONTESTED, WEAK = "W06", "E02", "W07", "K02", "K04", "K05"
# Why a move is made, where that is no rule's code.
MORE_KEYS, STRAY, FAILING, MISSED, GATE = "more-keys", "stray-key", "gold", "miss", "gate"
PROPOSED, LONG_PHRASE = "proposed", "long-phrase"
GENERAL_TITLE = "title"  # only ever pointed out

REFUSAL = "suggest"  # stands for a rule in a comment that keeps a key, or a note, from being offered


class EditImpact(NamedTuple):
    """What an edit does to the gold rows, and to probes: questions made from the notes' own text."""

    gained: Sequence[Outcome] = ()  # the right note is now first or, of a row to decline, none is a hit
    lost: Sequence[Outcome] = ()  # the reverse
    regressions: Sequence[QuestionLoss] = ()  # by the gate's rules
    weakened: Sequence[str] = ()  # the notes whose probes fail the gate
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

    def is_allowed(self, allow_trades: bool) -> bool:
        return not self.fails_gate or (allow_trades and self.net > 0)

    @property
    def is_loss(self) -> bool:
        """Probes never make up for people's questions."""
        return self.net < 0 or self.net + self.probes_net < 0


class Suggestion(NamedTuple):
    topic: str  # a rule's code, or one of the reasons above
    note_id: str | None
    steps: Sequence[Step]
    edits: tuple[Edit, ...]
    findings: Sequence[Finding]  # those that it mends
    questions: Sequence[str] = ()  # the gold rows or misses that it was made for
    effect: EditImpact = EditImpact()
    needs_others: bool = False  # it is sound only with the rest applied, and `effect` is measured so


class NoSuggestion(NamedTuple):
    """Why nothing is offered for a finding or a question, or what only the author can change."""

    topic: str
    path: str  # empty for a question
    subject: str  # the key, word or question
    reason: str
    finding: Finding | None = None


class Offer(NamedTuple):
    """One step for someone to take or leave, measured with all that they have taken so far."""

    path: str
    topic: str
    step: Step
    effect: EditImpact
    objection: str = ""  # why kbcheck would not take it now
    questions: Sequence[str] = ()
    number: int = 0  # among the note's offers
    total: int = 0
    is_key: bool = False  # only a note's key can be reworded, or refused for good


class Action(StrEnum):
    """An answer to an offer, as it is typed. The two for the rest hold for the rest of the note."""

    TAKE = "y"
    SKIP = "n"
    NEVER = "x"
    EDIT = "e"
    TAKE_REST = "a"
    SKIP_REST = "d"
    QUIT = "q"

    @property
    def takes(self) -> bool:
        return self in (Action.TAKE, Action.TAKE_REST)


class Choice(NamedTuple):
    action: Action
    text: str = ""  # the key that was typed, after EDIT


class KeyVerdict(StrEnum):
    SOUND = "sound"  # it harms nothing, and the note's text uses it
    UNVERIFIED = "unverified"  # it harms nothing, and nothing shows that it fits the note
    REFUSED = "refused"


class KeyReport(NamedTuple):
    key: str
    verdict: KeyVerdict
    reason: str
    effect: EditImpact


class KeptBack(NamedTuple):
    """What the first pass did for the gold rows that it was not shown."""

    rows: int
    right_before: int
    right_after: int


class Plan(NamedTuple):
    """Every suggestion for one fleet."""

    root: str
    suggestions: Sequence[Suggestion] = ()
    files: Sequence[FileChange] = ()
    effect: EditImpact = EditImpact()  # of all together
    gold_rows: int = 0
    sentences: int = 0  # the probes that it is measured on
    kept_back: KeptBack | None = None
    languages: Sequence[str] = ()
    unhelped: Sequence[NoSuggestion] = ()


class Proposer(NamedTuple):
    """A command that prints keys for a note."""

    arguments: Sequence[str]
    seconds: float  # for one note
    jobs: int  # notes at a time


class SuggestOptions(NamedTuple):
    lint: LintRequest = LintRequest(info=True, use_baseline=False)
    allow_trades: bool = False
    use_misses: bool = False
    ask: Callable[[Offer], Choice] | None = None  # where someone chooses key by key
    track: Track = untracked
    proposer: Proposer | None = None
