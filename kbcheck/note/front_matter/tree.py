"""Front matter as it is written, whatever its syntax. Offsets are in the text between its fences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Scalar(NamedTuple):
    value: str
    style: str  # empty if plain, else one of ' " | > or TOML's three single quotes
    start: int  # before any anchor, tag or quote
    end: int


class WrittenField(NamedTuple):
    name: Scalar
    scalar: Scalar | None = None  # None for a list, a mapping or nothing at all
    items: tuple[Scalar, ...] = ()  # of a list, and of the lists in it
    children: tuple[WrittenField, ...] = ()  # of a mapping
    listed: tuple[WrittenField, ...] = ()  # the fields of the mappings in a list


class FrontMatterError(ValueError):
    def __init__(self, reason: str, offset: int, is_past_limit: bool = False) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset
        self.is_past_limit = is_past_limit


def list_field(name: Scalar, members: list[WrittenField]) -> WrittenField:
    """The field whose value is a list of these members' values."""
    items = [item for member in members for item in (member.scalar, *member.items) if item]
    listed = [child for member in members for child in member.children]
    return WrittenField(name, items=tuple(items), listed=tuple(listed))


def by_dotted_name(fields: Iterable[WrittenField], prefix: str = "") -> Iterator[tuple[str, WrittenField]]:
    """Every field, each before those nested in it."""
    for field in fields:
        yield prefix + field.name.value, field
        if field.children:
            yield from by_dotted_name(field.children, f"{prefix}{field.name.value}.")
