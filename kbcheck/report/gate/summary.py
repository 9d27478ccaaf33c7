"""How every format of the gate ends: the verdict in one line, and the command to run next."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from kbcheck.gating import result as found_in
from kbcheck.gating.judge import NEVER_HAD_GOLD, NO_PROBES
from kbcheck.gating.result import LEFT, GateResult, Side
from kbcheck.report.gate.wording import count_kinds, typed_path
from kbcheck.report.terminal import plural

_COMMAND = "kbcheck"
_PROBES_ALONE = "no gold, so judged by probes alone"


def _describe_sides(result: GateResult) -> str:
    """Holds no text of the user's."""
    if result.control.commit is None:
        return ""
    return f"{_side_name(result.control)} against {_side_name(result.candidate)}"


def verdict_line(result: GateResult) -> tuple[str, str]:
    """The word, and the rest of the one line that sums the run up."""
    is_unchanged = result.uncompared == NEVER_HAD_GOLD + NO_PROBES
    has_probes = is_unchanged or result.uncompared is None
    has_probes &= any(fleet.thresholds.probes != "off" for fleet in result.fleets)
    parts = _tallies(result)
    if not result.passed:
        parts[:0] = _failures(result)
    elif is_unchanged:
        parts[:0] = ["nothing changed how a note is found"]
    elif result.uncompared is not None:
        parts[:0] = ["compared nothing" + f", as {result.uncompared}" * bool(result.uncompared)]
    elif result.questions:
        parts[:0] = [plural(result.questions, "question")]
    basis = "; ".join(
        filter(None, (_PROBES_ALONE * (has_probes and not result.questions), _describe_sides(result)))
    )
    rest = "; ".join(parts or ["no note is harder to find"]) + f" ({basis})" * bool(basis)
    return "passed" if result.passed else "failed", rest


def _failures(result: GateResult) -> Iterator[str]:
    if others := count_kinds(found for found in result.regressions if not found.note):
        yield others + f" of {plural(result.questions, 'question')}" * bool(result.questions)
    for kind, count in Counter(found.kind for found in result.regressions if found.note).items():
        yield f"{plural(count, 'note')} {kind}"


def _tallies(result: GateResult) -> list[str]:
    fleets = result.fleets
    effects = Counter(effect.change for effect in result.effects if result.passed and not result.uncompared)
    counted: Sequence[tuple[int, str, str]] = [
        *(
            (count, excuse or "", excuse or "")
            for excuse, count in Counter(f.excuse for f in result.excused).items()
        ),
        (len(result.drift), "drifted", "drifted"),
        (len(result.improvements), "improved", "improved"),
        (len(result.warnings), "warning", "warnings"),
        (effects[found_in.HARDER], "note harder to find", "notes harder to find"),
        (effects[found_in.EASIER], "note easier to find", "notes easier to find"),
        (effects[found_in.ARRIVED], "note arrived", "notes arrived"),
        (effects[LEFT], "note left the fleet", "notes left the fleet"),
        (sum(len(fleet.new_rows) for fleet in fleets), "new row", "new rows"),
        (sum(len(fleet.retargeted_rows) for fleet in fleets), "row retargeted", "rows retargeted"),
        (sum(len(fleet.removed_rows) for fleet in fleets), "row removed", "rows removed"),
    ]
    return [plural(*tally) for tally in counted if tally[0]]


def _side_name(side: Side) -> str:
    if side.commit is not None:
        return "HEAD" if side.ref == "HEAD" else side.commit[:7]
    return "what is staged" if side.source == found_in.STAGED else "the working tree"


def accept_command(result: GateResult) -> str:
    """Compares what this run compared."""
    request = result.request
    # `commit -a` and `commit PATH` stage the working tree into an index that is gone once they are refused.
    is_index_temporary = os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
    arguments = ["--staged"] if request.staged and not is_index_temporary else []
    for flag, value in (("--base", request.base), ("--head", request.head), ("--config", request.config)):
        arguments += [] if value is None else [flag, value]
    arguments += [word for path in request.gold for word in ("--gold", path)]
    arguments += ["--strict"] * request.strict + ["--all"] * request.include_private
    arguments += [] if request.root is None else ["./" * request.root.startswith("-") + request.root]
    return f'{_program()} gate --accept --reason "why it is worth it" {shlex.join(arguments)}'.rstrip()


def add_command(result: GateResult) -> str:
    return shlex.join(["git", "add", *(typed_path(result, path) for path in result.records)])


def _program() -> str:
    """pre-commit keeps kbcheck in an environment of its own, which is on PATH only while the hook runs."""
    if not os.environ.get("PRE_COMMIT"):
        return _COMMAND
    from shutil import which

    private = os.path.dirname(sys.executable)
    users_path = os.pathsep.join(entry for entry in os.get_exec_path() if entry != private)
    found = None if which(_COMMAND, path=users_path) else which(_COMMAND, path=private)
    return shlex.quote(found.replace(os.sep, "/")) if found else _COMMAND
