"""What a fixing run is asked to do, the steps of a suggestion, and what comes back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.aliases import Alias
from kbcheck.gating.result import QuestionLoss
from kbcheck.linting.rule import Edit, Finding
from kbcheck.linting.targets import LintRequest
from kbcheck.note.header import make_key
from kbcheck.note.model import Key, Note, Suppression, last_name
from kbcheck.progress import Track, untracked

THIN, KEYLESS, DEAD_KEY, COLLAPSED, CONTESTED, WEAK = "W06", "E02", "W07", "K02", "K04", "K05"
# Why a move is made, where that is no rule's code.
MORE_KEYS, STRAY, FAILING, MISSED, GATE = "more-keys", "stray-key", "gold", "miss", "gate"
PROPOSED, LONG_PHRASE = "proposed", "long-phrase"
GENERAL_TITLE = "title"  # only ever pointed out

REFUSAL = "suggest"  # stands for a rule in a comment that keeps a key, or a note, from being offered

# Links, redirects and tag pages depend on each entry of these fields, exactly as it is written.
LINKED_FIELDS = ("aliases", "alias", "tags", "tag", "categories")


class Comment(NamedTuple):
    """A suppression comment."""

    rule: str
    keys: tuple[str, ...] = ()
    reason: str = ""


class Step(NamedTuple):
    """One key or line that goes, comes, or both."""

    old: str | None
    new: str | None
    origin: str


class Move(NamedTuple):
    """Remove, add or replace one key of a note; or add a line to its base's aliases, or a comment to it."""

    note_id: str
    old: Key | None
    new: str | None
    topic: str  # a rule's code, or one of the reasons above
    origin: str  # where the new words came from, or why the old ones go
    alias: Alias | None = None
    questions: tuple[str, ...] = ()  # it must send one of these to the note
    comment: Comment | None = None
    drops_alias: bool = False  # the line of `alias` is removed and not added
    is_proposed: bool = False  # a writer offered the key

    @property
    def step(self) -> Step:
        if self.alias and self.drops_alias:
            return Step(self.alias.text, None, self.origin)
        return Step(
            self.old.text if self.old else None, self.alias.text if self.alias else self.new, self.origin
        )


def with_moves(note: Note, moves: Iterable[Move], stopwords: frozenset[str]) -> Note:
    keys = list(note.keys)
    for move in moves:
        if move.old:
            keys.remove(move.old)
        if move.new:
            keys.append(make_key(move.new, stopwords))
    return note._replace(keys=tuple(keys))


def refusals_in(note: Note) -> list[Suppression]:
    """Return the note's `suggest` comments. One that names no key rules out every suggestion."""
    return [comment for comment in note.suppressions if comment.rule.lower() == REFUSAL]


def takes_suggestions(note: Note) -> bool:
    return all(comment.key for comment in refusals_in(note))


def by_note(moves: Iterable[Move]) -> dict[str, list[Move]]:
    grouped: dict[str, list[Move]] = {}
    for move in moves:
        grouped.setdefault(move.note_id, []).append(move)
    return grouped


def must_stay(key: Key, keys: Sequence[Key]) -> bool:
    """Return whether links or tag pages depend on the key, and no earlier entry says exactly the same."""
    return last_name(key.source) in LINKED_FIELDS and not any(
        (other.source, other.text) == (key.source, key.text) and other.span < key.span for other in keys
    )


class EditImpact(NamedTuple):
    """What an edit does to the gold rows, and to probes: questions made from the notes' own text."""

    gained: Sequence[Outcome] = ()  # the right note is now first or, of a row to decline, none is a hit
    lost: Sequence[Outcome] = ()  # the reverse
    regressions: Sequence[QuestionLoss] = ()  # by the gate's rules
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
