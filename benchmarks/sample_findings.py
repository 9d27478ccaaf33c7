"""Draw default findings from real trees at random, each with enough of its file to judge it.

python -m benchmarks.sample_findings --seed 1 > draw.md

Each tree goes into a new git repository, where `kbcheck init --yes` runs. The baseline is set aside.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

TREES = ("tabi-site", "tauri-docs", "foam-docs", "obsidian-tasks-docs", "docker-docs", "ulpia-decisions")

_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
_LINK_RULES = ("E01", "W01", "K12")
_OPENING_LINES = 14
_SHOWN_CHARS = 500
_NAMESAKES = 6


class Drawn(NamedTuple):
    root: Path
    finding: dict[str, Any]


def prepare(source: Path, root: Path) -> None:
    """`source` is a tree, or a folder with the tree's archive."""
    if archive := next(source.glob("*.tar.*"), None):
        with tempfile.TemporaryDirectory(dir=root.parent) as unpacked:
            shutil.unpack_archive(archive, unpacked)
            inner = Path(unpacked, source.name)
            shutil.copytree(inner if inner.is_dir() else unpacked, root)
    else:
        shutil.copytree(source, root, ignore=shutil.ignore_patterns("SOURCE.md"))
    for arguments in (("init", "-q"), ("add", "-A"), (*_AUTHOR, "commit", "-qm", "Add the pages")):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    _kbcheck(root, "init", "--yes")


def findings_in(root: Path) -> list[Drawn]:
    report = json.loads(_kbcheck(root, "--no-baseline", "--format", "json"))
    return [Drawn(root, finding) for finding in report["findings"]]


def describe(number: int, drawn: Drawn) -> str:
    root, finding = drawn
    place = f"{root.name}/{finding['path']}:{finding['line']}:{finding['column']}"
    return (
        f"## {number}. {place} {finding['code']} {finding['name']} ({finding['severity']})\n\n"
        f"Message: {finding['message']}\n\nAdvice: {finding['advice']}\n\n"
        + textwrap.indent("\n".join(evidence(root, finding)), "    ")
    )


def evidence(root: Path, finding: dict[str, Any]) -> list[str]:
    """Read from the files again, and not through the parser that is being judged."""
    path, at = root / finding["path"], finding["line"]
    if not path.is_file():
        return ["files there: " + ", ".join(sorted(file.name for file in path.rglob("*"))[:_NAMESAKES])]
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    marked = lines[at - 1][finding["column"] - 1 : finding["end_column"] - 1]
    is_link = finding["code"] in _LINK_RULES
    numbers = {*range(1, 1 if is_link else _OPENING_LINES + 1), at - 1, at, at + 1}
    shown = [f"marked: {marked!r}"]
    shown += [
        f"{number:>4} | {line if number == at else line[:_SHOWN_CHARS]}"
        for number, line in enumerate(lines, 1)
        if number in numbers and line.strip()
    ]
    if is_link:
        stem = Path(re.split(r"[#|]", marked.strip("![]"))[0]).stem.lower()
        pages = (page.relative_to(root) for page in sorted(root.rglob("*.md*")))
        alike = [page.as_posix() for page in pages if stem in (page.stem.lower(), page.parent.name.lower())]
        shown.append(f"files of that name in the tree: {', '.join(alike[:_NAMESAKES]) or 'none'}")
    return shown


def _kbcheck(root: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "kbcheck", *arguments]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
    if done.returncode > 1:
        sys.exit(f"`kbcheck {' '.join(arguments)}` failed in {root.name}:\n{done.stderr}")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="*", default=TREES, help="names of folders under --data")
    parser.add_argument("--data", type=Path, default=_DATA)
    parser.add_argument("--keep", type=Path, help="make the repositories in this new folder, and leave them")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        print("# Findings drawn at random\n")
        pool = []
        for name in arguments.trees:
            prepare(arguments.data / name, work / name)
            pool += (found := findings_in(work / name))
            counts = sorted(Counter(finding["code"] for _, finding in found).items())
            print(f"- {name}: {', '.join(f'{count} {code}' for code, count in counts) or 'no findings'}")
        chosen = random.Random(arguments.seed).sample(range(len(pool)), min(arguments.count, len(pool)))
        print(f"\n{len(chosen)} of these {len(pool):,} findings, drawn with seed {arguments.seed}.")
        for number, at in enumerate(sorted(chosen), 1):
            print(f"\n{describe(number, pool[at])}")


if __name__ == "__main__":
    main()
