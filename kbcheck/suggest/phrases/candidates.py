"""The keys that a note's own words, or the questions meant for it, have to offer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.suggest.phrases.corpus import Corpus, Usage
from kbcheck.suggest.phrases.distinctive import Contrast
from kbcheck.suggest.phrases.grammar import is_fragment
from kbcheck.suggest.phrases.headings import Headings
from kbcheck.suggest.phrases.prose import HEADING, PROSE, TITLE, plain
from kbcheck.suggest.phrases.subjects import FAIR, SPARE, SURE, Subjects
from kbcheck.suggest.phrases.word_classes import ADJECTIVE, ADVERB, class_of

GOLD = "gold questions"

_FEWEST_USES_OF_A_TOPIC = 3
_BONUS = {TITLE: 6, HEADING: 2}  # uses, so that these are tried before the text's own phrases


class Candidate(NamedTuple):
    term: str
    text: str
    origin: str
    uses: int  # the note's sentences and gold questions that have it
    promise: float  # what it is expected to be worth, before any trial
    result: int = SURE


class Candidates:
    def __init__(self, fleet: Fleet, corpus: Corpus) -> None:
        self._fleet = fleet
        self._corpus = corpus
        self._contrast = Contrast(fleet, corpus)
        self._headings = Headings(corpus, self._contrast, fleet.stopwords)
        self._found: dict[str, list[Candidate]] = {}

    def of(self, note_id: str, result: int = SURE) -> list[Candidate]:
        """The keys of this standing or better that the note's own words offer, most promising first."""
        if note_id not in self._found:
            is_questions = self._corpus.prose[note_id].is_questions
            found = self._from_questions(note_id) if is_questions else self._from_prose(note_id)
            best: dict[str, Candidate] = {}
            for one in sorted(found, key=lambda one: one.result):
                best.setdefault(one.term, one)
            self._found[note_id] = sorted(best.values(), key=lambda one: (one.result, -one.promise, one.term))
        return [one for one in self._found[note_id] if one.result <= result]

    def on_its_title(self, note_id: str, result: int = SURE) -> list[Candidate]:
        """Of prose, only those that say which page is meant: `seccomp profile`, but not `default profile`."""
        found = self.of(note_id, result)
        if self._corpus.prose[note_id].is_questions:
            return found
        return [one for one in found if self._contrast.names_the_title(note_id, one.term)]

    def asked(self, note_id: str, questions: Iterable[str]) -> list[Candidate]:
        """The keys that these questions offer to the note that should answer them."""
        usage, own, reader = Usage(), self._corpus.usage(note_id).uses, self._corpus.reader
        is_questions = self._corpus.prose[note_id].is_questions
        for question in questions:
            usage.add((reader.wordings if is_questions else reader.mentions)(question))
        found = [self._candidate(term, usage, GOLD, uses + own[term]) for term, uses in usage.uses.items()]
        if is_questions:
            return found
        return [one._replace(result=self._standing_as_asked(one, usage, own)) for one in found]

    def _standing_as_asked(self, one: Candidate, asked: Usage, own: Mapping[str, int]) -> int:
        """An everyday word that only the question has would draw every other question that has it."""
        if self._corpus.is_common(one.text):
            return FAIR if own[one.term] else SPARE
        return SURE if asked.as_name[one.term] and not is_fragment(one.text) else FAIR

    def _candidate(self, term: str, usage: Usage, origin: str, uses: int) -> Candidate:
        return Candidate(term, usage.spelling(term), origin, uses, uses * self._corpus.word_rarity(term))

    def _from_header(self, note_id: str) -> Iterator[Candidate]:
        usage = self._corpus.usage(note_id)
        for origin, (term, text, _) in self._headings.of(note_id, self._fleet.note(note_id)):
            uses = usage.uses[term]
            yield Candidate(
                term, text, origin, uses, (uses + _BONUS[origin]) * self._corpus.word_rarity(term)
            )

    def _from_prose(self, note_id: str) -> Iterator[Candidate]:
        uses = self._corpus.usage(note_id).uses
        subjects = Subjects(self._corpus, self._contrast, note_id, self._fleet.note(note_id))
        for one in self._from_header(note_id):
            yield (
                one if one.origin == TITLE or subjects.is_on_topic(one.term) else one._replace(result=FAIR)
            )
        for term, text, weight, result in subjects:
            yield Candidate(term, text, subjects.origin_of(term), uses[term], weight, result)

    def _from_questions(self, note_id: str) -> Iterator[Candidate]:
        corpus, note, usage = self._corpus, self._fleet.note(note_id), self._corpus.usage(note_id)
        yield from self._from_header(note_id)
        for term, uses in usage.uses.items():
            if uses > max(term.count(" "), 1) or self._is_telling_once(term, usage):
                yield self._candidate(term, usage, PROSE, uses)
        whole = Usage()
        for text in (plain(note.title), plain(note.purpose), *corpus.prose[note_id].headings):
            whole.add(corpus.reader.wordings(text))
        whole.update(usage)
        for term, uses in whole.uses.items():
            one = self._candidate(term, whole, PROSE, uses)
            oddness = corpus.languages.oddness(one.text)
            if oddness > 0 and not (" " in term and _ends_in_the_air(term)):
                yield one._replace(promise=one.promise * oddness, result=SPARE)

    def _is_telling_once(self, term: str, usage: Usage) -> bool:
        """Met in one question only: a real word that no other note has, or a pair on the note's topic."""
        corpus, parts, text = self._corpus, term.split(), usage.spelling(term)
        if len(parts) == 1:
            is_real = corpus.languages.zipf(text) > 0
            return is_real and corpus.notes_using(term) == 1 and not corpus.is_common(text)
        return (
            len(parts) == 2
            and max(usage.uses[word] for word in parts) >= _FEWEST_USES_OF_A_TOPIC
            # A word that nothing else has would do as well alone.
            and all(usage.uses[word] > 1 or corpus.notes_using(word) > 1 for word in parts)
            and corpus.languages.function_words.isdisjoint(parts)
            and not _ends_in_the_air(term)
        )


def _ends_in_the_air(term: str) -> bool:
    return class_of(term.rpartition(" ")[2]).form in (ADJECTIVE, ADVERB)
