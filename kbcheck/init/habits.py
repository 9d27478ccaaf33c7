"""What a site's or a vault's pages have in common, so that a new page written like them passes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from kbcheck.files.paths import name_of, parent
from kbcheck.linting.registry import rules_named
from kbcheck.note.model import DEAD, SEARCH_FOR, Note

ENOUGH_PAGES = 10  # fewer show no habit
ALIASES = "aliases"
KEY_SOURCES = (
    SEARCH_FOR,
    "keywords",
    ALIASES,
    "tags",
    *(
        f"{table}.{name}"
        for table in ("taxonomies", "params", "extra", "seo")
        for name in ("keywords", "tags")
    ),
)

_RARE = 0.05  # what so small a share of the pages does is an exception, and no habit
_WORTHWHILE = 0.1  # a further source must give keys to this many more pages, as a share of those with keys
_LINKING = 0.3
_MOST_KEYLESS_PLACES = 5
_SECTION_PAGE = r"(?i)_?index\."

Pages = Mapping[str, Note]  # by path, read with all of KEY_SOURCES


class KeyHabits(NamedTuple):
    needs_keys: bool
    keyless_folders: tuple[str, ...] = ()  # where keys are not needed all the same
    keyless_names: tuple[str, ...] = ()  # likewise, as patterns of file names
    minimum: int = 0  # of working keys; 0 where there is none to hold pages to
    usual: int = 0


def links_like_a_vault(pages: Pages) -> bool:
    """A vault's own folder is often not committed, but its notes link to one another."""
    return sum(bool(note.links) for note in pages.values()) > _LINKING * len(pages)


def aliases_are_redirects(pages: Pages) -> bool:
    aliases = [key.text for note in pages.values() for key in note.keys if key.source == ALIASES]
    urls = [text for text in aliases if " " not in text and ("/" in text or text.endswith(".html"))]
    return len(urls) > len(aliases) / 2


def key_sources(pages: Pages, native: Sequence[str], has_redirects: bool, is_vault: bool) -> tuple[str, ...]:
    """Those in use. `native` ones are added for a vault, and for a tree that has no habit yet."""
    holders: dict[str, set[str]] = {source: set() for source in KEY_SOURCES}
    for path, note in pages.items():
        for key in note.keys:
            holders[key.source].add(path)
    if has_redirects:
        del holders[ALIASES]
    chosen: list[str] = []
    covered: set[str] = set()
    for source, paths in sorted(holders.items(), key=lambda item: -len(item[1])):
        # Keywords are written for search, so even a few count.
        is_worthwhile = source == "keywords" or len(paths - covered) >= _WORTHWHILE * len(covered)
        if paths and (is_vault or is_worthwhile):
            chosen.append(source)
            covered |= paths
    if is_vault or len(covered) <= _RARE * len(pages):
        chosen += native
    return tuple(source for source in KEY_SOURCES if source in chosen)


def key_habits(pages: Pages, sources: Collection[str]) -> KeyHabits:
    """`pages` are those that the rules about keys would apply to."""
    counts = {
        path: len({key.term for key in note.keys if key.source in sources and key.kind != DEAD})
        for path, note in pages.items()
    }
    sections = {path for path in counts if re.match(_SECTION_PAGE, name_of(path))}
    names = sorted({name_of(path).partition(".")[0] + ".*" for path in sections if not counts[path]})
    rest = {path: count for path, count in counts.items() if not (names and path in sections)}
    folders = _keyless_folders(rest)
    rest = {path: count for path, count in rest.items() if parent(path) not in folders}
    keyed = sorted(filter(None, rest.values()))
    is_habit = len(keyed) > len(counts) / 2 and len(keyed) >= (1 - _RARE) * len(rest)
    if not is_habit or len(folders) > _MOST_KEYLESS_PLACES:
        return KeyHabits(needs_keys=False)
    usual = median_low(keyed)
    (thin_line,) = rules_named("W06")
    minimum = min(thin_line.options["minimum"], usual // 2, keyed[int(_RARE * len(keyed))])
    minimum = minimum if minimum > 1 and len(keyed) >= ENOUGH_PAGES else 0
    return KeyHabits(True, tuple(folders), tuple(names), minimum, usual)


def _keyless_folders(counts: Mapping[str, int]) -> list[str]:
    """Those where most pages go without keys."""
    every = Counter(map(parent, counts))
    keyless = Counter(parent(path) for path, count in counts.items() if not count)
    return sorted(folder for folder, count in keyless.items() if count > every[folder] / 2)
