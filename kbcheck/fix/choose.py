"""The one loop: propose moves, try each, verify the whole, and drop what is to blame."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import Grading, grade
from kbcheck.fix.apply import Renderer
from kbcheck.fix.proposals import ProposalContext, add_keys, mend_keys, remove_strays, short_line_comments
from kbcheck.fix.questions import MOST_MISSES, answer_gold, answer_misses
from kbcheck.fix.result import (
    EDIT,
    FILLING,
    GATE,
    KEYLESS,
    MORE_KEYS,
    NEVER,
    QUIT,
    REFUSAL,
    SKIP_REST,
    TAKE,
    TAKE_REST,
    THIN,
    Choice,
    Comment,
    EditImpact,
    KeptBack,
    Move,
    Offer,
    Step,
    with_moves,
)
from kbcheck.fix.trials import ImpactMeter, MoveTrials, Wordings, found_by, given_up_by
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.misses import read_misses
from kbcheck.gating.comparison import narrows_lead
from kbcheck.gating.result import FleetResult, Loss, NoteLoss
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import INFO, LintContext, LintFinding
from kbcheck.linting.targets import LintRequest
from kbcheck.note.header import split_keys
from kbcheck.note.model import Note
from kbcheck.note.words import tokens, words
from kbcheck.progress import Track
from kbcheck.search.build import derive_index
from kbcheck.search.keywords import KeywordIndex, Words

_CLEAR_GAIN = 3  # probes
_TOO_FEW = "it gains too few questions for those that it loses"


class Prepared(NamedTuple):
    """A file as it is after what had to come before any move: its keys made readable, or a line removed."""

    data: bytes
    topic: str
    steps: Sequence[Step]


class Bundle(NamedTuple):
    topic: str
    moves: tuple[Move, ...]
    whole_files: tuple[str, ...]  # those whose edits cannot be applied apart


def step_of(move: Move) -> Step:
    return Step(move.old and move.old.text, move.alias.text if move.alias else move.new, move.origin)


def bundles_of(moves: Sequence[Move], prepared: Mapping[str, Prepared], renderer: Renderer) -> list[Bundle]:
    """A line's new keys are one bundle, as is the gate's repair. Other moves stand alone if they can."""
    topics = {path: one.topic for path, one in prepared.items()}
    inseparable = {path for path, one in renderer.files(moves)[0].items() if one.splices is None}
    for move in sorted(moves, key=lambda move: move.topic not in FILLING):
        path = renderer.path_of(move)
        if (path in inseparable and path not in topics) or (path in topics and move.topic == GATE):
            topics[path] = move.topic
    groups: dict[object, tuple[str, list[Move], list[str]]] = {}
    for path, topic in topics.items():
        groups.setdefault(GATE if topic == GATE else path, (topic, [], []))[2].append(path)
    for move in moves:
        path = renderer.path_of(move)
        group: object = (path, move.topic) if move.topic in FILLING else move
        if path in topics or move.topic == GATE:
            group = GATE if GATE in (move.topic, topics.get(path)) else path
        groups.setdefault(group, (move.topic, [], []))[1].append(move)
    return [Bundle(topic, tuple(own), tuple(paths)) for topic, own, paths in groups.values()]


class BundleEffects:
    """A bundle's effect is its own, on the files as they are, unless it is sound only beside the others."""

    def __init__(self, effects: ImpactMeter, base: Fleet, allow_trades: bool) -> None:
        self._effects = effects
        self._base = base  # with the prepared files
        self._allow_trades = allow_trades
        self._alone: dict[Bundle, EditImpact] = {}
        self._together: tuple[Sequence[Bundle], ImpactMeter] | None = None

    def of(self, bundle: Bundle, bundles: Sequence[Bundle]) -> tuple[EditImpact, bool]:
        """With whether it needs the others."""
        if bundle not in self._alone:
            self._alone[bundle] = self._effects.of(self._index([bundle]), self._notes([bundle]))
        effect = self._alone[bundle]
        is_trade = self._allow_trades and effect.net > 0
        is_sound = bundle.topic == GATE or not (effect.is_loss or (effect.fails_gate and not is_trade))
        if is_sound or len(bundles) == 1 or not bundle.moves:
            return effect, False
        return self._beside(bundle, bundles), True

    def losses(self, bundles: Sequence[Bundle], track: Track) -> dict[Move, str]:
        """The moves of each bundle that is not worth offering, with the reason."""
        faults: dict[Move, str] = {}
        for bundle in track(bundles, "Measuring"):
            effect, _ = self.of(bundle, bundles)
            # A line that passes was somebody's choice, and is not worth their time for a slight gain.
            is_slight = bundle.topic == MORE_KEYS and effect.net <= 0 and effect.probes_net < _CLEAR_GAIN
            if effect.is_loss or is_slight:
                faults.update(dict.fromkeys(bundle.moves, _TOO_FEW))
        return faults

    def _beside(self, bundle: Bundle, bundles: Sequence[Bundle]) -> EditImpact:
        if self._together is None or self._together[0] is not bundles:
            self._together = bundles, self._effects.on(self._index(bundles))
        together, touched = self._together[1], self._notes([bundle])
        others = [
            one for one in bundles if one is not bundle and one.moves and one.moves[0].note_id in touched
        ]
        notes = {note_id: self._effects.index.note(note_id) for note_id in touched} | self._notes(others)
        gone = {move.alias for move in bundle.moves}
        aliases = [one for one in together.index.aliases.aliases if one not in gone] if any(gone) else None
        return together.of_undoing(
            together.index.what_if(notes, aliases=aliases, size=together.index.size), touched
        )

    def _index(self, bundles: Sequence[Bundle]) -> KeywordIndex:
        start, base = self._effects.index, self._base
        added = [move.alias for bundle in bundles for move in bundle.moves if move.alias]
        is_shortened = any(path in base.alias_paths for bundle in bundles for path in bundle.whole_files)
        kept = base.aliases if is_shortened else start.aliases.aliases
        aliases = (*kept, *added) if added or is_shortened else None
        return start.what_if(self._notes(bundles), aliases=aliases, size=start.size)

    def _notes(self, bundles: Collection[Bundle]) -> dict[str, Note]:
        base = self._base
        whole = (base.id_at(path) or "" for bundle in bundles for path in bundle.whole_files)
        by_note: dict[str, list[Move]] = {note_id: [] for note_id in whole if note_id in base.paths}
        for move in (move for bundle in bundles for move in bundle.moves if not move.alias):
            by_note.setdefault(move.note_id, []).append(move)
        return {
            note_id: with_moves(base.note(note_id), own, base.stopwords) for note_id, own in by_note.items()
        }


Gate = Callable[[Fleet], FleetResult]
Faults = dict[Move, str]  # each with the reason


def view_of(start: LintContext, fleet: Fleet) -> LintContext:
    """`fleet` is a patch on the start's."""
    return LintContext(fleet, derive_index(start.index, start.fleet, fleet))


def every_rule(request: LintRequest) -> LintRequest:
    """What the config asks for, whatever `--select` narrowed this run to."""
    return request._replace(select=None, info=False, use_baseline=False)


def new_findings(
    known: Sequence[LintContext], after: LintContext, paths: Collection[str], request: LintRequest
) -> list[LintFinding]:
    """The errors and warnings in these files and the alias files that none of the `known` states has."""
    checked, request = sorted({*paths, *after.fleet.alias_paths}), every_rule(request)
    found = [one for one in lint_files(after, checked, request) if one.severity != INFO]
    for view in known:
        if found:
            old = {(one.repository_path, one.identity) for one in lint_files(view, checked, request)}
            found = [one for one in found if (one.repository_path, one.identity) not in old]
    return found


class Verifier:
    """Each move passed in its turn. This checks the files that they come to together."""

    def __init__(
        self,
        base: LintContext,
        effects: ImpactMeter,
        wordings: Wordings,
        gate: Gate | None,
        request: LintRequest,
    ) -> None:
        self.renderer = Renderer(base.fleet)
        self._base = base
        self._effects = effects
        self._wordings = wordings
        self._gate = gate
        self._request = request

    def faults(self, moves: Sequence[Move], known: Sequence[LintContext] = ()) -> Faults:
        """`known` are other states whose findings are not held against the moves."""
        files, unwritable = self.renderer.files(moves)
        if unwritable:
            return dict.fromkeys(unwritable, "the file cannot hold it as it is written and encoded")
        fleet = self._base.fleet
        after = view_of(self._base, fleet.patched({path: one.data for path, one in files.items()}))
        blame = _Blame(moves, after.index)
        found = self._from_findings(new_findings([self._base, *known], after, files, self._request), blame)
        return dict(found) or dict(self._from_wordings(moves, blame)) or dict(self._from_gate(after, blame))

    def _from_findings(self, findings: Iterable[LintFinding], blame: _Blame) -> Iterator[tuple[Move, str]]:
        for finding in findings:
            own = blame.of_note(finding.note_id)
            named = words(finding.key or finding.source_line, self._base.fleet.stopwords)
            exact = [move for move in own if finding.key and move.new == finding.key]
            removals = [move for move in own if move.old and not finding.key]
            for move in exact or removals or (blame.sharing(named) if finding.key or not own else own):
                yield move, f"it would raise {finding.code}: {finding.message}"

    def _from_wordings(self, moves: Sequence[Move], blame: _Blame) -> Iterator[tuple[Move, str]]:
        after = blame.index.what_if(size=self._effects.index.size)
        given_up = {wording for move in moves for wording in given_up_by(move)}
        for note_id, key in self._wordings.broken_by(after, blame.index.changed_terms, given_up):
            for move in blame.of_question(tuple(key.words)):
                yield move, f"the key `{key.text}` would no longer find {note_id}"

    def _from_gate(self, after: LintContext, blame: _Blame) -> Iterator[tuple[Move, str]]:
        result = self._gate(after.fleet) if self._gate else None
        for found in result.regressions if result else ():
            asked = self._questions_of(found, result, after.index) if result else []
            reason = f"it would fail the gate ({' '.join(filter(None, (found.kind, found.subject)))})"
            moves = [move for one in asked for move in blame.of_question(one)]
            note_id = found.note if isinstance(found, NoteLoss) else None
            for move in moves or self._near(note_id, blame) or blame.moves:
                yield move, reason

    def _near(self, note_id: str | None, blame: _Blame) -> list[Move]:
        """A note can be weakened by narrower leads alone, with no probe that turns to another note."""
        if not note_id:
            return []
        note = self._base.fleet.note(note_id)
        own = {*note.title_words, *(word for key in note.keys for word in key.words)}
        rivals = [move for move in blame.sharing(tuple(own)) if move.new and move.note_id != note_id]
        return rivals or blame.of_note(note_id)

    def _questions_of(self, found: Loss, result: FleetResult, after: KeywordIndex) -> list[Words]:
        if isinstance(found, NoteLoss):
            note_id, before = found.note, self._base.index
            probes = self._effects.probes(note_id)
            return [one for one in probes if found_by(before, one) == note_id != found_by(after, one)]
        if found.subject:
            return [after.expand(found.subject)]
        pairs = [pair for pair in zip(result.before, result.after, strict=True) if narrows_lead(*pair)]
        pairs.sort(key=lambda pair: -abs(pair[0].routing.score - pair[1].routing.score))
        return [new.asked for _, new in pairs[: len(pairs) // 3 + 1]]


class _Blame:
    """Finds moves by their notes and words."""

    def __init__(self, moves: Sequence[Move], index: KeywordIndex) -> None:
        self.moves = moves
        self.index = index
        self._by_note: dict[str | None, list[Move]] = {}
        self._by_word: dict[str, list[Move]] = {}
        for move in moves:
            self._by_note.setdefault(move.note_id, []).append(move)
            texts = (move.old and move.old.text, move.new, move.alias and move.alias.text)
            for word in set(words(" ".join(filter(None, texts)), index.stopwords)):
                self._by_word.setdefault(word, []).append(move)

    def of_note(self, note_id: str | None) -> list[Move]:
        return self._by_note.get(note_id, [])

    def sharing(self, asked: Words) -> list[Move]:
        return [move for word in asked for move in self._by_word.get(word, ())]

    def of_question(self, asked: Words) -> list[Move]:
        """The winner's keys that match it; else any that do; else the winner's, as it may be new."""
        winner, joined = found_by(self.index, asked), " ".join(asked)
        matching = [
            move
            for move in self.sharing(asked)
            if move.old or " ".join(words(move.new or "", self.index.stopwords)) in joined
        ]
        return [move for move in matching if move.note_id == winner] or matching or self.of_note(winner)


_OWN_WORDING = "your own wording"


class KeyReview:
    """The context's trials start with no move taken."""

    def __init__(
        self, context: ProposalContext, effects: ImpactMeter, ask: Callable[[Offer], Choice]
    ) -> None:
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
                self._last = self._ask(self._offer(move, EditImpact())).action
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

    def _offer(self, move: Move, effect: EditImpact) -> Offer:
        fleet = self._context.fleet
        path = move.alias.path if move.alias else fleet.paths[move.note_id]
        questions = () if move.old else move.questions
        is_key = not move.comment and move.note_id in fleet.paths
        shown = fleet.workspace.shown(path)
        return Offer(shown, move.topic, step_of(move), effect, questions=questions, is_key=is_key)


_KEPT_BACK_ONE_IN = 5
_FEWEST_ROWS_TO_KEEP_BACK = 20
_MOST_ROUNDS = 12


class SearchLoop:
    def __init__(
        self, context: ProposalContext, findings: Sequence[LintFinding], repair: Sequence[Move]
    ) -> None:
        self._repaired = {move.note_id for move in repair}
        self._context = context
        self._findings = [one for one in findings if one.note_id in context.editable]
        self._only_findings = context.options.lint.select is not None
        is_logged = context.options.use_misses and not self._only_findings
        self.misses = read_misses(context.fleet)[:MOST_MISSES] if is_logged else []
        self.kept_back: KeptBack | None = None

    def search(self, start: Grading, new_trials: Callable[[Grading], MoveTrials]) -> list[Move]:
        """With enough gold, a fifth sits out a first pass, to show what new questions would gain."""
        context = self._context
        hidden = [one for one in start.outcomes if _is_kept_back(one.row)]
        if len(start.outcomes) < _FEWEST_ROWS_TO_KEEP_BACK or not hidden:
            context.trials = new_trials(start)
            self._propose()
            return context.trials.taken
        shown = [one for one in start.outcomes if not _is_kept_back(one.row)]
        first = context.trials = new_trials(Grading(start.index, shown, ()))
        self._propose()
        before = [one for one in hidden if one.row.answers]
        after = grade(first.draft.index, [one.row for one in before]).outcomes
        self.kept_back = KeptBack(
            len(before), *(sum(one.is_right for one in side) for side in (before, after))
        )
        context.trials = new_trials(start)
        for move in context.options.track(first.taken, "Trying them on all the gold"):
            if objection := context.offer(move):
                self._explain(move, objection)
        self._propose()
        return context.trials.taken

    def settle(self, moves: Sequence[Move], faults_of: Callable[[Sequence[Move]], Faults]) -> list[Move]:
        """The moves that are sound together, with the comments that they need. The gate's repair stays."""
        for _ in range(_MOST_ROUNDS):
            whole = [*moves, *short_line_comments(self._context, moves)]
            faults = {move: why for move, why in faults_of(whole).items() if move.topic != GATE}
            if not faults:
                return whole
            for move, why in faults.items():
                self._explain(move, why)
            # A line cannot be offered without the comment that it needs.
            closed = {move.note_id for move in faults if move.comment}
            moves = [m for m in moves if m.topic == GATE or (m not in faults and m.note_id not in closed)]
        self._context.fleet.workspace.notice(
            "no set of suggestions was sound as a whole; try fewer notes at a time"
        )
        return [move for move in moves if move.topic == GATE]

    def _propose(self) -> None:
        context = self._context
        mend_keys(context, context.options.track(self._findings, "Trying rewrites"))
        remove_strays(context, self._findings, self._only_findings)
        topics = {one.note_id or "": one.code for one in self._findings if one.code in (THIN, KEYLESS)}
        for note_id in sorted(self._repaired.intersection(context.editable)):
            if context.working_keys(note_id) >= context.editable[note_id].minimum:
                topics.pop(note_id, None)
            elif not context.fleet.note(note_id).keys:
                topics[note_id] = KEYLESS
        if self._only_findings:
            add_keys(context, topics)
            return
        has_room = [
            note_id
            for note_id, counts in context.editable.items()
            if 0 < counts.minimum <= context.working_keys(note_id) < counts.target
            if note_id not in self._repaired
        ]
        add_keys(context, dict.fromkeys(has_room, MORE_KEYS) | topics)
        answer_gold(context)
        answer_misses(context, self.misses)
        # A new key may have made a dead one's wording find its note.
        mend_keys(context, self._findings)

    def _explain(self, move: Move, objection: str) -> None:
        reasons = self._context.reasons
        reasons[move.note_id, move.old.text if move.old else ""] = f"an edit was tried, but {objection}"
        reasons.update(dict.fromkeys((("", question) for question in move.questions), objection))


def _is_kept_back(row: GoldRow) -> bool:
    return zlib.crc32(" ".join(tokens(row.question)).encode("utf-8", "replace")) % _KEPT_BACK_ONE_IN == 0
