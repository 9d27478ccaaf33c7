"""Write or prune a baseline. Only entries that the run could have found again are ever dropped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kbcheck.files.paths import composed, is_within
from kbcheck.files.writing import changing
from kbcheck.linting.baseline.file import Accepted, AcceptedInFile, format_baseline, parse_baseline
from kbcheck.linting.baseline.locate import baseline_path, load_baseline
from kbcheck.linting.baseline.matching import Baseline, Sifted, record_of
from kbcheck.linting.check_target import Checked
from kbcheck.linting.registry import rule_named
from kbcheck.linting.rule import SUPPRESSIONS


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
            sifted = Baseline(dict(records)).sift(run.target.fleet, run.found)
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
        added += len(fresh) * adds
        current = accepted + fresh if adds else accepted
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
        if is_ours and not is_unseen and path not in run.found and run.target.covers(path):
            old = records.pop(path)
            if kept := tuple(_unjudged(run, path, old.findings)):
                records[path] = old._replace(findings=kept)
            dropped += len(old.findings) - len(kept)
    return dropped


def _unjudged(run: Checked, path: str, entries: Iterable[Accepted]) -> Iterator[Accepted]:
    """The entries of rules that did not run on the file."""
    selection = run.linter.selection
    for entry in entries:
        rule = rule_named(entry.code)
        # Whether a comment is unused depends on every other rule having run.
        is_partial = rule is not None and rule.reads == SUPPRESSIONS and selection.is_narrowed
        if rule is None or is_partial or rule.code not in selection.for_file(path, rule.reads).codes:
            yield entry
