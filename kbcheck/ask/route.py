"""Answer a question with a reading list."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from kbcheck.ask.lookup import base_named, handle_of
from kbcheck.ask.results import Answer, Contender, Passage, Result, Term
from kbcheck.ask.session import Session
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, first_folder
from kbcheck.note.model import PHRASE
from kbcheck.note.passages import WINDOW, Chunk
from kbcheck.note.words import words
from kbcheck.search.base import FUSED, KEYWORD, Match, Query, Ranking, Search
from kbcheck.search.keyword_index import Words, explain, fold_agents
from kbcheck.search.methods import TEXT, agreement_of
from kbcheck.search.models import MethodUnavailableError
from kbcheck.search.similar_keys import MOST_NEIGHBOURS, SimilarKey
from kbcheck.search.terms import HIT, NOTHING
from kbcheck.search.text import SNIPPET_TOKENS, excerpt, front_matter_value, passages_in, titled_passages_in

_SHORT_MEMORY_FOLDER = "inbox"
_BY_KEYWORD = "keywords"


class Asking(NamedTuple):
    question: str
    top: int
    base: str | None
    method: str | None  # that ranks the reading list; None lists what the fleet's own search found


class _Reading(NamedTuple):
    """A reading list, before its notes are read."""

    method: str
    matches: Sequence[Match]
    ran: tuple[str, ...]  # every method that was used
    keyed: Collection[str] = ()  # the notes that are on the keyword list
    agreement: int | None = None
    notices: tuple[str, ...] = ()


def answer(session: Session, asking: Asking) -> Answer:
    """Return the verdict and owner by the fleet's own search, with the reading list that was asked for."""
    fleet, index, search = session.fleet, session.index, session.search
    query = Query(asking.question, base=None if asking.base is None else base_named(fleet, asking.base))
    asked, is_by_keys = index.expand(asking.question), search.name == KEYWORD
    # An agent's keyword score takes in its best note of each species, however low that ranks.
    ranking = search.rank(query, len(fleet.paths) if is_by_keys else asking.top)
    routing = ranking.routing
    contenders = _contenders(ranking.matches, fleet.agents, is_by_keys)
    reading = _read(session, query, asking, ranking)
    has_passages = asking.method is not None or not is_by_keys
    results = (
        _result(session, asked, reading, rank, has_passages) for rank in range(1, len(reading.matches) + 1)
    )
    neighbours = neighbours_of(session, asking.question, query.base) if routing.verdict == NOTHING else []
    return Answer(
        question=asking.question,
        words=asked,
        verdict=routing.verdict,
        keyword_top=routing.top,
        score=routing.score,
        margin=routing.margin,
        floor=ranking.floor,
        agreement=reading.agreement,
        owner=contenders[0].agent if contenders else None,
        contenders=contenders,
        classification=None,
        results=tuple(results),
        method=reading.method,
        methods=reading.ran,
        suggestions=tuple(neighbour.key for neighbour in neighbours),
        loss=None,
        entries=index.size,
        agents=len(fleet.agents),
        aliases=len(fleet.aliases),
        skipped=session.left_out,
        notices=(*fleet.workspace.notices, *reading.notices),
        search=search.name,
    )


def neighbours_of(session: Session, question: str, base: str | None = None) -> list[SimilarKey]:
    """Return the keys that are spelt like the question's words, where the fleet's search reads keys."""
    if not session.fleet.settings.reads_keys:
        return []
    keys = session.methods.similar_keys.of(words(question, session.fleet.stopwords), most=None)
    return [key for key in keys if base is None or base in map(base_of, key.note_ids)][:MOST_NEIGHBOURS]


def best_of_each_base(session: Session, asked: Words, passages: int) -> Iterator[tuple[Match, Chunk]]:
    """Yield the best so many passages of each base, with the bases taking turns."""
    tables = session.methods.text.index.tables_by_base().values()
    lists = [table.best(asked, passages)[:passages] for table in tables]
    for match in filter(None, chain(*zip_longest(*lists))):
        yield match, titled_passages_in(session.fleet, match.note)[match.passages[0]]


def _contenders(matches: Sequence[Match], agents: frozenset[str], is_by_keys: bool) -> tuple[Contender, ...]:
    if not is_by_keys:
        # Only keyword scores are summed over species. Elsewhere an agent is as good as its best note.
        bests: dict[str, Match] = {}
        for match in matches:
            bests.setdefault(base_of(match.note), match)
        matches = list(bests.values())
    folded = fold_agents(((match.note, match.score) for match in matches), agents)
    return tuple(Contender(**agent._asdict()) for agent in folded)


def _read(session: Session, query: Query, asking: Asking, ranking: Ranking) -> _Reading:
    """Return the list by the method that was asked for. `ranking` is that of the fleet's own search."""
    search, method = session.search, asking.method
    matches = ranking.matches[: asking.top]
    keyed = {match.note for match in matches} if session.fleet.settings.reads_keys else set()
    own = _Reading(search.name, matches, (search.name,), keyed, notices=_shortfall(session, search))
    if method is None:
        return own
    fallback = own
    if search.name == KEYWORD:
        fused = session.methods.fused(asking.top).entries(query, asking.top)
        keyed = {match.note for match in fused if match.ranks[0]}
        own = own._replace(ran=(KEYWORD, TEXT), keyed=keyed, agreement=agreement_of(fused))
        fallback = own._replace(method=FUSED, matches=fused[: asking.top], ran=(KEYWORD, TEXT, FUSED))
    if method in (own.method, fallback.method):
        return own if method == own.method else fallback
    try:
        chosen = session.methods.open(method, asking.top)
    except MethodUnavailableError as error:
        session.invalidate()  # so that the next question looks for the model again
        notice = f"`{method}` did not run, so the list is `{fallback.method}`: {error}"
        return fallback._replace(notices=(notice,))
    matches = chosen.rank(query, asking.top).matches
    own = own._replace(ran=tuple(dict.fromkeys((*own.ran, method))), notices=_shortfall(session, chosen))
    if not matches and ranking.routing.verdict == HIT:
        # The note that the verdict is about is better than an empty list.
        return own._replace(matches=own.matches[:1])
    return own._replace(method=method, matches=matches)


def _shortfall(session: Session, search: Search) -> tuple[str, ...]:
    if search.shortfall is None:
        return ()
    session.invalidate()  # so that the next question goes on embedding
    return (search.shortfall,)


def _result(session: Session, asked: Words, reading: _Reading, rank: int, has_passages: bool) -> Result:
    note_id, score, places, ranks = reading.matches[rank - 1]
    fleet = session.fleet
    note = fleet.note(note_id)
    if reading.method == FUSED:
        why = [f"{name} #{place}" for name, place in zip((_BY_KEYWORD, TEXT), ranks, strict=True) if place]
    else:
        why = [f"{_BY_KEYWORD if reading.method == KEYWORD else reading.method} #{rank}"]
        places = places[:1]
    is_keyed = note_id in reading.keyed or reading.method == KEYWORD
    terms = explain(session.index, asked, note_id) if is_keyed else []
    phrases = {term.term for term in terms if term.fields == (PHRASE,)}
    written = [key.text for key in note.keys if key.kind == PHRASE and key.term in phrases]
    return Result(
        note_id=note_id,
        title=note.title,
        purpose=note.purpose,
        score=score,
        keyword_score=sum((term.points for term in terms), 0.0),
        why=tuple(why),
        matched=tuple(dict.fromkeys([*written, *(term.term for term in terms if term.term not in phrases)])),
        terms=tuple(Term(**term._asdict()) for term in terms),
        memory="short" if first_folder(note_id) == _SHORT_MEMORY_FOLDER else "long",
        passages=passages_of(fleet, asked, note_id, places) if has_passages else (),
    )


def passages_of(fleet: Fleet, asked: Words, note_id: str, places: Sequence[int]) -> tuple[Passage, ...]:
    """Return the passages at these places or, with none, the one that has most of the question's words."""
    note, chunks = fleet.note(note_id), passages_in(fleet, note_id)
    if not chunks:
        # Its header is all that it has, and `show` takes its id.
        header = "\n".join(fleet.lines(fleet.paths[note_id])[note.front_matter_end :]).strip()
        return (_passage(fleet, (), note_id, Chunk(note.title, header[:WINDOW]), handle=note_id),)

    def worth(chunk: Chunk) -> tuple[bool, int]:
        says_more_than_purpose = not note.purpose or not chunk.text.endswith(note.purpose)
        return says_more_than_purpose, len(set(words(" ".join(chunk))).intersection(asked))

    chosen = [chunks[at] for at in places] or [max(chunks, key=worth)]
    return tuple(_passage(fleet, asked, note_id, chunk, handle_of(note_id, chunk)) for chunk in chosen)


def _passage(fleet: Fleet, asked: Words, note_id: str, chunk: Chunk, handle: str) -> Passage:
    note = fleet.note(note_id)
    return Passage(
        handle=handle,
        note_id=note_id,
        heading_path=chunk.heading_path,
        text=chunk.text,
        excerpt=excerpt(chunk, asked) or _opening(chunk.text),
        provenance=front_matter_value(note, "provenance"),
        stage=front_matter_value(note, "stage"),
    )


def _opening(text: str) -> str:
    parts = text.split(maxsplit=SNIPPET_TOKENS)
    return " ".join(parts[:SNIPPET_TOKENS]) + ("..." if len(parts) > SNIPPET_TOKENS else "")
