"""The state of a whole fleet: which notes are hard to find, which are copies, and which have gone stale."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from kbcheck.ask.grading import grade_search
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.misses import read_misses
from kbcheck.gating.moved_text import duplicates
from kbcheck.gating.probes import NoteText, Profile, key_support
from kbcheck.gating.trend import Point, Questioner, gold_rows, trend
from kbcheck.progress import Track, untracked
from kbcheck.search.base import Query, Search
from kbcheck.search.methods import BM25, BY_CONFIG, SearchChoice, open_search

_LEAST_SUPPORT = 0.15  # of a note's key words; a text that uses fewer is about something else
_FEWEST_KEYS = 4  # with fewer, that share says nothing
_LEAST_TITLE_SUPPORT = 1 / 3  # keys may be all synonyms, so the title and purpose must be unused too
_NARROW_LEAD = 2.0  # a rival within this factor can take a question by gaining one word
_LEAST_CONTESTED = 0.01  # of a note's probes
_COMMON_ZIPF = 4.5  # a commoner word, such as `every`, is in questions on any subject
_MOST_TAKERS = 4
_MOST_WORDS = 5
_MOST_TO_ASK = 10


class LostWords(NamedTuple):
    """Probes of one note that lead to another, or to none."""

    to: str | None  # the path of the note that comes first, or ties
    share: float  # of the weight of all the note's probes
    words: Sequence[str]  # the likeliest few


class NoteHealth(NamedTuple):
    note: str
    path: str  # as the user would type it
    findable: float  # the share of its probes that find it first, by weight
    lost: Sequence[LostWords]  # the largest share first
    contested: float  # the share that another note wins or nearly wins
    keys: int
    key_support: float  # the share of its key words that its text uses
    is_stale: bool
    gold_rows: int = 0
    wrong_rows: Sequence[GoldRow] = ()  # those that do not find it first
    misses: int = 0  # how often people asked in vain for something that its text has

    @property
    def gold_right(self) -> int:
        return self.gold_rows - len(self.wrong_rows)

    @property
    def failures(self) -> int:
        """How many times a person's question did not find it."""
        return len(self.wrong_rows) + self.misses


class Health(NamedTuple):
    search: str
    reads_keys: bool
    notes: Sequence[NoteHealth]  # the worst first
    duplicates: Sequence[Sequence[NoteHealth]]
    gold_rows: int  # those that have an answer
    gold_right: int
    history: Sequence[Point] | None = None
    notices: Sequence[str] = ()
    is_by_config: bool = True  # False if `search` is not the one that the config names

    @property
    def findable(self) -> float | None:
        return sum(note.findable for note in self.notes) / len(self.notes) if self.notes else None

    @property
    def stale(self) -> list[NoteHealth]:
        return sorted((note for note in self.notes if note.is_stale), key=lambda note: note.key_support)

    @property
    def ask_next(self) -> list[NoteHealth]:
        """The notes with no gold row that people asked for, and then those with the closest rivals."""
        unguarded = (
            note
            for note in self.notes
            if not note.gold_rows and (note.misses or (note.findable and note.contested >= _LEAST_CONTESTED))
        )
        return sorted(unguarded, key=lambda note: (-note.misses, -note.contested))[:_MOST_TO_ASK]


def examine(
    fleet: Fleet,
    choice: SearchChoice = BY_CONFIG,
    since: str | None = None,
    reads_log: bool = False,
    track: Track = untracked,
) -> Health:
    """Return the fleet's health as it is on disk and, with `since`, along its history."""
    search = open_search(fleet, choice)
    questioner = Questioner(search)
    rows = gold_rows(fleet)
    history = None if since is None else trend(search, rows, since, track)
    asked, right = Counter(answer for row in rows for answer in row.answers), len(rows)
    wrong: dict[str, list[GoldRow]] = {}
    for outcome in grade_search(search, rows, 1, track):
        if not outcome.is_right:
            right -= 1
            for answer in outcome.row.answers:
                wrong.setdefault(answer, []).append(outcome.row)
    misses = _misses_by_note(search) if reads_log else Counter[str]()
    notes: dict[str, NoteHealth] = {}

    def examine_each() -> Iterator[tuple[str, NoteText]]:
        """Hand each text on once it has been probed, so that only one is in memory at a time."""
        for note_id in track(sorted(fleet.paths), "Asking probes"):
            profile = Profile(fleet, note_id)
            if questioner.is_to_be_found(profile):
                notes[note_id] = _probe(questioner, profile)._replace(
                    gold_rows=asked[note_id], wrong_rows=wrong.get(note_id, ()), misses=misses[note_id]
                )
                yield note_id, profile.text

    copies = [
        [notes[note_id] for note_id in edition]
        for group in duplicates(examine_each(), lambda note_id: Profile(fleet, note_id).text)
        for edition in questioner.by_edition(group)
        if len(edition) > 1
    ]
    worst_first = sorted(notes.values(), key=lambda note: (-note.failures, note.findable))
    notices = [*fleet.workspace.notices, *filter(None, [search.shortfall])]
    is_by_config = search.name == fleet.settings.search
    return Health(
        search.name,
        questioner.reads_keys,
        worst_first,
        copies,
        len(rows),
        right,
        history,
        notices,
        is_by_config,
    )


def _probe(questioner: Questioner, profile: Profile) -> NoteHealth:
    fleet, note_id = questioner.search.fleet, profile.note_id
    weights = questioner.probes(profile)
    findable = contested = 0.0
    lost: dict[str | None, list[Query]] = {}
    for query, routing in questioner.ask(weights).items():
        if routing.top == note_id and routing.score > routing.runner_up_score:
            findable += weights[query]
            is_contested = routing.score < _NARROW_LEAD * routing.runner_up_score
        else:
            taker = routing.runner_up if routing.top == note_id else routing.top
            lost.setdefault(taker, []).append(query)
            is_contested = taker is not None
        contested += weights[query] if is_contested else 0.0
    shares = {taker: sum(weights[query] for query in queries) for taker, queries in lost.items()}
    losses = []
    for taker in nlargest(_MOST_TAKERS, shares, key=shares.__getitem__):
        best = nlargest(_MOST_WORDS, lost[taker], key=lambda query: _aptness(query.text, weights[query]))
        likeliest = [query.text for query in best]
        losses.append(
            LostWords(taker and fleet.workspace.shown(fleet.paths[taker]), shares[taker], likeliest)
        )
    path, support = fleet.workspace.shown(fleet.paths[note_id]), key_support(profile)
    is_stale = questioner.reads_keys and support < _LEAST_SUPPORT and _has_left_its_subject(profile, fleet)
    return NoteHealth(note_id, path, findable, losses, contested, len(profile.keys), support, is_stale)


def _aptness(probe: str, weight: float) -> tuple[bool, float, float]:
    """Rank a probe as an example of what someone would ask. Numbers and common words are poor ones."""
    commonness = 0.0 if " " in probe else _zipf(probe)
    return not probe.isdigit() and commonness < _COMMON_ZIPF, weight, -commonness


@lru_cache(1 << 15)
def _zipf(word: str) -> float:
    from wordfreq import zipf_frequency

    return max(float(zipf_frequency(word, language, "small")) for language in ("en", "pt"))


def _has_left_its_subject(profile: Profile, fleet: Fleet) -> bool:
    """Return whether the text makes little use of the title. A site's template may fill an empty page."""
    if len(profile.keys) < _FEWEST_KEYS or not (profile.text.counts or fleet.is_read_by_kb):
        return False
    named = {*profile.note.title_words, *profile.note.purpose_words}
    used = sum(profile.text.mentions(word) > 0 for word in named)
    return used <= _LEAST_TITLE_SUPPORT * len(named)


def _misses_by_note(search: Search) -> Counter[str]:
    """Count the logged questions that still find nothing, each for the note whose text fits it best."""
    logged = read_misses(search.fleet)
    rankings = search.search([Query(miss.question) for miss in logged], 1)
    unanswered = [miss for miss, ranking in zip(logged, rankings, strict=True) if not ranking.matches]
    counts: Counter[str] = Counter()
    if unanswered:
        by_text = open_search(search.fleet, SearchChoice(BM25))
        for miss in unanswered:
            for match in by_text.search([Query(miss.question)], 1)[0].matches:
                counts[match.note] += miss.times
    return counts
