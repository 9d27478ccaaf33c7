"""`--fix`, from findings to changes, and the notes that a fixing run may touch. Nothing here writes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.ask.grading import grade
from kbcheck.fix.edit import FileChange, as_on_disk, file_changes
from kbcheck.fix.measurement import gold_effect, usable_gold
from kbcheck.fix.renames import FILE_LINK, MayEdit, follow_renames, true_renames
from kbcheck.fix.result import EditImpact
from kbcheck.fix.safe import REPEATED, UNREAD, Mended, mend_notes
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.rule import Finding
from kbcheck.linting.rules import RULES
from kbcheck.linting.selection import Selection
from kbcheck.linting.targets import DISK, LintRequest, open_targets
from kbcheck.search.base import KEYWORD
from kbcheck.search.keyword_search import changed_notes, open_index


class FleetScope(NamedTuple):
    fleet: Fleet
    note_ids: list[str]
    findings: list[Finding]


def fleets_in_scope(
    request: LintRequest, findings: Sequence[Finding], notices: list[str]
) -> Iterator[FleetScope]:
    with ExitStack() as stack:
        for workspace, targets in open_targets(stack, request.paths, request.source):
            for target in targets:
                fleet, note_ids = target.fleet, target.note_ids()
                if request.source.kind != DISK:
                    fleet, differing = as_on_disk(fleet, [fleet.paths[note_id] for note_id in note_ids])
                    note_ids = [note_id for note_id in note_ids if fleet.paths[note_id] not in differing]
                    for path in sorted(differing):
                        workspace.notice(
                            f"{workspace.shown(path)} is not on disk as it is staged, so it is left alone"
                        )
                own = {workspace.shown(fleet.paths[note_id]) for note_id in note_ids}
                yield FleetScope(fleet, note_ids, [finding for finding in findings if finding.path in own])
            notices += [notice for notice in workspace.notices if notice not in notices]


def gold_cost(fleet: Fleet, files: dict[str, bytes]) -> EditImpact:
    """Return what writing these files does to the gold rows, where the gate searches by keys alone."""
    if fleet.settings.search != KEYWORD or not (gold := usable_gold(fleet)):
        return EditImpact()
    before, notes = grade(open_index(fleet), gold), changed_notes(fleet, fleet.patched(files))
    return gold_effect(fleet, before, before.after(before.index.what_if(notes)), notes)


class SafeFixes(NamedTuple):
    """For one fleet."""

    root: str
    files: list[FileChange]
    effect: EditImpact


def safe_fixes(request: LintRequest, findings: Sequence[Finding], notices: list[str]) -> list[SafeFixes]:
    """`findings` are the request's."""
    fixable = [finding for finding in findings if finding.code in (REPEATED, UNREAD)]
    fixes = []
    for fleet, note_ids, found in fleets_in_scope(request, fixable, notices):
        by_id = mend_notes(fleet, found, request, (REPEATED, UNREAD))
        mended = {fleet.paths[note_id]: one for note_id, one in by_id.items()}
        rekeyed = {path: one.data for path, one in mended.items()}
        may_edit = _scope_of_renames(fleet, note_ids, request, findings)
        renames = true_renames(fleet)
        retargeted = follow_renames(fleet.patched(rekeyed), renames, may_edit)
        if request.source.kind != DISK and retargeted:
            # A hook has read git's index, and these files were not all among those that it was given.
            fleet, differing = as_on_disk(fleet, retargeted)
            retargeted = follow_renames(fleet.patched(rekeyed), renames, may_edit)
            for path in sorted(differing):
                del retargeted[path]
                fleet.workspace.notice(
                    f"{fleet.workspace.shown(path)} is not on disk as it is staged, so it is left alone"
                )
        for path, one in retargeted.items():
            mended[path] = Mended(one.data, [*(mended[path].steps if path in mended else ()), *one.steps])
        steps = {fleet.workspace.shown(path): one.steps for path, one in mended.items()}
        files = {path: one.data for path, one in mended.items()}
        if changes := [change._replace(steps=steps[change.path]) for change in file_changes(fleet, files)]:
            effect = gold_cost(fleet, rekeyed) if rekeyed else EditImpact()
            fixes.append(SafeFixes(fleet.workspace.shown(fleet.root), changes, effect))
    return fixes


def _scope_of_renames(
    fleet: Fleet, note_ids: Sequence[str], request: LintRequest, findings: Sequence[Finding]
) -> MayEdit:
    """A rename is followed from either end: naming the note is enough, and so is naming what points to it."""
    named = {fleet.paths[note_id] for note_id in note_ids}
    reported = {finding.path for finding in findings}
    # A link that a move broke is mended even where no rule looks for such links.
    with_links = request._replace(extend_select=(*request.extend_select, FILE_LINK))
    selection = Selection(fleet.settings, with_links if request.select is None else request)
    reads = {rule.code: rule.reads for rule in RULES}

    def may_edit(code: str, path: str, target: str) -> bool:
        is_named = path in named or target in named or fleet.workspace.shown(path) in reported
        return is_named and code in selection.for_file(path, reads[code]).codes

    return may_edit
