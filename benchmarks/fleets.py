"""Generate a fleet that lints clean, with its gold file: `python -m benchmarks.fleets N DIR`."""

from __future__ import annotations

import argparse
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.vocabulary import FILLERS, Vocabulary
from kbcheck.note.words import words

BASES = ("billing", "design", "field", "hiring", "legal", "network", "research", "sales", "support", "travel")
FOLDERS = ("knowledge", "knowledge", "knowledge/cases", "knowledge/reference", "protocols", "tools")
FRONT_MATTER = "---\nprovenance: human\nstage: distilled\n---\n"
QUESTIONS = 1000
DEFAULT_SEED = 1

_QUESTIONS_PER_DECLINED = 10
_KEYS = (30, 70)
_TOPIC_WORDS = 6
_SUBJECTS_PER_NOTE = 3  # fewer than a note takes, so that notes compete for them
_KEYWORD_SHARE = 0.45
_FRONT_MATTER_SHARE = 0.3
_ALIAS_SHARE = 0.05  # of the questions
_BODY_WORDS = (220, 400)
_SENTENCE_WORDS = 10
_SECTION_SENTENCES = 8


class Outline(NamedTuple):
    """What must be known of every note before any can link to another."""

    base: str
    folder: str
    topic: list[str]  # the first word is this note's alone

    @property
    def stem(self) -> str:
        return "-".join(self.topic[:2])

    @property
    def path(self) -> str:
        return f"{self.base}/{self.folder}/{self.stem}.md"


class _Author:
    def __init__(self, notes: int, seed: int) -> None:
        self.chance = random.Random(seed)
        self.vocabulary = Vocabulary(notes, self.chance)
        self.aliases: dict[str, list[str]] = {base: [] for base in BASES}
        self.gold: dict[tuple[str, ...], str] = {}  # by a question's words, so no two rows contradict

    def outline(self, notes: int) -> list[Outline]:
        subjects = self.vocabulary.coin(max(notes * _SUBJECTS_PER_NOTE, _TOPIC_WORDS))
        return [
            Outline(
                BASES[number % len(BASES)],
                self.chance.choice(FOLDERS),
                [name, *self.chance.sample(subjects, _TOPIC_WORDS - 1)],
            )
            for number, name in enumerate(self.vocabulary.coin(notes))
        ]

    def keys(self, topic: list[str]) -> list[str]:
        by_term = {word: word for word in topic}
        count = self.chance.randint(*_KEYS)
        while len(by_term) < count:
            if self.chance.random() < _KEYWORD_SHARE:
                (term,) = self.vocabulary.common(1)
                by_term[term] = term
                continue
            phrase = [self.chance.choice(topic), *self.vocabulary.common(self.chance.choice((1, 1, 2)))]
            self.chance.shuffle(phrase)
            joint = self.chance.choice((" ", " ", " ", " of ", " de ")) if len(phrase) == 2 else " "
            by_term[" ".join(phrase)] = joint.join(phrase)
        return list(by_term.values())

    def note(self, topic: list[str], keys: list[str], neighbours: list[Outline]) -> str:
        blocks = [FRONT_MATTER] if self.chance.random() < _FRONT_MATTER_SHARE else []
        blocks += [
            f"# {_capitalised(topic[:2] + self.vocabulary.prose(3, topic))}\n",
            f"**Search for:** {', '.join(f'`{key}`' for key in keys)}\n",
            f"**Exists to:** {_capitalised(self.vocabulary.prose(11, topic))}\n",
        ]
        prose = self.vocabulary.prose(self.chance.randint(*_BODY_WORDS), topic)
        sentences = [
            _capitalised(prose[at : at + _SENTENCE_WORDS]) + ".\n"
            for at in range(0, len(prose), _SENTENCE_WORDS)
        ]
        for word, at in zip(topic, range(0, len(sentences), _SECTION_SENTENCES), strict=False):
            blocks.append(f"## {_capitalised([word, *self.vocabulary.common(2)])}\n")
            bullet = self.chance.choice(("", "", "- "))
            blocks.append("".join(bullet + line for line in sentences[at : at + _SECTION_SENTENCES]))
        linked = self.chance.sample(neighbours, min(len(neighbours), self.chance.randint(1, 4)))
        blocks.append(f"See {', '.join(f'[[{other.stem}]]' for other in linked)}.\n")
        return "\n".join(blocks)

    def ask_about(self, outline: Outline, keys: list[str]) -> None:
        asked = self.chance.sample(keys, self.chance.randint(1, 3))
        if self.chance.random() < _ALIAS_SHARE:
            (alias,) = self.vocabulary.coin(1)
            self.aliases[outline.base].append(f"{alias} = {self.chance.choice(outline.topic)}\n")
            asked[0] = alias
        self._ask(asked, self.chance.randint(1, 3), outline.path)

    def ask_about_nothing(self) -> None:
        self._ask(self.vocabulary.coin(self.chance.randint(2, 3)), self.chance.randint(0, 1), "-")

    def _ask(self, asked: list[str], common_words: int, answer: str) -> None:
        while True:
            parts = asked + self.vocabulary.common(common_words) + self.chance.choices(FILLERS, k=3)
            self.chance.shuffle(parts)
            question = " ".join(parts)
            if words(question) not in self.gold:
                self.gold[words(question)] = f"{question}\t{answer}\n"
                return


def generate(directory: str | Path, notes: int, seed: int = DEFAULT_SEED, rows: int = QUESTIONS) -> None:
    """Write a fleet of `notes` entries into a new or empty directory. A seed always gives the same files."""
    root = Path(directory)
    if notes < 1:
        raise ValueError("a fleet needs at least one note")
    if root.exists() and any(root.iterdir()):
        raise ValueError(f"{root} is not empty")
    author = _Author(notes, seed)
    outlines = author.outline(notes)
    by_base = {base: [each for each in outlines if each.base == base] for base in BASES[:notes]}
    declined = rows // _QUESTIONS_PER_DECLINED
    questions = Counter(author.chance.choices(range(notes), k=rows - declined))
    for number, outline in enumerate(outlines):
        keys = author.keys(outline.topic)
        _write(root / outline.path, author.note(outline.topic, keys, by_base[outline.base]))
        for _ in range(questions[number]):
            author.ask_about(outline, keys)
    for _ in range(declined):
        author.ask_about_nothing()
    for base in by_base:
        _write(root / base / "agent.txt", f"name = {base.title()}\nrole = Questions about {base}\n")
        _write(root / base / "kb-aliases.txt", "".join(["# alias = canonical\n", *author.aliases[base]]))
    _write(root / "fleet.txt", f"# Generated: {notes} notes, seed {seed}\nname = Benchmark\n")
    _write(root / "gold.tsv", "".join(author.gold.values()))


def _capitalised(sentence: list[str]) -> str:
    return " ".join(sentence).capitalize()


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fleets", description=__doc__)
    parser.add_argument("notes", type=int, metavar="N")
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    parser.add_argument("--rows", type=int, default=QUESTIONS, help="gold rows (default: %(default)s)")
    arguments = parser.parse_args()
    try:
        generate(arguments.directory, arguments.notes, arguments.seed, arguments.rows)
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
