"""Which notes a `[[link]]` leads to. Names match in any letter case, and paths by their end."""

import os
import posixpath
import re
from functools import cached_property

from kbcheck.files.paths import composed, join, name_of, parent, resolve
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, first_folder, is_note_name, stem_of, without_suffix
from kbcheck.linting.rule import LintContext
from kbcheck.note.model import Link
from kbcheck.note.words import fold
from kbcheck.spelling import Spellings

LIKELY_SLIP = 0.75  # how like a name a misspelling of it is

_TEMPLATE_FOLDERS = ("templates", "modelos")
_ATTACHMENTS = """
    3gp avif base bmp canvas csv docx excalidraw flac gif jpeg jpg m4a mkv mov mp3 mp4 ogg ogv pdf png pptx
    svg wav webm webp xlsx zip
"""


def likeliest(source: str, note_ids: list[str]) -> str | None:
    """Return the note that a link most likely means: the only one, or else the one beside its source."""
    if len(note_ids) > 1:
        note_ids = [other for other in note_ids if parent(other) == parent(source)]
    return note_ids[0] if len(note_ids) == 1 else None


def doubtful_links(context: LintContext, note_id: str) -> list[tuple[Link, list[str]]]:
    """Return the note's links that lead to no note or to several, each with those notes."""
    links = [link for link in context.fleet.note(note_id).links if link.target]
    if not links or is_template(note_id):
        return []
    names = context.shared(NoteNames)
    doubtful = [(link, notes) for link in links if len(notes := names.resolve(note_id, link.target)) != 1]
    defined = _defined_names(context.fleet, note_id) if doubtful else set()
    return [(link, notes) for link, notes in doubtful if link.target.lower() not in defined]


def is_template(note_id: str) -> bool:
    return first_folder(note_id).lower() in _TEMPLATE_FOLDERS


def _defined_names(fleet: Fleet, note_id: str) -> set[str]:
    """Return the names that a line `[name]: path.md` defines, as in Foam. `kb` takes no notice of those."""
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
    """Return the target as the end of a note's id, in lower case. Every kind of note counts as `.md`."""
    return without_suffix(target.replace("\\", "/").lower()) + ".md"


class NoteNames:
    """The fleet's notes by their file names."""

    def __init__(self, context: LintContext) -> None:
        self._fleet = context.fleet
        self._other_files: dict[str, set[str]] = {}
        self._spellings: dict[str, Spellings] = {}
        self._by_stem: dict[str, list[str]] = {}
        for note_id in context.fleet.paths:
            self._by_stem.setdefault(name_of(note_id).rpartition(".")[0].lower(), []).append(note_id)

    def named(self, name: str) -> list[str]:
        """Return the notes, in any base, whose file has this name as `file_named` gives it."""
        return self._by_stem.get(name.removesuffix(".md"), [])

    def resolve(self, source: str, target: str) -> list[str]:
        """Return the notes that `[[target]]` matches, when it stands in the note `source`."""
        wanted, base = file_named(target), base_of(source)
        named = [note_id for note_id in self.named(name_of(wanted)) if note_id.startswith(f"{base}/")]
        if len(named) < 2 and "/" not in wanted:
            return named
        beside = posixpath.normpath(f"{parent(source).lower()}/{wanted}")
        from_top = posixpath.normpath(f"{base.lower()}/{wanted}")
        if wanted.startswith(("./", "../")):
            return [note_id for note_id in named if file_named(note_id) == beside]
        # For a bare name `kb` prefers no note to another; Obsidian takes the top one, then the nearest.
        home = self._fleet.bases[base]
        if "/" in wanted or not (home.agent or home.map_name):
            for place in (from_top, beside):
                if exact := [note_id for note_id in named if file_named(note_id) == place]:
                    return exact
        return [note_id for note_id in named if f"/{file_named(note_id)}".endswith("/" + wanted.lstrip("/"))]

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
        """Return a note of the same base that lists the target under `aliases`."""
        return self._aliases.get((base_of(source), fold(target)))

    def nearest(self, source: str, target: str) -> str | None:
        """Return the name in the same base that the target may be a slip for."""
        base = base_of(source)
        if base not in self._spellings:
            stems = {stem_of(other) for other in self._fleet.paths if base_of(other) == base}
            self._spellings[base] = Spellings(stems)
        return self._spellings[base].nearest(name_of(file_named(target)).removesuffix(".md"), LIKELY_SLIP)

    def _files_beside_notes(self, base_name: str) -> set[str]:
        """Return the names of the base's attachments, and of its private files if they are on this disk."""
        if base_name not in self._other_files:
            fleet, base = self._fleet, self._fleet.bases[base_name]
            names = [name for _, files in fleet.walk(base) for name in files if not is_note_name(name)]
            for folder in base.private:
                full = fleet.workspace.absolute(join(base.directory, folder))
                if not os.path.islink(full):
                    names += [name_of(folder), *(name for _, _, files in os.walk(full) for name in files)]
            self._other_files[base_name] = {composed(name).lower() for name in names}
        return self._other_files[base_name]

    @cached_property
    def _aliases(self) -> dict[tuple[str, str], str]:
        return {
            (base_of(note_id), fold(alias)): note_id
            for note_id in reversed(self._fleet.paths)
            for alias in self._fleet.note(note_id).aliases
        }
