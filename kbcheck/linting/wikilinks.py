"""Which notes a `[[link]]` leads to. Names match in any letter case, and paths by their end."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from kbcheck.files.paths import composed, join, name_of, parent, resolve
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, first_folder, is_note_name, stem_of, without_suffix
from kbcheck.linting.rule import LintContext, NoteView
from kbcheck.note.model import Link
from kbcheck.note.words import fold

TEMPLATE_FOLDERS = ("templates", "modelos")
_ATTACHMENTS = """
    3gp avif base bmp canvas csv docx excalidraw flac gif jpeg jpg m4a mkv mov mp3 mp4 ogg ogv pdf png pptx
    svg wav webm webp xlsx zip
"""
# A hook looks up a few names, and searching one string for them is cheaper than a table of every note.
_SEARCHES_BEFORE_A_TABLE = 32


def doubtful_links(view: NoteView) -> list[tuple[Link, list[str]]]:
    """The note's links that lead to no note or to several, each with those notes."""
    return view.fleet_view.shared(_doubtful_links, view.id) if view.note.links else []


def _doubtful_links(fleet_view: LintContext, note_id: str) -> list[tuple[Link, list[str]]]:
    if first_folder(note_id).lower() in TEMPLATE_FOLDERS:
        return []
    names = fleet_view.shared(NoteNames)
    links = (link for link in fleet_view.fleet.note(note_id).links if link.target)
    doubtful = [(link, found) for link in links if len(found := names.resolve(note_id, link.target)) != 1]
    defined = _defined_names(fleet_view.fleet, note_id) if doubtful else set()
    return [(link, found) for link, found in doubtful if link.target.lower() not in defined]


def _defined_names(fleet: Fleet, note_id: str) -> set[str]:
    """In Foam, the line `[name]: path.md` says where `[[name]]` leads. `kb` takes no notice of it."""
    base, path = fleet.bases[base_of(note_id)], fleet.paths[note_id]
    if base.agent or base.map_name:
        return set()
    links = fleet.note(note_id).file_links
    targets = ((link, fleet.id_at(resolve(parent(path), link.path))) for link in links)
    working = [link for link, target in targets if target in fleet.paths]
    lines = fleet.lines(path) if working else []
    labels = (re.match(r" {0,3}\[([^\]#|]+)[^\]]*\]:", lines[link.line - 1]) for link in working)
    return {label[1].strip().lower() for label in labels if label}


def file_named(target: str) -> str:
    """The target as the end of a note's id, in lower case. Every kind of note counts as `.md`."""
    return without_suffix(target.replace("\\", "/").lower()) + ".md"


class NoteNames:
    def __init__(self, fleet_view: LintContext) -> None:
        self._fleet = fleet_view.fleet
        self._ids = list(fleet_view.fleet.paths)
        self._found: dict[str, list[str]] = {}
        self._other_files: dict[str, set[str]] = {}

    def named(self, name: str) -> list[str]:
        """The notes, in any base, whose file has this lower-case name."""
        if len(self._found) >= _SEARCHES_BEFORE_A_TABLE:
            return self._table.get(name, [])
        if name not in self._found:
            self._found[name] = list(self._search(name))
        return self._found[name]

    def resolve(self, source: str, target: str) -> list[str]:
        wanted, base = file_named(target), base_of(source)
        found = [note_id for note_id in self.named(name_of(wanted)) if note_id.startswith(f"{base}/")]
        if len(found) < 2 and "/" not in wanted:
            return found
        beside = posixpath.normpath(f"{parent(source).lower()}/{wanted}")
        from_top = posixpath.normpath(f"{base.lower()}/{wanted}")
        if wanted.startswith(("./", "../")):
            return [note_id for note_id in found if file_named(note_id) == beside]
        # For a bare name `kb` prefers no note to another; Obsidian takes the top one, then the nearest.
        home = self._fleet.bases[base]
        if "/" in wanted or not (home.agent or home.map_name):
            for place in (from_top, beside):
                if exact := [note_id for note_id in found if file_named(note_id) == place]:
                    return exact
        return [note_id for note_id in found if f"/{file_named(note_id)}".endswith("/" + wanted.lstrip("/"))]

    def is_beyond_notes(self, source: str, link: Link) -> bool:
        """Whether the link is to an attachment, or to a private note that this run does not read."""
        base, wanted = self._fleet.bases[base_of(source)], file_named(link.target)
        _, dot, extension = name_of(link.target.lower()).rpartition(".")
        if dot and not is_note_name(link.target):
            if extension in _ATTACHMENTS.split() or (link.is_embed and extension.isalpha()):
                return True
            if name_of(link.target.lower()) in self._files_beside_notes(base.name):
                return True
        if wanted.startswith(("./", "../")):
            wanted = posixpath.normpath(f"{parent(source).lower()}/{wanted}")
        relative = wanted.lstrip("/").removeprefix(f"{base.name.lower()}/")
        if any(f"{relative}/".startswith(f"{folder.lower()}/") for folder in base.private if folder):
            folder = self._fleet.workspace.absolute(join(base.directory, relative.partition("/")[0]))
            return not (self._fleet.workspace.include_private and os.path.isdir(folder))
        return "/" not in wanted and wanted in self._files_beside_notes(base.name)

    def with_alias(self, source: str, target: str) -> str | None:
        """A note of the same base that lists the target under `aliases`."""
        return self._aliases.get((base_of(source), fold(target)))

    def nearest(self, source: str, target: str) -> str | None:
        from kbcheck.spelling import nearest

        stems = {stem_of(note_id) for note_id in self._ids if base_of(note_id) == base_of(source)}
        return nearest(name_of(file_named(target)).removesuffix(".md"), stems, likeness=0.75)

    def _files_beside_notes(self, base_name: str) -> set[str]:
        """The names of the base's attachments, and of its private files if they are on this disk."""
        if base_name not in self._other_files:
            fleet, base = self._fleet, self._fleet.bases[base_name]
            names = [name for _, files in fleet.walk(base) for name in files if not is_note_name(name)]
            for folder in base.private:
                full = fleet.workspace.absolute(join(base.directory, folder))
                if not os.path.islink(full):
                    names += [name_of(folder), *(name for _, _, files in os.walk(full) for name in files)]
            self._other_files[base_name] = {composed(name).lower() for name in names}
        return self._other_files[base_name]

    def _search(self, name: str) -> Iterator[str]:
        text, start, number = self._text, 0, 0
        while (at := text.find(f"/{name}\0", start)) >= 0:
            number += text.count("\0", start, at)
            yield self._ids[number]
            start = at + 1

    @cached_property
    def _aliases(self) -> dict[tuple[str, str], str]:
        return {
            (base_of(note_id), fold(alias)): note_id
            for note_id in reversed(self._ids)
            for alias in self._fleet.note(note_id).aliases
        }

    @cached_property
    def _text(self) -> str:
        text = "\0".join(self._ids).lower() + "\0"
        return text.replace(".mdx\0", ".md\0").replace(".markdown\0", ".md\0")

    @cached_property
    def _table(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for note_id in self._ids:
            table.setdefault(file_named(name_of(note_id)), []).append(note_id)
        return table
