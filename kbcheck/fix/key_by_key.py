"""Keys that are judged one at a time: in `--interactive`, and for an agent."""

from collections.abc import Callable, Sequence

from kbcheck.ask.grading import grade
from kbcheck.fix.key_edits import Comment, Move, by_note
from kbcheck.fix.measurement import Measurement, top_of, usable_gold
from kbcheck.fix.proposals import objection_to, support_for
from kbcheck.fix.rendering import Renderer
from kbcheck.fix.result import (
    PROPOSED,
    REFUSAL,
    Action,
    Choice,
    EditImpact,
    KeyReport,
    KeyVerdict,
    Offer,
    SuggestOptions,
)
from kbcheck.fix.safe import why_no_new_keys
from kbcheck.fix.suggester import Suggester
from kbcheck.fix.trials import Trial, Trials
from kbcheck.linting.rule import LintContext


def measure_keys(view: LintContext, note_id: str, keys: Sequence[str]) -> list[KeyReport]:
    """Return a verdict on each key, with those before it added unless they were refused."""
    fleet, closed = view.fleet, "this file is never searched by its keys"
    if not keys or not fleet.can_have_keys(note_id) or (closed := why_no_new_keys(fleet, note_id)):
        return [KeyReport(key, KeyVerdict.REFUSED, closed, EditImpact()) for key in keys]
    index = view.index.what_if(size=view.index.size + (not fleet.note(note_id).keys))
    trials = Trials(fleet, grade(index, usable_gold(fleet)), allow_trades=False, accepted=())
    suggester, reports = Suggester(fleet, {}, SuggestOptions(), trials), []
    for key in keys:
        trial, effect = _try(suggester, Move(note_id, None, key, PROPOSED, "", is_proposed=True))
        if trial.objection:
            reports.append(KeyReport(key, KeyVerdict.REFUSED, trial.objection, effect))
            continue
        is_first = top_of(trial.after, key) == note_id
        alone = "it finds this note" if is_first else "it counts for this note, but alone finds another"
        support = support_for(suggester, note_id, key)
        verdict = KeyVerdict.SOUND if suggester.corpus.has_words(note_id, key) else KeyVerdict.UNVERIFIED
        reports.append(KeyReport(key, verdict, f"{alone}; {support}", effect))
        trials.take(trial)
    return reports


def _try(suggester: Suggester, move: Move) -> tuple[Trial, EditImpact]:
    """Return the move's trial and its effect, beside all that was taken so far."""
    trials = suggester.trials
    trial = trials.attempt([move])
    before = trials.grading(trials.index, {})
    effect = Measurement(suggester.fleet, before, trial.after, [move.note_id]).effect
    objection = (objection_to(suggester, move) if move.is_proposed else trials.unfit(move)) or trial.objection
    if move.is_proposed and not objection and (effect.is_loss or effect.fails_gate):
        objection = "it takes more from other notes than it gains"
    return trial._replace(objection=objection), effect


class KeyReview:
    """Asks about each move. The suggester's trials must start with none taken."""

    def __init__(self, suggester: Suggester, ask: Callable[[Offer], Choice]) -> None:
        self._suggester = suggester
        self._ask = ask
        self._action = Action.SKIP  # the latest answer

    def choose(self, moves: Sequence[Move], renderer: Renderer) -> list[Move]:
        """Return the moves that were taken and can be written, with the comments that they need."""
        chosen: list[Move] = []
        for note_id, own in sorted(by_note(moves).items()):
            if self._action != Action.QUIT:
                chosen += self._choose_for_note(note_id, [move for move in own if not move.comment])
        for move in renderer.files(chosen)[1]:
            path = self._offer(move, EditImpact()).path
            renderer.fleet.workspace.notice(
                f"{path} cannot hold `{move.new or move.origin}`, so that is left out"
            )
            chosen.remove(move)
        return chosen

    def _choose_for_note(self, note_id: str, moves: Sequence[Move]) -> list[Move]:
        trials, refused = self._suggester.trials, []
        first, self._action = len(trials.taken), Action.SKIP
        for number, move in enumerate(moves, 1):
            self._decide(move, number, len(moves))
            if self._action == Action.NEVER:
                refused.append(
                    " ".join(move.alias.trigger) if move.alias else move.step.old or move.new or ""
                )
            elif self._action in (Action.SKIP_REST, Action.QUIT):
                break
        chosen = trials.taken[first:]
        if self._action != Action.QUIT and (silence := self._suggester.short_line_comment(note_id, chosen)):
            if self._action != Action.TAKE_REST:
                self._action = self._ask(self._offer(silence, EditImpact())).action
            if self._action.takes:
                chosen.append(silence)
        if refused:
            origin = "never offer " + ", ".join(f"`{key}`" for key in refused) + " again"
            chosen.append(
                Move(note_id, None, None, REFUSAL, origin, comment=Comment(REFUSAL, tuple(refused)))
            )
        return chosen

    def _decide(self, move: Move, number: int, total: int) -> None:
        trial, effect = _try(self._suggester, move)
        is_asked = self._action != Action.TAKE_REST or bool(trial.objection)
        while is_asked:
            offer = self._offer(move, effect)._replace(objection=trial.objection, number=number, total=total)
            self._action, typed = self._ask(offer)
            is_asked = self._action == Action.EDIT
            if key := " ".join(typed.replace("`", "").split()):
                origin = f"your own wording; {support_for(self._suggester, move.note_id, key)}"
                move = move._replace(new=key, alias=None, origin=origin, is_proposed=True)
                trial, effect = _try(self._suggester, move)
        if self._action.takes:
            self._suggester.trials.take(trial)

    def _offer(self, move: Move, effect: EditImpact) -> Offer:
        fleet = self._suggester.fleet
        path = fleet.workspace.shown(move.alias.path if move.alias else fleet.paths[move.note_id])
        offer = Offer(path, move.topic, move.step, effect, questions=() if move.old else move.questions)
        return offer._replace(is_key=not move.comment and move.note_id in fleet.paths)
