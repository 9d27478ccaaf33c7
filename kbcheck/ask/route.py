"""Answer a question with a reading list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from kbcheck.ask.passages import handle_of
from kbcheck.ask.results import Answer, Contender, Passage, Result, Term, Verdict
from kbcheck.ask.session import Session
from kbcheck.errors import UsageError
from kbcheck.files.paths import composed
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, first_folder
from kbcheck.note.model import PHRASE, Note
from kbcheck.note.passages import WINDOW
from kbcheck.note.words import words
from kbcheck.search.fusion import (
    FUSED,
    KEYWORD,
    KEYWORD_FILES_PER_RESULT,
    TEXT_CHUNKS_PER_RESULT,
    Retrieval,
    fuse,
)
from kbcheck.search.keywords import Words, best_first, explain, fold_agents
from kbcheck.search.methods import TEXT
from kbcheck.search.models import MethodUnavailableError
from kbcheck.search.similar import MOST_NEIGHBOURS, SimilarKey
from kbcheck.search.terms import HIT, NOTHING, verdict_for
from kbcheck.search.text import SNIPPET_TOKENS, TextMatch

_SHORT_MEMORY_FOLDER = "inbox"


def front_matter_value(note: Note, name: str) -> str | None:
    return next((field.value for field in note.fields if field.name.lower() == name), None) or None


def text_matches(view: Session, asked: Words, limit: int, base: str | None = None) -> list[TextMatch]:
    if base is None:
        return view.text.search(asked, limit)
    return [match for match in best_of_each_base(view, asked, limit) if base_of(match.note_id) == base]


def best_of_each_base(view: Session, asked: Words, limit: int) -> list[TextMatch]:
    kept: dict[str, int] = {}
    matches = []
    # The bases take turns in the merged list, so this many rounds hold every base's share.
    for match in view.text.search(asked, limit * len(view.fleet.bases)):
        count = kept[base_of(match.note_id)] = kept.get(base_of(match.note_id), 0) + 1
        if count <= limit:
            matches.append(match)
    return matches


def passages_of(view: Session, asked: Words, note_id: str, ordinals: Sequence[int]) -> tuple[Passage, ...]:
    note, chunks = view.fleet.note(note_id), view.text.chunks(note_id) if ordinals else []
    return tuple(
        Passage(
            handle=handle_of(note_id, chunks[at]),
            note_id=note_id,
            heading_path=chunks[at].heading_path,
            text=chunks[at].text,
            excerpt=view.text.excerpt(TextMatch(note_id, at, 0.0), asked) or _opening(chunks[at].text),
            provenance=front_matter_value(note, "provenance"),
            stage=front_matter_value(note, "stage"),
        )
        for at in ordinals
    )


def passage_to_read(view: Session, asked: Words, note_id: str) -> tuple[Passage, ...]:
    """For a note that its keys found: the passage with most of the question's words, else its first."""
    note, chunks = view.fleet.note(note_id), view.text.chunks(note_id)
    if not chunks:
        # Its header is all that it has, and `show` takes its id.
        text = "\n".join(view.fleet.lines(view.fleet.paths[note_id])[note.front_matter_end :]).strip()[
            :WINDOW
        ]
        provenance, stage = (front_matter_value(note, name) for name in ("provenance", "stage"))
        header = Passage(
            handle=note_id,
            note_id=note_id,
            heading_path=note.title,
            text=text,
            excerpt=_opening(text),
            provenance=provenance,
            stage=stage,
        )
        return (header,)

    def worth(at: int) -> tuple[bool, int]:
        heading_path, text = chunks[at]
        says_more_than_purpose = not note.purpose or not text.endswith(note.purpose)
        return says_more_than_purpose, len(set(words(f"{heading_path} {text}")).intersection(asked))

    return passages_of(view, asked, note_id, [max(range(len(chunks)), key=worth)])


def result_for(
    view: Session,
    asked: Words,
    note_id: str,
    score: float,
    why: Sequence[str],
    ordinals: Sequence[int] = (),
    by_keyword: bool = True,
) -> Result:
    """Without `by_keyword`, the note is not on the keyword list and is credited with no key."""
    note = view.fleet.note(note_id)
    terms = explain(view.index, asked, note_id) if by_keyword else []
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
        passages=passages_of(view, asked, note_id, ordinals),
    )


def _opening(text: str) -> str:
    parts = text.split(maxsplit=SNIPPET_TOKENS)
    return " ".join(parts[:SNIPPET_TOKENS]) + ("..." if len(parts) > SNIPPET_TOKENS else "")


_BY_KEYWORD = "keywords"

Ranking = list[tuple[str, float]]


class Asking(NamedTuple):
    question: str
    top: int
    base: str | None
    method: str | None  # None runs the keyword scorer and no other


class _Reading(NamedTuple):
    results: list[Result]
    method: str
    methods: tuple[str, ...]
    agreement: int | None
    notices: tuple[str, ...] = ()


def answer(view: Session, asking: Asking) -> Answer:
    fleet, index = view.fleet, view.index
    asking = asking._replace(base=None if asking.base is None else base_named(fleet, asking.base))
    asked = index.expand(asking.question)
    ranking = keyword_ranking(view, asked, asking.base)
    top, score = ranking[0] if ranking else (None, 0.0)
    verdict = verdict_for(score, index.floor, index.size)
    contenders = [Contender(**agent._asdict()) for agent in fold_agents(ranking, index.agents)]
    reading = _read(view, asking, asked, ranking)
    if asking.method is not None:
        listed = reading.results or _by_keyword(view, asked, ranking[:1] if verdict == HIT else [])
        reading = reading._replace(results=[_with_passage(view, asked, result) for result in listed])
    neighbours = neighbours_of(view, asking.question, asking.base) if verdict == NOTHING else []
    return Answer(
        question=asking.question,
        words=asked,
        verdict=cast(Verdict, verdict),
        keyword_top=top,
        score=score,
        margin=score / ranking[1][1] if len(ranking) > 1 else float(len(ranking)),
        floor=index.floor,
        agreement=reading.agreement,
        owner=contenders[0].agent if contenders else None,
        contenders=tuple(contenders),
        classification=None,
        results=tuple(reading.results),
        method=reading.method,
        methods=reading.methods,
        suggestions=tuple(neighbour.key for neighbour in neighbours),
        loss=None,
        entries=index.size,
        agents=len(fleet.agents),
        aliases=len(fleet.aliases),
        skipped=view.left_out,
        notices=(*fleet.workspace.notices, *reading.notices),
    )


def base_named(fleet: Fleet, typed: str) -> str:
    names = [base.name for base in fleet.served_bases]
    wanted = composed(typed).strip().rstrip("/\\")
    found = [name for name in names if name == wanted] or [
        name for name in names if name.casefold() == wanted.casefold()
    ]
    if len(found) != 1:
        raise UsageError(f"the fleet serves no base `{typed}`; its bases are {', '.join(names) or 'private'}")
    return found[0]


def keyword_ranking(view: Session, asked: Words, base: str | None) -> Ranking:
    """Every entry that scores. Within one base the scores are still those of the whole fleet."""
    scores = view.index.scores(asked)
    if base is not None:
        scores = {note_id: score for note_id, score in scores.items() if base_of(note_id) == base}
    return best_first(scores)


def neighbours_of(view: Session, question: str, base: str | None = None) -> list[SimilarKey]:
    own_words = words(question, view.fleet.stopwords)
    if base is None:
        return view.neighbours.of(own_words)
    everywhere = view.neighbours.of(own_words, most=None)
    return [found for found in everywhere if base in map(base_of, found.note_ids)][:MOST_NEIGHBOURS]


def _read(view: Session, asking: Asking, asked: Words, ranking: Ranking) -> _Reading:
    if asking.method is None:
        return _Reading(_by_keyword(view, asked, ranking[: asking.top]), KEYWORD, (KEYWORD,), None)
    by_keyword = ranking[: KEYWORD_FILES_PER_RESULT * asking.top]
    by_text = text_matches(view, asked, TEXT_CHUNKS_PER_RESULT * asking.top, asking.base)
    fused = fuse([[note_id for note_id, _ in by_keyword], [match.note_id for match in by_text]])
    found = Retrieval(fused[: asking.top], by_keyword, by_text)
    ran = (KEYWORD, TEXT)
    notices: tuple[str, ...] = ()
    if asking.method == KEYWORD:
        return _Reading(_by_keyword(view, asked, ranking[: asking.top]), KEYWORD, ran, found.agreement)
    if asking.method != FUSED:
        try:
            return _by_method(view, asking, asking.method, asked, found)
        except MethodUnavailableError as error:
            view.uses_left = 0  # so that the next question looks for the model again
            notices = (f"`{asking.method}` did not run, so the list is `{FUSED}`: {error}",)
    return _Reading(_fused(view, asked, found), FUSED, (*ran, FUSED), found.agreement, notices)


def _with_passage(view: Session, asked: Words, result: Result) -> Result:
    return (
        result if result.passages else replace(result, passages=passage_to_read(view, asked, result.note_id))
    )


def _by_keyword(view: Session, asked: Words, ranking: Ranking) -> list[Result]:
    return [
        result_for(view, asked, note_id, score, [f"{_BY_KEYWORD} #{rank}"])
        for rank, (note_id, score) in enumerate(ranking, 1)
    ]


def _fused(view: Session, asked: Words, found: Retrieval) -> list[Result]:
    ordinals: dict[str, list[int]] = {}
    for match in found.by_text:
        ordinals.setdefault(match.note_id, []).append(match.ordinal)
    results = []
    for note_id, score, ranks in found.fused:
        why = [f"{name} #{rank}" for name, rank in zip((_BY_KEYWORD, TEXT), ranks, strict=True) if rank]
        results.append(
            result_for(view, asked, note_id, score, why, ordinals.get(note_id, ()), bool(ranks[0]))
        )
    return results


def _by_method(view: Session, asking: Asking, method: str, asked: Words, found: Retrieval) -> _Reading:
    scorer = view.scorers.open(method)
    depth = asking.top if asking.base is None else len(view.fleet.paths)
    ranked = [
        note for note in scorer.rank(asking.question, depth) if asking.base in (None, base_of(note.note_id))
    ]
    keyed = {note_id for note_id, _ in found.by_keyword}
    results = []
    for rank, note in enumerate(ranked[: asking.top], 1):
        ordinals = [] if note.ordinal is None else [note.ordinal]
        why = [f"{method} #{rank}"]
        results.append(
            result_for(view, asked, note.note_id, note.score, why, ordinals, note.note_id in keyed)
        )
    if scorer.shortfall:
        view.uses_left = 0  # so that the next question goes on embedding
    methods = tuple(dict.fromkeys((KEYWORD, TEXT, method)))
    return _Reading(
        results, method, methods, found.agreement, (scorer.shortfall,) if scorer.shortfall else ()
    )
