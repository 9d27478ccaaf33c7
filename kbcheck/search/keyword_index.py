"""The search by keys, which alone decides a question's owner and verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias, AliasTable
from kbcheck.fleet.layout import SPECIES, base_of, species_of, tie_order
from kbcheck.note.model import PHRASE, Note
from kbcheck.note.words import words
from kbcheck.search.postings import (
    COMMON_FROM,
    CommonTerms,
    OverlayPostings,
    Posted,
    Postings,
    best_by_group,
    posted,
)
from kbcheck.search.terms import (
    FIELD_NAMES,
    NOTHING,
    PHRASE_WEIGHT,
    WORD_WEIGHTS,
    Verdict,
    anchor_of,
    anchors_in,
    exact,
    floor_for,
    idf,
    link_term,
    verdict_for,
)

Words = tuple[str, ...]


class AgentScore(NamedTuple):
    agent: str
    score: float
    by_species: dict[str, float]


def fold_agents(ranked: Iterable[tuple[str, float]], agents: frozenset[str]) -> list[AgentScore]:
    """Return the agents that scored, best first. `ranked` is best first too, and breaks their ties."""
    bests: dict[str, dict[str, float]] = {}
    for note_id, score in ranked:
        if (base := base_of(note_id)) in agents:
            bests.setdefault(base, {}).setdefault(species_of(note_id), score)
    totals = [AgentScore(agent, sum(best.values()), best) for agent, best in bests.items()]
    return sorted(totals, key=lambda total: -total.score)


class Routing(NamedTuple):
    """What the keyword ranking makes of one question."""

    top: str | None
    score: float
    runner_up: str | None
    runner_up_score: float
    verdict: Verdict
    agent: str | None

    @property
    def margin(self) -> float:
        if self.top is None:
            return 0.0
        return self.score / self.runner_up_score if self.runner_up else 1.0


UNROUTED = Routing(None, 0.0, None, 0.0, NOTHING, None)


class KeywordIndex:
    """An index that never changes. `size` is N, the number of entries, unless `what_if` sets another."""

    def __init__(
        self,
        postings: Postings,
        note: Callable[[str], Note | None],
        aliases: AliasTable,
        stopwords: frozenset[str],
        agents: frozenset[str],
        size: int | None = None,
    ) -> None:
        self.postings = postings
        self.note = note
        self.aliases = aliases
        self.stopwords = stopwords
        self.agents = agents
        self.size = postings.entry_count if size is None else size
        self.floor = floor_for(self.size)
        # Set by `what_if`: the index this one differs from, and the terms whose postings differ.
        self.parent: KeywordIndex | None = None
        self.changed_terms: frozenset[str] = frozenset()
        self._changed_notes: Mapping[str, Note | None] = {}
        self._own_note = note
        self._idfs: dict[str, float] = {}
        self._points: dict[str, dict[str, float]] = {}
        self._phrases: dict[str, dict[str, list[str]]] = {}
        self._shapes: dict[str, set[tuple[int, int]]] = {}
        self._common = CommonTerms(self._points)

    def what_if(
        self,
        notes: Mapping[str, Note | None] | None = None,
        *,
        aliases: Sequence[Alias] | None = None,
        agents: frozenset[str] | None = None,
        size: int | None = None,
    ) -> KeywordIndex:
        """Return an index with these notes replaced, added or (where None) removed, at their cost alone."""
        notes = notes or {}
        changes = {note_id: self._post(note_id, note) for note_id, note in notes.items()}
        changed_terms: set[str] = set()
        for note_id, after in changes.items():
            before = self._post(note_id, self.note(note_id))
            differing = (before.terms if before else {}).items() ^ (after.terms if after else {}).items()
            changed_terms.update(term for term, _ in differing)
        changed_notes, own_note = {**self._changed_notes, **notes}, self._own_note
        index = KeywordIndex(
            OverlayPostings(self.postings, changes) if changes else self.postings,
            lambda note_id: changed_notes[note_id] if note_id in changed_notes else own_note(note_id),
            self.aliases if aliases is None else AliasTable(aliases),
            self.stopwords,
            self.agents if agents is None else agents,
            size,
        )
        index.parent, index.changed_terms = self, frozenset(changed_terms)
        index._changed_notes, index._own_note = changed_notes, own_note
        return index

    def expand(self, question: str) -> Words:
        """Return the question's words with those that aliases add. Both scorers see these."""
        return self.aliases.expand(words(question, self.stopwords))

    def idf(self, word: str) -> float:
        if word not in self._idfs:
            self._idfs[word] = idf(self.size, len(self.postings.get(word)))
        return self._idfs[word]

    def phrase_points(self, phrase: str) -> float:
        idfs = [self.idf(word) for word in phrase.split()]
        return exact(PHRASE_WEIGHT * sum(idfs) / len(idfs))

    def word_points(self, word: str) -> dict[str, float]:
        """Return what the word is worth to each note that has it. The caller must not change the result."""
        points = self._points.get(word)
        if points is None:
            if self.parent is not None and self.size == self.parent.size and word not in self.changed_terms:
                points = self.parent._points.get(word)
            if points is None:
                idf = self.idf(word)
                worth = [idf * weight for weight in WORD_WEIGHTS]
                points = {note_id: worth[bits] for note_id, bits in self.postings.get(word).items()}
            self._points[word] = points
        return points

    def phrases_in(self, asked: Words) -> list[tuple[str, str]]:
        """Return each (note, phrase) that matches, twice if the note lists it twice."""
        rare, common = self._phrases_by_rarity(asked)
        return rare + [(note_id, phrase) for phrase in common for note_id in self.listings_of(phrase)]

    def notes_with_phrase(self, phrase: str) -> list[str]:
        return sorted(set(self.listings_of(phrase)))

    def listings_of(self, phrase: str) -> Sequence[str]:
        """Return the notes that have the phrase, each as often as it lists it."""
        return self.phrases_at(anchor_of(phrase)).get(phrase, ())

    def phrases_at(self, anchor: str) -> Mapping[str, Sequence[str]]:
        """Return the anchor's phrases, with their listings."""
        if anchor not in self._phrases:
            listings: dict[str, list[str]] = {}
            for note_id, phrases in self.postings.get(anchor).items():
                for phrase in phrases.split("\n"):
                    listings.setdefault(phrase, []).append(note_id)
            self._phrases[anchor] = listings
        return self._phrases[anchor]

    def notes_linking_to(self, name: str) -> list[str]:
        """Return the notes, in any base, with a link whose last part is this file name."""
        return sorted(self.postings.get(link_term(name)))

    def terms_read(self, asked: Words) -> set[str]:
        """Return the terms whose postings, with the number of entries, decide the question's scores."""
        rare, common = self._phrases_by_rarity(asked)
        phrases = [*(phrase for _, phrase in rare), *common]
        in_phrases = (word for phrase in phrases for word in phrase.split())
        return {*asked, *anchors_in(asked), *in_phrases}

    def scores(self, asked: Words) -> dict[str, float]:
        """Return the score of every entry that has one."""
        return self._add_up(sorted(map(self.word_points, asked), key=len), self.phrases_in(asked))

    def rank(self, asked: Words, top: int | None = None) -> list[tuple[str, float]]:
        return best_first(self.scores(asked), top)

    def top_note(self, asked: Words) -> tuple[str, float] | None:
        """Return the first of `rank`, with its score, however many notes share the question's terms."""
        return next(iter(best_first(self._deciding_scores(asked), 1)), None)

    def route(self, asked: Words) -> Routing:
        scores = self._deciding_scores(asked)
        if not scores:
            return UNROUTED
        rising = sorted(scores, key=scores.__getitem__)
        (top, score), *rest = _best_of(rising, scores, 2)
        runner_up, runner_up_score = rest[0] if rest else (None, 0.0)
        # No other agent can add up to more than the runner-up's score in every species.
        is_clear = base_of(top) in self.agents and score > len(SPECIES) * runner_up_score
        leaders = [base_of(top)] if is_clear else self._leading_agents(rising, scores)
        if len(leaders) > 1:
            leaders = [fold_agents(best_first(scores), frozenset(leaders))[0].agent]
        verdict = verdict_for(score, self.floor, self.size)
        return Routing(top, score, runner_up, runner_up_score, verdict, leaders[0] if leaders else None)

    def _add_up(self, by_word: list[dict[str, float]], phrases: list[tuple[str, str]]) -> dict[str, float]:
        scores = dict(by_word.pop()) if by_word else {}
        so_far = scores.get
        for points in by_word:
            for note_id, worth in points.items():
                scores[note_id] = so_far(note_id, 0.0) + worth
        for note_id, phrase in phrases:
            scores[note_id] = so_far(note_id, 0.0) + self.phrase_points(phrase)
        return scores

    def _deciding_scores(self, asked: Words) -> dict[str, float]:
        """Return whole scores for enough notes to know the best two, and each base's best in each species."""
        listings, phrases = self._phrases_by_rarity(asked)
        terms = (*asked, *phrases)
        by_term = sorted(map(self._term_points, terms), key=len)
        if not by_term or len(by_term[-1]) < COMMON_FROM:
            return self._add_up(by_term, listings)
        scores = self._add_up([points for points in by_term if len(points) < COMMON_FROM], listings)
        return self._common.add_to(scores, [term for term in terms if len(self._points[term]) >= COMMON_FROM])

    def _term_points(self, term: str) -> dict[str, float]:
        if " " not in term:
            return self.word_points(term)
        if term not in self._points:
            holders, worth = Counter(self.listings_of(term)), self.phrase_points(term)
            self._points[term] = {note_id: worth * times for note_id, times in holders.items()}
        return self._points[term]

    def _phrases_by_rarity(self, asked: Words) -> tuple[list[tuple[str, str]], set[str]]:
        """Return the matching phrases: with their notes where few share the anchor, and else each once."""
        joined = " ".join(asked)
        rare: list[tuple[str, str]] = []
        common: set[str] = set()
        for anchor in anchors_in(asked):
            if not (posting := self.postings.get(anchor)):
                continue
            if len(posting) >= COMMON_FROM:
                common.update(self._phrases_cut_from(asked, anchor))
                continue
            for note_id, phrases in posting.items():
                rare += [(note_id, phrase) for phrase in phrases.split("\n") if phrase in joined]
        return rare, common

    def _phrases_cut_from(self, asked: Words, anchor: str) -> Iterator[str]:
        """Yield the anchor's phrases that match. They may be thousands, but have few lengths to try."""
        joined, phrases = " ".join(asked), self.phrases_at(anchor)
        if anchor not in self._shapes:
            self._shapes[anchor] = {(phrase.index(" "), len(phrase)) for phrase in phrases}
        for end in accumulate(len(word) + 1 for word in asked[:-1]):
            for before, length in self._shapes[anchor]:
                start = end - 1 - before
                if start >= 0 and (cut := joined[start : start + length]) in phrases:
                    yield cut

    def _leading_agents(self, rising: list[str], scores: dict[str, float]) -> list[str]:
        totals: dict[str, float] = {}
        for (base, _), note_id in best_by_group(rising).items():
            if base in self.agents:
                totals[base] = totals.get(base, 0.0) + scores[note_id]
        most = max(totals.values(), default=0.0)
        return [base for base, total in totals.items() if total == most]

    def _post(self, note_id: str, note: Note | None) -> Posted | None:
        return None if note is None else posted(note_id, note, self.stopwords)


def best_first(scores: dict[str, float], top: int | None = None) -> list[tuple[str, float]]:
    return _best_of(sorted(scores, key=scores.__getitem__), scores, len(scores) if top is None else top)


def _best_of(rising: list[str], scores: dict[str, float], top: int) -> list[tuple[str, float]]:
    start = max(len(rising) - top, 0)
    # Take in every note that ties for the last place before the tie is broken.
    while 0 < start < len(rising) and scores[rising[start - 1]] == scores[rising[start]]:
        start -= 1
    best = sorted(rising[start:], key=lambda note_id: (-scores[note_id], tie_order(note_id)))
    return [(note_id, scores[note_id]) for note_id in best[:top]]


class ScoreTerm(NamedTuple):
    """One addend of a note's score. `points` is idf × weight × times."""

    term: str
    fields: tuple[str, ...]  # ("phrase",), or where the word stands: keyword, title, file name, purpose
    idf: float  # of a phrase, the mean of its words'
    weight: int
    times: int
    points: float


def explain(index: KeywordIndex, asked: Words, note_id: str) -> list[ScoreTerm]:
    """Return the terms of the note's score: phrases first, then words in the question's order."""
    terms = []
    joined = " ".join(asked)
    listed = (index.postings.get(anchor).get(note_id) for anchor in anchors_in(asked))
    phrases = Counter(phrase for lines in listed if lines for phrase in lines.split("\n") if phrase in joined)
    for phrase, times in sorted(phrases.items()):
        points = index.phrase_points(phrase)
        terms.append(
            ScoreTerm(phrase, (PHRASE,), points / PHRASE_WEIGHT, PHRASE_WEIGHT, times, points * times)
        )
    for word, times in Counter(asked).items():
        if bits := index.postings.get(word).get(note_id):
            fields = tuple(name for bit, name in FIELD_NAMES.items() if bits & bit)
            idf, weight = index.idf(word), WORD_WEIGHTS[bits]
            terms.append(ScoreTerm(word, fields, idf, weight, times, idf * weight * times))
    return terms
