"""Ask a fleet its own probes, and ask each commit of its history the same ones."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from kbcheck.ask.grading import query_for
from kbcheck.errors import GitError, InputError, UsageError
from kbcheck.files import history
from kbcheck.files.git import Repository
from kbcheck.files.git_snapshots import commit_snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold, require_sound
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.note_losses_by_text import readable_first, text_probes_of
from kbcheck.gating.probes import Profile, probes_of
from kbcheck.note.words import words
from kbcheck.progress import Track
from kbcheck.search.base import KEYWORD, Query, Search
from kbcheck.search.editions import Editions
from kbcheck.search.keyword_index import Routing

_TEXT_PROBE_STEP = 3  # a search by text is slow and every note is asked, so each gets a sample
_MOST_POINTS = 150
_MOST_NAMED = 3
_DATE = r"\d{4}-\d\d-\d\d"
_TIME_AGO = r"\d+[ .](?:hour|day|week|month|year)s?(?:[ .]ago)?|yesterday"


class Questioner:
    """Makes each note's probes for one search, and asks a question that many notes share only once."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.reads_keys = search.fleet.settings._replace(search=search.name).reads_keys
        self.reads_text = search.name != KEYWORD
        self.answers: dict[Query, Routing] = {}
        self._editions = Editions(search.fleet.paths if self.reads_text else ())
        self._first_notes: dict[frozenset[str], str] = {}

    def is_to_be_found(self, profile: Profile) -> bool:
        """Return False for a note that may go without keys and has none, and for a page with no text."""
        if self.reads_text:
            return bool(profile.text.sentences)
        return bool(profile.keys) or not self.search.fleet.is_exempt(profile.note_id)

    def probes(self, *versions: Profile) -> dict[Query, float]:
        """Return the probes of these versions of one note, with weights that add up to 1."""
        beside = self._edition_of(versions[0].note_id)
        weights: dict[Query, float] = {}
        for profile in versions:
            probes = probes_of(profile) if self.reads_keys else []
            if self.reads_text:
                probes += readable_first(text_probes_of(profile)[::_TEXT_PROBE_STEP])
            for probe in probes:
                weights.setdefault(Query(probe.question, beside), probe.weight)
        total = sum(weights.values())
        return {query: weight / total for query, weight in weights.items()}

    def ask(self, queries: Collection[Query]) -> dict[Query, Routing]:
        new = [query for query in queries if query not in self.answers]
        self.answers.update(
            zip(new, (ranking.routing for ranking in self.search.search(new, 2)), strict=True)
        )
        return {query: self.answers[query] for query in queries}

    def by_edition(self, note_ids: Iterable[str]) -> list[list[str]]:
        """Part the notes of a site that keeps a copy of its pages for each version or language."""
        parts: dict[str | None, list[str]] = {}
        for note_id in note_ids:
            parts.setdefault(self._edition_of(note_id), []).append(note_id)
        return list(parts.values())

    def _edition_of(self, note_id: str) -> str | None:
        """Return one note that stands for the whole edition, so that its notes' probes are equal."""
        edition = self._editions.beside(note_id)
        return None if edition is None else self._first_notes.setdefault(edition, note_id)


def gold_rows(fleet: Fleet) -> list[GoldRow]:
    """Return the fleet's gold rows that have an answer. Raises GoldError if a gold file is faulty."""
    files = [read_gold(fleet, path) for path in find_gold_paths(fleet)]
    for gold in files:
        if gold.faults:
            require_sound(fleet, gold)
    return [row for gold in files for row in gold.rows if row.answers]


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    covers: int = 1  # how many commits it stands for, in a history that was sampled


class Point(NamedTuple):
    commit: Commit
    findable: float | None  # None where no note lasts to the end
    gold_right: int
    harder: Sequence[str]  # the paths of the notes that lost most at this point


def trend(search: Search, rows: Sequence[GoldRow], since: str, track: Track) -> list[Point]:
    """Return a point for `since` and for each later commit to the fleet, all read with today's settings."""
    fleet = search.fleet
    workspace = fleet.workspace
    repository = workspace.require_repository(workspace.shown(fleet.root), "--since")
    if repository.head is None:
        workspace.notice("this repository has no commit yet, so there is no history to show")
        return []

    def fleet_at(commit: Commit) -> Fleet:
        snapshot = commit_snapshot(repository, commit.id)
        history.fetch_missing_text(repository, commit.id, snapshot)
        return Fleet.open(workspace, workspace.widen(snapshot), fleet.root, fleet.settings)

    commits = _commits_since(repository, _first_commit(repository, since), fleet.root)
    replay = _Replay(search, fleet_at(commits[-1]), rows)
    for commit in track(commits, "Reading the history"):
        try:
            replay.step(commit, fleet_at(commit))
        except InputError as error:
            workspace.notice(f"commit {commit.id[:7]} is left out of the history, because of {error}")
    return replay.points()


def _first_commit(repository: Repository, since: str) -> str:
    if not re.fullmatch(f"{_DATE}|{_TIME_AGO}", since) or repository.resolve_commit(since):
        start = history.merge_base(repository, history.require_commit(repository, since), "HEAD")
    else:
        moment = _midnight_of(since) if re.fullmatch(_DATE, since) else since
        start = repository.run("rev-list", "--first-parent", "-1", f"--before={moment}", "HEAD").decode()
        if not start and not history.is_shallow(repository):
            start = repository.run("rev-list", "--first-parent", "--max-parents=0", "HEAD").decode()
    if not start and history.is_shallow(repository):
        raise GitError(
            f"this shallow clone does not reach back to `{since}`; run `git fetch --unshallow`, "
            "or in a workflow check out with `fetch-depth: 0`"
        )
    if not start:
        raise GitError(f"`{since}` shares no history with HEAD; name another commit or a date")
    return start.strip()


def _midnight_of(day: str) -> str:
    """git would take a bare date at the present time of day, and guess at one that is impossible."""
    try:
        return f"{date.fromisoformat(day)} 00:00"
    except ValueError:
        raise UsageError(f"`{day}` is no date; write it as YEAR-MONTH-DAY") from None


def _commits_since(repository: Repository, start: str, root: str) -> list[Commit]:
    """Return the first commit, the later ones that touch the root, and HEAD. Many are sampled evenly."""

    def log(*arguments: str) -> list[Commit]:
        output = repository.run("rev-list", "--first-parent", "--reverse", "--format=%cs %s", *arguments)
        lines = output.decode("utf-8", "replace").split("\n")
        pairs = zip(lines[::2], lines[1::2], strict=False)
        return [Commit(header.removeprefix("commit "), line[:10], line[11:]) for header, line in pairs]

    paths = [f":(top,literal){root}"] if root else []
    commits = list(
        dict.fromkeys([*log("-1", start), *log(f"{start}..HEAD", "--", *paths), *log("-1", "HEAD")])
    )
    if len(commits) <= _MOST_POINTS:
        return commits
    places = [round(number * (len(commits) - 1) / (_MOST_POINTS - 1)) for number in range(_MOST_POINTS)]
    return [
        commits[now]._replace(covers=now - last) for last, now in zip([-1, *places], places, strict=False)
    ]


class _Followed:
    """One note, through its renames."""

    def __init__(self, note_id: str, probes: dict[Query, float]) -> None:
        self.id = note_id
        self.probes = probes
        # By point. The first holds the share that the note arrived with.
        self.gains: dict[int, float] = defaultdict(float)


class _Replay:
    """Each step asks only the probes that have a word which the commit changed.

    A note's probes come from its first version and its last. Until it arrives it counts as it was on
    arrival, and one that is gone at the end never counts, so the figure moves only when a note's share does.
    """

    def __init__(self, search: Search, last: Fleet, rows: Sequence[GoldRow]) -> None:
        self._questioner = Questioner(search)
        self._last = last
        self._rows = rows
        self._commits: list[Commit] = []
        self._notes: dict[str, _Followed] = {}
        self._askers: dict[Query, list[_Followed]] = {}
        self._with_word: dict[str, set[Query]] = {}
        self._winners: dict[Query, _Followed | None] = {}
        self._gold_tops: list[list[_Followed | None]] = []

    def step(self, commit: Commit, fleet: Fleet) -> None:
        questioner = self._questioner
        previous = questioner.search.fleet
        changes = Changes(previous, fleet, by_text=questioner.reads_text) if self._commits else None
        questioner.search = questioner.search.after(fleet)
        questioner.answers.clear()
        reached = set() if changes is None else self._reached(changes)
        arrived = self._follow(fleet, changes.notes if changes else [])
        point = len(self._commits)
        self._commits.append(commit)
        for query, winner in self._ask(reached).items():
            for note in self._askers[query]:
                if won := (winner is note) - (self._winners[query] is note):
                    note.gains[point] += won * note.probes[query]
            self._winners[query] = winner
        for note in arrived:
            self._winners.update(self._ask([query for query in note.probes if query not in self._winners]))
            for query, weight in note.probes.items():
                note.gains[0] += weight if self._winners[query] is note else 0.0
                self._askers.setdefault(query, []).append(note)
                for word in words(query.text, fleet.stopwords):
                    self._with_word.setdefault(word, set()).add(query)
        self._grade()

    def points(self) -> list[Point]:
        notes = [note for note in self._notes.values() if note.probes]
        totals = accumulate(
            sum(note.gains.get(point, 0.0) for note in notes) for point in range(len(self._commits))
        )
        lasting = set(self._notes.values())
        fleet, points = self._questioner.search.fleet, []
        for point, (commit, total, tops) in enumerate(
            zip(self._commits, totals, self._gold_tops, strict=True)
        ):
            harder = sorted((note.gains[point], note.id) for note in notes if note.gains.get(point, 0.0) < 0)
            paths = [fleet.workspace.shown(fleet.paths[note_id]) for _, note_id in harder[:_MOST_NAMED]]
            right = sum(
                top is not None and top in lasting and top.id in row.answers
                for row, top in zip(self._rows, tops, strict=True)
            )
            points.append(Point(commit, total / len(notes) if notes else None, right, paths))
        return points

    def _follow(self, fleet: Fleet, changes: Sequence[NoteChange]) -> list[_Followed]:
        """Follow the notes that were renamed or deleted, and return those that arrived."""
        for change in changes:
            if change.old_id and change.old_id != change.new_id:
                note = self._notes.pop(change.old_id)
                if change.new_id:
                    note.id, self._notes[change.new_id] = change.new_id, note
        arrived = []
        for note_id in sorted(fleet.paths.keys() - self._notes.keys()):
            versions = [Profile(side, note_id) for side in (fleet, self._last) if note_id in side.paths]
            counts = any(map(self._questioner.is_to_be_found, versions))
            self._notes[note_id] = _Followed(note_id, self._questioner.probes(*versions) if counts else {})
            arrived.append(self._notes[note_id])
        return arrived

    def _reached(self, changes: Changes) -> set[Query]:
        if changes.added_aliases or changes.removed_aliases:
            return set(self._winners)
        texts: set[str] = set()
        for change in changes.notes:
            texts.update(change.terms)
            if self._questioner.reads_text:
                sides = ((changes.control, change.old_id), (changes.candidate, change.new_id))
                old, new = (set(side.lines(side.paths[name]) if name else ()) for side, name in sides)
                texts.update(old ^ new)
        changed = set(words(" ".join(texts), changes.candidate.stopwords))
        for alias in changes.candidate.aliases:
            if not changed.isdisjoint(" ".join(alias.adds).split()):
                changed.update(alias.trigger)
        return {query for word in changed for query in self._with_word.get(word, ())}

    def _ask(self, queries: Collection[Query]) -> dict[Query, _Followed | None]:
        """Return the note that each query finds first. A tie finds none."""
        return {
            query: self._notes[routing.top]
            if routing.top and routing.score > routing.runner_up_score
            else None
            for query, routing in self._questioner.ask(queries).items()
        }

    def _grade(self) -> None:
        search, is_first = self._questioner.search, not self._gold_tops
        tops: list[_Followed | None] = [None for _ in self._rows] if is_first else list(self._gold_tops[-1])
        rows = enumerate(self._rows)
        reached = [place for place, row in rows if is_first or search.is_reached(row.question, row.answers)]
        rankings = search.search([query_for(self._rows[place]) for place in reached], 1)
        for place, ranking in zip(reached, rankings, strict=True):
            tops[place] = self._notes.get(ranking.routing.top or "")
        self._gold_tops.append(tops)
