"""How every format words what the gate found."""

from __future__ import annotations

import os
import posixpath
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.result import (
    Cause,
    Change,
    Drift,
    Effect,
    Excuse,
    GateResult,
    Kind,
    Loss,
    NoteLoss,
    NoteOutcome,
    Part,
    ProbeExample,
    QuestionLoss,
    ScoreSheet,
    Side,
    Source,
)
from kbcheck.gating.secrecy import HIDDEN
from kbcheck.report.terminal import plural


def typed_path(result: GateResult, path: str) -> str:
    if os.path.isabs(result.directory):
        return posixpath.join(result.directory, path)
    if not result.directory:
        return path
    if path.startswith("../"):
        return "../" * len(result.directory.split("/")) + path
    return posixpath.relpath(f"/{path}", f"/{result.directory}")


Quote = Callable[[str], str]  # makes a user's text fit for the format

MEANINGS = {
    Kind.LOST: "the right note is no longer first",
    Kind.DEMOTED: "the right note is now only a guess",
    Kind.MISROUTED: "it now goes to the wrong agent",
    Kind.BAITED: "it now gets a confident wrong answer",
    Kind.OVERLAP: "scores tell hits from misses less well",
    Kind.NO_GOLD: "no gold is left",
    Kind.METRIC: "a ranking metric fell",
    Kind.WEAKENED: "the note is harder to find",
    Kind.STRANDED: "the text is still there, and its keys no longer lead to it",
    Kind.STALE: "the note's text no longer bears out its keys",
    Kind.LEFT: "the note can no longer be found",
}
DRIFTS = {
    Drift.FLEET_SIZE: "the number of entries changed, which moves every score and the floor",
    Drift.SWAP: "two untouched notes swapped places",
    Drift.TIE: "a tie breaks the other way because a note moved",
}

_LONGEST_TEXT = 200
_TOO_WIDE = "Drop the key, or make it a phrase that only this note answers."
# What happened, and what to do about it, by the cause's part and change.
_CAUSES = {
    (Part.KEY, Change.ADDED): ("the key {} was added", _TOO_WIDE),
    (Part.KEY, Change.REMOVED): (
        "the key {} was removed",
        "Put the key back, or add one that the question uses.",
    ),
    (Part.KEY, Change.MADE_DEAD): (
        "the key {} is dead: without its stopwords one word is left",
        "Put the old key back, or reword this one so that it is kept.",
    ),
    (Part.KEY, Change.UNREAD): (
        "the key {} is no longer read",
        "Keep every key on the one `Search for:` line, parted by commas.",
    ),
    (Part.TITLE, Change.ADDED): (
        "the title now has {}",
        "Reword the title, or give the right note a phrase.",
    ),
    (Part.TITLE, Change.REMOVED): ("the title no longer has {}", "Put the word back, or add it as a key."),
    (Part.PURPOSE, Change.ADDED): (
        "`Exists to` now has {}",
        "Reword the line, or give the right note a phrase.",
    ),
    (Part.PURPOSE, Change.REMOVED): (
        "`Exists to` no longer has {}",
        "Put the word back, or add it as a key.",
    ),
    (Part.FILE_NAME, Change.ADDED): ("the file name now has {}", "File names are scored: choose another."),
    (Part.FILE_NAME, Change.REMOVED): (
        "the file name no longer has {}",
        "File names are scored: keep the word in it, or add a phrase that the question uses.",
    ),
    (Part.ALIAS, Change.ADDED): (
        "the alias {} was added",
        "Remove the alias, or make its left side a phrase.",
    ),
    (Part.ALIAS, Change.REMOVED): (
        "the alias {} was removed",
        "Put the alias back, or add its word as a key.",
    ),
    (Part.NOTE, Change.ADDED): ("the note was added", "Give the right note a phrase that the question uses."),
    (Part.NOTE, Change.REMOVED): (
        "the note is gone from the fleet",
        "Restore the note, move its keys and gold rows to another, or accept the loss.",
    ),
    (Part.NOTE, Change.MOVED): (
        "the note was moved from {}",
        "Give the right note a phrase that the question uses.",
    ),
    (Part.NOTE, Change.CHANGED): ("the note was edited", "Compare it with what it was."),
    (Part.NOTE, Change.UNREAD): (
        "the note's keys are no longer read: {}",
        "Mend that, and its keys count again.",
    ),
    (Part.LAYOUT, Change.ADDED): (
        "this file changes how the fleet is found: {}",
        "Move or rename the file, or name the fleet under `roots:` in .kbcheck.yaml.",
    ),
    (Part.LAYOUT, Change.REMOVED): (
        "without this file the fleet is found differently: {}",
        "Restore the file, or name the fleet under `roots:` in .kbcheck.yaml.",
    ),
    (Part.AGENT, Change.ADDED): (
        "{} became an agent",
        "Give the right note a phrase that the question uses.",
    ),
    (Part.AGENT, Change.REMOVED): ("{} is no longer an agent", "Restore its agent.txt."),
    (Part.SETTINGS, Change.CHANGED): ("the setting {} changed", "Undo that setting."),
    (Part.GOLD, Change.REMOVED): ("the gold file was removed or emptied", "Restore it, or add another."),
    (Part.GOLD, Change.CHANGED): (
        "the row's answer is now {}",
        "Give that note keys that the question uses, or restore the row.",
    ),
}
_UNNAMED = {
    Part.KEY: "no key of the note is read any more",
    Part.SETTINGS: "the fleet's settings changed",
}


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."


def backticked(text: str) -> str:
    return f"`{shortened(text)}`"


def describe_cause(cause: Cause, quote: Quote = backticked) -> str:
    wording = _CAUSES[cause.part, cause.change][0]
    if "{}" in wording and not cause.text:
        return _UNNAMED[cause.part]
    is_sentence = cause.part == Part.LAYOUT or (cause.part, cause.change) == (Part.NOTE, Change.UNREAD)
    # Such a sentence may hold a path, which only plain text can show unquoted.
    return wording.format(cause.text if is_sentence and quote is backticked else quote(cause.text))


def advice_for(cause: Cause) -> str:
    return _CAUSES[cause.part, cause.change][1]


def place_of(cause: Cause, path: str | None = None) -> str:
    return f"{path or cause.path}:{cause.span.line}:{cause.span.column}"


def describe_outcome(outcome: Outcome, kind: str, quote: Quote = str) -> str:
    routing = outcome.routing
    if routing.top is None:
        return routing.verdict
    agent = f", agent {quote(routing.agent) if routing.agent else 'none'}" if kind == Kind.MISROUTED else ""
    return f"{routing.verdict} {routing.score:.1f} {quote(routing.top)}{agent}"


def describe_note_finding(found: NoteLoss, name: Quote = str) -> str:
    if found.kind == Kind.WEAKENED:
        return f"{name(found.subject)} is harder to find"
    if found.home:
        return f"text of {name(found.note or '')} moved to {name(found.home)}, where it is hard to find"
    return f"{name(found.subject)} can no longer be found"


def describe_finding(found: Loss, quote: Quote = backticked) -> str:
    """What got worse, without its cause or any advice."""
    if isinstance(found, NoteLoss):
        return describe_note_finding(found)
    if found.kind == Kind.OVERLAP or found.before is None or found.after is None:
        return found.detail or MEANINGS[found.kind]
    asked, was, now = quote(found.after.row.question), found.before.routing, found.after.routing
    if found.kind == Kind.DEMOTED:
        return f"{asked} now finds {now.top} only as a guess"
    if found.kind == Kind.MISROUTED:
        return f"{asked} now goes to the agent {now.agent or 'none'}, not {was.agent}"
    if found.kind == Kind.BAITED:
        return f"{asked} now gets {now.top} as a confident wrong answer"
    if now.top == was.top:  # it is the row that changed
        return f"{asked} still finds {now.top or 'nothing'}, which is not the answer in its row"
    if now.top is None:
        return f"{asked} found {was.top} and now finds nothing"
    return f"{asked} now goes to {now.top}, not {was.top}"


class TermRow(NamedTuple):
    term: str
    fields: str
    before: float
    after: float


def term_rows(sheet: ScoreSheet) -> list[TermRow]:
    """The terms that moved most come first."""
    before, after = ({term.term: term for term in terms} for terms in (sheet.before, sheet.after))
    rows = []
    for term in {**before, **after}:
        old, new = before.get(term), after.get(term)
        fields = _fields(old.fields if old else (), new.fields if new else ())
        rows.append(TermRow(term, fields, old.points if old else 0.0, new.points if new else 0.0))
    return sorted(rows, key=lambda row: -abs(row.after - row.before))


def _fields(before: Sequence[str], after: Sequence[str]) -> str:
    if not before or not after:
        return ", ".join(before or after)
    gone = [f"no longer {field}" for field in before if field not in after]
    return ", ".join([*gone, *(field if field in before else f"now {field}" for field in after)])


def totals(sheet: ScoreSheet) -> tuple[float, float]:
    return sum(term.points for term in sheet.before), sum(term.points for term in sheet.after)


AnyLoss = TypeVar("AnyLoss", bound=Loss)


def by_cause(regressions: Iterable[AnyLoss]) -> list[list[AnyLoss]]:
    """Grouped by the change most to blame, the largest group first."""
    groups: dict[Cause | None, list[AnyLoss]] = {}
    for found in regressions:
        groups.setdefault(found.causes[0] if found.causes else None, []).append(found)
    return sorted(groups.values(), key=lambda group: -len(group))


def count_kinds(regressions: Iterable[Loss]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in Counter(f.kind for f in regressions).items())


_NAMED = 30  # keys in one sentence

_SEVERAL = {
    (Part.KEY, Change.ADDED): "the keys {} were added",
    (Part.KEY, Change.REMOVED): "the keys {} were removed",
    (Part.KEY, Change.UNREAD): "the keys {} are no longer read",
    (Part.TITLE, Change.ADDED): "the title now has {}",
    (Part.TITLE, Change.REMOVED): "the title no longer has {}",
}
_ADVICE = {
    (
        Part.KEY,
        Change.ADDED,
    ): "Keep these keys off this note, or reword them to say what only this note covers.",
    (Part.KEY, Change.REMOVED): "Put back the keys that the note still covers, starting with the first.",
    (Part.TITLE, Change.REMOVED): "Put those words back in the title, or add them as keys.",
}


class CauseGroup(NamedTuple):
    """Like changes to one file."""

    first: Cause
    sentence: str
    advice: str


def by_path(found: NoteLoss, show: Quote = str) -> Quote:
    """Names the finding's notes by their files. An id may start with a base's name, which is no folder."""
    return lambda note_id: show(found.paths.get(note_id, note_id))


def cause_groups(
    found: Loss, quote: Quote = backticked, in_full: bool = False, name: Quote = str
) -> list[CauseGroup]:
    """The one to act on comes first. For text that moved, that is the note which now needs the keys."""
    groups: dict[tuple[str, ...], list[Cause]] = {}
    for cause in found.causes:
        groups.setdefault(cause[:3], []).append(cause)
    ordered = list(groups.values())
    if isinstance(found, NoteLoss) and found.home:
        # That the old note is gone goes without saying.
        ordered = [causes for causes in ordered if causes[0].part != Part.NOTE] or ordered
        ordered.sort(key=lambda causes: causes[0].part != Part.KEY)
    return [_group(found, causes, quote, name, len(causes) if in_full else _NAMED) for causes in ordered]


def _group(found: Loss, causes: Sequence[Cause], quote: Quote, name: Quote, most: int) -> CauseGroup:
    first, what = causes[0], (causes[0].part, causes[0].change)
    if found.kind == Kind.LEFT and first.part == Part.NOTE:
        return CauseGroup(
            first,
            found.detail if quote is backticked else quote(found.detail),
            "If it should still be found, undo that.",
        )
    names = _listed([cause.text for cause in causes], quote, most)
    home, paths = (found.home, found.paths) if isinstance(found, NoteLoss) else (None, {})
    homes = (note_id for note_id, path in paths.items() if path == first.path)
    where = name(next(homes, home or found.subject))
    if home and what == (Part.KEY, Change.REMOVED):
        sentence = f"the key{'s' * (len(causes) > 1)} {names} did not come with the text"
        return CauseGroup(first, sentence, f"Add {'these keys' if causes[1:] else 'this key'} to {where}.")
    if home and what == (Part.TITLE, Change.REMOVED):
        return CauseGroup(
            first,
            f"the title's words did not come with the text: {names}",
            f"Add those words to the keys of {where}.",
        )
    is_plural = len(causes) > 1 and what in _SEVERAL
    sentence = _SEVERAL[what].format(names) if is_plural else describe_cause(first, quote)
    if home and first.part == Part.NOTE:
        return CauseGroup(first, sentence, "Give its keys to the note that now has its text.")
    return CauseGroup(first, sentence, _ADVICE.get(what) or advice_for(first))


def _listed(texts: Sequence[str], quote: Quote, most: int) -> str:
    if texts[0] == HIDDEN:
        return f"({len(texts):,} hidden)"
    names = [*map(quote, texts[:most]), *([f"{len(texts) - most:,} more"] if len(texts) > most else [])]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def describe_example(example: ProbeExample, found: NoteLoss, quote: Quote, name: Quote = str) -> str:
    asked = quote(example.question)
    if example.top is None:
        return f"{asked} now finds nothing"
    if example.is_tie:
        return f"{asked} now finds {name(example.top)} just as well"
    if example.top not in (found.subject, found.home):
        return f"{asked} now finds {name(example.top)}"
    if example.score_after < example.score_before:
        return f"{asked} now scores {example.score_after:.1f}, down from {example.score_before:.1f}"
    return f"{asked} now finds it only narrowly"


def describe_effect(effect: NoteOutcome) -> str:
    if effect.change in (Effect.ARRIVED, Effect.LEFT):
        return effect.why
    return (
        f"first for {effect.found_after} of {effect.probes} questions made from it, was {effect.found_before}"
    )


_COMMAND = "kbcheck"
_PROBES_ALONE = "no gold, so judged by probes alone"


def _describe_sides(result: GateResult) -> str:
    """Holds no text of the user's."""
    if result.control.commit is None:
        return ""
    return f"{_side_name(result.control)} against {_side_name(result.candidate)}"


def verdict_line(result: GateResult) -> tuple[str, str]:
    """The word, and the rest of the one line that sums the run up."""
    is_unchanged = result.uncompared is not None and all(fleet.is_probed_alone for fleet in result.fleets)
    has_probes = is_unchanged or result.uncompared is None
    has_probes &= any(fleet.thresholds.probes != "off" for fleet in result.fleets)
    parts = _tallies(result)
    if not result.passed:
        parts[:0] = _failures(result)
    elif is_unchanged:
        parts[:0] = ["nothing changed how a note is found"]
    elif result.uncompared is not None:
        parts[:0] = ["compared nothing" + f", as {result.uncompared}" * bool(result.uncompared)]
    elif result.questions:
        parts[:0] = [plural(result.questions, "question")]
    basis = "; ".join(
        filter(None, (_PROBES_ALONE * (has_probes and not result.questions), _describe_sides(result)))
    )
    rest = "; ".join(parts or ["no note is harder to find"]) + f" ({basis})" * bool(basis)
    return "passed" if result.passed else "failed", rest


def _failures(result: GateResult) -> Iterator[str]:
    if others := count_kinds(found for found in result.regressions if isinstance(found, QuestionLoss)):
        yield others + f" of {plural(result.questions, 'question')}" * bool(result.questions)
    for kind, count in Counter(
        found.kind for found in result.regressions if isinstance(found, NoteLoss)
    ).items():
        yield f"{plural(count, 'note')} {kind}"


def _tallies(result: GateResult) -> list[str]:
    fleets = result.fleets
    effects = Counter(effect.change for effect in result.effects if result.passed and not result.uncompared)
    counted: Sequence[tuple[int, str, str]] = [
        *(
            (count, excuse or "", excuse or "")
            for excuse, count in Counter(f.excuse for f in result.excused).items()
        ),
        (len(result.drift), "drifted", "drifted"),
        (len(result.improvements), "improved", "improved"),
        (len(result.warnings), "warning", "warnings"),
        (effects[Effect.HARDER], "note harder to find", "notes harder to find"),
        (effects[Effect.EASIER], "note easier to find", "notes easier to find"),
        (effects[Effect.ARRIVED], "note arrived", "notes arrived"),
        (effects[Effect.LEFT], "note left the fleet", "notes left the fleet"),
        (sum(len(fleet.new_rows) for fleet in fleets), "new row", "new rows"),
        (sum(len(fleet.retargeted_rows) for fleet in fleets), "row retargeted", "rows retargeted"),
        (sum(len(fleet.removed_rows) for fleet in fleets), "row removed", "rows removed"),
    ]
    return [plural(*tally) for tally in counted if tally[0]]


def _side_name(side: Side) -> str:
    if side.commit is not None:
        return "HEAD" if side.ref == "HEAD" else side.commit[:7]
    return "what is staged" if side.source == Source.STAGED else "the working tree"


def accept_command(result: GateResult) -> str:
    """Compares what this run compared."""
    request = result.request
    # `commit -a` and `commit PATH` stage the working tree into an index that is gone once they are refused.
    is_index_temporary = os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
    arguments = ["--staged"] if request.staged and not is_index_temporary else []
    for flag, value in (
        ("--base", request.base),
        ("--head", request.head),
        ("--replaces", request.replaces),
        ("--config", request.config),
    ):
        arguments += [] if value is None else [flag, value]
    arguments += [word for path in request.gold for word in ("--gold", path)]
    arguments += ["--strict"] * request.strict + ["--all"] * request.include_private
    arguments += [] if request.root is None else ["./" * request.root.startswith("-") + request.root]
    return f'{_program()} gate --accept --reason "why it is worth it" {shlex.join(arguments)}'.rstrip()


def add_command(result: GateResult) -> str:
    return shlex.join(["git", "add", *(typed_path(result, path) for path in result.records)])


def _program() -> str:
    """pre-commit keeps kbcheck in an environment of its own, which is on PATH only while the hook runs."""
    if not os.environ.get("PRE_COMMIT"):
        return _COMMAND
    from shutil import which

    private = os.path.dirname(sys.executable)
    users_path = os.pathsep.join(entry for entry in os.get_exec_path() if entry != private)
    found = None if which(_COMMAND, path=users_path) else which(_COMMAND, path=private)
    return shlex.quote(found.replace(os.sep, "/")) if found else _COMMAND


EFFECTS_HEADING = "What the change did to retrieval"
_EXCUSES = {
    Excuse.ACCEPTED: "Accepted as a trade",
    Excuse.ALLOWED: "Within the allowance",
    Excuse.INHERITED: "Already so in what is being merged",
}


class ReportSection(NamedTuple):
    heading: str
    items: list[str]
    is_warning: bool = False


def listings(
    result: GateResult, quote: Quote, name: Quote, locate: Callable[[str], str], in_full: bool = False
) -> list[ReportSection]:
    """`quote` is for questions and keys, `name` for paths and note ids, and `locate` places a path."""
    return [listing for listing in _Lister(quote, name, locate).all(result, in_full) if listing.items]


def effects_section(result: GateResult, locate: Callable[[str], str]) -> ReportSection:
    items = [
        f"{effect.change:<8}{': '.join(filter(None, (locate(effect.path), describe_effect(effect))))}"
        for effect in result.effects
    ]
    return ReportSection(EFFECTS_HEADING, items)


class _Lister(NamedTuple):
    quote: Quote
    name: Quote
    locate: Callable[[str], str]

    def all(self, result: GateResult, in_full: bool) -> Iterator[ReportSection]:
        fleets = result.fleets
        drift = [found for fleet in fleets if not fleet.thresholds.strict for found in fleet.drift]
        yield ReportSection(
            "Drift, which fails only with --strict", [*map(self._drift, drift)], is_warning=True
        )
        for excuse, heading in _EXCUSES.items():
            yield ReportSection(heading, [self._excused(f) for f in result.excused if f.excuse == excuse])
        yield ReportSection(
            "Improved", [f"{s.kind}: {self._graded(s.after, s.kind)}" for s in result.improvements]
        )
        yield ReportSection(
            "New gold rows", [self._new_row(row) for fleet in fleets for row in fleet.new_rows]
        )
        retargeted = (row for fleet in fleets for row in fleet.retargeted_rows)
        yield ReportSection(
            "Retargeted gold rows",
            [f"{self._new_row(now)}; the answer was {self._answers(was)}" for was, now in retargeted],
        )
        removed = (row for fleet in fleets for row in fleet.removed_rows)
        yield ReportSection("Removed gold rows", [self.quote(row.question) for row in removed])
        # Probes guard a note with no row, so this list is for when they are off.
        for_lack_of_probes = [fleet for fleet in fleets if in_full or fleet.thresholds.probes == "off"]
        uncovered = [self.name(self.locate(path)) for fleet in for_lack_of_probes for path in fleet.uncovered]
        yield ReportSection("Changed notes that no gold row covers", uncovered)
        yield ReportSection(
            "Metrics",
            [f"{m.name} {m.before:.4f} -> {m.after:.4f}" for fleet in fleets for m in fleet.metrics],
        )

    def _drift(self, found: QuestionLoss) -> str:
        return f"{self._named(found)}: {DRIFTS[found.drift] if found.drift else ''}"

    def _excused(self, found: Loss) -> str:
        return self._named(found) + (f", because {self.quote(found.reason)}" if found.reason else "")

    def _named(self, found: Loss) -> str:
        if isinstance(found, NoteLoss) and found.subject in found.paths:
            return f"{found.kind}: {self.name(self.locate(found.paths[found.subject]))}"
        return f"{found.kind}: {self.quote(found.subject)}" if found.subject else found.kind

    def _graded(self, outcome: Outcome, kind: str = "") -> str:
        return f"{self.quote(outcome.row.question)}: {describe_outcome(outcome, kind, self.name)}"

    def _new_row(self, outcome: Outcome) -> str:
        return self._graded(outcome) + (
            "" if outcome.is_good else f", where {self._answers(outcome.row)} is expected"
        )

    def _answers(self, row: GoldRow) -> str:
        answers: Sequence[str] = [self.name(answer) for answer in row.answers]
        return " or ".join(answers) or "no answer"
