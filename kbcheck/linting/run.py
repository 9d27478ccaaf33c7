"""One run of the linter, from paths to sorted findings or to a new baseline."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import composed, is_within, name_of
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet, baseline_path
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, is_note_name
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.affected_files import Checked, check_target
from kbcheck.linting.baseline import (
    Accepted,
    Baseline,
    Sifted,
    format_baseline,
    load_baseline,
    parse_baseline,
    record_of,
    sift,
    vanished,
)
from kbcheck.linting.rule import Finding, fails, in_order
from kbcheck.linting.rules import rule_named
from kbcheck.linting.selection import require_known_rules
from kbcheck.linting.targets import DISK, HOOK, LintRequest, LintResult, by_repository, open_targets
from kbcheck.progress import Track, untracked

_NAMED = 3
_OTHER_KIND = "not Markdown, nor a gold or alias file of the fleet"
_OUTSIDE = "outside every base"
_SKIPPED = "in a folder that kb skips, such as a dot directory or `build`"
_EXCLUDED = "excluded by the config"
_NOT_OURS = (_OTHER_KIND, _OUTSIDE, _SKIPPED, _EXCLUDED)


def lint_paths(request: LintRequest, track: Track = untracked) -> LintResult:
    findings: list[Finding] = []
    baselined, passed = 0, True
    with ExitStack() as stack:
        runs, notices = _check(stack, request, track)
        for run in runs:
            fresh = _unaccepted(run, request, notices)
            notices += [notice for notice in run.target.fleet.workspace.notices if notice not in notices]
            baselined += sum(map(len, run.findings.values())) - len(fresh)
            passed &= not fails(fresh, request.fail_on or run.target.fleet.settings.fail_on)
            findings += fresh
    fleets = [run.target.fleet for run in runs]
    return LintResult(in_order(findings), sum(run.notes for run in runs), notices, passed, baselined, fleets)


def _check(stack: ExitStack, request: LintRequest, track: Track) -> tuple[list[Checked], list[str]]:
    require_known_rules(request)
    runs: list[Checked] = []
    notices: list[str] = []
    kind = request.source.kind
    opened = open_targets(stack, request.paths, request.source)
    for (workspace, targets), named in zip(opened, by_repository(request.paths, request.source), strict=True):
        checked = [check_target(target, request, track) for target in targets]
        notices += [*workspace.notices, *_describe_unchecked(workspace, checked, named, kind == HOOK)]
        runs += checked
    has_read_files = any(run.target.fleet.snapshot.has(path) for run in runs for path in run.findings)
    if kind != HOOK and request.source.workspace is None and not notices and not has_read_files:
        where = ", ".join(request.paths) or "this directory"
        is_bare = kind != DISK and not request.paths
        notices.append("no note is staged" if is_bare else f"found no notes to check in {where}")
    return runs, notices


def _unaccepted(run: Checked, request: LintRequest, notices: list[str]) -> list[Finding]:
    by_file, fleet = run.findings, run.target.fleet
    is_whole_folder = bool(run.target.directories) and request.source.kind == DISK
    needs_baseline = request.use_baseline and (is_whole_folder or any(by_file.values()))
    if needs_baseline and (baseline := load_baseline(fleet)):
        sifted = sift(baseline, fleet, by_file)
        by_file = sifted.fresh
        stale = 0
        if is_whole_folder:  # the baseline is pruned in memory, only to count what would go
            stale = _revise(run, baseline, sifted, adds=False)[1] + _drop_vanished(run, baseline)
        if stale:
            entries = "1 baseline entry is" if stale == 1 else f"{stale:,} baseline entries are"
            notices.append(f"{entries} no longer needed; run `kbcheck --prune-baseline`")
    return [finding for findings in by_file.values() for finding in findings]


def _describe_unchecked(
    workspace: Workspace, runs: list[Checked], named: list[str], is_hook: bool
) -> Iterator[str]:
    """Yield a notice for each reason why named files were not checked."""
    read = {path for run in runs for path in run.findings if path in run.target.files}
    by_reason: dict[str, list[str]] = {}
    for path in map(workspace.relative, named):
        reason = None if path in read else _reason(workspace, runs, path)
        if reason is None:
            continue
        # A hook is given every file of the commit, and most are none of its business.
        is_ours = reason not in _NOT_OURS and any(run.target.fleet.base_holding(path) for run in runs)
        if is_ours or not is_hook:
            by_reason.setdefault(reason, []).append(workspace.shown(path))
    for reason, shown in by_reason.items():
        more = f" and {len(shown) - _NAMED:,} more" if len(shown) > _NAMED else ""
        yield f"not checked: {', '.join(shown[:_NAMED])}{more} ({reason})"


def _reason(workspace: Workspace, runs: list[Checked], path: str) -> str | None:
    full, fleets = workspace.absolute(path), [run.target.fleet for run in runs]
    if name_of(path) in (CONFIG_NAME, GITIGNORE, AGENT_CARD, MANIFEST) or path in map(baseline_path, fleets):
        return None
    holder = next((fleet for fleet in fleets if fleet.base_holding(path)), None)
    if holder and holder.is_private(holder.id_at(path) or "") and not workspace.include_private:
        return "in the private layer; add --all"
    if os.path.isdir(full):
        return None
    if os.path.islink(full):
        return "a symbolic link, which is never followed"
    if not is_note_name(path) or holder is None:
        return _OUTSIDE if is_note_name(path) else _OTHER_KIND
    if not holder.is_note(path):
        return _OTHER_KIND
    if not holder.snapshot.has(path):
        return "not in git's index" if os.path.isfile(full) else "not a regular file"
    return _EXCLUDED if holder.id_at(path) in holder.paths else _SKIPPED


class BaselineUpdate(NamedTuple):
    path: str  # as the user would type it
    entries: int
    added: int
    dropped: int


def revise_baseline(
    request: LintRequest, adds: bool, track: Track = untracked
) -> tuple[list[BaselineUpdate], list[str]]:
    """Drop stale entries and, with `adds`, accept today's findings. Returns what was done, and notices."""
    with ExitStack() as stack:
        runs, notices = _check(stack, request, track)
        by_baseline: dict[str, list[Checked]] = {}
        findings: list[tuple[Fleet, Finding]] = []
        for run in runs:
            fleet = run.target.fleet
            if repository := fleet.workspace.repository:
                repository.require_merged()
            by_baseline.setdefault(fleet.workspace.absolute(baseline_path(fleet)), []).append(run)
            findings += [(fleet, finding) for in_file in run.findings.values() for finding in in_file]
        if adds and any(finding.note_id and fleet.is_private(finding.note_id) for fleet, finding in findings):
            notices.append("the baseline now names private notes; keep it out of git")
        if adds and (refused := {finding.path for _, finding in findings if not finding.can_be_baselined}):
            notices.append(
                "a baseline does not accept private files that are not committed yet, so keep those in "
                f"{', '.join(sorted(refused))} out of git"
            )
        updates = (_update(full, sharing, adds) for full, sharing in by_baseline.items())
        return list(filter(None, updates)), notices


def _update(full: str, runs: list[Checked], adds: bool) -> BaselineUpdate | None:
    fleet = runs[0].target.fleet
    if not adds and load_baseline(fleet) is None:
        return None
    path = baseline_path(fleet)
    shown = fleet.workspace.shown(path)
    with changing(full, shown) as file:
        stored = parse_baseline(file.read(), path, fleet.workspace.json_cache) if file.exists else None
        records = dict(stored or {})
        added = dropped = 0
        for run in runs:
            sifted = sift(records, run.target.fleet, run.findings)
            more, fewer = _revise(run, records, sifted, adds)
            added, dropped = added + more, dropped + fewer
        # Only now, since a note may have moved from one fleet to another.
        dropped += sum(_drop_vanished(run, records) for run in runs)
        if records != stored:
            file.write(format_baseline(records, path))
    return BaselineUpdate(shown, sum(len(record.findings) for record in records.values()), added, dropped)


def _revise(run: Checked, records: Baseline, sifted: Sifted, adds: bool) -> tuple[int, int]:
    """Bring the checked files' records up to date. Returns how many entries came and went."""
    added = dropped = 0
    for path, fresh in sifted.fresh.items():
        old = records.pop(sifted.origins[path]).findings if path in sifted.origins else ()
        accepted = sifted.accepted[path]
        # A finding that got worse is not stale, and keeps the measure that it must return to.
        worse = {finding.identity for finding in fresh if finding.measure is not None}
        kept = [*_unjudged(run, path, old), *(item for item in old if item.identity in worse and not adds)]
        dropped += len(old) - len(kept) - len(accepted)
        taken = [finding for finding in fresh if adds and finding.can_be_baselined]
        added += len(taken)
        current = accepted + taken
        if current or kept:
            record = record_of(run.target.fleet, path, current)
            entries = sorted((*record.findings, *kept), key=lambda item: item.identity)
            records[composed(path)] = record._replace(findings=tuple(entries))
    return added, dropped


def _drop_vanished(run: Checked, records: Baseline) -> int:
    fleet, dropped = run.target.fleet, 0
    for path in vanished(records, fleet):
        note_id = fleet.id_at(path)
        is_ours = note_id is not None or is_within(path, fleet.root)
        is_unseen = note_id is not None and fleet.is_private(note_id) and not fleet.workspace.include_private
        if is_ours and not is_unseen and path not in run.findings and run.target.covers(path):
            old = records.pop(path)
            if kept := tuple(_unjudged(run, path, old.findings)):
                records[path] = old._replace(findings=kept)
            dropped += len(old.findings) - len(kept)
    return dropped


def _unjudged(run: Checked, path: str, entries: Iterable[Accepted]) -> Iterator[Accepted]:
    """Yield the entries of rules that did not run on the file."""
    selection = run.linter.selection
    for entry in entries:
        rule = rule_named(entry.code)
        # Whether a comment is unused depends on every other rule having run.
        is_partial = rule is not None and rule.reads == "suppressions" and selection.is_narrowed
        if rule is None or is_partial or rule.code not in selection.for_file(path, rule.reads).codes:
            yield entry
