"""Say why something that was named was not checked, so that a pass is never taken for more than it is."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbcheck.config.settings import CONFIG_NAME
from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import name_of
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST
from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.baseline.locate import baseline_path
from kbcheck.linting.check_target import Checked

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
