"""The fleets that the open files lie in, each kept open with those files laid over it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import TypeVar

from kbcheck.drafts.draft import Draft
from kbcheck.drafts.markers import closest_existing, fleets_of_file, may_be_ours
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.git import Repository, find_repository_root
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.gating.acceptance import record_paths
from kbcheck.gold.rows import find_gold_paths
from kbcheck.linting.targets import Source
from kbcheck.lsp.document import OpenDocument
from kbcheck.memory.view import LiveFleet, Place, View
from kbcheck.scorers.models import Models

_T = TypeVar("_T")


class OpenFleets:
    """For one thread. Methods raise KbcheckError where a fleet cannot be read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._roots: dict[str, str | None] = {}  # by a file's path
        self._fleets: dict[str, LiveFleet] = {}
        self._histories: dict[str, object] = {}

    def use(
        self, document: OpenDocument, others: Collection[OpenDocument], job: Callable[[Draft, str], _T]
    ) -> _T | None:
        """`job(draft, the document's path in it)`; None for a file that is in no fleet."""
        root = self._root_of(document.path)
        if root is None:
            return None
        if root not in self._fleets:
            source = self._source
            self._histories[root] = _history(root)
            place = Place(root, True, source.include_private, source.use_cache, source.config, Models())
            self._fleets[root] = LiveFleet(place)

        def run(view: View) -> _T:
            return job(
                view.shared(_Drafts).of([*others, document]), view.fleet.workspace.relative(document.path)
            )

        return self._fleets[root].use(run)

    def notice_commits(self) -> None:
        """A view notices changes to its own files, but not to what the gate compares them with."""
        for root, fleet in self._fleets.items():
            if (history := _history(root)) != self._histories[root]:
                self._histories[root] = history
                fleet.close()

    def forget_places(self, open_paths: Collection[str] = ()) -> None:
        """Look for each file's fleet anew, and close the fleets that hold none of these files."""
        wanted = {self._roots.get(path) for path in open_paths}
        self._roots.clear()
        for root in self._fleets.keys() - wanted:
            self._fleets.pop(root).close()
            del self._histories[root]

    def _root_of(self, path: str) -> str | None:
        if not may_be_ours(path):
            return None
        if path not in self._roots:
            with self._source.open_workspace(closest_existing(path)) as workspace:
                fleets = fleets_of_file(workspace, workspace.relative(path))
                self._roots[path] = workspace.absolute(fleets[0].root) if fleets else None
        return self._roots[path]


def _history(root: str) -> object:
    top = find_repository_root(root)
    return top and (Repository(top).resolve_commit("HEAD"), record_paths(DiskSnapshot(top)))


class _Drafts:
    """Keeps the last draft, so that what was worked out for it serves until a text changes."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._last: Draft | None = None
        self._paths: dict[str, str | None] = {}

    def of(self, documents: Collection[OpenDocument]) -> Draft:
        texts = {path: one.data for one in documents if (path := self._path_in_fleet(one.path)) is not None}
        if self._last is None or self._last.texts != texts:
            self._last = Draft(self._view, texts)
        return self._last

    def _path_in_fleet(self, full: str) -> str | None:
        """None for settings, which count once they are saved, and for what git ignores."""
        if full not in self._paths:
            fleet = self._view.fleet
            path = fleet.workspace.relative(full)
            if fleet.is_note(path) or os.path.basename(full) == ALIAS_FILE:
                is_read = fleet.base_holding(path) is not None
            else:
                is_read = path in find_gold_paths(fleet.patched({path: b""}))
            is_there = fleet.snapshot.has(path) or not os.path.lexists(full)
            self._paths[full] = path if is_read and is_there else None
        return self._paths[full]
