"""The smallest edit that makes a failing gate pass."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from kbcheck.fix.key_edits import Move, must_stay
from kbcheck.fix.measurement import new_findings, view_of
from kbcheck.fix.questions import moves_towards
from kbcheck.fix.rendering import Renderer
from kbcheck.fix.result import GATE, THIN
from kbcheck.fix.suggester import Suggester
from kbcheck.fleet.aliases import ALIAS_FILE, aliases_from, parse_pairs
from kbcheck.gating.blame import blame
from kbcheck.gating.result import Cause, Change, FleetResult, Loss, NoteLoss, Part, QuestionLoss
from kbcheck.gating.run import OpenGate
from kbcheck.linting.rule import LintContext
from kbcheck.note.model import DEAD, Key
from kbcheck.search.keyword_search import changed_notes

_MOST_OPTIONS = 40
_MOST_ROUNDS = 6
_STRAY_SHARE = 0.25  # Beside the keys that moved, so many can be in any text by chance.
_WAS_ADDED, _WAS_REMOVED = "added since the last commit", "removed since the last commit"


class GateRepair:
    def __init__(
        self, gate: OpenGate, start: LintContext, suggester: Suggester, editable: Collection[str]
    ) -> None:
        self.obstacle = ""  # what ruled out an edit that was called for
        # The notes that get their first keys, and those whose keys follow their text elsewhere.
        self._may_be_thin = {note_id for note_id in editable if not start.fleet.note(note_id).keys}
        self._gate, self._start, self._suggester, self._editable = gate, start, suggester, editable
        self._fleet, self._control, self._renderer = start.fleet, gate.control, Renderer(start.fleet)

    def repair(self, failure: FleetResult) -> list[Move]:
        """Return moves that pass, of which none can be left out; or no moves, if none were found.

        Keys that were cut all come back, since just enough of them would leave a note nearly as weak.
        """
        losses = blame(failure).regressions
        restored = self._allowed(self._cut_keys(losses))
        if restored and (result := self._verdict(restored)) and len(result.regressions) < len(losses):
            losses = blame(result).regressions
        else:
            restored = []
        chosen = list(restored)
        for _ in range(_MOST_ROUNDS):
            if not losses:
                return self._pruned(chosen, restored)
            undoing = self._allowed(move for loss in losses for move in self._undoing(loss))
            others = self._allowed(self._alternatives(undoing, losses))
            for move in [move for move in (*undoing, *others) if move not in chosen][:_MOST_OPTIONS]:
                if (result := self._verdict([*chosen, move])) and result.passed:
                    return self._pruned([*chosen, move], restored)
            # No one move will do, so undo all that can be undone, and see what is left.
            before = len(chosen)
            for move in undoing:
                if move not in chosen and (result := self._verdict([*chosen, move])):
                    chosen.append(move)
                    losses = blame(result).regressions
            if len(chosen) == before:
                break
        return []

    def _allowed(self, moves: Iterable[Move]) -> list[Move]:
        refusals = {move: self._suggester.trials.refusal(move) for move in moves}
        self.obstacle = self.obstacle or max(refusals.values(), default="")
        allowed = (move for move, refusal in refusals.items() if not refusal)
        return [move for move in allowed if move.alias or move.note_id in self._editable]

    def _pruned(self, chosen: list[Move], restored: Collection[Move]) -> list[Move]:
        for move in reversed(chosen):
            fewer = [other for other in chosen if other != move]
            if fewer and move not in restored and (result := self._verdict(fewer)) and result.passed:
                chosen = fewer
        return chosen

    def _verdict(self, moves: Sequence[Move]) -> FleetResult | None:
        """Return the gate's verdict with the moves made; None if they cannot be made or raise a finding."""
        changed = [(move.note_id, move.old) for move in moves if move.old]
        if len(set(changed)) < len(changed) or (written := self._renderer.files(moves))[1]:
            return None
        after = view_of(self._start, written[0])
        result, known = self._gate.verdict(after.fleet), (self._start, LintContext(self._control))
        for finding in new_findings(known, after, written[0], self._suggester.options.lint):
            # These lines may be thin for now, since they are filled up afterwards.
            if finding.code != THIN or finding.note_id not in self._may_be_thin:
                if result.passed and not self.obstacle:
                    edit = f"removing `{moves[0].step.old}`" if len(changed) == len(moves) == 1 else "an edit"
                    self.obstacle = f"{edit} would pass it, but raises {finding.code} in {finding.path}"
                return None
        return result

    def _cut_keys(self, losses: Sequence[Loss]) -> Iterable[Move]:
        wanted = [
            (note_id, key, _WAS_REMOVED)
            for note_id, note in changed_notes(self._control, self._fleet).items()
            if note and not note.keys and note_id in self._control.paths
            for key in self._control.note(note_id).keys
        ]
        of_notes = [loss for loss in losses if isinstance(loss, NoteLoss)]
        wanted += [placed for loss in of_notes for placed in self._homes(loss)]
        moves: dict[tuple[str, str], Move] = {}
        for home, key, origin in wanted:
            kept = self._suggester.trials.terms(home)
            if key.term not in kept and (key.kind != DEAD or not kept):
                moves.setdefault((home, key.term), Move(home, None, key.text, GATE, origin))
        for move in (move for loss in of_notes for move in self._title_words(loss)):
            if move.new not in self._suggester.trials.terms(move.note_id):
                moves.setdefault((move.note_id, move.new or ""), move)
        return [*moves.values(), *(move for loss in of_notes for move in self._left_behind(loss))]

    def _title_words(self, loss: NoteLoss) -> Iterator[Move]:
        """Yield the telling words of the title that moved text gave up, as keys of the note that has it."""
        corpus, origin = self._suggester.corpus, "the title of the text that moved here had it"
        for cause in loss.causes:
            if loss.home and (cause.part, cause.change) == (Part.TITLE, Change.REMOVED):
                for part in corpus.telling_parts(cause.text, loss.home):
                    if corpus.has_words(loss.home, part.text):
                        yield Move(loss.home, None, part.text, GATE, origin)

    def _left_behind(self, loss: NoteLoss) -> Iterator[Move]:
        """Yield the removal of the keys that moved, from a note whose text is about something else now."""
        keys = self._fleet.note(loss.subject).keys if loss.subject in self._fleet.paths else ()
        used = [key for key in keys if self._suggester.corpus.has_words(loss.subject, key.text)]
        homes = {key.term: home for home, key, _ in self._homes(loss) if home != loss.subject}
        # After a split, a key that only the moved part uses may still name the whole.
        if len(used) > _STRAY_SHARE * len(homes):
            return
        for key in keys:
            if key.term in homes and key not in used and not must_stay(key, keys):
                home = self._fleet.workspace.shown(self._fleet.paths[homes[key.term]])
                yield Move(loss.subject, key, None, GATE, f"its text moved to {home}")
                self._may_be_thin.add(loss.subject)

    def _homes(self, loss: NoteLoss) -> Iterator[tuple[str, Key, str]]:
        """Yield each key with the note where its text went, or else its own note, and the reason."""
        removed = [cause for cause in loss.causes if cause.change == Change.REMOVED]
        named = {cause.text: self._fleet.id_at(cause.path) for cause in removed if cause.part == Part.KEY}
        rest = loss.home
        if loss.subject in self._fleet.paths:
            rest = None if loss.home else loss.subject
        moved = f"its text moved here from {self._fleet.workspace.shown(self._control.paths[loss.note])}"
        for key in self._control.note(loss.note).keys:
            if removed and (home := named.get(key.text) or rest) and home in self._fleet.paths:
                yield home, key, _WAS_REMOVED if home == loss.subject else moved

    def _undoing(self, loss: Loss) -> Iterator[Move]:
        for cause in loss.causes:
            note_id = self._fleet.id_at(cause.path) or ""
            if cause.part == Part.ALIAS and cause.path.endswith(ALIAS_FILE):
                is_added = cause.change == Change.ADDED
                origin = _WAS_ADDED if is_added else _WAS_REMOVED
                pairs = parse_pairs(cause.text.encode(), cause.path)
                for alias in aliases_from(pairs, cause.path, self._fleet.stopwords):
                    alias = alias._replace(line=cause.span.line)
                    yield Move(note_id, None, None, GATE, origin, alias, drops_alias=is_added)
            elif note_id in self._fleet.paths and cause.part in (Part.KEY, Part.TITLE, Part.PURPOSE):
                yield from self._undoing_key(cause, note_id)

    def _undoing_key(self, cause: Cause, note_id: str) -> Iterator[Move]:
        keys = self._fleet.note(note_id).keys
        written = next((key for key in reversed(keys) if key.text == cause.text), None)
        if cause.change == Change.REMOVED and cause.text:
            yield Move(note_id, None, cause.text, GATE, _WAS_REMOVED)
        elif written and cause.change == Change.MADE_DEAD and note_id in self._control.paths:
            for key in self._control.note(note_id).keys:
                if written.term in key.words and all(key.text != other.text for other in keys):
                    yield Move(note_id, None, key.text, GATE, _WAS_REMOVED)
        elif written and must_stay(written, keys):
            self.obstacle = self.obstacle or f"`{written.text}` is to blame, and `{written.source}` stays"
        elif written and cause.part == Part.KEY:
            yield Move(note_id, written, None, GATE, _WAS_ADDED)

    def _alternatives(self, undoing: Iterable[Move], losses: Iterable[Loss]) -> Iterator[Move]:
        """Yield narrower phrases for the keys that would go, and new keys for the lost gold rows."""
        for move in undoing:
            if move.old:
                for text in self._suggester.narrower_phrases(move.note_id, move.old):
                    yield move._replace(new=text, origin=f"{move.origin}; the note has this narrower phrase")
        for loss in losses:
            if isinstance(loss, QuestionLoss) and loss.after and loss.subject:
                for note_id in sorted(self._suggester.limits.keys() & loss.after.row.answers):
                    yield from moves_towards(self._suggester, note_id, loss.subject, GATE)
