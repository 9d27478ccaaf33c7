"""What `kbcheck index` found."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.index.counts import IndexCounts
from kbcheck.report.terminal import Line, plural

_LISTED = 10


def census_lines(census: IndexCounts) -> Iterator[Line]:
    yield [(census.root, "bold"), f": {plural(census.bases, 'base')}, {plural(census.agents, 'agent')}"]
    yield f"  {plural(census.entries, 'entry', 'entries')}, floor {census.floor:.2f}"
    yield f"  {plural(census.chunks, 'passage')}, {plural(census.aliases, 'alias', 'aliases')}"
    yield f"  {len(census.exempt):,} exempt from having keys"
    yield f"  {len(census.keyless):,} keyless" + (
        ", which no question is routed to:" if census.keyless else ""
    )
    yield from (f"    {note_id}" for note_id in census.keyless[:_LISTED])
    if len(census.keyless) > _LISTED:
        yield f"    and {len(census.keyless) - _LISTED:,} more; `kbcheck --select E02` lists them all"
