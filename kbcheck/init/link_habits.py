"""Whether a site's URLs follow its files, so that links by URL can be checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.files.paths import is_within, parent, upwards
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import without_suffix
from kbcheck.linting.lookups.file_links import LinkedFiles
from kbcheck.linting.lookups.page_urls import PageUrls, is_url
from kbcheck.linting.rule import FleetView

_MOST_BUILT = 12  # with more pages than these that have no file, the URLs follow something else


class LinkHabits(NamedTuple):
    has_urls: bool = False
    built: tuple[str, ...] = ()  # pages and folders that are linked to and have no file


def link_habits(fleets: Sequence[Fleet]) -> LinkHabits:
    found: set[str] = set()
    missing: Counter[str] = Counter()  # of the notes that link to each
    missing_files: Counter[str] = Counter()  # the same, for links by relative path
    for fleet in fleets:
        view = FleetView(fleet)
        urls, files = PageUrls(view), view.shared(LinkedFiles)
        for note_id, path in fleet.paths.items():
            for written in {link.path for link in fleet.note(note_id).file_links}:
                if not is_url(written):
                    if files.is_broken(note_id, written):
                        missing_files[without_suffix(files.from_folder(note_id, written))] += 1
                elif page := urls.resolve(path, written):
                    found.update([page] if fleet.is_note(page) or fleet.snapshot.has_directory(page) else [])
                elif page := urls.missing_page(note_id, written):
                    missing[page] += 1
    # A folder where most linked pages have no file is one that the build fills.
    have = Counter(folder for page in found for folder in upwards(page))
    lack = Counter(map(parent, missing))
    folders = {folder for folder, count in lack.items() if count > max(have[folder], 1)}
    # A page that only one note misses is more likely a mistake, which the lint should report.
    places = folders | {page for page, count in (missing + missing_files).items() if count > 1}
    built = [place for place in places if not any(is_within(parent(place), one) for one in folders)]
    if len(found) <= len(missing) or len(built) > _MOST_BUILT:
        return LinkHabits()
    return LinkHabits(True, tuple(sorted(built)))
