"""Where a link by a page's URL leads, such as `[see](/guide/dns/)` or `[see](../dns)`.

A site's URLs mostly follow its files, but its build adds pages too. So such a link is judged only if
it points into a folder that is there, and is broken only if no reading of it finds a page.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from kbcheck.files.paths import composed, is_within, join, name_of, parent, relative_to, resolve, upwards
from kbcheck.fleet.ids import is_note_name, without_suffix
from kbcheck.linting.lookups.file_links import LinkedFiles, relative_link
from kbcheck.linting.rule import FleetView

_INDEX_PAGES = ("index", "_index", "readme")
_STATIC_FOLDERS = ("static", "public")
_URL_FIELDS = ("slug", "id", "url", "permalink", "path")
_LANGUAGE = r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?"
_ORDER_OR_DATE = r"^(?:_|\d+[-_.]+)+"


def is_url(written: str) -> bool:
    return written.startswith("/") or not is_note_name(written)


def is_built(path: str, built: Sequence[str]) -> bool:
    return any(is_within(without_suffix(path), without_suffix(place)) for place in built)


def page_of(path: str) -> str:
    """`guide/dns` for `guide/dns.md` and for `guide/dns/index.md`."""
    page = without_suffix(path)
    return parent(page) if _spelling(name_of(page)).partition(".")[0] in _INDEX_PAGES else page


def url_names(name: str) -> tuple[str, str]:
    """What a file or a folder is called in a URL: as it stands, and without its number, date or language."""
    plain = _spelling(name)
    return plain, re.sub(rf"{_ORDER_OR_DATE}|\.{_LANGUAGE}$", "", plain)


@lru_cache(maxsize=4096)
def _spelling(name: str) -> str:
    return "-".join(without_suffix(composed(name)).lower().removesuffix(".html").split())


class PageUrls:
    def __init__(self, fleet_view: FleetView) -> None:
        self._fleet = fleet_view.fleet
        self._files = fleet_view.shared(LinkedFiles)
        self._folders: dict[str, dict[str, list[str]]] = {}

    def resolve(self, path: str, written: str) -> str | None:
        """The file or folder that a link in the file at `path` leads to."""
        for folder, rest in _readings(path, written):
            if found := self._at(page_of(resolve(folder, rest))):
                return found[0]
        name = _spelling(name_of(page_of(written)))
        # Hugo's `ref`, Jekyll's `post_url` and wikis find a page by its name, wherever it is.
        is_a_name = "/" not in written or re.match(r"\d{4}-\d\d-\d\d-", name)
        return (self._by_name.get(name) if is_a_name else None) or self._by_declared_name.get(name)

    def missing_page(self, source: str, written: str, built: Sequence[str] = ()) -> str | None:
        """If a link in the note `source` is broken: where its page would be, without the extension."""
        path = self._fleet.paths[source]
        page = None if written.startswith(("@", "~", "$", "\\")) else self._expected_page(path, written)
        # A link that finds no file has every note read for the URL that it gives itself, so that comes last.
        if page is None or is_built(page, built) or self.resolve(path, written) is not None:
            return None
        return None if any(self._files.may_be_unseen(page + end) for end in (".md", ".mdx")) else page

    def _expected_page(self, path: str, written: str) -> str | None:
        for folder, rest in _readings(path, written):
            is_top_level = written.startswith("/") and "/" not in rest and not is_note_name(rest)
            place = without_suffix(resolve(folder, rest))
            if not is_top_level:  # where sites put `/tags/`, `/search/` and the like
                for found in filter(self._fleet.snapshot.has_directory, self._at(parent(place))):
                    return join(found, name_of(place))
        return None

    def _at(self, place: str) -> list[str]:
        """Files before folders."""
        found = [""]
        for part in place.split("/") if place else ():
            found = [child for folder in found for child in self._children(folder).get(_spelling(part), ())]
        return found

    def _children(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            children = self._folders[folder] = {}
            if self._fleet.snapshot.has_directory(folder):
                for name in (
                    name for names in self._fleet.snapshot.listing(folder) for name in sorted(names)
                ):
                    for spelling in set(url_names(name)):
                        children.setdefault(spelling, []).append(join(folder, name))
        return self._folders[folder]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {
            name: path for path in self._fleet.paths.values() for name in url_names(name_of(page_of(path)))
        }

    @cached_property
    def _by_declared_name(self) -> dict[str, str]:
        """By the last part of each URL that a page gives itself. Generators differ on the rest."""
        found = {}
        for note_id, path in self._fleet.paths.items():
            note = self._fleet.note(note_id)
            declared = [field.value for field in note.fields if field.name.lower() in _URL_FIELDS]
            for url in (*declared, *note.aliases):
                found[_spelling(name_of(url.rstrip("/")))] = path
        return found


def _readings(path: str, written: str) -> Iterator[tuple[str, str]]:
    """Each folder that a link in the file at `path` may start from, with the rest of the link."""
    folder = parent(path)
    if not written.startswith("/"):
        yield folder, written
        yield without_suffix(path), written  # `guide/dns.md` is served as `guide/dns/`
        if not written.startswith("."):
            yield from ((above, written) for above in upwards(parent(folder)))
        return
    # A page that is not translated yet falls back to the original.
    for rest in dict.fromkeys((written[1:], re.sub(f"^{_LANGUAGE}/", "", written[1:]))):
        for above in upwards(folder):
            yield from ((join(above, static), rest) for static in ("", *_STATIC_FOLDERS))


def url_spellings(written: str, before: tuple[str, str], after: tuple[str, str]) -> Iterator[str]:
    """Ways to write a link after a move. `before` and `after` hold the linking file and the linked one."""
    old, new, path = page_of(before[1]), page_of(after[1]), after[0]
    for folder, rest in _readings(before[0], written):
        url = page_of(resolve(folder, rest))
        if not _is_url_of(url, old):
            continue
        if written.startswith("/"):
            opening, text = (
                written.removesuffix(rest),
                relative_to(new, folder) if is_within(new, folder) else "",
            )
        else:
            start = without_suffix(path) if folder == without_suffix(before[0]) else parent(path)
            opening, text = "", relative_link(new, start, written.startswith("./"))
        # A site that left the old path's numbers and capitals out of its URL does so with the new one.
        text = text if url == old else "/".join(url_names(part)[1] for part in text.split("/"))
        yield opening + text + written.removeprefix(without_suffix(written))
    if "/" not in written:
        yield name_of(new)


def _is_url_of(url: str, page: str) -> bool:
    parts, names = url.split("/"), page.split("/")
    return len(parts) == len(names) and all(
        _spelling(part) in url_names(name) for part, name in zip(parts, names, strict=True)
    )
