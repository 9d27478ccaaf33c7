"""Each loss that the gate finds, put into words once for the terminal, documents, editors and agents."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from kbcheck.ask.grading import Outcome
from kbcheck.gating.result import (
    Cause,
    Change,
    Drift,
    Kind,
    Loss,
    NoteLoss,
    Part,
    ProbeExample,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.linting.rule import ERROR
from kbcheck.report.model import (
    HIDDEN,
    Diagnostic,
    Place,
    Reason,
    capitalised,
    listed,
    quoted,
    score_text,
    shortened,
)
from kbcheck.report.terminal import cell_width, printable

MEANINGS = {
    Kind.LOST: "the right note is no longer first",
    Kind.DEMOTED: "the right note is now only a guess",
    Kind.MISROUTED: "it now goes to the wrong agent",
    Kind.BAITED: "it now gets a confident wrong answer",
    Kind.OVERLAP: "scores tell hits from misses less well",
    Kind.NO_GOLD: "no gold is left",
    Kind.METRIC: "a ranking metric fell",
}
DRIFTS = {
    Drift.FLEET_SIZE: "the number of entries changed, which moves every score and the floor",
    Drift.SWAP: "two untouched notes swapped places",
    Drift.NEAR_TIE: "the two notes were nearly tied, and their scores moved by less than a fifth",
    Drift.TIE: "a tie breaks the other way because a note moved",
}

_TOO_WIDE = "Drop the key, or make it a phrase that only this note answers."
_REPEATS = "Link to the note that covers this, and say here only what is particular to this one."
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
    (Part.KEY, Change.STALE): (
        "the key {} stayed, and its words left the text",
        "Restore the text, give the note keys for what it says now, or delete it.",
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
    (Part.SECTION, Change.ADDED): ("the section {} was added", _REPEATS),
    (Part.SECTION, Change.REMOVED): (
        "the section {} was removed",
        "If readers still need it, put it back or move it to another note.",
    ),
    (Part.SECTION, Change.CHANGED): (
        "the section {} was edited",
        "Keep the words that readers ask with in the note that should answer them.",
    ),
    (Part.WORD, Change.ADDED): ("the text now has {}", _REPEATS),
    (Part.WORD, Change.REMOVED): (
        "the text no longer has {}",
        "Keep the old word in the text beside the new one, since readers still ask with it.",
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
        "Give that note the words that the question uses, or restore the row.",
    ),
}
_UNNAMED = {
    Part.KEY: "no key of the note is read any more",
    Part.SECTION: "the text above the first heading changed",
    Part.SETTINGS: "the fleet's settings changed",
}
_SEVERAL = {
    (Part.KEY, Change.ADDED): "the keys {} were added",
    (Part.KEY, Change.REMOVED): "the keys {} were removed",
    (Part.KEY, Change.UNREAD): "the keys {} are no longer read",
    (Part.KEY, Change.STALE): "the keys {} stayed, and their words left the text",
    (Part.SECTION, Change.REMOVED): "the sections {} were removed",
    (Part.SECTION, Change.CHANGED): "the sections {} were edited",
    (Part.WORD, Change.ADDED): "the text now has {}",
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

_MOST_KEYS = 30  # in one sentence
_MOST_OWNERS = 5
_MOST_REASONS = 3
_MOST_TERMS = 5
_MOST_HARMS = 2
_WIDEST_TERM = 20


class LossWriter:
    """`locate` turns a path from the repository's root into the one to show."""

    def __init__(self, locate: Callable[[str], str] = str, in_full: bool = False) -> None:
        self._locate = locate
        self._in_full = in_full

    def diagnostic(self, loss: Loss, severity: str = ERROR) -> Diagnostic:
        if isinstance(loss, NoteLoss):
            return self._of_note(loss, severity)
        return self._of_question(loss, severity)

    def diagnostics_in(self, path: str, losses: Iterable[Loss], severity: str) -> Iterator[Diagnostic]:
        """Yield one for each change in this file that has a part in a loss, as an editor marks them."""
        by_place: dict[object, list[tuple[Cause, Loss]]] = {}
        for loss in losses:
            for cause in loss.causes:
                if cause.path == path:
                    by_place.setdefault((cause.span, cause.part, cause.change), []).append((cause, loss))
        for pairs in by_place.values():
            causes, first = list(dict.fromkeys(cause for cause, _ in pairs)), pairs[0][1]
            place, sentence, advice = self._reason(first, causes)
            harm = sum_up([self.diagnostic(loss) for _, loss in pairs])
            yield Diagnostic(first.kind, severity, place, f"{harm}, because {sentence}", advice, harm=harm)

    def _of_question(self, loss: QuestionLoss, severity: str) -> Diagnostic:
        reasons = [self._reason(loss, [cause]) for cause in loss.causes]
        facts = []
        if loss.before is not None and loss.after is not None:
            facts.append(("asked", shortened(loss.after.row.question)))
            facts.append(("before", describe_outcome(loss.before, loss.kind)))
            facts.append(("after", describe_outcome(loss.after, loss.kind)))
        remarks = [loss.detail or MEANINGS[loss.kind], *([DRIFTS[loss.drift]] if loss.drift else [])]
        advice = [f"{capitalised(remark)}." for remark in remarks] + [first.advice for first in reasons[:1]]
        # This is how a note that is being split looks, before its rows are moved.
        is_taken = loss.kind == Kind.LOST and any(cause.change == Change.ADDED for cause in loss.causes[:1])
        if is_taken and loss.after and not loss.detail:
            row = loss.after.row
            advice.append(
                f"If the rival is now the right answer, say so at {self._locate(row.path)}:{row.line}."
            )
        return Diagnostic(
            loss.kind,
            severity,
            reasons[0].place if reasons else None,
            reasons[0].sentence if reasons else MEANINGS[loss.kind],
            " ".join(advice),
            harm=_question_harm(loss),
            reasons=reasons,
            facts=[*facts, *self._other_reasons(reasons)],
            scores=list(self._scores(loss.sheets)),
        )

    def _of_note(self, loss: NoteLoss, severity: str) -> Diagnostic:
        groups: dict[tuple[str, Part, Change], list[Cause]] = {}
        for cause in loss.causes:
            groups.setdefault((cause.path, cause.part, cause.change), []).append(cause)
        alike = list(groups.values())
        if loss.home:
            # That the old note is gone goes without saying. The note that needs the keys comes first.
            alike = [causes for causes in alike if causes[0].part != Part.NOTE] or alike
            alike.sort(key=lambda causes: causes[0].part != Part.KEY)
        reasons = [self._reason(loss, causes) for causes in alike]
        message = describe_note_loss(loss, lambda note_id: self._name(loss, note_id))
        examples = [self._example(example, loss) for example in loss.examples]
        return Diagnostic(
            loss.kind,
            severity,
            reasons[0].place if reasons else None,
            message,
            self._note_advice(loss) or (reasons[0].advice if reasons else ""),
            harm=f"{message} ({examples[0]})" if examples else message,
            reasons=reasons,
            facts=[
                *(("cause", first.sentence) for first in reasons[:1]),
                *self._other_reasons(reasons),
                *(("asked", example) for example in examples),
            ],
        )

    def _note_advice(self, loss: NoteLoss) -> str:
        """Return the advice for a loss whose remedy does not follow from its first cause."""
        if loss.is_copy:
            original = self._name(loss, loss.subject)
            return f"Keep one of the two, or link to {original} and keep only what differs."
        if loss.misspelling:
            return f"Put {quoted(loss.words[0])} back. If people also type the other spelling, keep both."
        if loss.words and loss.kind == Kind.WEAKENED:
            return f"Put {listed([*map(quoted, loss.words)], _MOST_KEYS)} back among the keys."
        return ""

    def _other_reasons(self, reasons: Sequence[Reason]) -> list[tuple[str, str]]:
        others = reasons[1:] if self._in_full else reasons[1:_MOST_REASONS]
        return [("also", f"{reason.place}: {reason.sentence}") for reason in others]

    def _name(self, loss: NoteLoss, note_id: str) -> str:
        """Return the note's file, since an id may start with a base's name, which is no folder."""
        return self._locate(loss.paths[note_id]) if note_id in loss.paths else note_id

    def _reason(self, loss: Loss, causes: Sequence[Cause]) -> Reason:
        """Word changes of one sort to one file."""
        first = causes[0]
        place, sort = Place(self._locate(first.path), first.path, first.span), (first.part, first.change)
        words = listed([quoted(cause.text) for cause in causes], len(causes) if self._in_full else _MOST_KEYS)
        if first.text == HIDDEN:
            words = f"({len(causes):,} hidden)"
        is_several = len(causes) > 1 and sort in _SEVERAL
        sentence = _SEVERAL[sort].format(words) if is_several else _describe_cause(first)
        if isinstance(loss, QuestionLoss):
            return Reason(place, sentence, _CAUSES[sort][1])
        if loss.kind == Kind.LEFT and first.part == Part.NOTE:
            return Reason(place, loss.detail, "If it should still be found, undo that.")
        home = (
            place.path if first.path in loss.paths.values() else self._name(loss, loss.home or loss.subject)
        )
        if loss.home and sort == (Part.KEY, Change.REMOVED):
            keys, these = ("keys", "these") if len(causes) > 1 else ("key", "this")
            return Reason(
                place, f"the {keys} {words} did not come with the text", f"Add {these} {keys} to {home}."
            )
        if loss.home and sort == (Part.TITLE, Change.REMOVED):
            sentence = f"the title's words did not come with the text: {words}"
            return Reason(place, sentence, f"Add those words to the keys of {home}.")
        if loss.home and first.part == Part.NOTE:
            return Reason(place, sentence, "Give its keys to the note that now has its text.")
        return Reason(place, sentence, _ADVICE.get(sort, _CAUSES[sort][1]))

    def _example(self, example: ProbeExample, loss: NoteLoss) -> str:
        asked = quoted(example.question)
        if example.top is None:
            return f"{asked} now finds nothing"
        if example.is_tie:
            return f"{asked} now finds {self._name(loss, example.top)} just as well"
        if loss.taker and example.top in loss.taken_from:
            return (
                f"{asked} now finds {self._name(loss, loss.taker)} as well as {self._name(loss, example.top)}"
            )
        if example.top not in (loss.subject, loss.home):
            return f"{asked} now finds {self._name(loss, example.top)}"
        if loss.home and example.top == loss.subject:
            return f"{asked} still finds {self._name(loss, loss.subject)}, where that text no longer is"
        if example.score_after < example.score_before:
            after, before = score_text(example.score_after), score_text(example.score_before)
            return f"{asked} now scores {after}, down from {before}"
        return f"{asked} now finds it only narrowly"

    def _scores(self, sheets: Sequence[ScoreSheet]) -> Iterator[str]:
        if sheets:
            yield "points before -> after, for each note and then for each word that it matches"
        for sheet in sheets:
            before, after = (sum(term.points for term in terms) for terms in (sheet.before, sheet.after))
            role = "answer" if sheet.is_answer else "rival"
            yield f"{role:<8}{before:5.1f} -> {after:5.1f}  {sheet.note_id}"
            rows = _term_rows(sheet)
            shown = rows if self._in_full or len(rows) <= _MOST_TERMS + 1 else rows[:_MOST_TERMS]
            widths = [cell_width(printable(term)) for term, *_ in shown]
            for width, (term, fields, was, now) in zip(widths, shown, strict=True):
                gap = " " * min(max(widths) - width, _WIDEST_TERM)
                yield f"{'':8}{was:5.1f} -> {now:5.1f}    {shortened(term)}{gap}  {fields}"
            if len(shown) < len(rows):
                yield f"{'':26}and {len(rows) - len(shown)} more terms"


def sum_up(losses: Iterable[Diagnostic]) -> str:
    """Return the first few harms in one sentence, with a count of the rest."""
    harms = list(dict.fromkeys(loss.harm for loss in losses))
    more = f" (and {len(harms) - _MOST_HARMS:,} more)" if len(harms) > _MOST_HARMS else ""
    return "; ".join(harms[:_MOST_HARMS]) + more


def describe_note_loss(loss: NoteLoss, name: Callable[[str], str] = str) -> str:
    if loss.taker and loss.is_copy:
        return f"{name(loss.taker)} copies {name(loss.subject)}, and takes its questions"
    if loss.taker:
        owners = listed([*map(name, loss.taken_from)], _MOST_OWNERS)
        return f"{name(loss.taker)} takes questions from {owners}"
    if loss.misspelling:
        typed, meant = quoted(loss.misspelling), quoted(loss.words[0])
        return f"{typed} looks like a misspelling of {meant}, which the text of {name(loss.subject)} uses"
    if loss.kind == Kind.WEAKENED and loss.words:
        words = listed([*map(quoted, loss.words)], _MOST_KEYS)
        return f"{name(loss.subject)} is harder to find by {words}, which its text still uses"
    if loss.kind == Kind.WEAKENED:
        return f"{name(loss.subject)} is harder to find"
    if loss.kind == Kind.STALE:
        return f"the text of {name(loss.subject)} no longer bears out its keys"
    if loss.home:
        return f"text of {name(loss.note)} moved to {name(loss.home)}, where it is hard to find"
    return f"{name(loss.subject)} can no longer be found"


def describe_outcome(outcome: Outcome, kind: str = "") -> str:
    routing = outcome.routing
    if routing.top is None:
        return routing.verdict
    agent = f", agent {routing.agent or 'none'}" if kind == Kind.MISROUTED else ""
    return f"{routing.verdict} {score_text(routing.score)} {routing.top}{agent}"


def _question_harm(loss: QuestionLoss) -> str:
    if loss.kind == Kind.OVERLAP or loss.before is None or loss.after is None:
        return loss.detail or MEANINGS[loss.kind]
    asked, was, now = quoted(loss.after.row.question), loss.before.routing, loss.after.routing
    if loss.kind == Kind.DEMOTED:
        return f"{asked} now finds {now.top} only as a guess"
    if loss.kind == Kind.MISROUTED:
        return f"{asked} now goes to the agent {now.agent or 'none'}, not {was.agent}"
    if loss.kind == Kind.BAITED:
        return f"{asked} now gets {now.top} as a confident wrong answer"
    if now.top == was.top:  # it is the row that changed
        return f"{asked} still finds {now.top or 'nothing'}, which is not the answer in its row"
    if now.top is None:
        return f"{asked} found {was.top} and now finds nothing"
    return f"{asked} now goes to {now.top}, not {was.top}"


def _describe_cause(cause: Cause) -> str:
    wording = _CAUSES[cause.part, cause.change][0]
    if "{}" in wording and not cause.text:
        return _UNNAMED[cause.part]
    is_sentence = cause.part == Part.LAYOUT or (cause.part, cause.change) == (Part.NOTE, Change.UNREAD)
    return wording.format(cause.text if is_sentence else quoted(cause.text))


def _term_rows(sheet: ScoreSheet) -> list[tuple[str, str, float, float]]:
    """Return each term with its fields and its points before and after, the one that moved most first."""
    before, after = ({term.term: term for term in terms} for terms in (sheet.before, sheet.after))
    rows = []
    for term in {**before, **after}:
        old, new = before.get(term), after.get(term)
        fields = _fields(old.fields if old else (), new.fields if new else ())
        rows.append((term, fields, old.points if old else 0.0, new.points if new else 0.0))
    return sorted(rows, key=lambda row: -abs(row[3] - row[2]))


def _fields(before: Sequence[str], after: Sequence[str]) -> str:
    if not before or not after:
        return ", ".join(before or after)
    gone = [f"no longer {field}" for field in before if field not in after]
    return ", ".join([*gone, *(field if field in before else f"now {field}" for field in after)])
