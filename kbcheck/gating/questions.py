"""The probes of a note, made from the words of its body, so that two runs and two machines agree."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.header import PURPOSE_LABELS, SEARCH_LABELS, label_of
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import DEAD, Note
from kbcheck.note.words import words
from kbcheck.search.keywords import Words

_NOT_PROSE = r"\]\([^)\s]{0,500}\)|://\S+|<[/a-zA-Z][^<>]{0,500}>"  # a link's target, an address, a tag
_SENTENCE_END = r"(?<=[.!?。])\s+"
_OWN_BLOCK = r"[ \t>]*(?:[-*+|#]|[0-9]{1,3}[.)] )"  # a list item, table row or heading


class NoteText:
    def __init__(self, sentences: list[Words], code: Words = ()) -> None:
        self.sentences = list(dict.fromkeys(filter(None, sentences)))  # headings too
        self._code = code

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each word is used, in code as well."""
        return Counter(chain(self._code, *self.sentences))

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        """Neighbouring words, by which a passage is known again after it was moved and touched up."""
        return frozenset(chain.from_iterable(map(pairwise, self.sentences)))

    def reads_as(self, other: NoteText) -> bool:
        return (self.sentences, self._code) == (other.sentences, other._code)

    def has(self, wanted: Words) -> bool:
        return all(map(self.counts.__contains__, wanted))

    def share_of(self, wanted: Words) -> float:
        return sum(map(self.counts.__contains__, wanted)) / len(wanted)


TextOf = Callable[[str], NoteText]
Homes = Mapping[str, NoteText]  # notes that hold a text, by their ids in the candidate


def read_text(fleet: Fleet, note_id: str, stopwords: frozenset[str] | None = None) -> NoteText:
    stopwords = fleet.stopwords if stopwords is None else stopwords
    note = fleet.note(note_id)
    spans = MarkdownSpans(fleet.lines(fleet.paths[note_id]), note.front_matter_end)
    header = {note.title_line, *(key.line for key in note.keys)}
    blocks: list[list[str]] = [[]]
    code = []
    for at, line in enumerate(spans.uncommented_lines[note.front_matter_end :], note.front_matter_end):
        if at in spans.code.fenced:
            code.append(line)
        elif not line.strip() or at + 1 in header or label_of(line) in (*SEARCH_LABELS, *PURPOSE_LABELS):
            blocks.append([])
        elif re.match(_OWN_BLOCK, line):
            blocks += [[line], []] if line.startswith("#") else [[line]]
        else:
            blocks[-1].append(line)
    prose = (re.sub(_NOT_PROSE, " ", " ".join(block)) for block in blocks if block)
    sentences = [_shared_words(one, stopwords) for block in prose for one in re.split(_SENTENCE_END, block)]
    return NoteText(sentences, _shared_words(" ".join(code), stopwords))


def _shared_words(text: str, stopwords: frozenset[str]) -> Words:
    """A change to many notes holds all their text at once, so each word is stored once."""
    return tuple(map(sys.intern, words(text, stopwords)))


KEY, TITLE, TEXT = "key", "title", "text"

_RUN = 4  # words of a sentence in one probe
_MOST_RUNS = 40
_MOST_KEYS = 80


class Probe(NamedTuple):
    """A question whose right answer is the note that it was made from."""

    question: str
    words: Words  # those that are scored, before aliases
    source: str  # KEY, TITLE or TEXT
    sentence: Words = ()  # that a TEXT probe was taken from


def probes_of(fleet: Fleet, note_id: str) -> list[Probe]:
    return make_probes(fleet.note(note_id), read_text(fleet, note_id))


def header_probes(note: Note) -> list[Probe]:
    keys = {key.term: Probe(key.text, tuple(key.words), KEY) for key in note.keys if key.kind != DEAD}
    title = [Probe(note.title, note.title_words, TITLE)] if note.title_words else []
    return sorted(keys.values(), key=_draw)[:_MOST_KEYS] + title


def make_probes(note: Note, text: NoteText) -> list[Probe]:
    runs = {
        sentence[at : at + _RUN]: sentence
        for sentence in text.sentences
        for at in range(0, max(len(sentence) - _RUN // 2, 1), _RUN // 2)
    }
    drawn = sorted((Probe(" ".join(run), run, TEXT, sentence) for run, sentence in runs.items()), key=_draw)
    return header_probes(note) + [_with_title_word(probe, note.title_words) for probe in drawn[:_MOST_RUNS]]


def _with_title_word(probe: Probe, title: Words) -> Probe:
    """People name the subject as well as the detail, so every other probe does too."""
    choice, is_plain = divmod(_draw(probe), 2)
    if is_plain or not title or (word := title[choice % len(title)]) in probe.words:
        return probe
    return probe._replace(question=f"{probe.question} {word}", words=(*probe.words, word))


def _draw(probe: Probe) -> int:
    return crc32(" ".join(probe.words).encode())
