"""The losses of notes in a search by text: which notes a change takes from, and which text it drops.

The text index picks the probes that the change may affect. The fleet's own search then answers them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from kbcheck.files.paths import bare_name, parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.moved_text import COPIED_SHARE
from kbcheck.gating.probes import NoteText, Probe, Profile, Source, sentence_probes
from kbcheck.gating.question_losses import NEAR_TIE, SearchSide
from kbcheck.gating.result import Effect, Kind, NoteLoss, NoteOutcome
from kbcheck.note.model import Note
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
_MANY_OWNERS = 5  # a real page takes from four at most, or crowds four
_FEWEST_CROWDED = 2  # probes of one note; any page may come second on one
_MOST_HOLDERS = 2  # text that more of the neighbouring notes have comes from a template
_DOUBT = 2  # added to a count of probes or of word pairs, so that a share of very few is never large

_KEPT_SHARE = 0.5  # of a passage's word pairs; with fewer left, it was dropped and not touched up
_WORTH_ASKING = 0.5  # of the owner's score in the text index, which only stands in for the real search
# A probe on the subject has the whole title, which counts twice for the owner. People type less of it, so a
# page that comes second with this much of the owner's score can win their questions.
_WORTH_ASKING_ON_SUBJECT = 0.3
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


def readable_first(probes: Sequence[Probe]) -> list[Probe]:
    """Put first the probes that a person might type: the title's, then the openings of short sentences."""

    def oddness(probe: Probe) -> tuple[bool, bool, int]:
        is_opening = probe.words == probe.sentence[: len(probe.words)]
        return probe.source is not Source.TITLE, not is_opening, len(probe.sentence)

    return sorted(probes, key=oddness)


class NoteAtRisk(NamedTuple):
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
    def __init__(self, changes: Changes, before: SearchSide, after: SearchSide) -> None:
        self._changes = changes
        self._before = before
        self._after = after
        self.old: Callable[[str | None], Passages] = cache(partial(Passages, changes.control))
        self.new: Callable[[str | None], Passages] = cache(partial(Passages, changes.candidate))
        self._probes_of = cache(lambda note_id: text_probes_of(Profile(changes.control, note_id)))
        self.at_risk: list[NoteAtRisk] = []

    @cached_property
    def _rewritten(self) -> list[NoteChange]:
        return [
            change
            for change in self._changes.notes
            if self.old(change.old_id).all != self.new(change.new_id).all
        ]

    def choose(self, track: Track) -> None:
        """Fill `at_risk` with the probes that are worth asking."""
        for change in track(self._rewritten, "Making probes"):
            self.at_risk += [*self._at_risk_from(change), *self._dropped_by(change)]

    @cached_property
    def losses(self) -> list[tuple[NoteLoss, list[NoteAtRisk]]]:
        """Each loss with the probes behind it, the greatest first. Ask both sides every probe beforehand."""
        losses: list[tuple[NoteLoss, list[NoteAtRisk]]] = []
        for taker, group in groupby(self.at_risk, key=lambda note: note.taker):
            notes = list(group)
            losses += self._taking(taker, notes) if taker else chain(*map(self._dropping, notes))
        return sorted(losses, key=lambda lost: -lost[0].loss)

    def harder(self) -> list[NoteOutcome]:
        """Return the notes that are no longer first. Not every probe was asked, so only the lost count."""
        harder: dict[str, NoteOutcome] = {}
        for note in chain.from_iterable(notes for _, notes in self.losses):
            probes = readable_first(note.probes)
            if lost := [probe.question for probe in probes if not self.is_still_first(note, probe)]:
                path = self._changes.candidate.paths[note.new_id]
                effect = NoteOutcome(note.new_id, path, Effect.HARDER, len(lost), len(lost), words=lost)
                harder.setdefault(note.new_id, effect)
        return list(harder.values())

    def is_still_first(self, note: NoteAtRisk, probe: Probe) -> bool:
        return self._after.ranking(note.queries(probe)[1]).routing.top == note.new_id

    def _at_risk_from(self, change: NoteChange) -> list[NoteAtRisk]:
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
                and self._after.closeness_by_words(probe.question, new_id, taker)
                >= (_WORTH_ASKING_ON_SUBJECT if probe.source is Source.TITLE else _WORTH_ASKING)
                and self._is_kept(probe, old_id, new_id)
            ]
            if close:
                at_risk.append(NoteAtRisk(old_id, new_id, len(probes), close, change))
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
        """Return whether the note still has the probe's text. Moved text takes its questions along."""
        if self._changes.control.content_ids[old_id] == self._changes.candidate.content_ids[new_id]:
            return True
        if probe.source is Source.TITLE:
            return self.new(new_id).counts.keys() >= set(probe.words)
        return _share_in(set(pairwise(probe.sentence)), self.new(new_id).pairs) >= _KEPT_SHARE

    def _dropped_by(self, change: NoteChange) -> list[NoteAtRisk]:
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
        return [NoteAtRisk(change.old_id, change.new_id, len(probes), probes, dropped=dropped)]

    @cached_property
    def _gained_pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(map(self._pairs_gained_by, self._rewritten)))

    def _pairs_gained_by(self, change: NoteChange) -> set[tuple[str, str]]:
        return self.new(change.new_id).pairs - self.old(change.old_id).pairs

    def _answered(self, note: NoteAtRisk) -> list[Probe]:
        """Return the probes that found the note first before the change."""
        tops = ((probe, self._before.ranking(note.queries(probe)[0]).routing.top) for probe in note.probes)
        return [probe for probe, top in tops if top == note.old_id]

    def _dropping(self, note: NoteAtRisk) -> Iterator[tuple[NoteLoss, list[NoteAtRisk]]]:
        """Yield the loss, if many probes of the dropped text find another note or score half as much."""

        def has_fallen(probe: Probe) -> bool:
            was = sum(self._before.text.explain(probe.words, note.old_id).values())
            return sum(self._after.text.explain(probe.words, note.new_id).values()) < _KEPT_SHARE * was

        answered = self._answered(note)
        lost = [probe for probe in answered if not self.is_still_first(note, probe) or has_fallen(probe)]
        if lost and len(lost) >= _LESSER_TAKING * len(answered):
            share = len(lost) / len(answered) * len(note.dropped) / len(self.old(note.old_id).all)
            yield NoteLoss(Kind.WEAKENED, note.new_id, note.old_id, share), [note._replace(probes=lost)]

    def _taking(
        self, taker: NoteChange, near: list[NoteAtRisk]
    ) -> Iterator[tuple[NoteLoss, list[NoteAtRisk]]]:
        """Yield one loss for all that a note took.

        It is clear if the note took most from one other, some from many or any with borrowed text, or if it
        crowds many.
        """
        owners = self._narrowed(taker, near, self._is_taken)
        shares = [owner.share for owner in owners] or [0.0]
        is_clear = (
            shares[0] >= _CLEAR_TAKING
            or sum(share >= _SOME_TAKING for share in shares) >= _MANY_OWNERS
            or (sum(shares) >= _SOME_TAKING and self._is_borrowed(taker, owners, near))
        )
        crowded = [
            note
            for note in self._narrowed(taker, near, self._is_crowded)
            if len(note.probes) >= _FEWEST_CROWDED
        ]
        if not is_clear and len(crowded) >= _MANY_OWNERS:
            owners, is_clear = crowded, True
        if is_clear or shares[0] >= _LESSER_TAKING:
            first, share = owners[0], sum(owner.share for owner in owners)
            is_copy = _share_in(self.old(first.old_id).pairs, self._pairs_gained_by(taker)) >= COPIED_SHARE
            loss = NoteLoss(Kind.WEAKENED, first.new_id, first.old_id, share, is_clear, taker=taker.new_id)
            yield loss._replace(taken_from=[owner.old_id for owner in owners], is_copy=is_copy), owners

    def _narrowed(
        self,
        taker: NoteChange,
        near: list[NoteAtRisk],
        is_lost: Callable[[NoteChange, NoteAtRisk, Probe], bool],
    ) -> list[NoteAtRisk]:
        """Return the notes that lost probes in this way, with only those probes. The worst hit is first."""
        notes = (
            note._replace(probes=[probe for probe in self._answered(note) if is_lost(taker, note, probe)])
            for note in near
        )
        return sorted((note for note in notes if note.probes), key=lambda note: -note.share)

    def _is_taken(self, taker: NoteChange, note: NoteAtRisk, probe: Probe) -> bool:
        """Return whether the taker has come within a near tie, which a real question may tip."""
        old_query, new_query = note.queries(probe)
        was = self._before.closeness(old_query, note.old_id, taker.old_id)
        now = self._after.closeness(new_query, note.new_id, taker.new_id)
        is_first = self._after.ranking(new_query).routing.top == taker.new_id
        return (is_first or now >= NEAR_TIE) and was < NEAR_TIE * now

    def _is_crowded(self, taker: NoteChange, note: NoteAtRisk, probe: Probe) -> bool:
        """Return whether the taker has become the best rival on the note's subject, and has no link to it.

        A reader who lands on an index page is one click from the answer.
        """
        old_query, new_query = note.queries(probe)
        before, after = self._before.ranking(old_query).routing, self._after.ranking(new_query).routing
        is_new_rival = taker.new_id in (after.top, after.runner_up) and before.runner_up != taker.ids[0]
        return (
            probe.source is Source.TITLE and is_new_rival and not _has_link(taker.new or Note(), note.new_id)
        )

    def _is_borrowed(self, taker: NoteChange, owners: list[NoteAtRisk], near: list[NoteAtRisk]) -> bool:
        """Return whether most of the note's new text was these notes' own, and no template's."""
        gained = self._pairs_gained_by(taker)
        holders = Counter(chain.from_iterable(gained & self.old(note.old_id).pairs for note in near))
        theirs = set(chain.from_iterable(gained & self.old(owner.old_id).pairs for owner in owners))
        borrowed = sum(holders[pair] <= _MOST_HOLDERS for pair in theirs)
        return borrowed >= COPIED_SHARE * (len(gained) + _DOUBT)


def _has_link(note: Note, other: str) -> bool:
    """Return whether a link ends in the other note's name, or its folder's, as one to an index page does."""
    targets = [*(link.target for link in note.links), *(link.path for link in note.file_links)]
    return not {bare_name(other), bare_name(parent(other))}.isdisjoint(map(bare_name, targets))


def _may_be_taken(probe: Probe, counts: Counter[str], gained: Counter[str]) -> bool:
    """Return whether a note with these words could answer the probe, and better than it did."""
    if probe.source is Source.TITLE and probe.words[-1] not in counts:
        return False  # A note that only names another, as a link does, takes nothing from it.
    has_half = 2 * sum(word in counts for word in probe.words) >= len(probe.words)
    return has_half and not gained.keys().isdisjoint(probe.words)


def _share_in(pairs: set[tuple[str, str]], others: set[tuple[str, str]]) -> float:
    return len(pairs & others) / len(pairs) if pairs else 0.0
