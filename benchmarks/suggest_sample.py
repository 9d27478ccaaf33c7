"""Draw suggestions at random from a tree of pages with `keywords:`, to be read beside the pages.

python -m benchmarks.suggest_sample DOCKER_DOCS/content [--seed N] [--short-lines]
"""

from __future__ import annotations

import argparse
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.suggest import kbcheck


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="it is copied, never changed")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument(
        "--short-lines", action="store_true", help="draw the first lines of a run with --ignore W06"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(shutil.copytree(arguments.pages, Path(scratch, "pages")))
        (pages / ".kbcheck.yaml").write_text("keys-from: [keywords]\n", encoding="utf-8")
        result, took = kbcheck(
            pages, "--fix-suggest", *(["--ignore", "W06"] if arguments.short_lines else [])
        )
    found = result["suggestions"]
    print(f"{len(found):,} suggestions in {took}: {dict(Counter(one['topic'] for one in found))}")
    if arguments.short_lines:
        found = [one for one in found if one["topic"] == "E02"]
    drawn = random.Random(arguments.seed).sample(found, min(arguments.count, len(found)))
    for number, one in enumerate(drawn, 1):
        print(f"{number}. {one['topic']} {one['path']}")
        for sign, side in (("-", "old"), ("+", "new")):
            if keys := [step[side] for step in one["steps"] if step[side]]:
                print(f"   {sign} {', '.join(keys)}")


if __name__ == "__main__":
    main()
