"""How often would the gate have stopped a real project's commits?

python -m benchmarks.history REPOSITORY_OR_BUNDLE [--keys-from keywords] [--search keyword]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from kbcheck.errors import KbcheckError
from kbcheck.gating.result import GateRequest, GateResult
from kbcheck.gating.run import run_gate
from kbcheck.report.gate import gate_report

MOST_REFUSED = 0.025


def replay(clone: Path) -> Counter[str]:
    """Judge each first-parent commit against the one before it, and print whatever is found."""
    tally: Counter[str] = Counter()
    for base, head in pairwise(_git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()):
        tally["commits"] += 1
        request = GateRequest(str(clone), base=base, head=head, config=str(clone / ".kbcheck.yaml"))
        try:
            result = run_gate(request)
        except KbcheckError as error:
            tally["could not be judged"] += 1
            print(f"{head[:7]} {error}")
            continue
        tally["had something to compare"] += result.uncompared is None
        tally["had probes asked"] += result.probes > 0
        tally["refused"] += not result.passed
        tally["passed with a warning"] += result.passed and bool(result.warnings)
        _show(head, result)
    return tally


def _show(commit: str, result: GateResult) -> None:
    for loss in gate_report(result, is_document=True).diagnostics:
        print(f"{commit[:7]} {loss.severity}, {loss.code}: {loss.message}")
        for label, text in loss.facts:
            print(f"    {label}: {text}", flush=True)


def _git(directory: Path, *arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], cwd=directory, capture_output=True, text=True, check=True
    ).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="it is cloned, and only read")
    parser.add_argument("--keys-from", default="keywords", help="the front-matter fields, with commas")
    parser.add_argument("--search", default="keyword", help="the search to judge")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        _git(Path(work), "clone", "--quiet", str(arguments.source.resolve()), "clone")
        clone = Path(work, "clone")
        config = f"keys-from: [{arguments.keys_from}]\nsearch: {arguments.search}\n"
        (clone / ".kbcheck.yaml").write_text(config, encoding="utf-8")
        tally = replay(clone)
    print(", ".join(f"{count} {name}" for name, count in tally.items()))
    return bool(tally["could not be judged"] or tally["refused"] > MOST_REFUSED * tally["commits"])


if __name__ == "__main__":
    sys.exit(main())
