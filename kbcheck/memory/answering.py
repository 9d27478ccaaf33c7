"""Compute an answer. Nothing here writes or runs a command."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, cast

from kbcheck.errors import UsageError
from kbcheck.files.paths import composed
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of
from kbcheck.index.agents import fold_agents
from kbcheck.index.arithmetic import HIT, NOTHING, verdict_for
from kbcheck.index.fusion import KEYWORD_FILES_PER_RESULT, TEXT_CHUNKS_PER_RESULT, Retrieval, fuse
from kbcheck.index.keywords import Words, best_first
from kbcheck.index.similar_keys import MOST_NEIGHBOURS, SimilarKey
from kbcheck.memory.reading import passage_to_read, result_for, text_matches
from kbcheck.memory.results import Answer, Contender, Result, Verdict
from kbcheck.memory.view import View
from kbcheck.note.words import words
from kbcheck.scorers.methods import FUSED, KEYWORD, TEXT
from kbcheck.scorers.models import MethodUnavailableError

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


def answer(view: View, asking: Asking) -> Answer:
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


def keyword_ranking(view: View, asked: Words, base: str | None) -> Ranking:
    """Every entry that scores. Within one base the scores are still those of the whole fleet."""
    scores = view.index.scores(asked)
    if base is not None:
        scores = {note_id: score for note_id, score in scores.items() if base_of(note_id) == base}
    return best_first(scores)


def neighbours_of(view: View, question: str, base: str | None = None) -> list[SimilarKey]:
    own_words = words(question, view.fleet.stopwords)
    if base is None:
        return view.neighbours.of(own_words)
    everywhere = view.neighbours.of(own_words, most=None)
    return [found for found in everywhere if base in map(base_of, found.note_ids)][:MOST_NEIGHBOURS]


def _read(view: View, asking: Asking, asked: Words, ranking: Ranking) -> _Reading:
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


def _with_passage(view: View, asked: Words, result: Result) -> Result:
    return (
        result if result.passages else replace(result, passages=passage_to_read(view, asked, result.note_id))
    )


def _by_keyword(view: View, asked: Words, ranking: Ranking) -> list[Result]:
    return [
        result_for(view, asked, note_id, score, [f"{_BY_KEYWORD} #{rank}"])
        for rank, (note_id, score) in enumerate(ranking, 1)
    ]


def _fused(view: View, asked: Words, found: Retrieval) -> list[Result]:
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


def _by_method(view: View, asking: Asking, method: str, asked: Words, found: Retrieval) -> _Reading:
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
