"""How a long job tells whoever is watching how far it has come, without printing anything itself."""

from collections.abc import Collection, Iterable
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Track(Protocol):
    def __call__(self, items: Collection[_T], doing: str) -> Iterable[_T]: ...


def untracked(items: Collection[_T], doing: str) -> Iterable[_T]:
    return items
