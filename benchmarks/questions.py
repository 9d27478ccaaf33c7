"""Time keyword questions in bulk beside bm25s and bare FTS5: `python -m benchmarks.questions`.

Each engine gets the same header text and the same questions, as strings, and names its best notes.
Building an index is not timed. kbcheck is timed twice: on an index that has its postings in memory,
and on a new one that must fetch them from the warm cache.
"""

from __future__ import annotations

import argparse
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bm25s

from benchmarks.fleets import generate
from benchmarks.speed import describe_machine, positive, print_table
from kbcheck.ask.grading import grade, grade_search
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.note.words import words
from kbcheck.search.base import DEFAULT_TOP
from kbcheck.search.keyword_search import open_index
from kbcheck.search.methods import Methods

_TOP = 2  # a verdict and a margin need the best two
_REFERENCE = "bm25s"

Engine = Callable[[], object]


def header_texts(fleet: Fleet) -> list[str]:
    notes = ((note_id, fleet.note(note_id)) for note_id in fleet.paths)
    return [
        " ".join([Path(note_id).stem, note.title, note.purpose, *(key.text for key in note.keys)])
        for note_id, note in notes
        if note.keys
    ]


def bm25s_engine(texts: list[str], questions: list[str], stopwords: list[str]) -> Engine:
    retriever = bm25s.BM25()
    retriever.index(bm25s.tokenize(texts, stopwords=stopwords, show_progress=False), show_progress=False)

    def ask() -> object:
        asked = bm25s.tokenize(questions, stopwords=stopwords, show_progress=False)
        return retriever.retrieve(asked, k=_TOP, show_progress=False)

    return ask


def fts5_engine(texts: list[str], questions: list[str]) -> Engine:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE headers USING fts5(text)")
    database.executemany("INSERT INTO headers VALUES (?)", [(" ".join(words(text)),) for text in texts])
    query = f"SELECT rowid FROM headers WHERE headers MATCH ? ORDER BY rank LIMIT {_TOP}"
    return lambda: [
        database.execute(query, (" OR ".join(asked),)).fetchall() for asked in map(words, questions) if asked
    ]


def engines(fleet: Fleet, rows: list[GoldRow], with_fusion: bool) -> dict[str, Engine]:
    texts, questions = header_texts(fleet), [row.question for row in rows]
    loaded = open_index(fleet)
    found: dict[str, Engine] = {
        "kbcheck, postings in memory": lambda: grade(loaded, rows),
        "kbcheck, opening the cache and fetching postings too": lambda: grade(open_index(fleet), rows),
        _REFERENCE: bm25s_engine(texts, questions, sorted(fleet.stopwords)),
        "bare FTS5": fts5_engine(texts, questions),
    }
    if with_fusion:
        fused = Methods(fleet).fused(DEFAULT_TOP)
        found["kbcheck, fused with the text scorer"] = lambda: grade_search(fused, rows, DEFAULT_TOP)
    return found


def measure(root: Path, runs: int, with_fusion: bool) -> None:
    with Workspace(str(root)) as workspace:
        fleet = open_fleet(workspace, str(root))
        rows = [row for path in find_gold_paths(fleet) for row in read_gold(fleet, path).rows]
        contenders = engines(fleet, rows, with_fusion)
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(runs + 1):
            for name, engine in contenders.items():
                started = time.perf_counter()
                engine()
                seconds[name].append(time.perf_counter() - started)
    each = {name: 1e6 * statistics.median(times[1:]) / len(rows) for name, times in seconds.items()}
    print_table(
        [f"{len(rows):,} questions, {len(fleet.paths):,} notes", "A question", f"Against {_REFERENCE}"],
        [[name, f"{micros:,.0f} µs", f"{micros / each[_REFERENCE]:.2f} ×"] for name, micros in each.items()],
    )
    print(f"Medians of {runs} interleaved rounds, after one to warm up, on {describe_machine()}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.questions", description=__doc__)
    parser.add_argument("fleet", type=Path, nargs="?", help="a fleet with gold (default: a generated one)")
    parser.add_argument("--notes", type=positive, default=10_000, help="to generate (default: %(default)s)")
    parser.add_argument("--runs", type=positive, default=7)
    parser.add_argument("--fused", action="store_true", help="also time both scorers together")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="kbcheck-questions-") as scratch:
        os.environ["KBCHECK_CACHE_DIR"] = os.path.join(scratch, "cache")
        if arguments.fleet is None:
            generate(Path(scratch, "fleet"), arguments.notes, 0)
        measure(arguments.fleet or Path(scratch, "fleet"), arguments.runs, arguments.fused)


if __name__ == "__main__":
    main()
