"""Seeded edits that people make to a note, with no regard to any question."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from benchmarks.mutations_edits import Patches
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.words import words
from kbcheck.search.keyword_index import KeywordIndex

_GENERIC_TITLES = ("Notes", "Overview", "General information", "Details")
_NEAREST = 3
_STUFFED_SHARE = 0.75


class NoteEdit(NamedTuple):
    note_id: str  # the note whose questions are at stake
    patches: Patches  # the candidate, as changes to the fleet
    control: Patches | None = None  # likewise the control, where that is not the fleet itself
    homes: tuple[str, ...] = ()  # other notes that are now a right answer to those questions


class NoteEditor:
    def __init__(self, fleet: Fleet, index: KeywordIndex, random: Random) -> None:
        self._fleet = fleet
        self._index = index
        self._random = random
        self.harmful: dict[str, Callable[[str], NoteEdit]] = {
            "half the keys cut": self._cut_half,
            "half the keys replaced": self._replace_half,
            "keys given to a neighbour": self._stuff_neighbour,
            "merged without its keys": lambda note_id: self._merge(note_id, []),
            "the title made generic": self._retitle,
        }
        self.ordinary: dict[str, Callable[[str], NoteEdit]] = {
            "a real note added": lambda note_id: _undone(self._delete(note_id)),
            "keys restored": lambda note_id: _undone(self._cut_half(note_id)),
            "two keys dropped": lambda note_id: self._drop(note_id, 2),
            "three own words added": self._add_words,
            "prose rewritten": self._rewrite,
            "deleted with its subject": self._delete,
        }
        self.tidying: dict[str, Callable[[str], NoteEdit]] = {
            "merged with its keys": lambda note_id: self._merge(note_id, self._keys(note_id)),
            "split with its keys": self._split,
            "half dropped with its keys": self._drop_half_of_the_text,
            "renamed": self._rename,
            "a neighbour's keys removed": lambda note_id: _undone(self._stuff_neighbour(note_id)),
            "replaced keys put back": lambda note_id: _undone(self._replace_half(note_id)),
        }

    def _cut_half(self, note_id: str) -> NoteEdit:
        return self._drop(note_id, len(self._keys(note_id)) // 2)

    def _drop(self, note_id: str, count: int) -> NoteEdit:
        return NoteEdit(note_id, self._written(note_id, keys=self._without(note_id, count)))

    def _replace_half(self, note_id: str) -> NoteEdit:
        count = len(self._keys(note_id)) // 2
        keys = [*self._without(note_id, count), *self._own_words(note_id, count)]
        return NoteEdit(note_id, self._written(note_id, keys=keys))

    def _add_words(self, note_id: str) -> NoteEdit:
        return NoteEdit(
            note_id, self._written(note_id, keys=self._keys(note_id) + self._own_words(note_id, 3))
        )

    def _stuff_neighbour(self, note_id: str) -> NoteEdit:
        keys, neighbour = self._keys(note_id), self._neighbour(note_id)
        given = self._random.sample(keys, round(_STUFFED_SHARE * len(keys)))
        return NoteEdit(note_id, self._written(neighbour, keys=self._keys(neighbour) + given))

    def _merge(self, note_id: str, keys: list[str]) -> NoteEdit:
        home = self._neighbour(note_id)
        body = [*self._body(home), "", f"## {self._fleet.note(note_id).title}", "", *self._body(note_id)]
        merged = self._written(home, keys=self._keys(home) + keys, body=body)
        return NoteEdit(note_id, {self._fleet.paths[note_id]: None, **merged}, homes=(home,))

    def _retitle(self, note_id: str) -> NoteEdit:
        return NoteEdit(note_id, self._written(note_id, title=self._random.choice(_GENERIC_TITLES)))

    def _rewrite(self, note_id: str) -> NoteEdit:
        """Its sentences in another order, each with a third of its words gone."""
        sentences = self._sentences(note_id)
        self._random.shuffle(sentences)
        body = [" ".join(w for w in one.split() if self._random.random() > 1 / 3) for one in sentences]
        return NoteEdit(note_id, self._written(note_id, body=body))

    def _delete(self, note_id: str) -> NoteEdit:
        return NoteEdit(note_id, {self._fleet.paths[note_id]: None})

    def _rename(self, note_id: str) -> NoteEdit:
        path, suffix = self._fleet.paths[note_id], f"/{'-'.join(self._own_words(note_id, 2)) or 'page'}.md"
        patches = {path: None, path.rpartition("/")[0] + suffix: self._fleet.snapshot.read(path)}
        return NoteEdit(note_id, patches, homes=(note_id.rpartition("/")[0] + suffix,))

    def _split(self, note_id: str) -> NoteEdit:
        (kept, kept_keys), (moved, moved_keys) = self._halves(note_id)
        ((path, data),) = self._written(note_id, keys=moved_keys, body=moved).items()
        patches = {**self._written(note_id, keys=kept_keys, body=kept), path[:-3] + "-2.md": data}
        return NoteEdit(note_id, patches, homes=(note_id[:-3] + "-2.md",))

    def _drop_half_of_the_text(self, note_id: str) -> NoteEdit:
        (kept, keys), _ = self._halves(note_id)
        return NoteEdit(note_id, self._written(note_id, keys=keys, body=kept))

    def _halves(self, note_id: str) -> list[tuple[list[str], list[str]]]:
        """Each half of the text, with all the keys but those that only the other half uses."""
        sentences = self._sentences(note_id)
        halves = sentences[: (len(sentences) + 1) // 2], sentences[(len(sentences) + 1) // 2 :]
        used = [set(words(" ".join(half))) for half in halves]
        keys = self._fleet.note(note_id).keys
        return [
            (half, [key.text for key in keys if own.issuperset(key.words) or not other.issuperset(key.words)])
            for half, own, other in zip(halves, used, reversed(used), strict=True)
        ]

    def _neighbour(self, note_id: str) -> str:
        """One of the notes that come nearest when its own title and keys are asked."""
        asked = self._index.expand(" ".join([self._fleet.note(note_id).title, *self._keys(note_id)]))
        near = [other for other, _ in self._index.rank(asked, _NEAREST + 1) if other != note_id]
        return self._random.choice(near or [other for other in self._fleet.paths if other != note_id])

    def _own_words(self, note_id: str, count: int) -> list[str]:
        keys = {key.term for key in self._fleet.note(note_id).keys}
        spare = [word for word in Counter(words(" ".join(self._body(note_id)))) if word not in keys]
        return self._random.sample(spare, min(count, len(spare)))

    def _without(self, note_id: str, count: int) -> list[str]:
        keys = self._keys(note_id)
        dropped = self._random.sample(keys, min(count, len(keys) - 1))
        return [key for key in keys if key not in dropped]

    def _keys(self, note_id: str) -> list[str]:
        return [key.text for key in self._fleet.note(note_id).keys]

    def _sentences(self, note_id: str) -> list[str]:
        return [one for line in self._body(note_id) for one in line.replace(". ", ".\n").split("\n") if one]

    def _body(self, note_id: str) -> list[str]:
        lines = self._fleet.lines(self._fleet.paths[note_id])[self._fleet.note(note_id).keys[0].line :]
        return [line for line in lines if not line.startswith("**Exists to:**")]

    def _written(
        self,
        note_id: str,
        title: str | None = None,
        keys: Sequence[str] | None = None,
        body: Sequence[str] | None = None,
    ) -> Patches:
        note = self._fleet.note(note_id)
        listed = ", ".join(f"`{key}`" for key in dict.fromkeys(self._keys(note_id) if keys is None else keys))
        header = [f"# {title or note.title}", "", f"**Search for:** {listed}", ""]
        header += [f"**Exists to:** {note.purpose}", ""] if note.purpose else []
        text = "\n".join([*header, *(self._body(note_id) if body is None else body), ""])
        return {self._fleet.paths[note_id]: text.encode()}


def _undone(edit: NoteEdit) -> NoteEdit:
    return NoteEdit(edit.note_id, {}, edit.patches)
