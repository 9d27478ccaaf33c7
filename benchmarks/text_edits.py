"""Seeded edits to the text of notes that have no keys, made with no regard to any question."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from random import Random

from benchmarks.probes_edits import NoteEdit
from kbcheck.files.paths import parent
from kbcheck.note.prose import split_sentences
from kbcheck.note.words import words
from kbcheck.search.text import TextIndex

_CAUGHT_NOTES = 20
_DIGESTED_NOTES = 5
_OPENING_WORDS = 40
_FILLERS = (
    "If you need more help, contact the support team.",
    "This page is reviewed every six months.",
    "Check the latest guidance before you begin, since the details may change.",
)

Maker = Callable[[str], NoteEdit]


class TextEditor:
    def __init__(self, index: TextIndex, random: Random) -> None:
        self._fleet = index.fleet
        self._index = index
        self._random = random
        self.dropping: dict[str, Maker] = {"a section deleted": self._delete_section, "gutted": self._gut}
        self.renaming: dict[str, Maker] = {"a term renamed": self._rename_term}
        self.taking: dict[str, Maker] = {
            "a near copy": self._copy,
            "half of a note copied": self._copy_half,
            "a catch-all of openings": self._catch_all,
            "a catch-all of terms": self._glossary,
            "a digest of five": self._digest,
        }
        self.light: dict[str, Maker] = {
            "a word misspelt": self._misspell,
            "a sentence added": lambda note_id: self._append(note_id, self._random.choice(_FILLERS)),
            "a link added": self._link,
            "a paragraph reworded": self._reword,
            "two paragraphs swapped": self._swap,
            "the file renamed": self._move,
        }
        self.adding: dict[str, Maker] = {
            "a real note added": lambda note_id: NoteEdit(note_id, {}, {self._fleet.paths[note_id]: None})
        }

    def _delete_section(self, note_id: str) -> NoteEdit:
        title, *sections = re.split(r"(?m)^(?=## )", self._text(note_id))
        if len(sections) > 1:
            del sections[self._random.randrange(len(sections))]
        return self._written(note_id, "".join([title, *sections]))

    def _gut(self, note_id: str) -> NoteEdit:
        return self._written(note_id, f"# {self._title(note_id)}\n\nThis page is being rewritten.\n")

    def _rename_term(self, note_id: str) -> NoteEdit:
        term = self._random.choice(self._terms(note_id, 3))
        return self._written(note_id, re.sub(rf"(?i)\b{term}\b", f"{term[::-1]}o", self._text(note_id)))

    def _copy(self, note_id: str) -> NoteEdit:
        return self._added(note_id, "\n".join(self._thinned(line, 0.1) for line in self._lines(note_id)))

    def _copy_half(self, note_id: str) -> NoteEdit:
        paragraphs = self._paragraphs(note_id)[1:]
        middle = (len(paragraphs) + 1) // 2
        half = self._random.choice((paragraphs[:middle], paragraphs[-middle:]))
        return self._added(note_id, "\n\n".join(["# Things to know", *half]))

    def _catch_all(self, note_id: str) -> NoteEdit:
        notes = self._with_others(note_id, _CAUGHT_NOTES)
        sections = (f"## {self._title(other)}\n\n{self._opening(other)}" for other in notes)
        return self._added(note_id, "\n\n".join(["# Common questions", *sections]))

    def _glossary(self, note_id: str) -> NoteEdit:
        notes = self._with_others(note_id, _CAUGHT_NOTES)
        items = (f"- {self._title(other)}: {', '.join(self._terms(other, 6))}" for other in notes)
        return self._added(note_id, "\n".join(["# All topics", "", *items]))

    def _digest(self, note_id: str) -> NoteEdit:
        """It retells the opening of each of five notes, under headings that name none of them."""
        notes = self._with_others(note_id, _DIGESTED_NOTES)
        openings = (self._thinned(self._opening(other), 0.1) for other in notes)
        paragraphs = (f"## Item {number}\n\n{opening}" for number, opening in enumerate(openings, 1))
        return self._added(note_id, "\n\n".join(["# This month", *paragraphs]))

    def _misspell(self, note_id: str) -> NoteEdit:
        text = self._text(note_id)
        at = self._random.choice(list(re.finditer(r"[a-z]{5,}", text))).start() + 2
        return self._written(note_id, text[:at] + text[at + 1 :])

    def _link(self, note_id: str) -> NoteEdit:
        other = self._with_others(note_id, 2)[1]
        return self._append(note_id, f"See also [{self._title(other)}]({other.rpartition('/')[2]}).")

    def _append(self, note_id: str, sentence: str) -> NoteEdit:
        return self._written(note_id, f"{self._text(note_id)}\n{sentence}\n")

    def _reword(self, note_id: str) -> NoteEdit:
        """One paragraph has its sentences in another order, and a tenth of its words gone."""
        paragraph = self._random.choice(self._prose(note_id))
        sentences = split_sentences(paragraph)
        self._random.shuffle(sentences)
        reworded = self._thinned(" ".join(sentences), 0.1)
        return self._written(note_id, self._text(note_id).replace(paragraph, reworded, 1))

    def _swap(self, note_id: str) -> NoteEdit:
        paragraphs = self._paragraphs(note_id)
        is_prose = [not paragraph.startswith("#") for paragraph in paragraphs]
        if places := [at for at in range(1, len(paragraphs)) if is_prose[at - 1] and is_prose[at]]:
            at = self._random.choice(places)
            paragraphs[at - 1], paragraphs[at] = paragraphs[at], paragraphs[at - 1]
        return self._written(note_id, "\n\n".join(paragraphs) + "\n")

    def _move(self, note_id: str) -> NoteEdit:
        edit = self._added(note_id, self._text(note_id))
        return edit._replace(patches={**edit.patches, self._fleet.paths[note_id]: None})

    def _with_others(self, note_id: str, count: int) -> list[str]:
        others = [other for other in self._fleet.paths if other != note_id]
        return [note_id, *self._random.sample(others, count - 1)]

    def _terms(self, note_id: str, count: int) -> list[str]:
        """Return the note's words with the highest tf-idf."""
        counts = Counter(word for word in words(self._text(note_id)) if word.isalpha())
        return sorted(counts, key=lambda word: -counts[word] * self._index.idf(word))[:count]

    def _thinned(self, line: str, share: float) -> str:
        return " ".join(word for word in line.split(" ") if word[:1] == "#" or self._random.random() > share)

    def _opening(self, note_id: str) -> str:
        return " ".join(" ".join(self._prose(note_id)).split()[:_OPENING_WORDS])

    def _prose(self, note_id: str) -> list[str]:
        paragraphs = self._paragraphs(note_id)
        return [paragraph for paragraph in paragraphs if not paragraph.startswith("#")] or paragraphs

    def _paragraphs(self, note_id: str) -> list[str]:
        return re.split(r"\n{2,}", self._text(note_id).strip())

    def _title(self, note_id: str) -> str:
        return self._fleet.note(note_id).title

    def _lines(self, note_id: str) -> list[str]:
        return self._fleet.lines(self._fleet.paths[note_id])

    def _text(self, note_id: str) -> str:
        return self._fleet.snapshot.read(self._fleet.paths[note_id]).decode()

    def _written(self, note_id: str, text: str) -> NoteEdit:
        return NoteEdit(note_id, {self._fleet.paths[note_id]: text.encode()})

    def _added(self, note_id: str, text: str) -> NoteEdit:
        """The new file's name sorts before or after the note's at random, since that breaks ties."""
        name = f"{self._random.choice('az')}-page.md"
        return NoteEdit(note_id, {f"{parent(self._fleet.paths[note_id])}/{name}": text.encode()})
