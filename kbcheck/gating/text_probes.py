"""Probes for a search by text: which notes a change takes questions from, and which text it drops.

The text index picks the probes that the change may affect. The fleet's own search then answers them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, pairwise
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.comparison import NEAR_TIE, SearchSide
from kbcheck.gating.moved_text import COPIED_SHARE
from kbcheck.gating.probes import NoteText, Probe, Profile, Source, sentence_probes
from kbcheck.gating.result import Kind, NoteLoss
from kbcheck.note.passages import Chunk
from kbcheck.note.prose import Block, BlockKind
from kbcheck.note.words import words
from kbcheck.progress import Track
from kbcheck.search.base import Query
from kbcheck.search.text import titled_passages_in

# Shares of one note's probes that another note now answers about as well.
_CLEAR_TAKING = 0.6  # a real page on a kindred subject seldom comes to half
_LESSER_TAKING = 0.3
_SOME_TAKING = 0.1
_MANY_OWNERS = 5  # a real page takes some from four at most
_MOST_HOLDERS = 2  # text that more of the neighbouring notes have comes from a template
_DOUBT = 2  # added to a count of probes or of word pairs, so that a share of very few is never large

_KEPT_SHARE = 0.5  # of a passage's word pairs; with fewer left, it was dropped and not touched up
_WORTH_ASKING = 0.5  # of the owner's score in the text index, which only stands in for the real search
_SUBJECT_PROBES = 15  # people ask about what a note is for more often than about any one sentence
_RAREST_WORDS = 60  # of those that a note gained, by which the notes at risk are found
_FEWEST_OWNERS, _MOST_OWNERS, _WORDS_PER_OWNER = 2, 10, 10


class Passages:
    """A note's passages, as a search by text reads them. A note that is not there has none."""

    def __init__(self, fleet: Fleet, note_id: str | None) -> None:
        self.all = [] if note_id is None else titled_passages_in(fleet, note_id)
        self._stopwords = fleet.stopwords

    @cached_property
    def words(self) -> dict[Chunk, tuple[str, ...]]:
        return {passage: words(passage.text, self._stopwords) for passage in self.all}

    @cached_property
    def counts(self) -> Counter[str]:
        headings = words(
            " ".join(dict.fromkeys(passage.heading_path for passage in self.all)), self._stopwords
        )
        return Counter(chain(headings, *self.words.values()))

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(map(pairwise, self.words.values())))


def text_probes_of(profile: Profile) -> list[Probe]:
    """Return runs of the note's sentences, and its title with each of the words that it uses most."""
    title = profile.note.title_words
    most_used = [
        word for word, _ in profile.text.counts.most_common() if word not in title and word.isalpha()
    ]
    on_subject = [(*title, word) for word in most_used[:_SUBJECT_PROBES] if title]
    return sentence_probes(profile) + [
        Probe(" ".join(asked), asked, 1.0, Source.TITLE) for asked in on_subject
    ]


class Watched(NamedTuple):
    """Probes of one note that the change may have cost it."""

    old_id: str
    new_id: str
    made: int  # how many probes there were to choose from
    probes: list[Probe]
    taker: NoteChange | None = None
    dropped: Sequence[Chunk] = ()  # with no taker, the passages that the probes were made from

    def queries(self, probe: Probe) -> tuple[Query, Query]:
        return Query(probe.question, self.old_id), Query(probe.question, self.new_id)

    @property
    def share(self) -> float:
        return len(self.probes) / (self.made + _DOUBT)


class TextProbes:
    def __init__(self, changes: Changes, before: SearchSide, after: SearchSide, track: Track) -> None:
        self._changes = changes
        self._before = before
        self._after = after
        self.old: Callable[[str | None], Passages] = cache(partial(Passages, changes.control))
        self.new: Callable[[str | None], Passages] = cache(partial(Passages, changes.candidate))
        self._probes_of = cache(lambda note_id: text_probes_of(Profile(changes.control, note_id)))
        self._rewritten = [
            change for change in changes.notes if self.old(change.old_id).all != self.new(change.new_id).all
        ]
        self.watched: list[Watched] = []
        for change in track(self._rewritten, "Making probes"):
            self.watched += [*self._at_risk_from(change), *self._dropped_by(change)]

    def losses(self) -> Iterator[tuple[NoteLoss, list[Watched]]]:
        """Yield each loss, with the probes that were lost. Both sides must have been asked every probe."""
        takings: dict[str, list[Watched]] = {}
        for watched in self.watched:
            found = [probe for probe in watched.probes if self._is_found_before(watched, probe)]
            lost = watched._replace(probes=[probe for probe in found if self._is_lost(watched, probe)])
            if watched.taker and lost.probes:
                takings.setdefault(watched.taker.ids[-1], []).append(lost)
            elif lost.probes and len(lost.probes) >= _LESSER_TAKING * len(found):
                share = len(lost.probes) / len(found) * len(lost.dropped) / len(self.old(lost.old_id).all)
                yield NoteLoss(Kind.WEAKENED, lost.new_id, lost.old_id, share), [lost]
        for taker in self._rewritten:
            if owners := sorted(takings.get(taker.ids[-1], ()), key=lambda owner: -owner.share):
                is_clear = self._is_clear(taker, owners)
                if is_clear or owners[0].share >= _LESSER_TAKING:
                    yield self._taking(taker, owners, is_clear), owners

    def _at_risk_from(self, change: NoteChange) -> list[Watched]:
        """Return the probes of other notes on which this note has come close."""
        taker, counts = change.new_id, self.new(change.new_id).counts
        gained = counts - self.old(change.old_id).counts
        if taker is None or not gained:
            return []
        at_risk = []
        for new_id in self._likely_owners(taker, gained):
            old_id = self._changes.old_ids.get(new_id, new_id)
            probes = self._probes_of(old_id) if old_id in self._changes.control.paths else []
            close = [
                probe
                for probe in probes
                if _may_be_taken(probe, counts, gained)
                and self._after.closeness_by_words(probe.question, new_id, taker) >= _WORTH_ASKING
                and self._is_kept(probe, old_id, new_id)
            ]
            if close:
                at_risk.append(Watched(old_id, new_id, len(probes), close, change))
        return at_risk if sum(owner.share for owner in at_risk) >= _SOME_TAKING else []

    def _likely_owners(self, taker: str, gained: Counter[str]) -> list[str]:
        """Return the notes that the rarest of the gained words find, in the taker's version and language."""
        table = self._after.text.table(taker)
        shared = [word for word in gained if len(table.posting(word)) > 1]
        rarest = sorted(shared, key=lambda word: (len(table.posting(word)), word))[:_RAREST_WORDS]
        most = min(_FEWEST_OWNERS + len(gained) // _WORDS_PER_OWNER, _MOST_OWNERS)
        notes = dict.fromkeys(match.note for match in table.best(tuple(rarest), most + 1))
        return [note_id for note_id in notes if note_id != taker][:most]

    def _is_kept(self, probe: Probe, old_id: str, new_id: str) -> bool:
        """Text that was moved to another note should take its questions along."""
        if self._changes.control.content_ids[old_id] == self._changes.candidate.content_ids[new_id]:
            return True
        if probe.source is Source.TITLE:
            return self.new(new_id).counts.keys() >= set(probe.words)
        return _share_in(set(pairwise(probe.sentence)), self.new(new_id).pairs) >= _KEPT_SHARE

    def _dropped_by(self, change: NoteChange) -> list[Watched]:
        """Return the probes of the passages that neither this note nor another changed one has any more."""
        if change.old_id is None or change.new_id is None:
            return []
        old, new = self.old(change.old_id), self.new(change.new_id)
        dropped = []
        for passage in old.words.keys() - set(new.all):
            pairs = set(pairwise(old.words[passage]))
            if pairs and _share_in(pairs, new.pairs | (pairs & self._gained_pairs)) < _KEPT_SHARE:
                dropped.append(passage)
        if not dropped:
            return []
        dropped.sort(key=old.all.index)
        profile = Profile(self._changes.control, change.old_id)
        blocks = (Block(BlockKind.TEXT, passage.text) for passage in dropped)
        profile.text = NoteText(blocks, self._changes.control.stopwords)
        probes = sentence_probes(profile)
        return [Watched(change.old_id, change.new_id, len(probes), probes, dropped=dropped)]

    @cached_property
    def _gained_pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(map(self._pairs_gained_by, self._rewritten)))

    def _pairs_gained_by(self, change: NoteChange) -> set[tuple[str, str]]:
        return self.new(change.new_id).pairs - self.old(change.old_id).pairs

    def _is_found_before(self, watched: Watched, probe: Probe) -> bool:
        return self._before.ranking(watched.queries(probe)[0]).routing.top == watched.old_id

    def _is_lost(self, watched: Watched, probe: Probe) -> bool:
        """A probe is lost to a taker that has come within a near tie, since a real question may tip it."""
        old_query, new_query = watched.queries(probe)
        top = self._after.ranking(new_query).routing.top
        if watched.taker is None:
            was, now = (
                sum(side.text.explain(probe.words, note_id).values())
                for side, note_id in ((self._before, watched.old_id), (self._after, watched.new_id))
            )
            return top != watched.new_id or now < _KEPT_SHARE * was
        taker = watched.taker.ids[-1]
        was = self._before.closeness(old_query, watched.old_id, watched.taker.old_id)
        now = self._after.closeness(new_query, watched.new_id, taker)
        return (top == taker or now >= NEAR_TIE) and was < NEAR_TIE * now

    def _is_clear(self, taker: NoteChange, owners: Sequence[Watched]) -> bool:
        """Return whether a note took most from one note, some from many, or any with borrowed text."""
        if owners[0].share >= _CLEAR_TAKING:
            return True
        if sum(owner.share >= _SOME_TAKING for owner in owners) >= _MANY_OWNERS:
            return True
        return sum(owner.share for owner in owners) >= _SOME_TAKING and self._is_borrowed(taker, owners)

    def _is_borrowed(self, taker: NoteChange, owners: Sequence[Watched]) -> bool:
        """Return whether most of the note's new text was these notes' own, and no template's."""
        gained = self._pairs_gained_by(taker)
        near = (self.old(watched.old_id).pairs for watched in self.watched if watched.taker is taker)
        holders = Counter(chain.from_iterable(gained & pairs for pairs in near))
        theirs = set(chain.from_iterable(gained & self.old(owner.old_id).pairs for owner in owners))
        borrowed = sum(holders[pair] <= _MOST_HOLDERS for pair in theirs)
        return borrowed >= COPIED_SHARE * (len(gained) + _DOUBT)

    def _taking(self, taker: NoteChange, owners: Sequence[Watched], is_clear: bool) -> NoteLoss:
        first = owners[0]
        return NoteLoss(
            Kind.WEAKENED,
            first.new_id,
            first.old_id,
            sum(owner.share for owner in owners),
            is_clear,
            taker=taker.new_id,
            taken_from=[owner.old_id for owner in owners],
            is_copy=_share_in(self.old(first.old_id).pairs, self._pairs_gained_by(taker)) >= COPIED_SHARE,
        )


def _may_be_taken(probe: Probe, counts: Counter[str], gained: Counter[str]) -> bool:
    """Return whether a note with these words could answer the probe, and better than it did."""
    if probe.source is Source.TITLE and probe.words[-1] not in counts:
        return False  # A note that only names another, as a link does, takes nothing from it.
    has_half = 2 * sum(word in counts for word in probe.words) >= len(probe.words)
    return has_half and not gained.keys().isdisjoint(probe.words)


def _share_in(pairs: set[tuple[str, str]], others: set[tuple[str, str]]) -> float:
    return len(pairs & others) / len(pairs) if pairs else 0.0
