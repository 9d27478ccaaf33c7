"""Answers for a program. `route --json` has `kb`'s fields, under `kb`'s names, and then ours."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from kbcheck.ask.missed import Review
from kbcheck.ask.results import Answer, Contender, Passage, Proposal, Quote, Result
from kbcheck.fleet.layout import base_of, path_in_base
from kbcheck.report.evaluation_data import rounded

Json = dict[str, Any]


def answer_json(answer: Answer, explain: bool = False, passages: bool = True) -> Json:
    return {
        "question": answer.question,
        "verdict": answer.verdict,
        "gate": {
            "served": answer.served,
            "ranked_by_text_only": not answer.served and bool(answer.results),
            "floor": rounded(answer.floor),
        },
        "confidence": {
            "agreement": answer.agreement,
            "keyword_score": rounded(answer.score),
            "margin": rounded(answer.margin),
        },
        "agent": _agent(answer.contenders),
        "keyword_top": answer.keyword_top,
        "indexed": {"entries": answer.entries, "agents": answer.agents, "aliases": answer.aliases},
        "skipped": list(answer.skipped),
        # In `kb` this warns of an index left empty until `kb index` runs. Ours is never left so.
        "index_was_rebuilt": False,
        "suggestions": list(answer.suggestions),
        "miss": answer.loss
        and {"question": answer.question, "looked_like": list(answer.suggestions), **asdict(answer.loss)},
        "results": [_result(result, explain, passages) for result in answer.results],
        "owner": answer.owner,
        "classifier": answer.classification and asdict(answer.classification),
        "method": answer.method,
        "methods": list(answer.methods),
        "notices": list(answer.notices),
    }


def proposal_json(proposal: Proposal) -> Json:
    evidence = [
        {
            **_place(overlap.passage.note_id),
            **_passage(overlap.passage),
            "share": rounded(overlap.share),
            "shared": list(overlap.shared),
            "missing": list(overlap.missing),
        }
        for overlap in proposal.evidence
    ]
    return {
        "claim": proposal.claim,
        "action": proposal.action,
        "share": rounded(proposal.share),
        "reason": proposal.reason,
        "evidence": evidence,
    }


def quote_json(quote: Quote) -> Json:
    place = _place(quote.note_id)
    return {**place, "handle": quote.handle, "heading_path": quote.heading_path, "text": quote.text}


def review_json(review: Review) -> Json:
    misses = [
        {
            "question": miss.question,
            "count": miss.times,
            "first": miss.first,
            "last": miss.last,
            "answered": is_answered,
            "verdict": routing.verdict,
            "keyword_top": routing.top,
            "nearest": [
                {**_place(near.note_id), "words": list(near.words), "keys": list(near.keys)}
                for near in nearest
            ],
        }
        for miss, routing, is_answered, nearest in review.misses
    ]
    return {"log": review.log, "total": review.total, "misses": misses}


def _agent(contenders: tuple[Contender, ...]) -> Json | None:
    if not contenders:
        return None
    best, *others = contenders
    return {
        "name": best.agent,
        "score": rounded(best.score),
        "files": len(best.by_species),
        "margin": rounded(best.score / others[0].score) if others else None,
        "contenders": len(contenders),
        "totals": [{"agent": each.agent, "score": rounded(each.score)} for each in contenders],
    }


def _result(result: Result, explain: bool, passages: bool) -> Json:
    data = {
        **_place(result.note_id),
        "title": result.title,
        "purpose": result.purpose,
        "score": rounded(result.score),
        "keyword_score": rounded(result.keyword_score),
        "why": list(result.why),
        "matched": list(result.matched),
        "memory": result.memory,
    }
    if passages:
        data["passages"] = [_passage(passage) for passage in result.passages]
    if explain:
        data["terms"] = [
            {
                **asdict(term),
                "fields": list(term.fields),
                "idf": rounded(term.idf),
                "points": rounded(term.points),
            }
            for term in result.terms
        ]
    return data


def _place(note_id: str) -> Json:
    return {"base": base_of(note_id), "path": path_in_base(note_id)}


def _passage(passage: Passage) -> Json:
    return {name: value for name, value in asdict(passage).items() if name != "note_id"}
