"""Draw findings at random, evenly across the rules that fire, and print each beside its note's header.

python -m benchmarks.sample_findings TREE --keys-from keywords --seed 1
"""

from __future__ import annotations

import argparse
import random
import re
import tempfile
from itertools import zip_longest
from pathlib import Path

from kbcheck.files.decoding import decode, split_lines
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.run import LintRequest, lint_paths
from kbcheck.linting.targets import Source

_HEADER_FIELDS = r"(?im)^(?:title|description|keywords?|\W*search for)\W*:.*(?:\n[ \t]+\S.*)*"


def draw(findings: list[LintFinding], count: int, seed: int) -> list[LintFinding]:
    """One from each rule in turn, so that a rule with few findings is read whole."""
    chance = random.Random(seed)
    by_rule: dict[str, list[LintFinding]] = {}
    for finding in findings:
        by_rule.setdefault(finding.code, []).append(finding)
    shuffled = [chance.sample(by_rule[code], len(by_rule[code])) for code in sorted(by_rule)]
    drawn = [finding for turn in zip_longest(*shuffled) for finding in turn if finding][:count]
    return sorted(drawn, key=lambda finding: (finding.code, finding.path))


def evidence(finding: LintFinding) -> str:
    """Read from the file again, and not through the parser that is being judged."""
    text = "\n".join(split_lines(decode(Path(finding.path).read_bytes()).text))
    line = text.split("\n")[finding.line - 1]
    fields = re.findall(_HEADER_FIELDS, text.partition("\n##")[0])
    marked = line[finding.column - 1 : finding.end_column - 1]
    return f"    marks {marked!r} | " + " | ".join(" ".join(field.split()) for field in fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--keys-from", default="search-for")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.yaml")
        config.write_text(f"keys-from: [{arguments.keys_from}]\n", encoding="utf-8")
        source = Source(use_cache=False, config=str(config))
        result = lint_paths(LintRequest((arguments.tree,), source, info=True, use_baseline=False))
    for number, finding in enumerate(draw(result.findings, arguments.count, arguments.seed), 1):
        print(f"{number}. {finding.note_id}:{finding.line}:{finding.column} {finding.code} {finding.message}")
        print(evidence(finding))
    print(f"drawn from {len(result.findings):,} findings in {result.notes_checked:,} notes")


if __name__ == "__main__":
    main()
