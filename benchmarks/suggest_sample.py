"""Draw suggestions at random from a tree of pages with `keywords:`, to be read beside the pages.

python -m benchmarks.suggest_sample DOCKER_DOCS/content [--seed N]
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
    parser.add_argument("--pages-drawn", type=int, default=100, help="how many pages to suggest for")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(shutil.copytree(arguments.pages, Path(scratch, "pages")))
        (pages / ".kbcheck.yaml").write_text("keys-from: [keywords]\n", encoding="utf-8")
        names = sorted(str(page.relative_to(pages)) for page in pages.rglob("*.md"))
        chosen = random.Random(arguments.seed).sample(names, min(arguments.pages_drawn, len(names)))
        result, took = kbcheck(pages, "--fix-suggest", *chosen)
    found = result["suggestions"]
    print(f"{len(found):,} suggestions in {took}: {dict(Counter(one['topic'] for one in found))}")
    drawn = random.Random(arguments.seed).sample(found, min(arguments.count, len(found)))
    for number, one in enumerate(drawn, 1):
        print(f"{number}. {one['topic']} {one['path']}")
        for sign, side in (("-", "old"), ("+", "new")):
            if keys := [step[side] for step in one["steps"] if step[side]]:
                print(f"   {sign} {', '.join(keys)}")


if __name__ == "__main__":
    main()
