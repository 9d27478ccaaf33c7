"""A repository's working tree. What a sparse checkout leaves off the disk is read from the index."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property, partial

from kbcheck.files.attributes import attributes_on_disk, may_convert
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.git import Repository, split_records
from kbcheck.files.paths import join, name_of, parent, upwards
from kbcheck.files.snapshot import Listing
from kbcheck.files.versioned import GitSnapshot, staged_snapshot
from kbcheck.limits import MAX_FILE_BYTES

_SKIPPED = "S "  # how `ls-files -t` marks a file that is not meant to be on disk


class WorkingTree(DiskSnapshot):
    def __init__(
        self, repository: Repository, ignored: Collection[str] | None = None, named: Collection[str] = ()
    ) -> None:
        super().__init__(repository.root, repository.stamps, ignored, named)
        self._repository = repository
        self._merged: dict[str, Listing] = {}

    def listing(self, directory: str) -> Listing:
        on_disk = super().listing(directory)
        if self._skipped is None:
            return on_disk
        if directory not in self._merged:
            files, directories = self._skipped.listing(directory)
            self._merged[directory] = Listing({*on_disk.files, *files}, {*on_disk.directories, *directories})
        return self._merged[directory]

    def has_directory(self, path: str) -> bool:
        return super().has_directory(path) or (
            self._skipped is not None and self._skipped.has_directory(path)
        )

    def is_unversioned(self, directory: str) -> bool:
        is_skipped = self._skipped is not None and self._skipped.is_unversioned(directory)
        return is_skipped or super().is_unversioned(directory)

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        if self._skipped is None:
            return super().content_ids(directory, names)
        away = [name for name in names if self._is_off_disk(join(directory, name))]
        ids = dict(zip(away, self._skipped.content_ids(directory, away), strict=True))
        here = iter(super().content_ids(directory, [name for name in names if name not in ids]))
        return [ids.get(name) or next(here) for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if self._skipped is not None and self._is_off_disk(path):
            return self._skipped.read(path, limit)
        return super().read(path, limit)

    def filter_of(self, path: str) -> str | None:
        if self._skipped is not None and self._is_off_disk(path):
            return self._skipped.filter_of(path)
        repository = self._repository
        if path.startswith("../") or os.path.isabs(path):
            return None
        if not may_convert(repository, attributes_on_disk(repository, upwards(parent(path))).values()):
            return None
        from kbcheck.files.conversions import Conversions

        conversions = repository.once("conversions on disk", lambda: Conversions(repository))
        conversions.look_up(join(parent(path), name) for name in self.listing(parent(path)).files)
        return conversions.filter_of(path)

    def _is_off_disk(self, path: str) -> bool:
        is_skipped = self._skipped is not None and self._skipped.has(path)
        return is_skipped and name_of(path) not in super().listing(parent(path)).files

    @cached_property
    def _skipped(self) -> GitSnapshot | None:
        repository = self._repository
        if not os.path.exists(os.path.join(repository.directory, "info", "sparse-checkout")):
            return None
        records = split_records(repository.run("ls-files", "-t", "--stage", "-z"))
        skipped = [record.removeprefix(_SKIPPED) for record in records if record.startswith(_SKIPPED)]
        if not skipped:
            return None
        return GitSnapshot(
            repository, skipped, slice(len("100644 "), -len(" 0")), partial(staged_snapshot, repository)
        )
