"""Let someone take, skip or edit each move, measured again with those that they have taken."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kbcheck.note.keys import split_keys
from kbcheck.suggest.moves import REFUSAL, Comment, Move
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.propose.more_keys import short_line_comments
from kbcheck.suggest.result import EDIT, NEVER, QUIT, SKIP_REST, TAKE, TAKE_REST, Choice, Effect, Offer
from kbcheck.suggest.search.bundles import step_of
from kbcheck.suggest.trial.effect import Effects

_OWN_WORDING = "your own wording"


class KeyReview:
    """The context's trials start with no move taken."""

    def __init__(self, context: ProposalContext, effects: Effects, ask: Callable[[Offer], Choice]) -> None:
        self._context = context
        self._effects = effects
        self._ask = ask
        self._last = ""  # the latest action

    def choose(self, moves: Sequence[Move]) -> list[Move]:
        by_note: dict[str, list[Move]] = {}
        for move in moves:
            if not move.comment:
                by_note.setdefault(move.note_id, []).append(move)
        chosen: list[Move] = []
        for note_id in sorted(by_note):
            if self._last != QUIT:
                chosen += self._of_note(note_id, by_note[note_id])
        return chosen

    def _of_note(self, note_id: str, moves: Sequence[Move]) -> list[Move]:
        trials, refused = self._context.trials, []
        first, self._last = len(trials.taken), ""
        for number, move in enumerate(moves, 1):
            self._decide(move, number, len(moves))
            if self._last == NEVER:
                refused.append(
                    move.old.text
                    if move.old
                    else move.new or " ".join(move.alias.trigger if move.alias else ())
                )
            elif self._last in (SKIP_REST, QUIT):
                break
        chosen = trials.taken[first:]
        for move in short_line_comments(self._context, chosen) if self._last != QUIT else ():
            if self._last != TAKE_REST:
                self._last = self._ask(self._offer(move, Effect())).action
            chosen += [move] * (self._last in (TAKE, TAKE_REST))
        if refused:
            origin = "never offer " + ", ".join(f"`{key}`" for key in refused) + " again"
            chosen.append(
                Move(note_id, None, None, REFUSAL, origin, comment=Comment(REFUSAL, tuple(refused)))
            )
        return chosen

    def _decide(self, move: Move, number: int, total: int) -> None:
        trials = self._context.trials
        takes_rest = self._last == TAKE_REST
        while True:
            trial = trials.attempt(move, in_full=True)
            if takes_rest and not trial.objection:
                break
            effect = self._effects.with_probes(
                trials.gold_effect(trial), trials.draft.index, trial.after, [move.note_id]
            )
            offer = self._offer(move, effect)._replace(objection=trial.objection, number=number, total=total)
            self._last, text = self._ask(offer)
            if self._last != EDIT:
                break
            # A comma would make two keys of it, and only one is measured.
            if keys := split_keys(text.replace("`", ""), 0, 0, self._context.fleet.stopwords):
                move = move._replace(new=keys[0].text, alias=None, origin=_OWN_WORDING)
        if self._last in (TAKE, TAKE_REST):
            trials.take(trial)

    def _offer(self, move: Move, effect: Effect) -> Offer:
        fleet = self._context.fleet
        path = move.alias.path if move.alias else fleet.paths[move.note_id]
        questions = () if move.old else move.questions
        is_key = not move.comment and move.note_id in fleet.paths
        shown = fleet.workspace.shown(path)
        return Offer(shown, move.topic, step_of(move), effect, questions=questions, is_key=is_key)
