"""What `--fix-suggest` gains on questions that it never saw, and what it takes.

python -m benchmarks.suggest prose|proposer|model|gold|half|scale [--data DIRECTORY] [--fleet NAME]…

With `model`, `--command` is the proposer to run.
With `scale`, `--other CHECKOUT` also runs the kbcheck of another checkout, such as the last release.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.fleets import generate
from benchmarks.suggest_baseline import baseline_keys
from kbcheck.note.words import words

PROJECT = Path(__file__).resolve().parents[1]
DATA = PROJECT.parent / "shared" / "data"
PROSE = {"sharc-rules": "en", "aws-docs": "en", "faquad": "pt"}
WITH_GOLD = (*PROSE, "clinc150", "banking77", "hint3/curekart", "hint3/powerplay11", "hint3/sofmattress")
APPLY = ("--fix-suggest", "--apply")
GOLD_ROWS = 33
THIN_NOTES = 2000
SEARCH_LINE = re.compile(r"(?m)^\*\*Search for:\*\*.*$")


class Run(NamedTuple):
    result: dict[str, Any]
    cpu_seconds: float
    megabytes: float


def kbcheck(fleet: Path, *arguments: str, checkout: Path = PROJECT) -> Run:
    environment = {
        **os.environ,
        "PYTHONPATH": str(checkout),
        "KBCHECK_CACHE_DIR": str(fleet.parent / "cache"),
    }
    command = [sys.executable, "-m", "kbcheck", *arguments, "--format", "json"]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=fleet, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1) or not output.tell():
            raise SystemExit(f"kbcheck {' '.join(arguments)} failed in {fleet}")
        output.seek(0)
        per_megabyte = 1 << (20 if sys.platform == "darwin" else 10)
        return Run(json.load(output), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_megabyte)


def unpack(data: Path, name: str, scratch: Path) -> tuple[Path, list[str]]:
    """A fresh copy of the fleet with no gold file, and the rows that it had."""
    archive, folder = name.split("/")[0], Path(tempfile.mkdtemp(dir=scratch))
    with tarfile.open(data / archive / f"{archive}.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    gold, rows = folder / name / "gold.tsv", []
    if gold.exists():
        rows = [row for row in gold.read_text(encoding="utf-8").splitlines(True) if "\t" in row]
        gold.unlink()
    return folder / name, rows


def unpack_campus(data: Path, scratch: Path) -> tuple[Path, list[str]]:
    folder = unpack(data, "campus-edits", scratch)[0]
    return folder / "fleet", (folder / "questions.tsv").read_text(encoding="utf-8").splitlines(True)


def keep_titles_only(fleet: Path) -> dict[Path, str]:
    """Gives each note its title as its one key. Returns each note's text without its keys."""
    texts = {}
    for path in sorted(fleet.rglob("*.md")):
        text = path.read_text(encoding="utf-8")
        if (title := re.search(r"(?m)^# (.*)", text)) and (line := SEARCH_LINE.search(text)):
            before, after = text[: line.start()], text[line.end() :]
            path.write_text(f"{before}**Search for:** `{title[1].replace(',', '')}`{after}", encoding="utf-8")
            texts[path] = before + after
    return texts


def evaluate(fleet: Path, rows: Sequence[str]) -> list[dict[str, Any]]:
    gold = fleet.parent / "measured.tsv"
    gold.write_text("".join(rows), encoding="utf-8")
    return kbcheck(fleet, "eval", str(gold), ".").result["questions"]


def right_first(questions: Sequence[dict[str, Any]]) -> float:
    answerable = [asked for asked in questions if asked["expected"]]
    return 100 * sum(asked["keyword_top"] in asked["expected"] for asked in answerable) / len(answerable)


def right_of_all(fleet: Path, rows: Sequence[str]) -> str:
    answerable = [asked for asked in evaluate(fleet, rows) if asked["expected"]]
    return f"{sum(asked['keyword_top'] in asked['expected'] for asked in answerable)} of {len(answerable)}"


def declines_answered(questions: Sequence[dict[str, Any]]) -> int:
    return sum(asked["verdict"] == "hit" for asked in questions if not asked["expected"])


def prose(data: Path, names: Sequence[str], scratch: Path, seed: int) -> Iterator[str]:
    """From titles only and with no gold: right note first, off-topic hits, and keys a note."""
    off_topic = [row.split("\t")[0] + "\t-\n" for row in unpack(data, "clinc150", scratch)[1][::6]]

    def cell(fleet: Path, rows: Sequence[str]) -> str:
        questions = evaluate(fleet, [*(row for row in rows if not row.endswith("\t-\n")), *off_topic])
        lines = [SEARCH_LINE.search(path.read_text(encoding="utf-8")) for path in fleet.rglob("*.md")]
        keys = [line[0].count("`") / 2 for line in lines if line]
        return f"{right_first(questions):.1f}%, {declines_answered(questions)}, {sum(keys) / len(keys):.0f}"

    figures = f"Right note first, off-topic hits of {len(off_topic)}, keys a note"
    yield f"| {figures} | Titles only | Baseline | `--fix-suggest` |"
    yield "|---|---|---|---|"
    for name in names or PROSE:
        (simple, rows), (suggested, _) = unpack(data, name, scratch), unpack(data, name, scratch)
        texts = {str(path): text for path, text in keep_titles_only(simple).items()}
        titles = cell(simple, rows)
        for path, keys in baseline_keys(texts, PROSE.get(name, "en")).items():
            text = Path(path).read_text(encoding="utf-8")
            added = "".join(f", `{key}`" for key in keys)
            Path(path).write_text(SEARCH_LINE.sub(rf"\g<0>{added}", text, count=1), encoding="utf-8")
        keep_titles_only(suggested)
        kbcheck(suggested, *APPLY)
        yield f"| `{name}` | {titles} | {cell(simple, rows)} | {cell(suggested, rows)} |"


def proposer(data: Path, names: Sequence[str], scratch: Path, seed: int) -> Iterator[str]:
    """`campus-edits` from titles only. A stand-in prints a note's written keys and five words of others."""
    yield "| The five words are | Right note first | Of those words, refused | Of the written keys, refused |"
    yield "|---|--:|--:|--:|"
    for kind in ("keys that their note's text uses", "any keys", "their note's most telling words"):
        fleet, rows = unpack_campus(data, scratch)
        lines = {
            path: SEARCH_LINE.findall(path.read_text(encoding="utf-8"))
            for path in sorted(fleet.rglob("*.md"))
        }
        written = {path: re.findall("`(.+?)`", line[0]) for path, line in lines.items() if line}
        texts = keep_titles_only(fleet)
        offered = {path: [key for key in keys if " " not in key] for path, keys in written.items()}
        if kind.startswith("keys"):
            offered = {
                path: [key for key in keys if set(words(key)) <= set(words(texts[path]))]
                for path, keys in offered.items()
            }
        elif kind.startswith("their"):
            telling = baseline_keys({str(path): text for path, text in texts.items()}, "en")
            offered = {path: telling[str(path)][:5] for path in texts}
        chance, foreign = random.Random(seed), {}
        for path, keys in written.items():
            own = set(words(" ".join([texts[path], *keys])))
            others = sorted(
                {word for pool in offered.values() for word in pool if own.isdisjoint(words(word))}
            )
            foreign[path] = chance.sample(others, 5)
            Path(f"{path}.keys").write_text("\n".join([*keys, *foreign[path]]), encoding="utf-8")
        result = kbcheck(fleet, *APPLY, "--proposer", "cat {note}.keys").result
        dropped = {
            (fleet / left["path"], left["subject"])
            for left in result["unhelped"]
            if left["topic"] == "proposed"
        }
        cells = [right_of_all(fleet, rows)]
        for keys_by_note in (foreign, written):
            pairs = [(path, key) for path, keys in keys_by_note.items() for key in keys]
            cells.append(f"{sum(pair in dropped for pair in pairs)} of {len(pairs)}")
        yield f"| {kind} | {' | '.join(cells)} |"


def model(data: Path, scratch: Path, command: str) -> Iterator[str]:
    """`campus-edits` from titles only, with no proposer and then with a real one."""
    yield "| Proposer | Right note first | Keys added | Proposals refused |"
    yield "|---|--:|--:|--:|"
    for flags in ([], ["--proposer", command, "--proposer-jobs", "1"]):
        fleet, rows = unpack_campus(data, scratch)
        keep_titles_only(fleet)
        result = kbcheck(fleet, *APPLY, *flags).result
        added = sum(bool(step["new"]) for offer in result["suggestions"] for step in offer["steps"])
        refused = sum(left["topic"] == "proposed" for left in result["unhelped"])
        yield f"| {command if flags else 'none'} | {right_of_all(fleet, rows)} | {added} | {refused} |"


def gold(data: Path, names: Sequence[str], scratch: Path, seed: int, is_half: bool = False) -> Iterator[str]:
    """Each fleet as it comes, with a few of its rows as gold, measured on the others."""
    yield "| Fleet | Other rows | Right note first | Rows to decline that are answered | CPU |"
    yield "|---|--:|---|---|--:|"
    for name in names or WITH_GOLD:
        fleet, rows = unpack(data, name, scratch)
        random.Random(seed).shuffle(rows)
        shown = len(rows) // 2 if is_half else GOLD_ROWS
        before = evaluate(fleet, rows[shown:])
        (fleet / "gold.tsv").write_text("".join(rows[:shown]), encoding="utf-8")
        took = kbcheck(fleet, *APPLY).cpu_seconds
        after = evaluate(fleet, rows[shown:])
        right = f"{right_first(before):.1f}% to {right_first(after):.1f}%"
        answered = f"{declines_answered(before)} to {declines_answered(after)}"
        yield f"| `{name}` | {len(after):,} | {right} | {answered} | {took:.0f} s |"


def half(data: Path, names: Sequence[str], scratch: Path, seed: int) -> Iterator[str]:
    """The same, with half of the rows as gold."""
    return gold(data, names or ("clinc150", "banking77"), scratch, seed, is_half=True)


def scale(scratch: Path, seed: int, checkouts: Sequence[Path]) -> Iterator[str]:
    """A generated fleet with titles only, so that every note is given a line."""
    yield f"| Checkout | {THIN_NOTES:,} notes, CPU | Memory | One note, CPU |"
    yield "|---|--:|--:|--:|"
    for checkout in checkouts:
        fleet = Path(tempfile.mkdtemp(dir=scratch), "fleet-copy")
        generate(fleet, THIN_NOTES, seed)
        (fleet / "gold.tsv").unlink()
        notes = list(keep_titles_only(fleet))
        run = partial(kbcheck, fleet, "--fix-suggest", checkout=checkout.resolve())
        whole = run()
        single = median(run(str(path)).cpu_seconds for path in notes[:: THIN_NOTES // 3])
        yield f"| {checkout.name} | {whole.cpu_seconds:.1f} s | {whole.megabytes:.0f} MB | {single:.2f} s |"


def main() -> None:
    tables = {table.__name__: table for table in (prose, proposer, gold, half)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*tables, "model", "scale"])
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of data sets")
    parser.add_argument("--fleet", action="append", default=[], help="only this data set")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--other", type=Path, help="for scale: a checkout to compare with")
    parser.add_argument("--command", help="for model: the proposer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.table == "scale":
            lines = scale(Path(scratch), arguments.seed, [PROJECT, *filter(None, [arguments.other])])
        elif arguments.table == "model":
            lines = model(arguments.data, Path(scratch), arguments.command)
        else:
            lines = tables[arguments.table](arguments.data, arguments.fleet, Path(scratch), arguments.seed)
        for line in lines:
            print(line, flush=True)


if __name__ == "__main__":
    main()
