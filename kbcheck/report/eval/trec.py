"""The eval as TREC qrels and run files. A question's id is its line in the gold file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

from kbcheck.evaluation.evaluate import EvaluatedQuestion, Evaluation

QRELS = "qrels.txt"

_UNSAFE = re.compile(r"[\s%\x00-\x1f\ud800-\udfff]")


def trec_files(evaluation: Evaluation) -> Iterator[tuple[str, Iterator[str]]]:
    """Each file's name and lines. Rows to decline have no relevant note, so they are left out."""
    answerable = [question for question in evaluation.questions if question.outcome.row.answers]
    rows = [question.outcome.row for question in answerable]
    yield QRELS, (f"{row.line} 0 {_field(answer)} 1\n" for row in rows for answer in row.answers)
    for name in evaluation.ranking_names:
        yield f"{name}.run", _run(answerable, name)


def _run(questions: list[EvaluatedQuestion], name: str) -> Iterator[str]:
    for question in questions:
        ranking = question.rankings[name]
        # trec_eval sorts by score and breaks ties its own way, so the score is the rank counted backwards.
        for at, note_id in enumerate(ranking):
            yield f"{question.outcome.row.line} Q0 {_field(note_id)} {at + 1} {len(ranking) - at} {name}\n"


def _field(note_id: str) -> str:
    return _UNSAFE.sub(lambda unsafe: quote(unsafe[0], errors="surrogatepass"), note_id)
