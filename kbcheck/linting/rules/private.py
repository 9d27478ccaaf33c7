"""The places in a fleet that must stay out of git, and the rule that they do."""

import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.files.git import GITIGNORE, split_records
from kbcheck.files.git_snapshots import GitSnapshot, commit_snapshot
from kbcheck.files.paths import is_within, join, name_of, relative_to, upwards
from kbcheck.fleet.aliases import values_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, Base, is_note_name, read_pairs
from kbcheck.fleet.misses import LOG_NAME, log_path
from kbcheck.linting.rule import WARNING, FileView, Finding, LintContext, Options, rule
from kbcheck.note.model import FILE_START

# `kb` writes these beside `fleet.txt`, or in a base that it was asked about alone.
LOG_NAMES = (
    LOG_NAME,
    "kb-misroutes.txt",
    "kb-abstentions.txt",
    "kb-alias-rejections.txt",
    "kb-rejections.txt",
    "kb-rounds.txt",
)

# Files that are committed on purpose, to keep a private folder in every clone.
_PLACEHOLDERS = frozenset({".gitignore", ".gitkeep", ".keep", "readme.md", "what-goes-here.md"})
_ANY_NOTE = "any-note.md"


def private_places(fleet: Fleet) -> list[str]:
    """Return the private folders and the logs, whether or not they exist."""
    places = [join(base.directory, folder) for base in fleet.bases.values() for folder in base.private]
    places += _log_places(fleet)
    return [
        place
        for place in dict.fromkeys(places)
        if place and place.partition("/")[0] != ".." and not os.path.isabs(place)
    ]


def _log_places(fleet: Fleet) -> list[str]:
    folders = (fleet.root, *(base.directory for base in fleet.bases.values()))
    return [
        *(join(folder, name) for folder in folders for name in LOG_NAMES),
        fleet.workspace.relative(log_path(fleet)),
    ]


def is_folder(fleet: Fleet, place: str) -> bool:
    """Whether the place is a folder. One that does not exist yet is, unless it has a note's name."""
    full = fleet.workspace.absolute(place)
    return os.path.isdir(full) if os.path.lexists(full) else not is_note_name(place)


class Exposure(NamedTuple):
    """The files in a private place that git would commit. It may have none yet."""

    tracked: set[str]
    untracked: set[str]


def exposed_places(fleet: Fleet) -> dict[str, Exposure]:
    """Return each private place that git tracks or does not ignore."""
    workspace = fleet.workspace
    # A base that keeps its own .gitignore must cover what it declares, before any file is written there.
    declared = {
        join(base.directory, folder)
        for base in fleet.bases.values()
        if fleet.snapshot.has(join(base.directory, GITIGNORE)) and _declares_private(fleet, base)
        for folder in base.private
    }
    places = [
        place
        for place in private_places(fleet)
        if (place in declared or os.path.exists(workspace.absolute(place)) or _held_under(fleet, place))
        and _is_in_this_repository(fleet, place)
    ]
    if workspace.repository is None or not places:
        return {}
    probes = {join(place, _ANY_NOTE) if is_folder(fleet, place) else place: place for place in places}
    ignored = workspace.repository.ignored_among(probes)
    exposed = {place: Exposure(set(), set()) for probe, place in probes.items() if probe not in ignored}
    command = ("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--")
    listed = workspace.repository.run(*command, *(f":(literal){place}" for place in places))
    is_tracked = {record[2:]: record[0] != "?" for record in split_records(listed)}
    is_tracked.update((path, True) for place in places for path in _held_under(fleet, place))
    for path in is_tracked:
        for place in places:
            if is_within(path, place) and name_of(path).lower() not in _PLACEHOLDERS:
                exposure = exposed.setdefault(place, Exposure(set(), set()))
                (exposure.tracked if is_tracked[path] else exposure.untracked).add(path)
    return exposed


def _held_under(fleet: Fleet, place: str) -> list[str]:
    """Return the files that a commit has there. One that is being pushed need not be checked out."""
    snapshot = fleet.snapshot
    if not isinstance(snapshot, GitSnapshot):
        return []
    if snapshot.has(place):
        return [place]
    return [join(folder, name) for folder, names in snapshot.walk(place, lambda _: True) for name in names]


def _declares_private(fleet: Fleet, base: Base) -> bool:
    return bool(values_of(read_pairs(fleet.snapshot, join(base.directory, AGENT_CARD)), "private"))


def _is_in_this_repository(fleet: Fleet, place: str) -> bool:
    full = fleet.workspace.absolute(place)
    if os.path.realpath(full) != full:
        return False
    folders = map(fleet.workspace.absolute, filter(None, upwards(place)))
    return not any(os.path.lexists(os.path.join(folder, ".git")) for folder in folders)


@rule("W08", "private-not-ignored", WARNING, reads="private")
def private_not_ignored(view: FileView, options: Options) -> Iterator[Finding]:
    """Report a private folder, or a log of people's questions, that git would commit."""
    exposure = view.context.shared(_exposed).get(view.path)
    if exposure is None:
        return
    fleet, place = view.context.fleet, view.path
    is_a_folder = is_folder(fleet, place)
    ignoring = f"add `/{place}{'/' if is_a_folder else ''}` to the repository's .gitignore"
    base = fleet.base_holding(place)
    what = f"this {'folder' if is_a_folder else 'file'} is private"
    if place in _log_places(fleet):
        what, otherwise = "this log holds people's questions", ""
    elif base and base.agent:
        otherwise = "; if it is not private, list what is with `private =` in agent.txt"
    elif base and exposure.tracked and _may_be_ordinary_pages(view.context, base):
        fleet.workspace.notice(
            f"{fleet.workspace.shown(place)} is not checked: a folder of that name is private "
            "by default; if it holds ordinary pages, put `private: []` in .kbcheck.yaml"
        )
        return
    else:
        otherwise = "; if it is not private, list what is under `private:` in .kbcheck.yaml"
    command = shlex.join(["git", "rm", "-r", "--cached", "--", fleet.workspace.shown(place)])
    # Each tracked file has a finding of its own, so that a baseline excuses that file and no later one.
    for path in sorted(exposure.tracked):
        named = "it" if path == place else f"`{relative_to(path, place)}` in it"
        yield Finding(
            FILE_START,
            f"{what}, and git tracks {named}",
            f"{ignoring}, and take it out of git with `{command}`{otherwise}",
            subject=path,
            can_be_baselined=_is_committed(fleet, path),
        )
    if exposure.untracked or not exposure.tracked:
        yield Finding(
            FILE_START,
            f"{what}, and git does not ignore it",
            ignoring + otherwise,
            subject="untracked files" if exposure.untracked else "",
            can_be_baselined=not exposure.untracked,
        )


def _may_be_ordinary_pages(context: LintContext, base: Base) -> bool:
    """Whether the base is a site, whose folders are private only because of their names."""
    fleet = context.fleet
    is_declared = fleet.settings.private is not None or _declares_private(fleet, base)
    return not is_declared and not (fleet.is_read_by_kb and context.index.size)


def _is_committed(fleet: Fleet, path: str) -> bool:
    repository = fleet.workspace.repository
    return bool(repository and repository.head and commit_snapshot(repository, repository.head).has(path))


def _exposed(context: LintContext) -> dict[str, Exposure]:
    return exposed_places(context.fleet)
