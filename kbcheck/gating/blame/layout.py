"""A file that changes how a whole fleet is found or read is blamed in place of the files it affects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MAP_NAMES
from kbcheck.gating.blame.causes import changed_reading
from kbcheck.gating.result import ADDED, LAYOUT, REMOVED, SETTINGS, Cause, FleetResult, GateRegression


def blame_shared_cause(result: FleetResult, control: Fleet, candidate: Fleet) -> FleetResult:
    """No file that the change left as it was stays blamed, if one that it did touch accounts for them."""
    shared = next(_layout_causes(control, candidate), None) or changed_reading(control, candidate)
    if shared is None:
        return result

    def is_touched(cause: Cause) -> bool:
        was, now = (_content(fleet.snapshot, cause.path) for fleet in (control, candidate))
        return was != now

    def reblamed(findings: Sequence[GateRegression]) -> list[GateRegression]:
        changed = []
        for found in findings:
            own = [c for c in found.causes if is_touched(c) and (c.path != shared.path or c.part == SETTINGS)]
            if not own or own[0] != found.causes[0]:
                own.insert(0, shared)
            changed.append(found._replace(causes=list(dict.fromkeys(own))))
        return changed

    return result._replace(
        found=reblamed(result.found), warnings=reblamed(result.warnings), drift=reblamed(result.drift)
    )


def _content(files: Snapshot, path: str) -> str | None:
    return files.content_id(path) if not path.startswith("../") and files.has(path) else None


def _layout_causes(control: Fleet, candidate: Fleet) -> Iterator[Cause]:
    old, new = control.snapshot, candidate.snapshot
    kept = {base.directory for base in candidate.bases.values()}
    shown = candidate.workspace.shown
    for base in control.bases.values():
        if base.directory in kept or not new.has_directory(base.directory):
            continue
        for above in upwards(parent(base.directory)) if base.directory else ():
            for marker in [] if _markers(old, above) else _markers(new, above):
                place = f"{shown(above)}/" if above else "the repository's root"
                effect = f"{name_of(marker)} makes {place} one base, which takes in the bases under it"
                yield Cause(marker, LAYOUT, ADDED, effect)
        for above in upwards(base.directory):
            folder = join(above, AGENTS_FOLDER)
            if (
                new.has_directory(folder)
                and not old.has_directory(folder)
                and not is_within(base.directory, folder)
            ):
                effect = f"where there is a folder named `{AGENTS_FOLDER}`, only the folders in it are bases"
                for directory, names in new.walk(folder, lambda _: True):
                    yield from (Cause(join(directory, name), LAYOUT, ADDED, effect) for name in sorted(names))
        if not _markers(new, base.directory) and base.agent is None:
            for marker in _markers(old, base.directory):
                yield Cause(marker, LAYOUT, REMOVED, f"nothing else makes {shown(base.directory)}/ a base")


def _markers(files: Snapshot, directory: str) -> list[str]:
    """The files that make the directory a base."""
    return [path for name in (AGENT_CARD, *MAP_NAMES) if files.has(path := join(directory, name))]
