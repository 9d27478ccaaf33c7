"""The search by text: BM25 over passages, with the scores that SQLite's FTS5 gives in `kb`.

FTS5 cannot score a change without writing it. These postings can, since a change is laid over them.
"""

from __future__ import annotations

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, KeysView, Sequence
from contextlib import closing
from functools import cached_property, lru_cache, partial
from itertools import zip_longest

from kbcheck.errors import KbcheckError
from kbcheck.fleet.aliases import AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, tie_order
from kbcheck.note.model import Note
from kbcheck.note.passages import Chunk, chunk_lines
from kbcheck.note.words import fold, tokens, words
from kbcheck.search.base import BuiltInSearch, Match, Query
from kbcheck.search.editions import Editions
from kbcheck.search.keyword_index import Words
from kbcheck.search.keyword_search import differing_notes
from kbcheck.search.postings import OverlayPostings, Posted, Posting, Postings
from kbcheck.search.store import open_postings

# FTS5's constants, and `kb`'s weight for a word in a heading.
K1, B, LEAST_IDF = 1.2, 0.75, 1e-6
HEADING_WEIGHT = 2
# Among this many passages, `kb` does not search for a word that is in more than this share of them.
PRUNE_FROM_CHUNKS = 10_000
PRUNE_SHARE = 0.25
SNIPPET_TOKENS = 14

# A word is posted with its count in each passage that has it, as in `0:1,3:2`. No word starts with `#`.
_LENGTHS, _PASSAGE_COUNT, _TOKEN_COUNT = "#lengths", "#passages", "#tokens"

Place = tuple[str, int]  # a note, and a passage's place in it

# A changed note that scores under this share of an answer's score shares too few words to move it.
_RIVAL_SHARE = 0.5

_TIMES_THE_MEDIAN = 1.2


def passages_in(fleet: Fleet, note_id: str) -> list[Chunk]:
    """Return the note's passages as they are shown. A base's map has none."""
    if fleet.is_map(note_id):
        return []
    return chunk_lines(fleet.lines(fleet.paths[note_id]), fleet.settings.reading)


def titled_passages_in(fleet: Fleet, note_id: str) -> list[Chunk]:
    """Return the passages with the `title` of the front matter among their headings, as a site shows it.

    A page that has a title and no text has one empty passage, so that its title still finds it.
    """
    note, passages = fleet.note(note_id), passages_in(fleet, note_id)
    title = front_matter_value(note, "title") or ""
    if not passages and (note.title or title) and not fleet.is_map(note_id):
        passages = [Chunk(note.title, "")]
    title_tokens = set(tokens(title))
    return [
        passage
        if title_tokens.issubset(tokens(passage.heading_path))
        else passage._replace(heading_path=f"{title} > {passage.heading_path}".removesuffix(" > "))
        for passage in passages
    ]


def front_matter_value(note: Note, name: str) -> str | None:
    return next((field.value for field in note.fields if field.name.lower() == name), None) or None


def _post(fleet: Fleet, has_titles: bool, note_ids: Iterable[str]) -> Iterator[tuple[str, Posted]]:
    read = titled_passages_in if has_titles else passages_in
    for note_id in note_ids:
        terms: dict[str, str] = {}
        lengths = []
        for at, passage in enumerate(read(fleet, note_id)):
            heading, text = tokens(passage.heading_path), tokens(passage.text)
            lengths.append(len(heading) + len(text))
            for word, count in Counter(text + heading * HEADING_WEIGHT).items():
                if word in terms:
                    terms[word] += f",{at}:{count}"
                elif word not in fleet.stopwords:
                    terms[word] = f"{at}:{count}"
        terms[_LENGTHS] = ",".join(map(str, lengths))
        terms[_PASSAGE_COUNT], terms[_TOKEN_COUNT] = str(len(lengths)), str(sum(lengths))
        yield note_id, Posted(True, terms if lengths else {})


@lru_cache(maxsize=1 << 16)
def _counts(posted: str) -> list[tuple[int, int]]:
    """Return each passage's place with the word's count in it."""
    pairs = (pair.partition(":") for pair in posted.split(","))
    return [(int(at), int(count)) for at, _, count in pairs]


class Table:
    """Notes that are ranked together: only their passages count towards how rare a word is."""

    def __init__(self, postings: Postings, notes: frozenset[str] | None) -> None:
        self._postings = postings
        self._notes = notes
        self._own_postings: dict[str, Posting] = {}
        self._passages_with: dict[str, int] = {}
        self._dampings: dict[str, list[float]] = {}
        self.size = sum(map(int, self.posting(_PASSAGE_COUNT).values()))
        token_count = sum(map(int, self.posting(_TOKEN_COUNT).values()))
        self._mean_length = token_count / self.size if token_count else 1.0

    def posting(self, word: str) -> Posting:
        if word not in self._own_postings:
            posting = self._postings.get(word)
            if self._notes is not None:
                posting = {note_id: posting[note_id] for note_id in self._notes.intersection(posting)}
            self._own_postings[word] = posting
        return self._own_postings[word]

    def passages_with(self, word: str) -> int:
        if word not in self._passages_with:
            self._passages_with[word] = "".join(self.posting(word).values()).count(":")
        return self._passages_with[word]

    def idf(self, word: str) -> float:
        having = self.passages_with(word)
        idf = math.log((self.size - having + 0.5) / (having + 0.5))
        return idf if idf > 0 else LEAST_IDF

    def points(self, word: str, note_ids: Iterable[str]) -> dict[Place, float]:
        """Return what the word is worth to each passage of these notes that has it."""
        posting, most = self.posting(word), self.idf(word) * (K1 + 1)
        points = {}
        for note_id in note_ids:
            if note_id in posting:
                dampings = self._dampings.get(note_id) or self._dampings_of(note_id)
                for at, count in _counts(posting[note_id]):
                    points[note_id, at] = most * count / (count + dampings[at])
        return points

    def best(self, asked: Words, notes: int) -> list[Match]:
        """Return the best passages, down to the first of the last note that is wanted."""
        times = Counter(self._searchable(asked))
        ceilings = {word: times[word] * self.idf(word) * (K1 + 1) for word in times}
        unread = sorted(times, key=ceilings.__getitem__)
        scores: dict[Place, float] = {}
        while unread:
            still_to_gain = sum(map(ceilings.__getitem__, unread))
            bar = _score_to_be_among(notes, scores) if max(scores.values(), default=0) > still_to_gain else 0
            word = unread.pop()
            if bar > still_to_gain:
                # No other passage can reach the bar now, so a common word costs only these notes.
                scores = {place: score for place, score in scores.items() if score + still_to_gain >= bar}
                theirs = self.points(word, {note_id for note_id, _ in scores})
                points = {place: theirs[place] for place in theirs.keys() & scores.keys()}
            else:
                points = self.points(word, self.posting(word))
            so_far, repeats = scores.get, times[word]
            for place, worth in points.items():
                scores[place] = so_far(place, 0.0) + repeats * worth
        bar = _score_to_be_among(notes, scores)
        return best_passages({place: score for place, score in scores.items() if score >= bar})

    def explain(self, asked: Words, note_id: str) -> dict[str, float]:
        """Return the points that each word gives to the note's best passage."""
        passages: dict[Place, dict[str, float]] = {}
        for word, times in Counter(self._searchable(asked)).items():
            for place, worth in self.points(word, [note_id]).items():
                passages.setdefault(place, {})[word] = times * worth
        return max(passages.values(), key=lambda points: sum(points.values()), default={})

    def _dampings_of(self, note_id: str) -> list[float]:
        """Return, for each of the note's passages, the count at which a word earns half of its most."""
        lengths = map(int, self.posting(_LENGTHS)[note_id].split(","))
        self._dampings[note_id] = [K1 * (1 - B + B * length / self._mean_length) for length in lengths]
        return self._dampings[note_id]

    def _searchable(self, asked: Words) -> Sequence[str]:
        if self.size < PRUNE_FROM_CHUNKS:
            return asked
        return [word for word in asked if self.passages_with(word) <= self.size * PRUNE_SHARE] or asked


def _score_to_be_among(notes: int, scores: dict[Place, float]) -> float:
    """Return the score of the last of the best so many notes, or 0 if fewer have one."""
    seen: set[str] = set()
    for place in sorted(scores, key=scores.__getitem__, reverse=True):
        seen.add(place[0])
        if len(seen) == notes:
            return scores[place]
    return 0.0


def best_passages(scores: dict[Place, float]) -> list[Match]:
    """Return the passages by score. Ties go by the note's path, and then by the order in the note."""
    places = sorted(scores, key=lambda place: (-scores[place], tie_order(place[0]), place[1]))
    return [Match(note_id, scores[note_id, at], (at,)) for note_id, at in places]


class TextIndex:
    """The words of a fleet's passages. Make one with `open_text`."""

    def __init__(self, fleet: Fleet, postings: Postings, has_titles: bool) -> None:
        self.fleet = fleet
        self._postings = postings
        self._has_titles = has_titles
        self._aliases = AliasTable(fleet.aliases)
        self._editions = Editions(fleet.paths)
        self._tables: dict[frozenset[str] | None, Table] = {}

    def after(self, fleet: Fleet) -> TextIndex:
        """Return the index of another state of the fleet. Only the notes that differ are read."""
        if fleet.settings.reading != self.fleet.settings.reading:
            return open_text(fleet, as_kb=not self._has_titles)
        differing = differing_notes(self.fleet, fleet)
        changes: dict[str, Posted | None] = dict.fromkeys(differing)
        changes.update(_post(fleet, self._has_titles, differing & fleet.paths.keys()))
        return TextIndex(fleet, OverlayPostings(self._postings, changes), self._has_titles)

    def expand(self, question: str) -> Words:
        """Return the question's words with those that aliases add."""
        return self._aliases.expand(words(question, self.fleet.stopwords))

    def table(self, beside: str | None = None) -> Table:
        """Return the table of the whole fleet, or of this note's edition."""
        return self._table_of(self._editions.beside(beside))

    def tables_by_base(self, beside: str | None = None) -> dict[str, Table]:
        """Return a table for each base, in the order of their names."""
        edition = self._editions.beside(beside)
        return {
            base: self._table_of(notes if edition is None else notes & edition)
            for base, notes in self._bases.items()
        }

    def idf(self, word: str) -> float:
        return self.table().idf(word)

    def notes_with(self, word: str) -> KeysView[str]:
        return self._postings.get(word).keys()

    def explain(self, asked: Words, note_id: str) -> dict[str, float]:
        """Return the points that each word gives to the note's best passage. They add up to its score."""
        return self.table(note_id).explain(asked, note_id)

    def _table_of(self, notes: frozenset[str] | None) -> Table:
        if notes not in self._tables:
            is_whole = notes is None or len(notes) == len(self.fleet.paths)
            self._tables[notes] = Table(self._postings, None if is_whole else notes)
        return self._tables[notes]

    @cached_property
    def _bases(self) -> dict[str, frozenset[str]]:
        notes: dict[str, list[str]] = {}
        for note_id in self.fleet.paths:
            notes.setdefault(base_of(note_id), []).append(note_id)
        return {base: frozenset(notes[base]) for base in sorted(notes)}


def open_text(fleet: Fleet, as_kb: bool = False) -> TextIndex:
    """Return the fleet's text index, from the cache where there is one.

    With `as_kb`, a fleet that `kb` reads is read as it does, without the titles in front matter.
    """
    has_titles = not (as_kb and fleet.is_read_by_kb)
    kind, post = "text" if has_titles else "text-kb", partial(_post, fleet, has_titles)
    return TextIndex(fleet, open_postings(fleet, kind, post, holds_text=lambda term: True), has_titles)


class Text(BuiltInSearch):
    """BM25 over one table for the whole fleet."""

    is_scored_by_words = True

    def __init__(self, name: str, index: TextIndex, before: TextIndex | None = None) -> None:
        super().__init__(name, index.fleet)
        self.index = index
        self._before = before

    def entries(self, query: Query, notes: int) -> list[Match]:
        depth = notes if query.base is None else len(self.fleet.paths)
        return in_base(self.index.table(query.beside).best(self.index.expand(query.text), depth), query)

    def after(self, fleet: Fleet) -> Text:
        return type(self)(self.name, self.index.after(fleet), self.index)

    def is_reached(self, question: str, answers: Collection[str] = ()) -> bool:
        before, asked = self._before, self.index.expand(question)
        if before is None or not self.is_scored_by_words or not self._changed.isdisjoint(answers):
            return True
        if before.fleet.settings.reading != self.fleet.settings.reading or before.expand(question) != asked:
            return True
        return any(self._has_changed_rival(index, asked, answers) for index in (before, self.index))

    def _has_changed_rival(self, index: TextIndex, asked: Words, answers: Collection[str]) -> bool:
        rivals = {note_id for word in asked for note_id in index.notes_with(word) & self._changed}
        if not rivals:
            return False
        to_beat = max((sum(index.explain(asked, note_id).values()) for note_id in answers), default=0.0)
        return any(sum(index.explain(asked, rival).values()) >= _RIVAL_SHARE * to_beat for rival in rivals)

    @cached_property
    def _changed(self) -> set[str]:
        return set() if self._before is None else differing_notes(self._before.fleet, self.fleet)


class TextByBase(Text):
    """BM25 as `kb` has it: each base is ranked by itself, and their lists take turns."""

    is_scored_by_words = False  # the first two notes come from different tables

    def entries(self, query: Query, notes: int) -> list[Match]:
        asked = self.index.expand(query.text)
        tables = self.index.tables_by_base(query.beside)
        lists = [table.best(asked, notes) for base, table in tables.items() if query.base in (None, base)]
        return [match for turn in zip_longest(*lists) for match in turn if match]


class Cascade(Text):
    """BM25 over the passages with all the question's words, else all but one, else the better half."""

    is_scored_by_words = False  # a passage with a lower score can shut out one with a higher

    def entries(self, query: Query, notes: int) -> list[Match]:
        table = self.index.table(query.beside)
        # Words that an alias adds score but are not required: a passage seldom uses both names for a thing.
        required = set(words(query.text, self.fleet.stopwords))
        scores: dict[Place, float] = {}
        held: Counter[Place] = Counter()
        for word, times in Counter(self.index.expand(query.text)).items():
            for place, worth in table.points(word, table.posting(word)).items():
                scores[place] = scores.get(place, 0.0) + times * worth
                held[place] += word in required
        if not scores:
            return []
        most = max(held.values())
        if most >= len(required) - 1:
            kept = {place: score for place, score in scores.items() if held[place] == most}
        else:
            from statistics import median

            bar = _TIMES_THE_MEDIAN * median(scores.values())
            kept = {place: score for place, score in scores.items() if score >= bar}
        return in_base(best_passages(kept), query)


def in_base(matches: list[Match], query: Query) -> list[Match]:
    return [match for match in matches if query.base in (None, base_of(match.note))]


def excerpt(passage: Chunk, asked: Words) -> str:
    """Return a few words of the text around the words that were asked, as `kb` has FTS5 choose them."""
    if not asked:
        return ""
    with closing(sqlite3.connect(":memory:")) as connection:
        execute = connection.execute
        execute("CREATE TABLE passage AS SELECT ? AS heading, ? AS text", passage)
        try:
            execute(
                "CREATE VIRTUAL TABLE words"
                " USING fts5(heading, text, content=passage, tokenize='unicode61 remove_diacritics 2')"
            )
        except sqlite3.OperationalError as error:
            raise KbcheckError(f"excerpts need a Python whose SQLite has FTS5: {error}") from None
        # The words are folded as questions are: FTS5 alone would keep `ß` and Greek accents.
        execute("INSERT INTO words (rowid, heading, text) VALUES (1, ?, ?)", [*map(fold, passage)])
        row = execute(
            f"SELECT snippet(words, 1, '', '', '...', {SNIPPET_TOKENS}) FROM words WHERE words MATCH ?",
            (" OR ".join(f'"{word}"' for word in asked),),
        ).fetchone()
    return " ".join(row[0].split()) if row else ""
