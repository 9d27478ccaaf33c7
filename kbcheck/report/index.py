"""What `kbcheck index` found."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.index.counts import IndexCounts
from kbcheck.report.terminal import Line, plural

_LISTED = 10


def counts_lines(counts: IndexCounts) -> Iterator[Line]:
    yield [(counts.root, "bold"), f": {plural(counts.bases, 'base')}, {plural(counts.agents, 'agent')}"]
    yield f"  {plural(counts.entries, 'entry', 'entries')}, floor {counts.floor:.2f}"
    yield f"  {plural(counts.chunks, 'passage')}, {plural(counts.aliases, 'alias', 'aliases')}"
    yield f"  {len(counts.exempt):,} exempt from having keys"
    yield f"  {len(counts.keyless):,} keyless" + (
        ", which no question is routed to:" if counts.keyless else ""
    )
    yield from (f"    {note_id}" for note_id in counts.keyless[:_LISTED])
    if len(counts.keyless) > _LISTED:
        yield f"    and {len(counts.keyless) - _LISTED:,} more; `kbcheck --select E02` lists them all"
