"""What "worse" means for a gold question or a metric, and when the author could not have helped it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from types import MappingProxyType

from kbcheck.ask.grading import Grading, Outcome, grade, grade_search, query_for
from kbcheck.ask.summary import FUSED_PREFIX, OVERLAPS, SEPARATES, ZERO_HIT_RATE, metric_named, placing_of
from kbcheck.errors import KbcheckError
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.changes import Changes
from kbcheck.gating.result import Drift, Gain, Kind, MetricShift, QuestionLoss, ScoreOverlap
from kbcheck.progress import Track
from kbcheck.search.base import DEFAULT_TOP, DEPTH, Query, Ranking, Search
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import Keywords
from kbcheck.search.text import Text, TextIndex, open_text

# Scores by text move a little with any edit, so a lead counts as changed only if it changed by a fifth.
NEAR_TIE = 0.8

# A loss of exactly the tolerance passes, however the subtraction rounds.
_ROUNDING = 1e-12

_ROW_RETARGETED = "its gold row has a new answer, which is not a hit"

REVERSED = {
    Kind.LOST: Gain.GAINED,
    Kind.DEMOTED: Gain.PROMOTED,
    Kind.MISROUTED: Gain.REROUTED,
    Kind.BAITED: Gain.UNBAITED,
}


def regression_kind(before: Outcome, after: Outcome) -> Kind | None:
    """Return the gravest way in which the question got worse, if it did."""
    if before.is_right and not after.is_right:
        return Kind.LOST
    if before.is_right and before.is_hit and not after.is_hit:
        return Kind.DEMOTED
    if before.has_right_agent and not after.has_right_agent:
        return Kind.MISROUTED
    if after.is_confidently_wrong and not before.is_confidently_wrong:
        return Kind.BAITED
    return None


def retargeted_loss(before: Outcome, after: Outcome, row: GoldRow) -> QuestionLoss | None:
    """Return the loss, if a question got worse whose row now has another answer. `row` is the new row."""
    edited = after._replace(row=row)
    if edited.is_right and edited.is_hit:
        return None
    if kind := regression_kind(before, after):
        return QuestionLoss(kind, after.row.question, before, after, detail=_ROW_RETARGETED)
    if not before.is_good or not row.answers or (edited.is_right and after.is_right):
        return None
    kind = Kind.DEMOTED if edited.is_right else Kind.LOST
    return QuestionLoss(kind, row.question, before, edited, detail=_ROW_RETARGETED)


def narrows_lead(before: Outcome, after: Outcome) -> bool:
    """Return whether a hit fell or a miss rose. Nothing else can make their scores overlap more."""
    if not before.row.answers or before.is_right != after.is_right:
        return False
    rise = after.routing.score - before.routing.score
    return rise < 0 if after.is_right else rise > 0


class Comparison(ABC):
    """The same gold questions on both sides of a change, with the rules of the search that answered them."""

    kinds: Collection[Kind] = tuple(REVERSED)  # the ways in which a question can get worse
    indexes: Sequence[KeywordIndex] = ()  # the control's and the candidate's, in the search by keys

    def __init__(
        self,
        before: Sequence[Outcome],
        after: Sequence[Outcome],
        touched: Collection[str],
        renames: Mapping[str, str],
    ) -> None:
        """`touched` has the ids, on either side, of the notes that are scored differently, new or gone."""
        self.before = before
        self.after = after
        self._touched = touched
        self._renames = renames
        self._old_ids = {new: old for old, new in renames.items()}

    def pairs(self) -> Iterable[tuple[Outcome, Outcome]]:
        """Return the outcomes that may differ."""
        return zip(self.before, self.after, strict=True)

    def overlap_loss(self, tolerance: float) -> QuestionLoss | None:
        """Return the loss, if scores now tell hits from misses less well."""
        return None

    @abstractmethod
    def drift(self, before: Outcome, after: Outcome) -> Drift | None:
        """Return why the author could not have helped this loss, if that is so."""


class KeyComparison(Comparison):
    def __init__(
        self,
        control: Grading,
        candidate: Grading,
        touched: Collection[str],
        renames: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        super().__init__(control.outcomes, candidate.outcomes, touched, renames)
        self.indexes = self._control, self._candidate = control.index, candidate.index
        self._changed = candidate.changed_since(control)

    def pairs(self) -> Iterable[tuple[Outcome, Outcome]]:
        return ((self.before[at], self.after[at]) for at in self._changed)

    @cached_property
    def _at_control_size(self) -> KeywordIndex:
        """The candidate without the effect that any new entry has on every idf and on the floor."""
        return self._candidate.what_if(size=self._control.size)

    def overlap_loss(self, tolerance: float) -> QuestionLoss | None:
        # The overlap takes every row's score, so it is worked out only if it can have grown.
        if not any(narrows_lead(old, new) for old, new in self.pairs()):
            return None
        before, after = self.before, self.after
        overlap = ScoreOverlap.of(before, after)
        if not overlap.is_worse(tolerance):
            return None
        if self._candidate.size != self._control.size:
            after = grade(self._at_control_size, [outcome.row for outcome in after]).outcomes
        drift = None if ScoreOverlap.of(before, after).is_worse(tolerance) else Drift.FLEET_SIZE
        shares = f"{overlap.before.inverted_share:.4f} to {overlap.after.inverted_share:.4f}"
        if (overlap.before.status, overlap.after.status) == (SEPARATES, OVERLAPS):
            detail = f"hit and miss scores went from {SEPARATES} to {OVERLAPS}, and the inverted share from"
        else:
            detail = "more misses now score as high as hits: the inverted share went from"
        return QuestionLoss(Kind.OVERLAP, loss=overlap.rise, detail=f"{detail} {shares}", drift=drift)

    def drift(self, before: Outcome, after: Outcome) -> Drift | None:
        after = after._replace(routing=self._at_control_size.route(after.asked))
        kind = regression_kind(before, after)
        if kind is None:
            return Drift.FLEET_SIZE
        old_top, new_top = before.routing.top, after.routing.top
        if kind == Kind.DEMOTED or before.asked != after.asked or old_top is None or new_top is None:
            return None
        if kind == Kind.MISROUTED and self._candidate.agents != self._control.agents:
            return None
        old_scores = self._control.scores(before.asked)
        new_scores = self._at_control_size.scores(after.asked)
        fallen, risen = self._renames.get(old_top, old_top), self._old_ids.get(new_top, new_top)
        if fallen == new_top:
            is_untouched = not any(note_id in self._touched for note_id in (*old_scores, *new_scores))
            return Drift.SWAP if kind == Kind.MISROUTED and is_untouched and not self._renames else None
        is_tie = (
            old_scores.get(risen) == before.routing.score and new_scores.get(fallen) == after.routing.score
        )
        if is_tie and (fallen, risen) != (old_top, new_top):
            return Drift.TIE
        if kind == Kind.LOST and before.is_hit and new_scores.get(fallen, 0.0) < self._at_control_size.floor:
            return None  # it would be demoted even if nothing had overtaken it
        return None if any(note_id in self._touched for note_id in (old_top, new_top)) else Drift.SWAP


class SearchSide:
    """The search on one side of a change. It remembers each answer, since asking may be slow."""

    def __init__(self, search: Search, depth: int, text: Callable[[], TextIndex] | None = None) -> None:
        """`depth` is how many notes to list for a question."""
        if search.shortfall is not None:
            raise KbcheckError(f"the gate cannot judge `{search.name}`: {search.shortfall}")
        self.search = search
        self.is_text_index = isinstance(search, Text) and search.is_scored_by_words
        self._depth = depth
        self._open_text = text or partial(open_text, search.fleet)
        self._rankings: dict[Query, Ranking] = {}

    @cached_property
    def text(self) -> TextIndex:
        """The words of the same notes, which explain a loss whatever the search is."""
        return self.search.index if isinstance(self.search, Text) else self._open_text()

    def after(self, fleet: Fleet) -> "SearchSide":
        return SearchSide(self.search.after(fleet), self._depth, lambda: self.text.after(fleet))

    def ask(self, queries: Iterable[Query], track: Track) -> None:
        """Ask all of these in one call. The other methods know only the questions that were asked."""
        fresh = [query for query in dict.fromkeys(queries) if query not in self._rankings]
        if fresh:
            self._rankings.update(zip(fresh, self.search.search(fresh, self._depth, track), strict=True))

    def ranking(self, query: Query) -> Ranking:
        return self._rankings[query]

    def grade(self, rows: Sequence[GoldRow]) -> list[Outcome]:
        rankings = ((row, self.ranking(query_for(row))) for row in rows)
        return [Outcome(row, (), ranking.routing, ranking.matches) for row, ranking in rankings]

    def score(self, query: Query, note_id: str | None) -> float:
        """Return the note's score, or 0 if it is too far down to be listed."""
        return next((match.score for match in self.ranking(query).matches if match.note == note_id), 0.0)

    def closeness(self, query: Query, note_id: str, rival: str | None) -> float:
        """Return the rival's score as a share of the note's, or 0 if the rival is not listed.

        Fused ranks and cosines are close together whatever the notes say, so there the words are compared.
        """
        if rival is None or all(match.note != rival for match in self.ranking(query).matches):
            return 0.0
        if not self.search.is_scored_by_words:
            return self.closeness_by_words(query.text, note_id, rival)
        return _ratio(self.score(query, rival), self.score(query, note_id))

    def closeness_by_words(self, question: str, note_id: str, rival: str) -> float:
        table, asked = self.text.table(note_id), self.text.expand(question)
        theirs, own = (sum(table.explain(asked, which).values()) for which in (rival, note_id))
        return _ratio(theirs, own)


def _ratio(theirs: float, own: float) -> float:
    return theirs / own if own > 0 else math.inf


class TextComparison(Comparison):
    def __init__(
        self,
        changes: Changes,
        control: SearchSide,
        candidate: SearchSide,
        rows: list[GoldRow],
        followed: list[GoldRow],
    ) -> None:
        super().__init__(control.grade(rows), candidate.grade(followed), changes.touched, changes.renames)
        self._control = control
        self._candidate = candidate
        # With no floor a search is never unsure, so it can only put the wrong note first.
        if not any(control.ranking(query_for(row)).has_verdict for row in rows):
            self.kinds = (Kind.LOST,)

    def drift(self, before: Outcome, after: Outcome) -> Drift | None:
        old_top, new_top = before.routing.top, after.routing.top
        if old_top is None or new_top is None:
            return None
        fallen, risen = self._renames.get(old_top, old_top), self._old_ids.get(new_top, new_top)
        question = after.row.question
        if fallen == new_top or self._control.text.expand(question) != self._candidate.text.expand(question):
            return None
        if fallen not in self._touched and new_top not in self._touched:
            return Drift.SWAP
        rival = before.routing.runner_up if self._control.search.is_scored_by_words else risen
        was = self._control.closeness(query_for(before.row), old_top, rival)
        now = self._candidate.closeness(query_for(after.row), fallen, new_top)
        is_listed = any(match.note == fallen for match in after.matches)
        return Drift.NEAR_TIE if is_listed and was > NEAR_TIE * now else None


def compare_metrics(
    changes: Changes, asked: Comparison, tolerances: Mapping[str, float]
) -> Iterator[MetricShift]:
    """Yield each metric over the questions that have an answer on both sides, if there are any."""
    pairs = zip(asked.before, asked.after, strict=True) if tolerances else ()
    answerable = [(old, new) for old, new in pairs if old.row.answers and new.row.answers]
    if not answerable:
        return
    fleets = changes.control, changes.candidate
    sides = zip(fleets, asked.indexes or (None, None), zip(*answerable, strict=True), strict=True)
    for name, old, new in zip(tolerances, *(_values(*side, tolerances) for side in sides), strict=True):
        loss = new - old if metric_named(name).kind == ZERO_HIT_RATE else old - new
        yield MetricShift(name, old, new, tolerances[name], loss > tolerances[name] + _ROUNDING)


def _values(
    fleet: Fleet, index: KeywordIndex | None, outcomes: Sequence[Outcome], names: Iterable[str]
) -> Iterator[float]:
    """Yield each metric as `eval --top K` prints it, K being its cutoff."""
    from kbcheck.search.methods import Methods  # It loads every search, which a hook seldom needs.

    @cache
    def listed(is_fused: bool, top: int) -> Sequence[Outcome]:
        search = Methods(fleet).fused(top) if is_fused else index and Keywords(fleet, index)
        return grade_search(search, [old.row for old in outcomes], max(top, DEPTH)) if search else outcomes

    for name in names:
        metric = metric_named(name)
        graded = listed(name.startswith(FUSED_PREFIX), metric.cutoff or DEFAULT_TOP)
        placings = [placing_of([match.note for match in new.matches], new.row.answers) for new in graded]
        yield metric.mean(placings) or 0.0
