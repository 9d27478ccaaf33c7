"""One run of `init`: the config and the hooks, then each extra that is offered and accepted."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbcheck.errors import UsageError
from kbcheck.files.git import GITIGNORE, Repository
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace
from kbcheck.init import steps
from kbcheck.init.agents import add_agent_settings
from kbcheck.init.coverage import coverage_steps
from kbcheck.init.origin import Origin
from kbcheck.init.pre_commit_config import PRE_COMMIT_CONFIG
from kbcheck.init.steps import KEPT, SKIPPED, WORKFLOW, WROTE, InitStep
from kbcheck.init.survey import survey_tree
from kbcheck.linting.baseline.locate import baseline_path
from kbcheck.linting.request import LintRequest
from kbcheck.linting.run import lint_paths, revise_baseline
from kbcheck.progress import Track

EXTRAS = {
    "gitignore": "lines in .gitignore for the logs of questions and private folders",
    "workflow": "a GitHub workflow",
    "baseline": "a baseline that accepts today's findings",
}
NEEDS_GITHUB = "a workflow needs kbcheck on GitHub; give --repo https://github.com/OWNER/kbcheck and --rev"

Offer = Callable[[str, str], bool]  # given one of EXTRAS and a question


class InitRun(NamedTuple):
    directory: str
    origin: Origin | None
    keys_from: tuple[str, ...] = ()
    with_hooks: bool = True
    with_gold: bool = False
    with_agents: bool = False


def adopt(adoption: InitRun, accepts: Offer, track: Track) -> Iterator[InitStep]:
    """Each step is done by the time it is yielded."""
    if not os.path.isdir(adoption.directory):
        raise UsageError(f"{adoption.directory}: not a directory")
    with Workspace(adoption.directory) as workspace:
        top = workspace.relative(adoption.directory)
        if (config := workspace.settings(workspace.working_tree([top]), top).path) is not None:
            yield InitStep(KEPT, workspace.shown(config), "it is already there")
        else:
            yield steps.write_config(workspace, survey_tree(workspace, top, adoption.keys_from, track))
        snapshot = workspace.working_tree([top])
        fleets = [
            Fleet.open(workspace, snapshot, root)
            for root in Locator(workspace, snapshot).roots_near(top, True)
        ]
        yield from coverage_steps(workspace, snapshot, top, fleets, track)
        yield from _hooks(workspace, adoption)
        if adoption.with_gold:
            yield from steps.write_gold(fleets)
        if adoption.with_agents:
            yield from add_agent_settings(workspace, fleets)
        if workspace.repository is not None:
            yield from _ignores(workspace, workspace.repository, fleets, accepts)
            yield _workflow(workspace, adoption.origin, accepts)
        baselines = [baseline_path(fleet) for fleet in fleets]
        kept = [path for path in baselines if os.path.lexists(workspace.absolute(path))]
    if kept:
        yield InitStep(KEPT, workspace.shown(kept[0]), "`kbcheck --write-baseline` brings it up to date")
    elif baselines:
        yield from _baseline(adoption.directory, workspace.shown(baselines[0]), accepts, track)


def _hooks(workspace: Workspace, adoption: InitRun) -> Iterator[InitStep]:
    if adoption.with_hooks and workspace.repository is not None:
        yield steps.add_hooks(workspace, workspace.repository, adoption.origin)
    elif adoption.with_hooks:
        yield InitStep(
            SKIPPED, PRE_COMMIT_CONFIG, "hooks need a git repository; run `git init`, then this again"
        )


def _ignores(
    workspace: Workspace, repository: Repository, fleets: list[Fleet], accepts: Offer
) -> Iterator[InitStep]:
    if patterns := steps.missing_ignores(workspace, repository, fleets):
        listed = ", ".join(patterns)
        if accepts("gitignore", f"Keep what is private out of git, by ignoring {listed}?"):
            yield steps.add_ignores(workspace, patterns)
        else:
            yield InitStep(SKIPPED, workspace.shown(GITIGNORE), f"to ignore {listed}, add --gitignore")


def _workflow(workspace: Workspace, origin: Origin | None, accepts: Offer) -> InitStep:
    shown = workspace.shown(WORKFLOW)
    if os.path.lexists(workspace.absolute(WORKFLOW)):
        return InitStep(KEPT, shown, "it is already there")
    if origin is None or origin.action is None:
        return InitStep(SKIPPED, shown, NEEDS_GITHUB)
    if accepts("workflow", "Add a GitHub workflow that lints and gates pull requests?"):
        return steps.write_workflow(workspace, origin.action)
    return InitStep(SKIPPED, shown, "to lint and gate pull requests, add --workflow")


def _baseline(directory: str, shown: str, accepts: Offer, track: Track) -> Iterator[InitStep]:
    request = LintRequest((directory,))
    result = lint_paths(request, track)
    if result.passed:
        return
    count = len(result.findings)
    findings = "1 finding" if count == 1 else f"{count:,} findings"
    if accepts("baseline", f"Accept today's {findings} in a baseline, so that only new ones fail?"):
        for update in revise_baseline(request, adds=True, track=track)[0]:
            detail = f"accepts today's findings ({update.entries:,}), so that only new ones fail"
            yield InitStep(WROTE, update.path, detail)
    else:
        yield InitStep(
            SKIPPED, shown, f"the lint fails today, with {findings}; to accept that for now, add --baseline"
        )
