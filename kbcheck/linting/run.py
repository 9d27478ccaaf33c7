"""One run of the linter, from paths to sorted findings or to a new baseline."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import composed, is_within, name_of
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import baseline_path
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, is_note_name
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.baseline import (
    Accepted,
    AcceptedInFile,
    Baseline,
    Sifted,
    format_baseline,
    load_baseline,
    parse_baseline,
    record_of,
)
from kbcheck.linting.registry import rule_named
from kbcheck.linting.rule import Finding, fails, in_order
from kbcheck.linting.selection import require_known_rules
from kbcheck.linting.side_effects import Checked, check_target
from kbcheck.linting.targets import DISK, HOOK, LintRequest, LintResult, by_repository, open_targets
from kbcheck.progress import Track, untracked

_NAMED = 3
_OTHER_KIND = "not Markdown, nor a gold or alias file of the fleet"
_OUTSIDE = "outside every base"
_SKIPPED = "in a folder that kb skips, such as a dot directory or `build`"
_EXCLUDED = "excluded by the config"
_NOT_OURS = (_OTHER_KIND, _OUTSIDE, _SKIPPED, _EXCLUDED)


def describe_unchecked(
    workspace: Workspace, runs: list[Checked], paths: list[str], is_hook: bool
) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for path in paths:
        reason = _reason(workspace, runs, path)
        is_ours = reason not in _NOT_OURS and any(run.target.fleet.base_holding(path) for run in runs)
        if reason and (is_ours or not is_hook):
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


def update_baselines(runs: Iterable[Checked], adds: bool) -> list[BaselineUpdate]:
    """Drop the stale entries and, with `adds`, accept every finding."""
    by_file: dict[str, list[Checked]] = {}
    for run in runs:
        fleet = run.target.fleet
        by_file.setdefault(fleet.workspace.absolute(baseline_path(fleet)), []).append(run)
    return [update for full, sharing in by_file.items() if (update := _update(full, sharing, adds))]


def count_stale(run: Checked, baseline: Baseline, sifted: Sifted) -> int:
    records = dict(baseline.records)
    return _revise(run, records, sifted, adds=False)[1] + _drop_vanished(run, records)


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
            sifted = Baseline(dict(records)).sift(run.target.fleet, run.findings)
            more, fewer = _revise(run, records, sifted, adds)
            added, dropped = added + more, dropped + fewer
        # Only now, since a note may have moved from one fleet to another.
        dropped += sum(_drop_vanished(run, records) for run in runs)
        if records != stored:
            file.write(format_baseline(records, path))
    return BaselineUpdate(shown, sum(len(record.findings) for record in records.values()), added, dropped)


def _revise(run: Checked, records: dict[str, AcceptedInFile], sifted: Sifted, adds: bool) -> tuple[int, int]:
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
            _store(records, path, record_of(run.target.fleet, path, current), kept)
    return added, dropped


def _store(
    records: dict[str, AcceptedInFile], path: str, record: AcceptedInFile, kept: list[Accepted]
) -> None:
    findings = sorted((*record.findings, *kept), key=lambda item: item.identity)
    records[composed(path)] = record._replace(findings=tuple(findings))


def _drop_vanished(run: Checked, records: dict[str, AcceptedInFile]) -> int:
    fleet, dropped = run.target.fleet, 0
    for path in Baseline(records).vanished(fleet):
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


def revise_baseline(
    request: LintRequest, adds: bool, track: Track = untracked
) -> tuple[list[BaselineUpdate], list[str]]:
    """Drop stale entries and, with `adds`, accept today's findings. Returns what was done, and notices."""
    with ExitStack() as stack:
        runs, notices = _check(stack, request, track)
        for run in runs:
            if repository := run.target.fleet.workspace.repository:
                repository.require_merged()
        if adds and any(map(_has_private_findings, runs)):
            notices.append("the baseline now names private notes; keep it out of git")
        findings = (finding for run in runs for in_file in run.findings.values() for finding in in_file)
        if adds and (refused := {finding.path for finding in findings if not finding.can_be_baselined}):
            notices.append(
                "a baseline does not accept private files that are not committed yet, so keep those in "
                f"{', '.join(sorted(refused))} out of git"
            )
        return update_baselines(runs, adds), notices


def _has_private_findings(run: Checked) -> bool:
    note_ids = (finding.note_id for findings in run.findings.values() for finding in findings)
    return any(map(run.target.fleet.is_private, filter(None, note_ids)))


def _check(stack: ExitStack, request: LintRequest, track: Track) -> tuple[list[Checked], list[str]]:
    require_known_rules(request)
    runs: list[Checked] = []
    notices: list[str] = []
    kind = request.source.kind
    opened = open_targets(stack, request.paths, request.source)
    for (workspace, targets), named in zip(opened, by_repository(request.paths, request.source), strict=True):
        checked = [check_target(target, request, track) for target in targets]
        notices += [*workspace.notices, *_unchecked(workspace, checked, named, kind)]
        runs += checked
    if (
        kind != HOOK
        and request.source.workspace is None
        and not notices
        and not any(map(_has_read_files, runs))
    ):
        where = ", ".join(request.paths) or "this directory"
        is_bare = kind != DISK and not request.paths
        notices.append("no note is staged" if is_bare else f"found no notes to check in {where}")
    return runs, notices


def _has_read_files(run: Checked) -> bool:
    return any(map(run.target.fleet.snapshot.has, run.findings))


def _unchecked(workspace: Workspace, runs: list[Checked], named: list[str], kind: str) -> list[str]:
    read = {path for run in runs for path in run.findings if path in run.target.files}
    paths = [path for path in map(workspace.relative, named) if path not in read]
    if not paths:
        return []
    return list(describe_unchecked(workspace, runs, paths, kind == HOOK))


def _unaccepted(run: Checked, request: LintRequest, notices: list[str]) -> list[Finding]:
    by_file, fleet = run.findings, run.target.fleet
    is_survey = bool(run.target.directories) and request.source.kind == DISK
    if request.use_baseline and (is_survey or any(by_file.values())) and (baseline := load_baseline(fleet)):
        sifted = baseline.sift(fleet, by_file)
        by_file = sifted.fresh
        if is_survey and (stale := count_stale(run, baseline, sifted)):
            entries = "1 baseline entry is" if stale == 1 else f"{stale:,} baseline entries are"
            notices.append(f"{entries} no longer needed; run `kbcheck --prune-baseline`")
    return [finding for findings in by_file.values() for finding in findings]
