"""A quoted passage, a weighed claim and the miss log, for a person."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.memory.losses import Nearby, Review, Reviewed
from kbcheck.memory.results import Proposal, Quote
from kbcheck.report.answer_text import passage_lines
from kbcheck.report.terminal import Line, plural

_ADVICE = {
    "NOOP": "The fleet seems to say this already.",
    "UPDATE": "Edit that passage if this is the same fact with a new value.",
    "ADD": "It looks new.",
}
_TAB_WIDTH = 4


def quote_lines(quote: Quote) -> Iterator[Line]:
    if quote.handle is not None:
        where = f"  {quote.heading_path}".rstrip()
        yield [(f"[{quote.handle}] ", "cyan"), (quote.note_id, "bold"), where]
        yield ""
    yield from quote.text.removesuffix("\n").expandtabs(_TAB_WIDTH).split("\n")


def proposal_lines(proposal: Proposal) -> Iterator[Line]:
    yield [(proposal.action, "bold"), f": {proposal.reason}"]
    yield f"{_ADVICE[proposal.action]} This compares words, not meaning, and nothing was written."
    for overlap in proposal.evidence:
        yield ""
        yield [f"{overlap.share:.2f}  ", (overlap.passage.note_id, "bold")]
        yield from passage_lines(overlap.passage)
        if overlap.missing:
            yield f"    not there: {', '.join(overlap.missing)}"


def review_lines(review: Review) -> Iterator[Line]:
    if not review.total:
        yield f"No question is logged in {review.log}"
        return
    for reviewed in review.misses:
        yield from _miss_lines(reviewed)
    answered = sum(reviewed.is_answered for reviewed in review.misses)
    shown = "" if len(review.misses) == review.total else f"{len(review.misses):,} of "
    yield from ("", f"{shown}{plural(review.total, 'question')} in {review.log}; {answered:,} now answered")
    yield "Give the right note a key or an alias for each, then delete its line from the log."


def _miss_lines(reviewed: Reviewed) -> Iterator[Line]:
    miss, routing, is_answered, nearest = reviewed
    yield [f"{miss.times:>4}  ", (miss.question, "bold"), (f"  (last {miss.last})", "dim")]
    if is_answered:
        yield ["      ", ("now answered", "green"), f" by {routing.top} ({routing.verdict})"]
    elif not nearest:
        yield "      no note comes near"
    yield from (f"      near {near.note_id}: {_nearness(near)}" for near in nearest)


def _nearness(near: Nearby) -> str:
    ways = {"its text has": near.words, "keys spelt alike:": near.keys}
    return (
        "; ".join(f"{way} {', '.join(found)}" for way, found in ways.items() if found) or "its text matches"
    )
