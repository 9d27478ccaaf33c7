"""Seeded edits to a fleet: some aimed at one gold question, some that should never matter."""

from __future__ import annotations

from collections.abc import Callable, Collection
from random import Random
from typing import NamedTuple

from kbcheck.ask.grading import Grading, Outcome
from kbcheck.files.paths import join, name_of, parent
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.note.model import DEAD, KEYWORD, Key
from kbcheck.search.keyword_index import explain

Patches = dict[str, bytes | None]

_ALIAS_WORDS = 4
_UNRELATED_KEYS = 20


class Edit(NamedTuple):
    patches: Patches
    path: str  # the file to blame
    texts: Collection[str] = ()  # the keys or alias to blame; none for a whole note


class Editor:
    """A harmful edit only tries to harm its question, and is None where it has nothing to work on."""

    def __init__(self, fleet: Fleet, grading: Grading, random: Random) -> None:
        self._fleet = fleet
        self._index = grading.index
        self._random = random
        self._entries = [note_id for note_id in fleet.paths if fleet.note(note_id).keys]
        self._asked = " ".join(word for outcome in grading.outcomes for word in outcome.asked)
        self.harmful: dict[str, Callable[[Outcome], Edit | None]] = {
            "a needed key dropped": self._drop_key,
            "a needed key made dead": self._kill_key,
            "a rival stuffed": self._stuff_rival,
            "the line wrapped": self._wrap_line,
            "a bad alias": self._add_alias,
            "the note deleted": self._delete_note,
        }
        self.harmless: dict[str, Callable[[str], Patches]] = {
            "prose": self._add_prose,
            "key order": self._shuffle_keys,
            "line endings": self._end_lines_with_crlf,
            "an unrelated note": self._add_unrelated_note,
            "a move": self._move,
        }

    def pick_notes(self, count: int, besides: Collection[str] = ()) -> list[str]:
        """Different entries, as far as the fleet has so many."""
        free = [note_id for note_id in self._entries if self._fleet.paths[note_id] not in besides]
        return self._random.sample(free, min(count, len(free)))

    def noise(self, count: int, besides: Collection[str]) -> Patches:
        """So many harmless edits, each to a note of its own; new notes make up for a small fleet."""
        notes = self.pick_notes(count, besides)
        edits = [self._random.choice(list(self.harmless.values()))(note_id) for note_id in notes]
        edits += [self._add_unrelated_note(notes[0]) for _ in range(count - len(notes))]
        return {path: data for patches in edits for path, data in patches.items()}

    def _drop_key(self, target: Outcome) -> Edit | None:
        note_id, key = self._needed_key(target)
        if key is None:
            return None
        same = {other.text for other in self._fleet.note(note_id).keys if other.term == key.term}
        return self._with_keys(note_id, [text for text in self._keys(note_id) if text not in same], same)

    def _kill_key(self, target: Outcome) -> Edit | None:
        note_id, key = self._needed_key(target)
        if key is None:
            return None
        dead = f"the {key.text if key.kind == KEYWORD else key.words[0]}"
        return self._with_keys(note_id, [dead if t == key.text else t for t in self._keys(note_id)], [dead])

    def _stuff_rival(self, target: Outcome) -> Edit | None:
        answers = [self._fleet.paths[answer] for answer in target.row.answers]
        (rival,) = self.pick_notes(1, answers)
        stuffing = [*dict.fromkeys([*target.asked, " ".join(target.asked[:2])])]
        return self._with_keys(rival, [*self._keys(rival), *stuffing], stuffing)

    def _wrap_line(self, target: Outcome) -> Edit | None:
        note_id, key = self._needed_key(target)
        keys = self._keys(note_id)
        if key is None or not (at := keys.index(key.text)):
            return None
        return self._with_keys(note_id, keys, keys[at:], wrap_at=self._random.randint(1, at))

    def _add_alias(self, target: Outcome) -> Edit | None:
        (rival,) = self.pick_notes(1, [self._fleet.paths[answer] for answer in target.row.answers])
        keywords = [key.term for key in self._fleet.note(rival).keys if key.kind == KEYWORD]
        if not keywords:
            return None
        line = f"{self._random.choice(target.asked)} = {' '.join(keywords[:_ALIAS_WORDS])}"
        path = join(self._fleet.bases[base_of(rival)].directory, ALIAS_FILE)
        known = self._fleet.snapshot.read(path) if self._fleet.snapshot.has(path) else b""
        return Edit({path: known + f"\n{line}\n".encode()}, path, [line])

    def _delete_note(self, target: Outcome) -> Edit | None:
        path = self._fleet.paths[target.routing.top or ""]
        return Edit({path: None}, path)

    def _add_prose(self, note_id: str) -> Patches:
        words = self._random.choices(self._asked.split(), k=30)
        return {
            self._fleet.paths[note_id]: self._bytes(note_id) + f"\n## More\n\n{' '.join(words)}\n".encode()
        }

    def _shuffle_keys(self, note_id: str) -> Patches:
        keys = self._keys(note_id)
        return self._with_keys(note_id, self._random.sample(keys, len(keys))).patches

    def _end_lines_with_crlf(self, note_id: str) -> Patches:
        return {self._fleet.paths[note_id]: self._bytes(note_id).replace(b"\n", b"\r\n")}

    def _add_unrelated_note(self, beside: str) -> Patches:
        name, *keys = (f"zq{self._random.getrandbits(40):x}" for _ in range(_UNRELATED_KEYS))
        text = f"# {name}\n\n**Search for:** {', '.join(keys)}\n"
        return {join(parent(self._fleet.paths[beside]), f"{name}.md"): text.encode()}

    def _move(self, note_id: str) -> Patches:
        path = self._fleet.paths[note_id]
        folder = self._random.choice(("archive", "misc", "zz"))
        return {path: None, f"{parent(path)}/{folder}/{name_of(path)}": self._bytes(note_id)}

    def _needed_key(self, target: Outcome) -> tuple[str, Key | None]:
        """The answer, and its key that earns the most on this question."""
        note_id = target.routing.top or ""
        points = {term.term: term.points for term in explain(self._index, target.asked, note_id)}
        keys = [key for key in self._fleet.note(note_id).keys if key.kind != DEAD and key.term in points]
        return note_id, max(keys, key=lambda key: points[key.term], default=None)

    def _keys(self, note_id: str) -> list[str]:
        return [key.text for key in self._fleet.note(note_id).keys]

    def _bytes(self, note_id: str) -> bytes:
        return self._fleet.snapshot.read(self._fleet.paths[note_id])

    def _with_keys(
        self, note_id: str, keys: list[str], blamed: Collection[str] = (), wrap_at: int = 0
    ) -> Edit:
        path = self._fleet.paths[note_id]
        written = [("\n" if at and at == wrap_at else " ") + f"`{key}`" for at, key in enumerate(keys)]
        lines = self._fleet.lines(path)
        lines[self._fleet.note(note_id).keys[0].line - 1] = "**Search for:**" + ",".join(written)
        return Edit({path: "\n".join(lines).encode()}, path, keys[wrap_at:] if wrap_at else blamed)
