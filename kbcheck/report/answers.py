"""Answers, passages, claims, the miss log and new gold rows, for a person."""

from collections.abc import Iterator, Sequence

from kbcheck.ask.lookup import IndexCounts
from kbcheck.ask.missed import Backlog, LikelyNote, LoggedQuestion, Nearby, Review, Reviewed
from kbcheck.ask.results import Answer, Passage, Proposal, Quote, Result, Term
from kbcheck.fleet.gold_editing import AddedRow
from kbcheck.report.model import first_few
from kbcheck.report.terminal import Line, plural
from kbcheck.search.base import KEYWORD
from kbcheck.search.keyword_index import Routing
from kbcheck.search.terms import HIT

_VERDICT_STYLES = {"hit": "bold green", "guess": "bold yellow", "nothing": "bold red"}
_INDENT = " " * 4
_ONLY_STOPWORDS = "the question has only stopwords and single characters"
_WITHOUT_KEYS = (
    "To search the text, add `--method bm25`, or put `search: bm25` in .kbcheck.yaml.",
    "To give the notes keys instead, run `kbcheck --fix-suggest`.",
)


def answer_lines(answer: Answer, explain: bool, base: str | None) -> Iterator[Line]:
    yield _row("verdict", (answer.verdict, _VERDICT_STYLES[answer.verdict]), f": {_grounds(answer, base)}")
    if answer.served and answer.keyword_top not in [result.note_id for result in answer.results[:1]]:
        search = "keywords" if answer.search == KEYWORD else answer.search
        yield _row("top", f"{answer.keyword_top}, by {search}; the verdict is about this note")
    if answer.served or answer.classification:
        yield _row("owner", (answer.owner or "none", "bold"), _chosen_by(answer))
    if (choice := answer.classification) and choice.status == "answered":
        said = {"subject": choice.subject, "coverage": choice.coverage, "reason": choice.reason}
        yield from (_row(label, value) for label, value in said.items() if value)
    yield _row("methods", ", ".join(answer.methods))
    if explain:
        yield _row("words", " ".join(answer.words) or "none")
    if answer.search == KEYWORD and not answer.entries:
        yield from ("", *_WITHOUT_KEYS)
    if answer.suggestions:
        yield from ("", "Keys spelt like your words (spelling, not meaning):")
        yield from (f"{_INDENT}{key}" for key in answer.suggestions)
    if answer.results and not answer.served:
        yield from ("", "Leads only. If one is the answer, it needs a key for this question:")
    for rank, result in enumerate(answer.results, 1):
        yield ""
        yield from _result_lines(rank, result, answer.method, explain)
    if answer.loss and answer.loss.recorded:
        yield from ("", [("Logged as a miss; see `kbcheck misses`.", "dim")])


def passage_lines(passage: Passage) -> Iterator[Line]:
    yield [_INDENT, (f"[{passage.handle}]", "cyan"), f" {passage.heading_path}".rstrip()]
    yield [_INDENT, (f"  {passage.excerpt}", "dim")]


def _row(label: str, *pieces: str | tuple[str, str]) -> Line:
    return [(f"{label:<9}", "dim"), *pieces]


def _grounds(answer: Answer, base: str | None) -> str:
    if answer.search != KEYWORD:
        if answer.served:
            return f"score {answer.score:.2f}, margin {answer.margin:.2f}; any match is a hit in this search"
        return "no passage has any of its words" if answer.words else _ONLY_STOPWORDS
    if answer.served:
        grounds = f"score {answer.score:.2f}, floor {answer.floor:.2f}, margin {answer.margin:.2f}"
        is_alone = answer.verdict == "guess" and answer.score >= answer.floor
        return f"{grounds}; a fleet of one entry has no hits" if is_alone else grounds
    if not answer.entries:
        return "no note has keys, and the search reads only keys"
    if not answer.words:
        return _ONLY_STOPWORDS
    if base is not None:
        return f"no key of {base} matched" + ("" if answer.loss else "; another base has one")
    return f"no key matched, in a fleet of {plural(answer.entries, 'entry', 'entries')}"


def _chosen_by(answer: Answer) -> str:
    classification = answer.classification
    if classification is None:
        return ""
    if classification.status == "not-configured":
        return ", by keywords: fleet.txt names no classifier"
    if classification.status == "failed":
        return f", by keywords: the classifier failed: {classification.problem}"
    return ", by the classifier" + (f": {classification.problem}" if classification.problem else "")


def _result_lines(rank: int, result: Result, method: str, explain: bool) -> Iterator[Line]:
    score = f"{result.score:.2f}" if method == "keyword" else f"{result.score:.4f}  ({', '.join(result.why)})"
    is_short = result.memory == "short"
    yield [f"{rank:>2}. ", (result.note_id, "bold"), f"  {score}", "  short memory" if is_short else ""]
    if about := result.purpose or result.title:
        yield f"{_INDENT}{about}"
    if explain and result.terms:
        yield from (f"{_INDENT}{term.points:8.2f}  {term.term}: {_working(term)}" for term in result.terms)
        yield [_INDENT, (f"{result.keyword_score:8.2f}  keyword score", "bold")]
    elif result.matched:
        yield f"{_INDENT}matched: {', '.join(result.matched)}"
    for passage in result.passages:
        yield from passage_lines(passage)


def _working(term: Term) -> str:
    repeats = f" x {term.times} times" if term.times > 1 else ""
    return f"idf {term.idf:.3f} x weight {term.weight} ({' + '.join(term.fields)}){repeats}"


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
        "; ".join(f"{way} {', '.join(words)}" for way, words in ways.items() if words) or "its text matches"
    )


_LISTED_NOTES = 10


def counts_lines(counts: IndexCounts) -> Iterator[Line]:
    yield [(counts.root, "bold"), f": {plural(counts.bases, 'base')}, {plural(counts.agents, 'agent')}"]
    yield f"  {plural(counts.entries, 'entry', 'entries')}, floor {counts.floor:.2f}"
    yield f"  {plural(counts.chunks, 'passage')}, {plural(counts.aliases, 'alias', 'aliases')}"
    yield f"  {len(counts.exempt):,} exempt from having keys"
    unreached = ", which no question is routed to:" if counts.keyless else ""
    yield f"  {len(counts.keyless):,} keyless{unreached}"
    yield from (f"    {line}" for line in first_few(counts.keyless, _LISTED_NOTES, "`kbcheck --select E02`"))


CHOICES = (
    "Type the number or the path of the note that answers it, or `-` if no note should. "
    "`r` rewords it, Enter skips it and `q` quits."
)
PRIVACY = (
    "People really asked these, and the gold file is committed: reword any that holds something private."
)

_LISTED_QUESTIONS = 20


def likely_lines(likely: Sequence[LikelyNote]) -> Iterator[Line]:
    if not likely:
        yield "  No note shares a word with this question."
    for number, (note_id, title, found_by) in enumerate(likely, 1):
        ways = f"  (by {' and '.join(found_by)})"
        yield [f"  {number}  ", (note_id, "bold"), f"  {title}".rstrip(), (ways, "dim")]


def added_lines(row: AddedRow, today: Routing, search: str) -> Iterator[Line]:
    outcome = ("Added to ", "green") if row.is_new else "Already in "
    yield [outcome, f"{row.path}:{row.line}: {row.question} -> {'|'.join(row.answers) or '-'}"]
    yield f"  {_fate(row.answers, today, search)}"


def question_lines(logged: LoggedQuestion, number: int, total: int) -> Iterator[Line]:
    yield ""
    yield [(f"[{number}/{total}] ", "dim"), (logged.question, "bold")]
    yield [(f"  {_history(logged)}", "dim")]


def answered_lines(answered: Sequence[LoggedQuestion]) -> Iterator[Line]:
    yield f"{plural(len(answered), 'logged miss finds', 'logged misses find')} a note today:"
    yield from _listing([f"{miss.question} -> {miss.answer}" for miss in answered])


def backlog_lines(backlog: Backlog, shows_questions: bool) -> Iterator[Line]:
    """Yield what waits for review, for a run in which nobody can be asked."""
    yield f"{plural(len(backlog.waiting), 'logged question waits', 'logged questions wait')} for review."
    if shows_questions:
        yield from _listing([f"{miss.question}  ({_history(miss)})" for miss in backlog.waiting])
    if backlog.waiting:
        yield "Nothing was added. Run this in a terminal, or add one with `kbcheck gold add QUESTION NOTE`."
    if backlog.answered:
        count = plural(len(backlog.answered), "logged miss finds", "logged misses find")
        yield f"{count} a note today; --drop-answered takes such misses out of the log."


def dropped_line(count: int) -> str:
    return f"Dropped {plural(count, 'question')} from the miss log."


def review_summary(added: int, left: int) -> str:
    return f"Added {plural(added, 'row')}; {plural(left, 'question is', 'questions are')} left to review."


def _fate(answers: Sequence[str], today: Routing, search: str) -> str:
    is_hit = today.verdict == HIT
    if search != KEYWORD and not answers:
        return f"`{search}` has no floor to decline a question by, so the gate does not judge this row."
    if search != KEYWORD and today.top not in answers:
        return f"Today it finds {today.top or 'no note'}. Use the question's words in the note to mend that."
    if not answers:
        if is_hit:
            return f"Today {today.top} answers it with confidence; look for a key there that is too broad."
        return "Today no note answers it with confidence, and the gate will keep it so."
    if today.top in answers and is_hit:
        return "Today it finds that note, and the gate will keep it so."
    today_finds = "that note, but only as a guess" if today.top in answers else today.top or "no note"
    return f"Today it finds {today_finds}. `kbcheck --fix-suggest` looks for keys that would mend that."


def _history(logged: LoggedQuestion) -> str:
    parts = [f"asked {plural(logged.times, 'time')}, last on {logged.last}"]
    if logged.misroute:
        parts.append(f"went to {logged.misroute.chosen} and belongs to {logged.misroute.owner or 'no agent'}")
    else:
        parts.append("found nothing")
    return "; ".join([*parts, f"today it finds {logged.answer}"] if logged.answer else parts)


def _listing(questions: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in first_few(questions, _LISTED_QUESTIONS)]
