"""The copies of its pages that a site keeps for each version or language. Each is searched by itself."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property

from kbcheck.fleet.layout import without_suffix

# The ISO 639-1 codes of the languages that sites are translated into.
_LANGUAGES = """
    af am ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl gu he hi hr hu hy id is it ja
    ka kk km kn ko ku ky lo lt lv mk ml mn mr ms my nb ne nl nn no pa pl pt ro ru si sk sl sq sr sv sw ta
    te tg th tl tr uk ur uz vi zh
"""
_LANGUAGE = rf"(?:{'|'.join(_LANGUAGES.split())})(?:[-_](?:[a-z]{{2}}|hans|hant|latn|cyrl|419))?"
_VERSION = r"(?:v|version[-_]?|release[-_]?)\d[\w.-]*|\d+(?:\.(?:\d+|x))+|latest|stable|next|current|nightly"
_FOLDER_PAGES = ("index", "_index", "readme")


class Editions:
    """A folder such as `v2` or `pt-br`, or a suffix such as `.fr.md`, may mark an edition.

    It does only if more than half of its pages have a namesake elsewhere, since `hr` and `it` are
    departments too. All other pages make up the main edition.
    """

    def __init__(self, note_ids: Collection[str]) -> None:
        self._note_ids = note_ids

    def beside(self, note_id: str | None) -> frozenset[str] | None:
        """Return the notes of this note's edition, or None where all the notes are searched."""
        if note_id is None or len(self._editions) < 2:
            return None
        return self._editions.get(_mark_of(note_id)) or self._editions.get("")

    @cached_property
    def _editions(self) -> dict[str, frozenset[str]]:
        marked: dict[str, list[str]] = {}
        for note_id in self._note_ids:
            marked.setdefault(_mark_of(note_id), []).append(note_id)
        if len(marked) < 2:
            return {}
        names = {mark: set(map(_page_name, note_ids)) for mark, note_ids in marked.items()}
        holders = Counter(name for own_names in names.values() for name in own_names)
        twinned = {mark: {name for name in names[mark] if holders[name] > 1} for mark in marked}
        editions: dict[str, list[str]] = {}
        for mark, note_ids in marked.items():
            is_edition = 2 * len(twinned[mark]) > len(names[mark])
            editions.setdefault(mark if is_edition else "", []).extend(note_ids)
        return {mark: frozenset(note_ids) for mark, note_ids in editions.items()}


def _mark_of(note_id: str) -> str:
    """Return the parts of the path that name a version or a language, joined; empty if none does."""
    folder, _, name = note_id.lower().rpartition("/")
    return _folder_mark(folder) + _language_suffix(name)


@cache
def _folder_mark(folder: str) -> str:
    return "/".join(part for part in folder.split("/") if re.fullmatch(f"{_LANGUAGE}|{_VERSION}", part))


def _language_suffix(name: str) -> str:
    parts = name.split(".")
    return f".{parts[-2]}" if len(parts) > 2 and re.fullmatch(_LANGUAGE, parts[-2]) else ""


def _page_name(note_id: str) -> str:
    """Return what a page is called in every edition. A folder's own page goes by the folder's name."""
    folder, _, name = note_id.lower().rpartition("/")
    stem = without_suffix(name).removesuffix(_language_suffix(name))
    last_folder = folder.rpartition("/")[2]
    return last_folder if stem in _FOLDER_PAGES and not _folder_mark(last_folder) else stem
