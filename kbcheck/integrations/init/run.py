"""One run of `init`: the config and the hooks, each extra that is accepted, and what it says at the end."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kbcheck.errors import UsageError
from kbcheck.files.git import GITIGNORE, Repository
from kbcheck.files.paths import parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet, baseline_path
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace
from kbcheck.integrations.init.agents import add_agent_settings
from kbcheck.integrations.init.pre_commit import PRE_COMMIT_CONFIG, Origin
from kbcheck.integrations.init.steps import (
    WORKFLOW,
    InitStep,
    Outcome,
    add_hooks,
    add_ignores,
    missing_ignores,
    write_config,
    write_gold,
    write_workflow,
)
from kbcheck.integrations.init.survey import markdown_under, survey_tree
from kbcheck.linting.run import lint_paths, revise_baseline
from kbcheck.linting.targets import LintRequest
from kbcheck.progress import Track
from kbcheck.report.terminal import Line, plural

_KEYLESS = "E02"
_SOURCE_NAMES = {"search-for": "Search for lines"}


def coverage_steps(
    workspace: Workspace, snapshot: Snapshot, top: str, fleets: Sequence[Fleet], track: Track
) -> Iterator[InitStep]:
    for fleet in fleets:
        keyed = sum(bool(fleet.note(note_id).keys) for note_id in track(fleet.paths, "Reading"))
        notes = plural(len(fleet.paths), "note")
        sources = (_SOURCE_NAMES.get(name, name) for name in fleet.settings.reading.keys_from)
        detail = f"{notes}, {keyed:,} with keys (from {', '.join(sources)})"
        if not fleet.settings.reads_keys:
            detail = f"{notes}, searched by their text (`{fleet.settings.search}`)"
        elif 0 < keyed < len(fleet.paths) and _KEYLESS in fleet.settings.choice.ignore:
            detail += f"; `kbcheck --fix-suggest --extend-select {_KEYLESS}` proposes keys for the others"
        root = f"{workspace.shown(fleet.root)}/"
        yield InitStep(Outcome.FOUND, root, detail, reads_keys=fleet.settings.reads_keys)
    read = {path for fleet in fleets for path in fleet.paths.values()}
    read_in = {folder for path in read for folder in upwards(parent(path))} | set(upwards(top))
    # Each file is named by the outermost folder above it in which nothing is read.
    places = Counter(
        next(place for place in upwards(path) if parent(place) in read_in)
        for path in markdown_under(snapshot, top)
        if path not in read
    )
    if places:
        names = [
            workspace.shown(place) + ("" if snapshot.has(place) else f"/ ({count:,})")
            for place, count in places.items()
        ]
        yield InitStep(
            Outcome.SKIPPED, ", ".join(names), "this Markdown is not read as notes, so it is not checked"
        )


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
    """Yield the steps of a run, each when it has been done."""
    if not os.path.isdir(adoption.directory):
        raise UsageError(f"{adoption.directory}: not a directory")
    with Workspace(adoption.directory) as workspace:
        top = workspace.relative(adoption.directory)
        if (config := workspace.settings(workspace.working_tree([top]), top).path) is not None:
            yield InitStep(Outcome.KEPT, workspace.shown(config), "it is already there")
        else:
            yield write_config(workspace, survey_tree(workspace, top, adoption.keys_from, track))
        snapshot = workspace.working_tree([top])
        fleets = [
            Fleet.open(workspace, snapshot, root)
            for root in Locator(workspace, snapshot).roots_near(top, True)
        ]
        yield from coverage_steps(workspace, snapshot, top, fleets, track)
        yield from _hooks(workspace, adoption)
        if adoption.with_gold:
            yield from write_gold(fleets)
        if adoption.with_agents:
            yield from add_agent_settings(workspace, fleets)
        if workspace.repository is not None:
            yield from _ignores(workspace, workspace.repository, fleets, accepts)
            yield _workflow(workspace, workspace.repository, adoption.origin, accepts)
        baselines = [baseline_path(fleet) for fleet in fleets]
        kept = [path for path in baselines if os.path.lexists(workspace.absolute(path))]
    if kept:
        yield InitStep(
            Outcome.KEPT, workspace.shown(kept[0]), "`kbcheck --write-baseline` brings it up to date"
        )
    elif baselines:
        yield from _baseline(adoption.directory, workspace.shown(baselines[0]), accepts, track)


def _hooks(workspace: Workspace, adoption: InitRun) -> Iterator[InitStep]:
    if adoption.with_hooks and workspace.repository is not None:
        yield add_hooks(workspace, workspace.repository, adoption.origin)
    elif adoption.with_hooks:
        yield InitStep(
            Outcome.SKIPPED, PRE_COMMIT_CONFIG, "hooks need a git repository; run `git init`, then this again"
        )


def _ignores(
    workspace: Workspace, repository: Repository, fleets: list[Fleet], accepts: Offer
) -> Iterator[InitStep]:
    if patterns := missing_ignores(repository, fleets):
        listed = ", ".join(patterns)
        if accepts("gitignore", f"Keep what is private out of git, by ignoring {listed}?"):
            yield add_ignores(workspace, repository, fleets)
        else:
            yield InitStep(
                Outcome.SKIPPED, workspace.shown(GITIGNORE), f"to ignore {listed}, add --gitignore"
            )


def _workflow(
    workspace: Workspace, repository: Repository, origin: Origin | None, accepts: Offer
) -> InitStep:
    shown = workspace.shown(WORKFLOW)
    if os.path.lexists(workspace.absolute(WORKFLOW)):
        return InitStep(Outcome.KEPT, shown, "it is already there")
    if origin is None or origin.action is None:
        return InitStep(Outcome.SKIPPED, shown, NEEDS_GITHUB)
    if accepts("workflow", "Add a GitHub workflow that lints and gates pull requests?"):
        return write_workflow(workspace, repository, origin.action)
    return InitStep(Outcome.SKIPPED, shown, "to lint and gate pull requests, add --workflow")


def _baseline(directory: str, shown: str, accepts: Offer, track: Track) -> Iterator[InitStep]:
    request = LintRequest((directory,))
    result = lint_paths(request, track)
    if result.passed:
        return
    for place in dict.fromkeys(finding.path for finding in result.findings if not finding.can_be_baselined):
        yield InitStep(Outcome.SKIPPED, place, "a baseline accepts no new private file; run `kbcheck` on it")
    count = sum(finding.can_be_baselined for finding in result.findings)
    findings = plural(count, "finding")
    if count and accepts("baseline", f"Accept today's {findings} in a baseline, so that only new ones fail?"):
        updates, _ = revise_baseline(request, adds=True, track=track)
        for update in updates:
            detail = f"accepts today's findings ({update.entries:,}), so that only new ones fail"
            yield InitStep(Outcome.WROTE, update.path, detail)
    elif count:
        detail = f"the lint fails today, with {findings}; to accept that for now, add --baseline"
        yield InitStep(Outcome.SKIPPED, shown, detail)


_STYLES = {Outcome.KEPT: "dim", Outcome.SKIPPED: "yellow", Outcome.FOUND: "cyan"}


def step_lines(step: InitStep) -> Iterator[Line]:
    yield [
        (f"{step.outcome:<8}", _STYLES.get(step.outcome, "green")),
        (step.path, "bold"),
        f": {step.detail}",
    ]
    yield from step.by_hand


def next_lines(steps: Sequence[InitStep]) -> Iterator[Line]:
    written = [step.path for step in steps if step.outcome in (Outcome.WROTE, Outcome.UPDATED)]
    commands = {}
    if any(step.reads_keys for step in steps):
        commands["kbcheck --fix-suggest"] = "proposes keys that would make the notes easier to find"
    commands['kbcheck gold add "QUESTION"'] = "records a question that must keep finding its note"
    if any(path.endswith(PRE_COMMIT_CONFIG) for path in written):
        commands = {"pre-commit install": "turns the hooks on in this clone", **commands}
    yield ""
    if any(step.by_hand for step in steps):
        yield "Next, make the changes above by hand, and run `kbcheck init` again. Then:"
    else:
        yield "Next, commit these files. Then:" if written else "Next:"
    for command, purpose in commands.items():
        yield [(f"  {command:<{max(map(len, commands))}}", "bold"), f"  {purpose}"]
