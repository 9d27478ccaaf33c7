"""Propose, try and verify moves until they are all that a fresh run would make."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.gold.sources import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gold.rows import GoldRow, find_gold_paths
from kbcheck.index.build import changed_notes, derive_index
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.similar_keys import SimilarKeys
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.misses.log import Miss
from kbcheck.note.model import DEAD
from kbcheck.note.words import tokens, words
from kbcheck.progress import Track
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.edit.safe_fixes import REPEATED
from kbcheck.suggest.moves import FAILING, FREED, GATE, KEYLESS, STRAY, THIN, Move, net_moves
from kbcheck.suggest.phrases.corpus import Corpus, spread
from kbcheck.suggest.propose import bad_keys, more_keys, questions
from kbcheck.suggest.propose.bad_keys import COLLAPSED, CONTESTED, DEAD_KEY, WEAK
from kbcheck.suggest.propose.context import KeyCountRange, ProposalContext
from kbcheck.suggest.result import KeptBack
from kbcheck.suggest.search.verify import holding_changed_words, new_findings, to_blame, view_of
from kbcheck.suggest.trial.draft import DraftChange
from kbcheck.suggest.trial.effect import GoldEffects
from kbcheck.suggest.trial.trials import MoveTrials, Terms, key_question
from kbcheck.suggest.trial.worth import GOLD, SENTENCE, OffTopicCost, Question

_KEY_RULES = (REPEATED, COLLAPSED, DEAD_KEY, CONTESTED, WEAK)
# How many sentences are asked in all. Statements are longer to score than questions, and say less.
_QUESTIONS, _STATEMENTS = 12_000, 2500
_FEWEST_PER_NOTE, _MOST_PER_NOTE = 2, 60

Steps = Sequence[tuple[Move, ...]]


class Brief(NamedTuple):
    """What to work on."""

    editable: Mapping[str, KeyCountRange]
    misses: Sequence[Miss]
    only_findings: bool  # rules were selected, so what belongs to no rule is left alone
    terms: Terms


class Search:
    def __init__(self, fleet: Fleet, index: KeywordIndex, brief: Brief, track: Track) -> None:
        self._fleet = fleet
        self._index = index
        self.brief = brief
        self._track = track
        self._topics: dict[str, str] = {}  # the notes to give more keys, each with the reason
        self.corpus = Corpus(fleet, brief.editable, track)
        self.banned: set[Move | str] = set()
        self.closed: set[str] = set()  # keyless notes that N does not count, so they are not to be opened

    @cached_property
    def sentences(self) -> list[GoldRow]:
        """The notes' sentences, each as a question that its own note should answer."""
        notes = max(len(self.corpus.prose), 1)
        return [
            GoldRow(sentence, (note_id,))
            for note_id, prose in self.corpus.prose.items()
            for sentence in spread(
                prose.sentences, _share(_QUESTIONS if prose.is_questions else _STATEMENTS, notes)
            )
        ]

    def workshop(
        self, gold: Iterable[GoldRow], steps: Steps = (), size: int | None = None
    ) -> ProposalContext:
        """The bench from its start, with these rows too, and the steps that are still worth taking."""
        trials = self.context.trials
        trials.start_again(size)
        known = {trials.questions[at].row for at in trials.gold}
        for row in gold:
            if row not in known:
                trials.ask(Question(row, GOLD))
        for step in self._track(steps, "Trying them on all the gold"):
            if step[0].topic == GATE:
                trials.impose(*step)
            elif allowed := [move for move in step if trials.fits(move)]:
                trials.offer(*allowed)
        return self.context

    @cached_property
    def context(self) -> ProposalContext:
        """As the last pass left it."""
        trials = MoveTrials(self._index, self._questions(), OffTopicCost(self.corpus), self.brief.terms)
        trials.banned = self.banned
        context = ProposalContext(self._fleet, self.corpus, trials, self.brief.editable)
        trials.start_again(more_keys.expected_size(context, self._track))
        return context

    def expected_size(self) -> int:
        return more_keys.expected_size(self.context, self._track)

    def go_over(self, context: ProposalContext, fleet: Fleet, findings: Iterable[LintFinding]) -> bool:
        """One pass, from the fleet as the moves so far leave it. Says whether it made another."""
        brief, track, topics = self.brief, self._track, self._topics
        taken = len(context.trials.taken)
        found = [finding for finding in findings if finding.note_id in brief.editable]
        for finding in found:
            if finding.code in (THIN, KEYLESS):
                topics.setdefault(finding.note_id or "", finding.code)
        keyless = [
            one
            for one, topic in topics.items()
            if topic == KEYLESS and not context.trials.draft.note(one).keys
        ]
        more_keys.open_entries(context, [one for one in keyless if one not in self.closed])
        on_keys = [finding for code in _KEY_RULES for finding in found if finding.code == code]
        for finding in track(on_keys, "Trying rewrites"):
            bad_keys.repair(context, finding)
        if not brief.only_findings:
            for note_id in track(brief.editable, "Trying removals"):
                bad_keys.remove_strays(context, note_id)
            for note_id in self._with_room(context):
                topics.setdefault(note_id, FREED)
        more_keys.add_keys(context, topics, track)
        if not brief.only_findings and (brief.misses or questions.failing_questions(context)):
            neighbours = SimilarKeys(fleet)
            questions.answer_gold(context, neighbours, track)
            questions.answer_misses(context, neighbours, brief.misses)
        more_keys.fill_lines(context, topics, track)
        return len(context.trials.taken) > taken

    def _with_room(self, context: ProposalContext) -> Iterator[str]:
        """Notes that lost keys or fail gold rows, and whose own questions can show what more would do."""
        emptied = [step[0].note_id for step in context.trials.taken if step[0].old and not step[0].new]
        for note_id in (*emptied, *questions.failing_questions(context)):
            if self.corpus.prose[note_id].is_questions:
                yield note_id

    def _questions(self) -> Iterator[Question]:
        yield from (Question(row, SENTENCE) for row in self.sentences)
        for note_id in self._fleet.paths:
            yield from (
                key_question(note_id, key) for key in self._fleet.note(note_id).keys if key.kind != DEAD
            )


def _share(total: int, notes: int) -> int:
    return min(max(total // notes, _FEWEST_PER_NOTE), _MOST_PER_NOTE)


_KEPT_BACK_ONE_IN = 5
_FEWEST_ROWS_TO_KEEP_BACK = 20
_MOST_PASSES = 12
_MOST_RETRIES = 12
_SAME_SIZE = 0.02  # an N that differs by less moves no score by half a percent
_BY_GOLD = (FAILING, FREED, GATE, STRAY)


class SearchResult(NamedTuple):
    moves: list[Move]
    kept_back: KeptBack | None
    has_given_up: bool = False


class SearchLoop:
    """`repair` holds the moves that make a failing gate pass. The rest are judged from there on."""

    def __init__(
        self,
        start: FleetView,
        search: Search,
        yardstick: GoldEffects,
        repair: Sequence[Move],
        request: LintRequest,
    ) -> None:
        self._start = start
        self._search = search
        self._gold = yardstick.rows
        self._repair: Steps = [tuple(repair)] if repair else []
        self._request = request
        self._renderer = Renderer(start.fleet)
        self._control = self._view(repair) if repair else start
        self._yardstick = yardstick
        if self._control.index is not yardstick.index:
            self._yardstick = GoldEffects(self._control.index, self._gold, start.fleet.settings.gate)
        self._paths = [start.fleet.paths[note_id] for note_id in search.brief.editable]
        self._found: tuple[list[Move], list[LintFinding]] | None = None

    def settle(self, findings: Sequence[LintFinding]) -> SearchResult:
        self._found = [], list(findings)
        steps, kept_back = self._first_pass()
        size, sizes_tried = None, set()
        settled = SearchResult([move for step in self._repair for move in step], None, has_given_up=True)
        for attempt in range(_MOST_RETRIES):
            context = self._search.workshop(self._gold, steps, size)
            # Part of the gold can point to a move that the whole would not, and so stir a settled fleet.
            if not attempt and kept_back and all(step[0].topic in _BY_GOLD for step in context.trials.taken):
                context = self._search.workshop(self._gold, self._repair)
            for _ in range(_MOST_PASSES):
                if self._renderer.files(_moves(context))[1] or not self._search.go_over(
                    context, self._fleet(_moves(context)), self._findings(context)
                ):
                    break
            steps, faulty = context.trials.taken, self._faulty(context)
            searched_at, size = (
                context.trials.draft.index.size,
                context.trials.draft.index.postings.entry_count,
            )
            sizes_tried.add(searched_at)
            if not faulty:
                settled = SearchResult(_moves(context), kept_back)
            if not _is_near(searched_at, size):
                if size in sizes_tried:  # a note that opens only while N leaves it out
                    self._search.closed = set(context.still_keyless())
                # Some first lines fell through. A fault at the wrong N proves nothing, but for a thin line.
                self._search.banned |= {
                    one for one in faulty if isinstance(one, str) and not _is_full(context, one)
                }
            elif faulty:
                self._search.banned |= faulty
            else:
                # A fresh run would try the notes that are still keyless, at the N that they would make.
                size = self._search.expected_size()
                if any(_is_near(size, tried) for tried in sizes_tried):
                    break
                self._search.closed = set()
        return settled

    def _first_pass(self) -> tuple[Steps, KeptBack | None]:
        """Without some of the gold, to learn how far the gain carries to questions it has not seen."""
        hidden = {at for at, row in enumerate(self._gold) if _is_kept_back(row)}
        if len(self._gold) < _FEWEST_ROWS_TO_KEEP_BACK or not hidden:
            return self._repair, None
        context = self._search.workshop(
            [row for at, row in enumerate(self._gold) if at not in hidden], self._repair
        )
        self._search.go_over(context, self._fleet(_moves(context)), self._findings(context))

        before, index = self._yardstick.grading, context.trials.draft.index
        notes = {
            move.note_id: context.trials.draft.note(move.note_id)
            for move in _moves(context)
            if not move.alias
        }
        aliases = None if index.aliases is before.index.aliases else index.aliases.aliases
        after = before.after(before.index.what_if(notes, aliases=aliases, size=index.size))
        answerable = [at for at in hidden if self._gold[at].answers]
        right = (sum(grading.outcomes[at].is_right for at in answerable) for grading in (before, after))
        return context.trials.taken, KeptBack(len(answerable), *right)

    def _fleet(self, moves: Sequence[Move]) -> Fleet:
        return self._start.fleet.patched(
            {path: one.data for path, one in self._renderer.files(moves)[0].items()}
        )

    def _view(self, moves: Sequence[Move]) -> FleetView:
        return view_of(self._start, self._fleet(moves))

    def _findings(self, context: ProposalContext) -> list[LintFinding]:
        moves = _moves(context)
        if self._found is None or self._found[0] != moves:
            self._found = moves, lint_files(self._view(moves), self._paths, self._request)
        return self._found[1]

    def _faulty(self, context: ProposalContext) -> set[Move | str]:
        moves = _moves(context)
        chosen = [move for step in context.trials.taken for move in step if move.topic != GATE]
        files, unwritable = self._renderer.files(moves)
        if unwritable:
            written = {(move.note_id, move.new, move.alias) for move in unwritable}
            return {move for move in chosen if (move.note_id, move.new, move.alias) in written} or set(chosen)
        if not chosen:
            return set()
        after, known, checked = self._view(moves), [self._control], set(files)
        if after.index.size != self._control.index.size:
            # Any new entry moves the floor, and with it the keys that stood right at it.
            known.append(FleetView(self._control.fleet, self._control.index.what_if(size=after.index.size)))
            # The bench may have stood at another floor, and missed what a new title does to others' keys.
            checked.update(holding_changed_words(after))
        if found := new_findings(known, after, checked, self._request):
            blamed = (to_blame(finding, chosen, self._control.fleet) for finding in found)
            return set().union(*blamed) or set(chosen)
        return (
            set()
            if self._search.brief.terms.allow_trades
            else self._failing_gate(after.fleet, context, chosen)
        )

    def _regressions(self, fleet: Fleet) -> list[str]:
        """The question or key of each; nothing, for one of the whole set."""
        control, gate = self._control.fleet, fleet.settings.gate
        if gate.metrics or gate.takeovers == "fail":
            paths = find_gold_paths(fleet)
            verdict = Judge(control, GoldSources(paths, paths)).judge(fleet, blame=False, quick=True)
            return [found.subject for found in verdict.regressions]
        index = derive_index(self._yardstick.index, control, fleet)
        notes = {note_id: note for note_id, note in changed_notes(control, fleet).items() if note}
        effect = self._yardstick.effect_of(DraftChange(index, notes, [], []))
        return [shift.after.row.question for shift in effect.regressions] or [""] * effect.fails_gate

    def _failing_gate(self, fleet: Fleet, context: ProposalContext, chosen: list[Move]) -> set[Move | str]:
        """Each move passed in its turn, but overlap adds up, and the gate may have further tests."""
        regressions = self._regressions(fleet)
        asked = {word for subject in regressions for word in words(subject, fleet.stopwords)}
        texts = {move: f"{move.new or ''} {move.old.text if move.old else ''}" for move in chosen}
        blamed = [move for move in chosen if asked.intersection(words(texts[move], fleet.stopwords))]
        if regressions and not blamed:
            blamed = [move for move in chosen if move in context.trials.narrowing_lead] or chosen
        return set(blamed)


def _is_near(size: int, other: int) -> bool:
    return abs(size - other) <= _SAME_SIZE * other


def _is_full(context: ProposalContext, note_id: str) -> bool:
    return (
        note_id not in context.editable or context.working_keys(note_id) >= context.editable[note_id].minimum
    )


def _moves(context: ProposalContext) -> list[Move]:
    return net_moves(move for step in context.trials.taken for move in step)


def _is_kept_back(row: GoldRow) -> bool:
    return zlib.crc32(" ".join(tokens(row.question)).encode("utf-8", "replace")) % _KEPT_BACK_ONE_IN == 0
