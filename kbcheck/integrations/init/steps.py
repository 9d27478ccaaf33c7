"""The files that `init` writes, one step each."""

import os
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from kbcheck.errors import ConfigError, InputError, UsageError
from kbcheck.files.disk import read_file
from kbcheck.files.git import GITIGNORE, Repository, split_records
from kbcheck.files.history import default_branches
from kbcheck.files.paths import join, name_of, shipped_path
from kbcheck.files.writing import LockedFile, changing
from kbcheck.fleet.config import parse_config
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.fleet.gold_editing import HEADER, first_gold_path, name_in_config
from kbcheck.fleet.layout import stem_of
from kbcheck.fleet.misses import LOG_NAME
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace
from kbcheck.integrations.init.pre_commit import (
    GATE_HOOKS,
    LINT_HOOK,
    PRE_COMMIT_CONFIG,
    WHOLE_HOOK,
    Origin,
    entry_lines,
    hook_ids,
    hooks_entry,
    installed_hook_types,
    missing_settings,
    read_config,
    with_entry,
    with_items,
)
from kbcheck.integrations.init.survey import Survey, config_text, flow
from kbcheck.linting.rules.private import LOG_NAMES, exposed_places, is_folder
from kbcheck.note.words import tokens, words
from kbcheck.search.base import KEYWORD, Query, Search
from kbcheck.search.methods import MODEL_METHODS, Methods
from kbcheck.search.terms import HIT

WORKFLOW = ".github/workflows/kbcheck.yml"

_ACTION_PLACEHOLDER = "OWNER/kbcheck@REV"
_TEMPLATE_BRANCHES = ("main", "master")
_ROWS = 20
_TRIED_NOTES = 10 * _ROWS
_OFF_TOPIC = ("who painted the ceiling of the sistine chapel", "how far away is the andromeda galaxy")
_HEADER = f"{HEADER}# These rows were made from titles, so they are easy. Replace them with real questions.\n"


class Outcome(StrEnum):
    WROTE = "wrote"
    UPDATED = "updated"
    KEPT = "kept"
    SKIPPED = "skipped"
    FOUND = "found"


class InitStep(NamedTuple):
    outcome: Outcome
    path: str  # as the user would type it
    detail: str
    by_hand: tuple[str, ...] = ()  # lines for the user to add
    reads_keys: bool = False  # of a fleet that was found: whether its search does


def write_config(workspace: Workspace, survey: Survey) -> InitStep:
    text = config_text(survey)
    try:
        parse_config(text.encode("utf-8", "backslashreplace"), CONFIG_NAME)
    except ConfigError as error:  # a misspelt --keys-from
        raise UsageError(error.reason) from None
    kind = survey.pages.kind if survey.pages else "notes with Search for lines"
    roots = ", ".join(f"{workspace.shown(root)}/" for root in survey.roots)
    detail = f"for {kind} in {roots}" if roots else f"for {kind}"
    if survey.pages and survey.pages.is_searched_by_text:
        detail += ", with `search: bm25`, since most pages have no keys and are found by their text"
    return _create(workspace, join(survey.directory, CONFIG_NAME), text, detail)


def add_hooks(workspace: Workspace, repository: Repository, origin: Origin | None) -> InitStep:
    shown = workspace.shown(PRE_COMMIT_CONFIG)
    with changing(workspace.absolute(PRE_COMMIT_CONFIG), shown, follows_link=True) as file:
        return _add_hooks_to(file, shown, repository, origin)


def _add_hooks_to(file: LockedFile, shown: str, repository: Repository, origin: Origin | None) -> InitStep:
    existed, entry = file.exists, hooks_entry(origin)
    data = edited = file.read()
    try:
        config = read_config(data, shown)
        present = hook_ids(config).intersection([LINT_HOOK, *GATE_HOOKS])
        if present == {LINT_HOOK}:
            detail = f"it only lints; for the gate, change the hook to `{WHOLE_HOOK}`"
            return InitStep(Outcome.KEPT, shown, detail)
        edited = data if present else with_entry(data, entry, shown)
        for name, items in missing_settings(config, installed_hook_types(repository)).items():
            edited = with_items(edited, name, items, shown)
    except ConfigError as error:
        detail = f"line {error.line or 1}: {error.reason}. Make sure that the file has these lines:"
        lines = [f"{name}: {flow(items)}" for name, items in missing_settings({}, ()).items()]
        return InitStep(Outcome.SKIPPED, shown, detail, (*lines, "repos:", *entry_lines(entry)))
    if edited == data:
        return InitStep(Outcome.KEPT, shown, "it already runs kbcheck")
    file.write(edited)
    source = f"from {origin.repo}" if origin else "running the kbcheck that is installed here"
    detail = "its hooks now guard merges and pushes too" if present else f"the lint and the gate, {source}"
    return InitStep(Outcome.UPDATED if existed else Outcome.WROTE, shown, detail)


def write_gold(fleets: list[Fleet]) -> Iterator[InitStep]:
    for fleet in fleets:
        workspace, named = fleet.workspace, find_gold_paths(fleet)
        path = next((path for path in named if _exists(workspace, path)), None)
        if path is not None:
            yield InitStep(Outcome.KEPT, workspace.shown(path), "it is already there")
            continue
        path = named[0] if named else first_gold_path(fleet)
        if (text := starter_gold(fleet)) is None:
            reason = "no note with keys has a title of two or more words, private and encrypted ones aside"
            yield InitStep(Outcome.SKIPPED, workspace.shown(path), reason)
            continue
        yield _create(workspace, path, text, "questions made from titles; replace them with real ones")
        if not named:
            name_in_config(fleet)


def write_workflow(workspace: Workspace, repository: Repository, action: str) -> InitStep:
    text = read_file(shipped_path("workflow.yml", "examples/workflow.yml")).decode()
    text = re.sub(r"\A# Save as .*\n", "", text).replace(_ACTION_PLACEHOLDER, action)
    if not set(branches := default_branches(repository)) <= set(_TEMPLATE_BRANCHES):
        # GitHub reads a branch's name as a pattern.
        patterns = (re.sub(r"[+!]", r"\\\g<0>", branch) for branch in branches)
        text = text.replace(flow(_TEMPLATE_BRANCHES), flow(patterns))
    return _create(workspace, WORKFLOW, text, "lints and gates pull requests")


def missing_ignores(repository: Repository, fleets: list[Fleet]) -> list[str]:
    """Return the patterns that would keep logs of people's questions and private folders out of git."""
    # kbcheck writes only the miss log. The others are `kb`'s, which serves agents.
    logs = LOG_NAMES if any(fleet.agents for fleet in fleets) else (LOG_NAME,)
    places = {join(fleet.root, name): f"{name}*" for fleet in fleets for name in logs}
    ignored = _ignored_in_every_clone(repository, places)
    patterns = [pattern for place, pattern in places.items() if place not in ignored]
    for fleet in fleets:
        for place, exposure in exposed_places(fleet).items():
            # A committed `projects/` may be ordinary pages, and ignoring it would hide new ones from git.
            if name_of(place) not in LOG_NAMES and not exposure.tracked:
                literal = re.sub(r"[\\*?\[]| $", r"\\\g<0>", place)
                patterns.append(f"/{literal}/" if is_folder(fleet, place) else f"/{literal}")
    return list(dict.fromkeys(patterns))


def _ignored_in_every_clone(repository: Repository, paths: Iterable[str]) -> set[str]:
    asked = os.fsencode("".join(f"{path}\0" for path in paths))
    answer = repository.run("check-ignore", "-vz", "--no-index", "--stdin", stdin=asked, allow=(0, 1))
    fields = split_records(answer)
    # A pattern in .git/info/exclude, or in the user's own file, does not reach other clones.
    return {
        path
        for source, pattern, path in zip(fields[::4], fields[2::4], fields[3::4], strict=True)
        if name_of(source) == GITIGNORE and not os.path.isabs(source) and not pattern.startswith("!")
    }


def add_ignores(workspace: Workspace, repository: Repository, fleets: list[Fleet]) -> InitStep:
    """Add the missing patterns, then ask git whether they work."""
    shown, patterns = workspace.shown(GITIGNORE), missing_ignores(repository, fleets)
    try:
        with changing(workspace.absolute(GITIGNORE), shown) as file:
            old = file.read()
            if (new := _with_patterns(old, patterns)) != old:
                file.write(new)
    except InputError as error:
        return InitStep(
            Outcome.SKIPPED, shown, f"the file {error.reason}. Private files need these lines:", (*patterns,)
        )
    if left := missing_ignores(repository, fleets):
        detail = (
            "git still does not ignore all that is private. Save the file as UTF-8, and remove any line "
            "that starts with `!`, here or in a .gitignore further down, and undoes one of these:"
        )
        return InitStep(Outcome.SKIPPED, shown, detail, (*left,))
    detail = f"keeps private files out of git ({', '.join(patterns)})"
    exposed = (item for fleet in fleets for item in exposed_places(fleet).items())
    if tracked := [workspace.shown(place) for place, exposure in exposed if exposure.tracked]:
        detail = (
            f"ignores {', '.join(patterns)}, but git already tracks {', '.join(tracked)}; "
            "`kbcheck --select W08 --no-baseline` says what to do"
        )
    return InitStep(Outcome.UPDATED if old else Outcome.WROTE, shown, detail)


def _with_patterns(old: bytes, patterns: list[str]) -> bytes:
    if b"\0" in old:  # git cannot read UTF-16, and added bytes would only garble it
        return old
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    added = [line + line_end for line in map(os.fsencode, patterns) if line not in old.splitlines()]
    gap = line_end if added and old and not old.endswith(b"\n") else b""
    return b"".join([old, gap, *added])


def _exists(workspace: Workspace, path: str) -> bool:
    return os.path.lexists(workspace.absolute(path))


def _create(workspace: Workspace, path: str, text: str, detail: str) -> InitStep:
    with changing(workspace.absolute(path), workspace.shown(path), follows_link=True) as file:
        if _exists(workspace, path):
            return InitStep(Outcome.KEPT, workspace.shown(path), "it is already there")
        file.write(text.encode("utf-8", "backslashreplace"))
    return InitStep(Outcome.WROTE, workspace.shown(path), detail)


def starter_gold(fleet: Fleet) -> str | None:
    """Return a gold file made from titles, or None if no note has a title or name that would do."""
    methods = Methods(fleet)
    # The model may not have been downloaded yet, and `bm25` can tell which titles find their notes.
    search = methods.bm25 if fleet.settings.search in MODEL_METHODS else methods.own
    # The file is committed as plain text.
    entries = [note_id for note_id, path in sorted(fleet.paths.items()) if not fleet.is_secret(path)]
    if search.name == KEYWORD:
        entries = list(filter(methods.keywords.index.postings.is_entry, entries))
    right: dict[str, str] = {}
    others: dict[str, str] = {}
    for note_id in _spread(entries, _TRIED_NOTES):
        for question in _questions(fleet, note_id):
            if search.rank(Query(question, beside=note_id), 1).routing.top == note_id:
                right.setdefault(question, note_id)
                break
            others.setdefault(question, note_id)
    rows = [f"{question}\t{note_id}\n" for question, note_id in (right or others).items()]
    rows = _spread([row for row in rows if _reads_back(fleet, row)], _ROWS)
    return _HEADER + "".join([*rows, *_declines(search)]) if rows else None


def _questions(fleet: Fleet, note_id: str) -> Iterator[str]:
    """Yield questions of letters, digits and spaces alone, which no spreadsheet takes for formulas."""
    note = fleet.note(note_id)
    keys = [tokens(key.text) for key in note.keys]
    for text in (note.title, note.purpose, stem_of(note_id)):
        said = " ".join(tokens(text))
        # One word, such as `configure`, names a topic: several notes could rightly answer it.
        if len(set(words(said, fleet.stopwords))) > 1 and tokens(said) not in keys:
            yield said


def _reads_back(fleet: Fleet, row: str) -> bool:
    gold = read_gold(fleet, "", row.encode())
    return len(gold.rows) == 1 and not gold.faults and not gold.unknown


def _declines(search: Search) -> list[str]:
    rankings = search.search([Query(question) for question in _OFF_TOPIC], 1)
    return [
        f"{question}\t-\n"
        for question, ranking in zip(_OFF_TOPIC, rankings, strict=True)
        if ranking.has_verdict and ranking.routing.verdict != HIT
    ]


def _spread(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [items[at * len(items) // count] for at in range(count)]
