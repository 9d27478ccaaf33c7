"""A note's own words and phrases, ranked by how likely people are to ask for it with them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from kbcheck.fix.grammar import ENGLISH, MEASURES, PORTUGUESE, STOCK_WORDS, function_words, language_of, zipf
from kbcheck.fix.tagger import (
    NAME,
    PIECE,
    STRETCH,
    TASK,
    Mention,
    MentionReader,
    may_stand_alone,
    other_forms,
    singular,
)
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.header import PURPOSE_LABELS, SEARCH_LABELS, label_of
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import Note
from kbcheck.note.words import fold, tokens, words
from kbcheck.progress import Track

TITLE, PURPOSE, HEADING, PROSE = "title", "purpose", "headings", "text"  # where in a note a key was found
GAP = " ¦ "  # stands where something was taken out, so that no phrase is read across it

_MOST_CHARS = 40_000  # of a longer note, the start says what it is about
_MOST_LINE_CHARS = 4000

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+")
_ITEM = re.compile(r"[ \t>]*(?:[-*+]|[0-9]{1,3}[.)])[ \t]+(?:\[[ xX]\] )?")
_MARKUP_SIGN = re.compile(r"[`\[<{*_|&]|://")
_NOT_PROSE = re.compile(
    r"`[^`]{0,300}`|!?\[\[[^\]]{0,300}\]\]|\{\{.{0,300}?\}\}|\{[#:.][^}]{0,200}\}"
    r"|<[/a-zA-Z][^>]{0,500}>|\b[a-z]{2,8}://\S+|\[![A-Za-z]{1,20}\]|&[a-z]{2,8};|\|"
)
# A picture's caption, and the label of a button to press.
_NOT_SAID = re.compile(
    r"!\[[^\]]{0,300}\]\([^)]{0,500}\)|(?i:\b(?:select|click|choose|tap)(?: on)?(?: the)?) \*\*[^*]{1,60}\*\*"
)
_LINK = re.compile(r"\[([^\[\]]{0,300})\](?:\([^)]{0,500}\)|\[[^\]]{0,100}\])")
_EMPHASIS = re.compile(r"\*{1,3}|(?<!\w)_{1,3}|_{1,3}(?!\w)")
_NUMBERING = re.compile(
    r"(?i)^(?:(?:step|part|passo|parte|option|example) \w{1,5} ?[:.-]|[0-9.]{1,6}[.):])\s+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")


class Prose(NamedTuple):
    headings: list[str]
    sentences: list[str]


def read_prose(lines: list[str], note: Note) -> Prose:
    headings: list[str] = []
    sentences: list[str] = []
    for is_heading, text in _blocks(lines, note):
        if is_heading:
            # Code in a heading is usually the very thing that people search for.
            headings.append(_NUMBERING.sub("", plain(text.replace("`", "").rstrip("# "))))
        else:
            # A link's text names what another page is about.
            own = plain(_LINK.sub(GAP, _NOT_SAID.sub(GAP, text)) if "[" in text else text)
            sentences += [one for one in _SENTENCE_END.split(own) if one.strip(f"{GAP}.,")]
    return Prose(headings, list(dict.fromkeys(sentences)))


def plain(text: str) -> str:
    if _MARKUP_SIGN.search(text):
        text = _LINK.sub(rf"{GAP}\1{GAP}", _NOT_SAID.sub(GAP, text))
        text = _EMPHASIS.sub(GAP, _NOT_PROSE.sub(GAP, text))
    return " ".join(text.split())


def _blocks(lines: list[str], note: Note) -> Iterator[tuple[bool, str]]:
    """Each heading but the title, and each paragraph, list item and table row."""
    markup = MarkdownSpans(lines, note.front_matter_end)
    skipped = {note.title_line, *(key.line for key in note.keys), *(issue.line for issue in note.unread)}
    paragraph: list[str] = []
    room = _MOST_CHARS
    for number, line in enumerate(
        markup.uncommented_lines[note.front_matter_end :], note.front_matter_end + 1
    ):
        is_label = ":" in line and label_of(line) in SEARCH_LABELS + PURPOSE_LABELS
        if number in skipped or is_label or markup.is_code(number - 1) or len(line) > _MOST_LINE_CHARS:
            line = ""
        start = _HEADING.match(line) or _ITEM.match(line)
        text = line[start.end() if start else 0 :].strip(" \t>")
        if paragraph and (start or not text or text[0] == "|"):
            yield False, " ".join(paragraph)
            paragraph = []
        if start and start.re is _HEADING:
            yield True, text
        elif text:
            paragraph.append(text)
        room -= len(text)
        if room < 0:
            break
    if paragraph:
        yield False, " ".join(paragraph)


# The fleet's usage is taken from a bounded sample, so that one note is quick and 2,000 fit in memory.
_FEWEST_SAMPLED, _MOST_SAMPLED = 80, 1200
_SAMPLED_WORDS_PER_NOTE, _MOST_SAMPLED_WORDS = 60_000, 400_000
_WEIGHTS = {TITLE: 2.0, PURPOSE: 2.0, HEADING: 1.5}
_OPENING = 3  # a note's first sentences say what it is about, and count up to twice
_ONE_USE = 2.0  # the most that one passage weighs; two weigh more
_WORDS_FOR_LANGUAGE = 150
_LEAST_LANGUAGE_SHARE = 0.1

_T = TypeVar("_T")


class WeightedPassage(NamedTuple):
    """The title, the purpose, a heading or a sentence."""

    text: str
    origin: str
    weight: float
    words: tuple[str, ...]


class NoteUsage(NamedTuple):
    passages: list[WeightedPassage]
    language: str | None
    uses: Counter[str]  # of each word and pair, weighted by its passages


class Corpus:
    def __init__(self, fleet: Fleet, wanted: Collection[str], track: Track) -> None:
        """`wanted` are the notes that will be given keys. The more there are, the larger the sample."""
        self._fleet = fleet
        self._readers: dict[str, MentionReader] = {}
        self.usage = lru_cache(maxsize=_FEWEST_SAMPLED)(self._usage)
        self._uses: Counter[str] = Counter()
        self._users: Counter[str] = Counter()
        self._sampled: dict[str, int] = {}  # how many of each note's passages were counted
        sample = spread(sorted(fleet.paths), min(max(4 * len(wanted), _FEWEST_SAMPLED), _MOST_SAMPLED))
        room = min(_SAMPLED_WORDS_PER_NOTE * max(len(wanted), 1), _MOST_SAMPLED_WORDS) // max(len(sample), 1)
        votes: Counter[str | None] = Counter()
        for note_id in track(sample, "Reading the notes"):
            usage = self.usage(note_id)
            self._sampled[note_id] = _fitting(usage.passages, room)
            uses = self._sampled_uses(note_id)
            self._uses.update(uses)
            self._users.update(word for word in uses if " " not in word)
            votes[usage.language] += 1
        # Most pairs are said once in the whole fleet, and that says nothing of any other note.
        self._uses = Counter({term: n for term, n in self._uses.items() if n > _ONE_USE or " " not in term})
        del votes[None]
        found = [
            code for code, count in votes.most_common() if count >= _LEAST_LANGUAGE_SHARE * votes.total()
        ]
        self.languages: Sequence[str] = list(filter(None, found)) or [ENGLISH, PORTUGUESE]
        self.title_words = {word for note_id in sample for word in fleet.note(note_id).title_words}
        self._scale = len(fleet.paths) / max(len(sample), 1)
        self._own_part = lru_cache(maxsize=8)(self._sampled_uses)

    def language(self, note_id: str) -> str:
        return self.usage(note_id).language or self.languages[0]

    def reader(self, language: str) -> MentionReader:
        if language not in self._readers:
            self._readers[language] = MentionReader(self._fleet.stopwords, language)
        return self._readers[language]

    def zipf(self, word: str, note_id: str | None = None) -> float:
        """Where it is commonest: in the fleet's languages, the note's, or English, which all borrow from."""
        return zipf(word, (ENGLISH, *self.languages, *([self.language(note_id)] if note_id else ())))

    def function_words(self, note_id: str) -> frozenset[str]:
        return function_words(self.language(note_id))

    def uses_elsewhere(self, term: str, note_id: str) -> float:
        """Of a longer phrase, those of its rarest pair."""
        own = self._own_part(note_id)
        return self._scale * max(min(self._uses[part] - own[part] for part in _parts(term)), 0.0)

    def own_uses(self, term: str, note_id: str) -> float:
        uses = self.usage(note_id).uses
        return min(uses[part] for part in _parts(term))

    def share(self, term: str, note_id: str) -> float:
        """The note's part of all the uses of a term; 1 if no note has it."""
        own, others = self.own_uses(term, note_id), self.uses_elsewhere(term, note_id)
        return own / (own + others) if others > 1e-6 else 1.0

    def notes_using(self, word: str) -> int:
        return round(self._users[word] * self._scale)

    def _sampled_uses(self, note_id: str) -> Counter[str]:
        usage, count = self.usage(note_id), self._sampled.get(note_id, 0)
        return usage.uses if count == len(usage.passages) else _count(usage.passages[:count])

    def _usage(self, note_id: str) -> NoteUsage:
        fleet = self._fleet
        note = fleet.note(note_id)
        prose = read_prose(fleet.lines(fleet.paths[note_id]), note)
        titled = [(plain(note.title), TITLE), (plain(note.purpose), PURPOSE)]
        titled += [(heading, HEADING) for heading in dict.fromkeys(prose.headings)]
        weighed = [(text, origin, _WEIGHTS[origin]) for text, origin in titled if text]
        weighed += [(text, PROSE, 1 + _OPENING / (_OPENING + at)) for at, text in enumerate(prose.sentences)]
        passages = [WeightedPassage(*one, words(one[0], fleet.stopwords)) for one in weighed]
        opening = tokens(" ".join([*prose.sentences[:30], *prose.headings]).replace(GAP, " "))
        return NoteUsage(passages, language_of(set(opening[:_WORDS_FOR_LANGUAGE])), _count(passages))


def spread(items: Sequence[_T], most: int) -> list[_T]:
    """At most that many, evenly spaced."""
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]


def _count(passages: Sequence[WeightedPassage]) -> Counter[str]:
    uses: dict[str, float] = {}
    for passage in passages:
        for term in {*passage.words, *map(" ".join, pairwise(passage.words))}:
            uses[term] = uses.get(term, 0.0) + passage.weight
    return Counter(uses)


def _fitting(passages: Sequence[WeightedPassage], room: int) -> int:
    for count, passage in enumerate(passages):
        if room <= 0:
            return count
        room -= len(passage.words)
    return len(passages)


def _parts(term: str) -> list[str]:
    return [term] if term.count(" ") < 2 else [*map(" ".join, pairwise(term.split()))]


# A term is worth more the more the note uses it, and less the more other notes do. The weights were chosen
# on `sharc-rules`, `aws-docs` and `banking77`.
# Zipf values. A word that is said once must be rare. One over `COMMON_ZIPF` must be in some note's title,
# where it scores already. An everyday word is never a key.
_RARE_ZIPF, COMMON_ZIPF, _EVERYDAY_ZIPF = 4.2, 4.45, 4.8
_OFF_TOPIC_COST = 0.7  # of a word at `COMMON_ZIPF`; it falls with the word's frequency

_PHRASE_APPEAL = {NAME: 0.8, TASK: 0.7, PIECE: 0.5, STRETCH: 0.25}
_FEWEST_FOR_A_STRETCH = 3  # passages
_LOOSE_WORD = 0.4  # one that is never seen to name a thing or a task
_THIRD_WORD = 0.35
_FORM_APPEAL = 0.3
_RIVALRY = 0.35  # the power of the note's share of all uses
_LEAST_PHRASE_SHARE = 0.05  # of all its uses; a phrase that most notes have comes from a template

OTHER_FORM = "another form of a word in the note"  # as an origin


class Candidate(NamedTuple):
    term: str
    text: str
    origin: str
    is_dwelt_on: bool  # it is in the title, a heading or the purpose, or in several sentences
    value: float
    is_whole: bool = True  # it names a thing or a task, and is no piece of something longer


class _Seen:
    """A term's mentions in one note."""

    def __init__(self, mention: Mention, origin: str) -> None:
        self.best = mention  # the one that reads best
        self.origin = origin  # of the first
        self.weight = 0.0
        self.passages = 0

    @property
    def is_dwelt_on(self) -> bool:
        return self.origin != PROSE or self.passages > 1


def candidates_of(corpus: Corpus, note_id: str) -> list[Candidate]:
    """The best first."""
    found: dict[str, Candidate] = {}
    for term, seen in _seen_in(corpus, note_id).items():
        if appeal := _phrase_appeal(seen) if " " in term else _word_appeal(corpus, note_id, seen):
            uses = max(corpus.own_uses(term, note_id), seen.weight) if term.count(" ") < 2 else seen.weight
            share = uses / (uses + corpus.uses_elsewhere(seen.best.term, note_id))
            if " " in term and share < _LEAST_PHRASE_SHARE:
                continue
            value = appeal * uses * share**_RIVALRY
            found[term] = Candidate(
                *_spelling(seen.best, term), seen.origin, seen.is_dwelt_on, value, seen.best.kind >= TASK
            )
    for form in list(_forms(corpus, note_id, found.values())):
        found.setdefault(form.term, form)
    return sorted(found.values(), key=lambda one: (-one.value, one.term))


def is_everyday(key: str) -> bool:
    return zipf(key, (ENGLISH, PORTUGUESE)) >= _EVERYDAY_ZIPF


def _seen_in(corpus: Corpus, note_id: str) -> dict[str, _Seen]:
    language = corpus.language(note_id)
    reader = corpus.reader(language)
    seen: dict[str, _Seen] = {}
    for passage in corpus.usage(note_id).passages:
        here = set()
        for mention in reader.mentions(passage.text):
            term = _matching_plural_too(mention.term) if language == ENGLISH else mention.term
            one = seen.get(term) or seen.setdefault(term, _Seen(mention, passage.origin))
            if (mention.kind, -len(mention.term)) > (one.best.kind, -len(one.best.term)):
                one.best = mention
            here.add(one)
        for one in here:
            one.weight += passage.weight
            one.passages += 1
    return seen


def _matching_plural_too(term: str) -> str:
    """A phrase matches inside a longer word, so `load balancer` answers `load balancers` as well."""
    return one if " " in term and term.startswith(one := singular(term)) else term


def _spelling(best: Mention, term: str) -> tuple[str, str]:
    """The term and its text, in the singular unless that reads badly, as `days of event` does."""
    is_linked = best.text.count(" ") > best.term.count(" ")
    if best.term != term and not is_linked and best.text.endswith("s"):
        return term, best.text[: len(term) - len(best.term)]
    return best.term, best.text


def _word_appeal(corpus: Corpus, note_id: str, seen: _Seen) -> float:
    """A word answers every off-topic question that has it, so it must be one that those seldom have."""
    word = seen.best
    commonness = corpus.zipf(word.text, note_id)
    if word.term in STOCK_WORDS:
        return 0.0
    if word.kind == PIECE and not may_stand_alone(word.text, corpus.language(note_id)):
        return 0.0
    if seen.origin == TITLE or word.term in corpus.title_words:
        return float(commonness < _EVERYDAY_ZIPF)
    if commonness > (COMMON_ZIPF if seen.is_dwelt_on else _RARE_ZIPF):
        return 0.0
    cost = _OFF_TOPIC_COST * math.pow(10, commonness - COMMON_ZIPF)
    return (_LOOSE_WORD if word.kind == PIECE else 1.0) / (1 + cost)


def _phrase_appeal(seen: _Seen) -> float:
    parts, kind = seen.best.term.split(), seen.best.kind
    if STOCK_WORDS.issuperset(parts) or parts[-1] in MEASURES or len(set(parts)) < len(parts):
        return 0.0
    if kind == STRETCH and seen.passages < _FEWEST_FOR_A_STRETCH:
        return 0.0
    return _PHRASE_APPEAL[kind] * (_THIRD_WORD if len(parts) > 2 else 1.0)


def _forms(corpus: Corpus, note_id: str, found: Iterable[Candidate]) -> Iterator[Candidate]:
    """`kb` does not stem, so the key `refund` misses a question about `refunds`."""
    for one in found:
        if one.is_dwelt_on and " " not in one.term:
            for form in other_forms(one.text, corpus.language(note_id)):
                if corpus.zipf(form, note_id) <= COMMON_ZIPF and fold(form) not in STOCK_WORDS:
                    yield Candidate(
                        fold(form), form, OTHER_FORM, True, one.value * _FORM_APPEAL, one.is_whole
                    )
