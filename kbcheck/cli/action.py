"""What action.yml runs: the gate and the lint, with annotations, a job summary and outputs."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable

from kbcheck.ci.base import BaseCommit, find_base, read_event
from kbcheck.ci.inputs import Inputs, read_inputs
from kbcheck.ci.secrecy import without_filtered_words
from kbcheck.ci.trust import trusting_checkout
from kbcheck.cli.arguments import COULD_NOT_RUN, FAILED, PASSED
from kbcheck.errors import KbcheckError
from kbcheck.files.history import require_commit
from kbcheck.files.writing import write_file
from kbcheck.gating.run import GateRequest, run_gate
from kbcheck.linting.run import LintRequest, lint_paths
from kbcheck.linting.targets import Source
from kbcheck.report.gate.github import gate_annotations
from kbcheck.report.gate.json import gate_json
from kbcheck.report.gate.markdown import error_markdown, gate_markdown, lint_markdown
from kbcheck.report.gate.text import show_gate
from kbcheck.report.github import annotation
from kbcheck.report.lint.github import lint_annotations
from kbcheck.report.lint.sarif import lint_sarif
from kbcheck.report.terminal import Terminal, printable, show_notices

_NO_BASE = "this event has no earlier commit to compare with, so the gate compared nothing"


def main() -> int:
    """The gate goes first, since a step shows only ten errors. One job's fault does not stop the other."""
    for stream in (sys.stdout, sys.stderr):
        # The runner reads its log as UTF-8, but on Windows a pipe gets the legacy code page.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = max(_attempt("Retrieval gate", _gate), _attempt("Lint", _lint))
    _set_output("passed", str(code == PASSED).lower())
    return code


def _attempt(name: str, job: Callable[[Inputs], bool]) -> int:
    try:
        inputs = read_inputs()
        with trusting_checkout(inputs.root or "."):
            return PASSED if job(inputs) else FAILED
    except (KbcheckError, OSError) as error:
        Terminal().document(annotation("error", str(error), title=f"kbcheck: {name} could not run") + "\n")
        _summarise(error_markdown(name, str(error)))
        return COULD_NOT_RUN


def _gate(inputs: Inputs) -> bool:
    if not inputs.gate:
        return True
    request = GateRequest(inputs.root, gold=inputs.gold, strict=inputs.strict, config=inputs.config)
    head, base = _find_commits(request, inputs.base)
    result = run_gate(request._replace(base=base.commit if base else head, head=head))
    # The command to accept a trade is run on the branch, in its author's own clone.
    result = result._replace(request=request._replace(base=base.name if base else None))
    if base is None:
        result = result._replace(notices=[_NO_BASE, *result.notices])
    show_notices(result.notices)
    Terminal().document(gate_annotations(result))
    show_gate(Terminal(), result, is_shared=True)
    _summarise(gate_markdown(result))
    _set_output("base", base.commit if base else "")
    _set_output("regressions", str(len(result.regressions)))
    _set_output("warnings", str(len(result.warnings)))
    if scratch := os.environ.get("RUNNER_TEMP"):
        _write_json("report", os.path.join(scratch, f"kbcheck-gate-{os.getpid()}.json"), gate_json(result))
    return result.passed


def _find_commits(request: GateRequest, named: str) -> tuple[str, BaseCommit | None]:
    with request.open_workspace() as workspace:
        repository = workspace.require_repository(request.root or os.getcwd(), "the gate")
        head = require_commit(repository, "HEAD")
        return head, find_base(repository, read_event(), head, named)


def _lint(inputs: Inputs) -> bool:
    if not inputs.lint:
        return True
    result = lint_paths(LintRequest((inputs.root or ".",), Source(config=inputs.config)))
    result = without_filtered_words(result, inputs.root or ".")
    show_notices(result.notices)
    Terminal().document(lint_annotations(result))
    _summarise(lint_markdown(result))
    _set_output("findings", str(len(result.findings)))
    if inputs.sarif_file:
        _write_json("sarif-file", inputs.sarif_file, lint_sarif(result))
    return result.passed


def _write_json(output: str, path: str, data: object) -> None:
    write_file(path, json.dumps(data, indent=2).encode() + b"\n")
    _set_output(output, path)


def _set_output(name: str, value: str) -> None:
    _append("GITHUB_OUTPUT", f"{name}={printable(value)}\n")


def _summarise(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown + "\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "ab") as file:
            file.write(text.encode("utf-8", "backslashreplace"))
