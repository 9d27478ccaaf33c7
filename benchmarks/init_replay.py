"""Run `init --yes` at the first commit of a real history, then lint each later commit as the hook would.

python -m benchmarks.init_replay [BUNDLE] [--defaults]
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import environment
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import STAGED, LintRequest, Source

_BUNDLE = Path(__file__).resolve().parents[2] / "shared/data/apisix-history/apisix-history.bundle"
_AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
_LICENCE = r"(?i)licensed|copyright|apache software foundation"


def git(*arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", *_AUTHOR, "-c", "commit.gpgsign=false", "-c", "core.autocrlf=false", *arguments]
    return subprocess.run(command, input=stdin, env=environment(), capture_output=True, check=True).stdout


def licence_titles() -> set[str]:
    with Workspace(".") as workspace:
        fleet = open_fleet(workspace, None)
        return {note_id for note_id in fleet.paths if re.search(_LICENCE, fleet.note(note_id).title)}


def replay(bundle: Path, uses_defaults: bool) -> None:
    git("clone", "--quiet", "--no-checkout", str(bundle), ".")
    commits = git("rev-list", "--reverse", "--all").decode().split()
    git("checkout", "--quiet", "--detach", commits[0])
    if uses_defaults:
        Path(".kbcheck.yaml").write_text("keys-from: [keywords]\n", encoding="utf-8")
    subprocess.run([sys.executable, "-m", "kbcheck", "init", "--yes", "--no-hooks"], check=True)
    print(f"\n{Path('.kbcheck.yaml').read_text(encoding='utf-8')}", flush=True)
    refused, licences = 0, licence_titles()
    for before, commit in pairwise(commits):
        git("add", "--all")
        git("commit", "--quiet", "--allow-empty", "--message", before)
        # A refused commit is made all the same, since the next ones build on it.
        git("apply", "--index", "--allow-empty", stdin=git("diff-tree", "-p", "--binary", before, commit))
        result = lint_paths(LintRequest(source=Source(STAGED)))
        licences |= licence_titles()
        refused += not result.passed
        for finding in () if result.passed else result.findings:
            print(f"{commit[:7]} {finding.path}:{finding.line}: {finding.code} {finding.message}", flush=True)
    print(f"The lint refused {refused} of {len(commits) - 1} commits.")
    print(f"Pages whose title was ever a licence: {len(licences)}", *sorted(licences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", nargs="?", type=Path, default=_BUNDLE, help="a git bundle with one branch")
    parser.add_argument("--defaults", action="store_true", help="for comparison: set nothing but keys-from")
    arguments = parser.parse_args()
    bundle, start = arguments.bundle.resolve(), os.getcwd()
    if not bundle.is_file():
        parser.error(f"{bundle}: no such file")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KBCHECK_CACHE_DIR"] = os.path.join(scratch, "cache")
        os.mkdir(work := os.path.join(scratch, "repository"))
        os.chdir(work)
        try:
            replay(bundle, arguments.defaults)
        finally:
            os.chdir(start)


if __name__ == "__main__":
    main()
