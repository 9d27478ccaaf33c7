"""A note's probes. They follow from its content alone, so two runs and two machines agree."""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.probes.text import NoteText, read_text
from kbcheck.index.keywords import Words
from kbcheck.note.model import DEAD, Note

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
