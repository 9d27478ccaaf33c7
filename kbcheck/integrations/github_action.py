"""What action.yml runs: the gate and the lint against the event's base commit."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from kbcheck.errors import COULD_NOT_RUN, FAILED, PASSED, GitError, KbcheckError, UsageError
from kbcheck.files import history
from kbcheck.files.disk import read_file
from kbcheck.files.git import Repository, find_repository_root
from kbcheck.files.history import require_commit
from kbcheck.files.writing import write_file
from kbcheck.gating.result import GateRequest
from kbcheck.gating.run import run_gate
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import LintRequest, Source
from kbcheck.report.formats import fit_gate_to_show, fit_to_show, show_gate, show_lint
from kbcheck.report.gate import gate_report
from kbcheck.report.github import annotation
from kbcheck.report.json import gate_json
from kbcheck.report.lint import lint_report
from kbcheck.report.markdown import markdown
from kbcheck.report.model import Report
from kbcheck.report.sarif import sarif
from kbcheck.report.terminal import Terminal, printable, show_notices
from kbcheck.search.external import Engine
from kbcheck.search.methods import SearchChoice


class Inputs(NamedTuple):
    root: str | None
    lint: bool
    gate: bool
    base: str
    gold: tuple[str, ...]
    strict: bool
    engine: str
    engine_timeout: int | None
    config: str | None
    sarif_file: str | None


def read_inputs() -> Inputs:
    inputs = Inputs(
        root=_text("root") or None,
        lint=_switch("lint", default=True),
        gate=_switch("gate", default=True),
        base=_text("base"),
        gold=tuple(filter(None, map(str.strip, _text("gold").splitlines()))),
        strict=_switch("strict", default=False),
        engine=_text("engine"),
        engine_timeout=_seconds("engine-timeout"),
        config=_text("config") or None,
        sarif_file=_text("sarif-file") or None,
    )
    if not inputs.lint and not inputs.gate:
        raise UsageError("the inputs `lint` and `gate` are both false, which leaves nothing to check")
    if inputs.sarif_file and not inputs.lint:
        raise UsageError("`sarif-file` holds the lint's findings, so `lint` must be true")
    return inputs


def _text(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _seconds(name: str) -> int | None:
    text = _text(name)
    if text and not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise UsageError(f"the input `{name}` must be a whole number of seconds, not `{text}`")
    return int(text) if text else None


def _switch(name: str, default: bool) -> bool:
    text = _text(name).lower()
    if text not in ("", "true", "false"):
        raise UsageError(f"the input `{name}` must be true or false, not `{_text(name)}`")
    return text == "true" if text else default


def _trust_checkout(near: str, config_path: str) -> None:
    """Trust that one repository, for this process alone. Older gits take this only from a global config."""
    root = find_repository_root(os.path.realpath(near))
    if root is None:
        return
    previous = os.environ.get("GIT_CONFIG_GLOBAL")
    home = os.environ.get("HOME") or os.path.expanduser("~")
    usual = [f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config", f"{home}/.gitconfig"]
    included = usual if previous is None else filter(None, [previous])
    text = "".join(f"[include]\npath = {_quoted(os.path.abspath(path))}\n" for path in included)
    with open(config_path, "wb") as file:
        file.write(os.fsencode(f"{text}[safe]\ndirectory = {_quoted(root)}\n"))
    os.environ["GIT_CONFIG_GLOBAL"] = config_path


def _quoted(path: str) -> str:
    escaped = path.replace(os.sep, "/").replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


_REMOTE = "origin"
_DEEPER = ("--deepen=20", "--deepen=500", "--unshallow")


class Event(NamedTuple):
    name: str
    payload: Any
    sha: str = ""  # what actions/checkout takes by default

    def text(self, *keys: str) -> str:
        value = self.payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value in (None, False) else str(value)


class BaseCommit(NamedTuple):
    commit: str
    name: str  # what to pass to `--base` in one's own clone


def read_event() -> Event:
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        payload = json.loads(read_file(path)) if path else {}
    except ValueError as error:
        raise UsageError(f"{path}: the event is not JSON: {error}") from None
    return Event(os.environ.get("GITHUB_EVENT_NAME", ""), payload, os.environ.get("GITHUB_SHA", ""))


def find_base(repository: Repository, event: Event, head: str, named: str = "") -> BaseCommit | None:
    """Return the base, or None on a repository's first push. Raises if the base is out of reach."""
    clone = _Clone(repository, head)
    default = event.text("repository", "default_branch")
    if named:
        return BaseCommit(clone.meet(repository.resolve_commit(named) or clone.obtain(named)), named)
    if event.text("pull_request"):
        return _of_pull_request(clone, event)
    if event.name == "merge_group":
        commit = event.text("merge_group", "base_sha")
        return BaseCommit(clone.meet(clone.obtain(commit)), commit)
    is_on_default = event.text("ref") in (default, f"refs/heads/{default}")
    before = event.text("before") if event.name == "push" else ""
    # After a rebase the old tip lies behind other people's commits, so a branch goes by the default one.
    if before.strip("0") and (is_on_default or not default or not event.text("forced")):
        try:
            return BaseCommit(clone.meet(clone.obtain(before)), before)
        except GitError:
            if is_on_default or not default:
                raise
    if is_on_default or (not default and event.name != "push"):
        return None
    if not default:
        raise UsageError("the event names no default branch to compare a new one with; set the `base` input")
    return BaseCommit(clone.meet(clone.obtain(default)), f"{_REMOTE}/{default}")


def find_replaced(
    repository: Repository, event: Event, head: str, notice: Callable[[str], None]
) -> str | None:
    """Return the commit that a force push threw away, since what only it had can be lost too."""
    before = event.text("before")
    if event.name != "push" or not event.text("forced") or not before.strip("0"):
        return None
    clone = _Clone(repository, head)
    try:
        clone.meet(clone.obtain(before))
    except GitError:
        notice(f"this push replaced {before[:7]}, which is out of reach, so the two were not compared")
        return None
    return before


def _of_pull_request(clone: _Clone, event: Event) -> BaseCommit:
    branch, tip = event.text("pull_request", "base", "ref"), event.text("pull_request", "head", "sha")
    name = f"{_REMOTE}/{branch}"
    parents = history.parents_of(clone.repository, clone.head)
    # GitHub's own merge knows the base better than the payload does, whose `base.sha` can lag.
    if parents[1:] == [tip]:
        return BaseCommit(clone.obtain(parents[0]), name)
    if event.name == "pull_request_target" and clone.head == event.sha:
        raise UsageError("the checkout is the base branch, not the pull request; run this on `pull_request`")
    return BaseCommit(clone.meet(clone.obtain(branch or event.text("pull_request", "base", "sha"))), name)


class _Clone(NamedTuple):
    repository: Repository
    head: str

    def obtain(self, wanted: str) -> str:
        """The commit with this id, or the remote's present tip of this branch or tag."""
        repository = self.repository
        if history.is_commit_id(wanted):
            if commit := repository.resolve_commit(wanted):
                return commit
            refspec = local = wanted
        else:
            wanted = wanted.removeprefix(f"{_REMOTE}/")
            local = f"refs/remotes/{_REMOTE}/{wanted}"
            refspec = f"+{wanted}:{local}"
        depth = ["--depth=1"] if history.is_shallow(repository) else []
        try:
            history.fetch(repository, _REMOTE, [refspec], *depth)
        except GitError as error:
            # With `fetch-depth: 0` the branch is here already, even if the credentials are gone.
            if repository.resolve_commit(local) is None:
                raise _out_of_reach(wanted, f"git fetch {_REMOTE} {wanted}", error) from None
        return history.require_commit(repository, local)

    def meet(self, base: str) -> str:
        """The merge base with the head, for which a shallow clone is deepened as far as it takes."""
        repository = self.repository
        if base in (self.head, *history.parents_of(repository, self.head)):
            return base
        for deeper in (*_DEEPER, None):
            fork = history.merge_base(repository, base, self.head)
            if deeper is None or not history.is_shallow(repository) or (fork and self._is_sure(base, fork)):
                break
            try:
                history.fetch(repository, _REMOTE, [self.head, base], deeper)
            except GitError as error:
                raise _out_of_reach(base, f"git fetch --unshallow {_REMOTE}", error) from None
        if fork is None:
            raise GitError(f"{base[:7]} shares no history with the checkout; set the `base` input")
        return fork

    def _is_sure(self, base: str, fork: str) -> bool:
        """Return whether no later merge base can hide behind a commit whose parents were cut off."""
        return not history.has_roots_since(self.repository, fork, self.head, base)


def _out_of_reach(wanted: str, command: str, error: GitError) -> GitError:
    return GitError(
        f"the base `{wanted}` is out of reach ({error}); run `{command}` in an earlier step, "
        "check out with `fetch-depth: 0`, or set the `base` input"
    )


_NO_BASE = "this event has no earlier commit to compare with, so the gate compared nothing"


def main() -> int:
    """The gate goes first, since a step shows only ten errors. One job's fault does not stop the other."""
    with TemporaryDirectory(prefix="kbcheck-") as scratch:
        _trust_checkout(_text("root") or ".", os.path.join(scratch, "gitconfig"))
        code = max(_attempt("Retrieval gate", _gate), _attempt("Lint", _lint))
    _set_output("passed", str(code == PASSED).lower())
    return code


def _attempt(name: str, job: Callable[[Inputs], bool]) -> int:
    try:
        return PASSED if job(read_inputs()) else FAILED
    except (KbcheckError, OSError) as error:
        Terminal().document(annotation("error", str(error), title=f"kbcheck: {name} could not run") + "\n")
        _summarise(Report(f"{name} could not run", None, f"{error}"))
        return COULD_NOT_RUN


def _gate(inputs: Inputs) -> bool:
    if not inputs.gate:
        return True
    request = GateRequest(inputs.root, gold=inputs.gold, strict=inputs.strict, config=inputs.config)
    if inputs.engine:
        request = request._replace(search=SearchChoice(engine=Engine(inputs.engine, inputs.engine_timeout)))
    with request.open_workspace() as workspace:
        repository = workspace.require_repository(request.root or os.getcwd(), "the gate")
        event, head = read_event(), require_commit(repository, "HEAD")
        base = find_base(repository, event, head, inputs.base)
        request = request._replace(replaces=find_replaced(repository, event, head, workspace.notice))
    show_notices(workspace.notices)
    result = run_gate(request._replace(base=base.commit if base else head, head=head))
    # The command to accept a trade is run on the branch, in its author's own clone.
    result = result._replace(request=request._replace(base=base.name if base else None))
    if base is None:
        result = result._replace(notices=[_NO_BASE, *result.notices])
    show_notices(result.notices)
    show_gate(result, "github")
    result = fit_gate_to_show(result, "github")
    _summarise(gate_report(result, is_document=True))
    _set_output("base", base.commit if base else "")
    _set_output("regressions", str(len(result.regressions)))
    _set_output("warnings", str(len(result.warnings)))
    if scratch := os.environ.get("RUNNER_TEMP"):
        _write_json("report", os.path.join(scratch, f"kbcheck-gate-{os.getpid()}.json"), gate_json(result))
    return result.passed


def _lint(inputs: Inputs) -> bool:
    if not inputs.lint:
        return True
    result = lint_paths(LintRequest((inputs.root or ".",), Source(config=inputs.config)))
    show_notices(result.notices)
    show_lint(result, "github")
    report = lint_report(fit_to_show(result, result.fleets, "github"))
    _summarise(report)
    _set_output("findings", str(len(result.findings)))
    if inputs.sarif_file:
        _write_json("sarif-file", inputs.sarif_file, sarif(report))
    return result.passed


def _write_json(output: str, path: str, data: object) -> None:
    write_file(path, json.dumps(data, indent=2).encode() + b"\n")
    _set_output(output, path)


def _set_output(name: str, value: str) -> None:
    _append("GITHUB_OUTPUT", f"{name}={printable(value)}\n")


def _summarise(report: Report) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown(report) + "\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "ab") as file:
            file.write(text.encode("utf-8", "backslashreplace"))
