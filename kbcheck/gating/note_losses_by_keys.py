"""Ask the probes before and after a change, and weigh what each note lost, and what each note took."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import product, zip_longest
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.moved_text import COPIED_SHARE, moved_text, overlap
from kbcheck.gating.probes import Probe, Profile, Scorer, Source, Standing, rarity, stale_keys
from kbcheck.gating.result import Kind, NoteLoss
from kbcheck.progress import Track, untracked
from kbcheck.search.editions import Editions
from kbcheck.search.keyword_index import KeywordIndex, Words
from kbcheck.spelling import nearest

# A loss fails from these shares of what the probes were worth. docs/measurements.md has the margins.
CLEAR_LOSS = 0.17  # Pruning needless keys costs a note nearly this much.
# A taker fails if this much of its gain fits other notes better, or if it takes this much of one note.
CLEAR_TAKING = 0.3  # A copy takes nearly half.
CLEAR_STRANDING = 0.4  # Moved text loses its title even where its keys come along.
CLEAR_STALENESS = 0.55  # A thorough rewording loses up to 0.45, so nothing less warns.
_WARNING = 0.75  # A loss warns from this part of its limit.

_DOUBT = 2.0  # This weight is added to what a note had, so that a share of very little is never large.
_LEAST_SHARE = 0.2  # A note with less of a term loses next to nothing to one more rival.
_FOUND_SHARE = 0.5  # A note with more of a term is its likeliest answer.
_SYNONYM = 0.25  # A word that neither text uses may well suit both notes, so taking it counts little.
_PASSING_MENTION = 0.5  # This comes off a taker's mentions, so that a tie goes to the owner.
_FILLER = 0.5  # An editor rightly prunes about half of the words that a machine copied from a text.
_UNPROVEN = 0.5  # Beside keys that a writer chose, a new key that the text lacks counts half.
_SMALL_EDIT = 4  # Whoever removes more keys than this has thought about the whole line.
_MISSPELT = 0.75  # One slip in four letters leaves two spellings this much alike.
_HELD_PROFILES = 1000


class AskedProbe(NamedTuple):
    probe: Probe  # its weight is less where the change dropped the text that it came from
    answers: tuple[str, ...]  # the notes of the candidate that have its text; the note itself comes first
    before: Standing
    after: Standing
    takers: Mapping[str, float]  # the changed notes that it went to, each with its part of the fall

    @property
    def fall(self) -> float:
        return self.probe.weight * (self.before.share - self.after.share)


class ProbedNote(NamedTuple):
    note_id: str  # in the control
    new_id: str | None  # None for a note that left the fleet
    homes: tuple[str, ...]  # the notes of the candidate that have its text
    asked: Sequence[AskedProbe]  # the greatest fall first; it ends with the keys that the note was given

    @property
    def lost(self) -> list[str]:
        """The questions that no longer find the note first."""
        return [item.probe.question for item in self.asked if item.before.is_first > item.after.is_first]

    @property
    def gained(self) -> list[str]:
        return [item.probe.question for item in self.asked if item.after.is_first > item.before.is_first]


class Weighing(NamedTuple):
    notes: Mapping[str, ProbedNote]  # by the id in the control
    losses: Sequence[NoteLoss]  # the greatest first


class _Taking(NamedTuple):
    """What a note lost to a changed note on one probe."""

    owner: str
    share: float  # of all that the owner had
    wrong: float  # the weight of it to which the owner's text gives it more right


class Prober:
    """Keeps the control's side, so that each of many candidates costs little."""

    def __init__(self, control: Fleet, index: KeywordIndex) -> None:
        self._control = control
        self.scorer = Scorer(index)
        self.profile = lru_cache(_HELD_PROFILES)(partial(Profile, control))

    def after_change(self, changes: Changes, candidate: KeywordIndex, track: Track = untracked) -> Weighing:
        old, new = cache(self.profile), cache(partial(Profile, changes.candidate))
        moved = moved_text(changes, lambda note_id: old(note_id).text, lambda note_id: new(note_id).text)
        aliases = [*changes.added_aliases, *changes.removed_aliases]
        comparison = _ProbeComparison(self.scorer, candidate, changes.notes, old, new, moved, aliases)
        return comparison.weigh(Editions(changes.candidate.paths), track)

    def weigh(self, changes: Sequence[NoteChange], candidate: KeywordIndex) -> Weighing:
        """Weigh edits to headers that are not written yet. Every note keeps the control's text."""
        old = cache(self.profile)

        def edited(note_id: str) -> Profile:
            profile = Profile(self._control, note_id, candidate.note(note_id))
            if note_id in self._control.paths:
                profile.text = old(note_id).text
            return profile

        comparison = _ProbeComparison(self.scorer, candidate, changes, old, cache(edited), {}, ())
        return comparison.weigh(Editions(self._control.paths), untracked)


class _ProbeComparison:
    """One candidate beside its control."""

    def __init__(
        self,
        before: Scorer,
        candidate: KeywordIndex,
        changes: Sequence[NoteChange],
        old: Callable[[str], Profile],
        new: Callable[[str], Profile],
        moved: Mapping[str, Sequence[str]],
        aliases: Sequence[Alias],
    ) -> None:
        # Any new entry moves every score, which is nobody's doing.
        size = before.index.size
        self._before = before
        self._after = Scorer(candidate if candidate.size == size else candidate.what_if(size=size))
        self._old = old
        self._new = new
        self._moved = moved
        self._aliases = aliases
        self._edited = {change.old_id: change for change in changes if change.old_id}
        self._gainers = {change.new_id: change for change in changes if change.new_id and change.gained}

    def weigh(self, editions: Editions, track: Track) -> Weighing:
        notes: dict[str, ProbedNote] = {}
        losses = list(self._stale())
        takings: dict[str, list[_Taking]] = {}
        at_risk = self._at_risk()
        reached = at_risk.union(note_id for note_id, change in self._edited.items() if change.terms)
        entries = sorted(filter(self._before.index.postings.is_entry, reached))
        for note_id in track(entries, "Asking probes"):
            if (note := self._probe(note_id, note_id in at_risk)) is None:
                continue
            notes[note_id] = note
            losses += self._own_losses(note)
            for taker, taking in self._takings(note):
                takings.setdefault(taker, []).append(taking)
        for taker, taken in takings.items():
            loss = self._taker_loss(taker, taken)
            # A site's copies for each version or language are meant to be alike.
            if loss and (edition := editions.beside(taker)):
                loss = self._taker_loss(taker, [taking for taking in taken if taking.owner in edition])
            if loss:
                losses.append(loss)
        return Weighing(notes, sorted(losses, key=lambda loss: -loss.loss))

    def _at_risk(self) -> set[str]:
        """Return the notes that lost terms or text, and those that a new term competes with."""
        at_risk = {*self._moved, *(note_id for note_id, change in self._edited.items() if change.lost)}
        terms = {term for change in self._gainers.values() for term in change.gained}
        terms.update(term for alias in self._aliases for term in (" ".join(alias.trigger), *alias.adds))
        for term in terms:
            at_risk.update(self._before.holders(term, _LEAST_SHARE))
        return at_risk

    def _probe(self, note_id: str, is_at_risk: bool) -> ProbedNote | None:
        """Ask what the note was found by, and what its homes now are. Return None if its text is gone."""
        change = self._edited.get(note_id)
        new_id = change.new_id if change else note_id
        homes = tuple(filter(None, [new_id, *self._moved.get(note_id, ())]))
        if not homes:
            return None
        old = self._old(note_id)
        profiles = [self._new(home) for home in homes] if change else [old]
        kept = _kept_share(old, profiles)
        terms = old.terms.union(*(profile.terms for profile in profiles))
        if change and not is_at_risk:
            terms = {tuple(term.split()) for term in change.gained}  # the rest cannot have moved
        asked = []
        for term in sorted(terms):
            probe, answers = _follow(old.probe(term), old, profiles, kept)
            if probe.weight:
                asked.append(self._ask(probe, note_id, answers, homes))
        known = {item.probe.words for item in asked}
        for alias in self._aliases:
            if alias.trigger not in known:
                probe = Probe(" ".join(alias.trigger), alias.trigger, 1.0, Source.TEXT)
                asked.append(self._ask(probe, note_id, homes, homes))
        for profile in profiles:
            asked += [
                self._ask(probe, note_id, (profile.note_id,), homes) for probe in self._offers(old, profile)
            ]
        return ProbedNote(note_id, new_id, homes, sorted(asked, key=lambda item: -item.fall))

    def _offers(self, old: Profile, home: Profile) -> Iterator[Probe]:
        """Yield the home's new keys that the old text lacks, and its new title words that the text has."""
        change = self._gainers.get(home.note_id)
        for term in (tuple(gained.split()) for gained in (change.gained if change else ())):
            is_new_name = term[0] in home.name - old.name and not term[1:] and old.text.mentions(term[0])
            if is_new_name and change and change.old_id == old.note_id:
                yield home.probe(term)
            elif term in home.keys and not old.probe(term).weight:
                weight = rarity(term) * (1 - _UNPROVEN * old.authorship)
                yield Probe(home.keys[term], term, weight, Source.KEY)

    def _ask(self, probe: Probe, note_id: str, answers: tuple[str, ...], homes: Sequence[str]) -> AskedProbe:
        question = probe.question
        before, after = self._before.standing(question, [note_id]), self._after.standing(question, answers)
        if homes[1:]:
            # The parts of a note that was split are no rivals, unless the wrong part comes first.
            scores = self._after.scores(question)
            behind = [home for home in homes if home not in answers and scores.get(home, 0) <= after.score]
            after = self._after.standing(question, [*answers, *behind])
        rises: dict[str, float] = {}
        if after.share < before.share:
            old_scores, new_scores = self._before.scores(question), self._after.scores(question)
            for rival in sorted((new_scores.keys() & self._gainers.keys()).difference(homes)):
                rise = new_scores[rival] ** 2 - old_scores.get(self._gainers[rival].old_id or "", 0.0) ** 2
                if rise > 0:
                    rises[rival] = rise
        total = sum(rises.values())
        return AskedProbe(probe, answers, before, after, {rival: rises[rival] / total for rival in rises})

    def _own_losses(self, note: ProbedNote) -> Iterator[NoteLoss]:
        """Yield what the note lost by its own edit or by an alias, apart for each home of its text."""
        subject = note.new_id or note.note_id
        for home in note.homes:
            asked = [item for item in note.asked if item.answers[0] == home]
            lost = sum(item.fall * self._own_part(note, item) for item in asked if item.fall > 0)
            share = _net(lost, asked, self._old(note.note_id)) / _had(asked)
            if home == note.new_id and lost and not self._after.index.postings.is_entry(home):
                share = 1.0  # however little the text had, it is out of the index now
            if home != note.new_id or share == 1:
                # To merge or split a note is to give up its title. Bringing the keys along is enough.
                left = self._old(note.note_id).keys.keys() - self._new(home).keys.keys()
                is_left = share == 1 or any(item.probe.words in left for item in asked)
                is_clear = is_left and share >= CLEAR_STRANDING
                if share >= CLEAR_STRANDING * _WARNING:
                    moved_to = None if home == note.new_id else home
                    yield NoteLoss(Kind.STRANDED, subject, note.note_id, share, is_clear, moved_to)
                continue
            share *= 1 - _FILLER * self._filler_part(note, asked)
            dropped, misspelling = self._dropped_words(note)
            if share >= CLEAR_LOSS * _WARNING or dropped:
                is_clear = share >= CLEAR_LOSS or bool(misspelling)
                loss = NoteLoss(Kind.WEAKENED, subject, note.note_id, share, is_clear)
                yield loss._replace(words=dropped, misspelling=misspelling)

    def _filler_part(self, note: ProbedNote, asked: Sequence[AskedProbe]) -> float:
        """Return the part of the falls that is of keys copied from a single use in the text."""
        old = self._old(note.note_id)
        falls = [item for item in asked if item.fall > 0]
        filler = [
            item.fall
            for item in falls
            if item.probe.words[0] not in old.name or item.probe.words[1:]
            if old.text.uses(item.probe.words) <= 1 and self._gave_up(note, item)
        ]
        return (1 - old.authorship) * sum(filler) / sum(item.fall for item in falls) if filler else 0.0

    def _own_part(self, note: ProbedNote, item: AskedProbe) -> float:
        """Return the part of a fall that counts against the note itself, and not against a taker."""
        if not self._gave_up(note, item):
            return 0.0 if item.takers else 1.0
        # To take a stuffed key off again, or to hand a key over, leaves it with the note that covers it.
        holders = set(self._after.holders(item.probe.question, _FOUND_SHARE)).difference(note.homes)
        return min((self._wrongness(note, holder, item) for holder in holders), default=1.0)

    def _gave_up(self, note: ProbedNote, item: AskedProbe) -> bool:
        change = self._edited.get(note.note_id)
        if change is None:
            return False
        return item.answers[0] != note.new_id or " ".join(item.probe.words) in change.lost

    def _wrongness(self, owner: ProbedNote, taker: str, item: AskedProbe) -> float:
        """Return, from 0 to 1, how much less the taker's text is about the probe than the owner's."""
        own, other = (
            min(map(profile.text.mentions, item.probe.words))
            for profile in (self._old(owner.note_id), self._new(taker))
        )
        if own:
            return max(1 - max(other - _PASSING_MENTION, 0) / own, 0.0)
        return 0.0 if other else _SYNONYM

    def _dropped_words(self, note: ProbedNote) -> tuple[list[str], str]:
        """Return the keys that a small edit cost although the text uses them, and a misspelling of one."""
        if note.new_id is None or note.note_id not in self._edited:
            return [], ""
        old, new = self._old(note.note_id), self._new(note.new_id)
        removed = old.keys.keys() - new.keys.keys()
        if len(removed) > _SMALL_EDIT:
            return [], ""
        dropped = [
            item.probe
            for item in note.asked
            if item.probe.words in removed and not item.takers and new.text.uses(item.probe.words)
            if item.before.is_first and item.after.share < _FOUND_SHARE
        ]
        unknown = [term for term in new.keys if term not in old.keys and not new.text.uses(term)]
        for probe, term in product(dropped, unknown):
            if _is_misspelling(term, probe.words):
                return [probe.question], new.keys[term]
        return [probe.question for probe in dropped if len(probe.words) == 1], ""

    def _takings(self, owner: ProbedNote) -> Iterator[tuple[str, _Taking]]:
        lost = sum(item.fall for item in owner.asked if item.fall > 0)
        taken = [item for item in owner.asked if item.takers and not self._gave_up(owner, item)]
        if not taken:
            return
        had, unmet = _had(owner.asked), _net(lost, owner.asked, self._old(owner.note_id)) / lost
        # Among notes on one subject some overlap is usual. So a taking counts for more the less the
        # owner already shared with others.
        usual = 1 - (had - _DOUBT) / sum(item.probe.weight for item in owner.asked if item.before.score)
        for item in taken:
            for taker, part in item.takers.items():
                fall = unmet * part * (item.before.share - item.after.share)
                # Whoever lists a word as a key shows that it gets asked.
                listed = self._new(taker).key_weight(item.probe.words)
                wrong = max(item.probe.weight, listed) * self._wrongness(owner, taker, item) if listed else 0
                yield taker, _Taking(owner.note_id, fall * item.probe.weight / had, fall * wrong / usual)

    def _taker_loss(self, taker: str, takings: Sequence[_Taking]) -> NoteLoss | None:
        """Return one loss for all that the taker took, in the name of the note that lost most."""
        shares: dict[str, float] = defaultdict(float)
        wrongs: dict[str, float] = defaultdict(float)
        for owner, share, wrong in takings:
            shares[owner] += share
            wrongs[owner] += wrong
        # Any two notes may have one word in common, so the gravest is left out.
        wrong = sum(sorted(taking.wrong for taking in takings)[:-1])
        wrong_share = self._wrong_share(taker, wrong)
        share = max([wrong_share, *shares.values()])
        if share < CLEAR_TAKING * _WARNING:
            return None
        if share == wrong_share:
            owners = sorted(filter(wrongs.get, wrongs), key=lambda owner: -wrongs[owner])
        else:
            owners = [max(shares, key=shares.__getitem__)]
        change = self._edited.get(owners[0])
        subject = (change and change.new_id) or owners[0]
        is_copy = overlap(self._old(owners[0]).text, self._new(taker).text) >= COPIED_SHARE
        loss = NoteLoss(Kind.WEAKENED, subject, owners[0], share, share >= CLEAR_TAKING)
        return loss._replace(taker=taker, taken_from=owners, is_copy=is_copy)

    def _wrong_share(self, taker: str, wrong: float) -> float:
        """Return the wrong part of all that a note gained. What its text and title bear out counts twice."""
        profile, change = self._new(taker), self._gainers[taker]
        total = wrong + _DOUBT
        for question in change.gained:
            if wrong / total < CLEAR_TAKING * _WARNING:
                break  # It is too small to report, and can only fall.
            term = tuple(question.split())
            before = self._before.standing(question, [change.old_id or ""])
            rise = max(self._after.standing(question, [taker]).share - before.share, 0.0)
            total += rise * (2 * profile.probe(term).weight - profile.key_weight(term))
        return wrong / total

    def _stale(self) -> Iterator[NoteLoss]:
        for old_id, change in self._edited.items():
            if change.new_id and change.old and change.old.keys:
                homes = [self._new(home).text for home in (change.new_id, *self._moved.get(old_id, ()))]
                share, keys = stale_keys(self._old(old_id), self._new(change.new_id), homes)
                if share >= CLEAR_STALENESS:
                    yield NoteLoss(Kind.STALE, change.new_id, old_id, share, True, words=keys)


def _is_misspelling(term: Words, meant: Words) -> bool:
    """Return whether one word differs a little, and not only in its ending, as a plural does."""
    differing = [pair for pair in zip_longest(term, meant, fillvalue="") if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    shorter, longer = sorted(differing[0], key=len)
    has_same_start = longer.startswith(shorter[:-1])
    # One more letter that ends no plural or past tense is a slip, as in `edurom` and `permitt`.
    is_other_form = has_same_start and (len(longer) - len(shorter) != 1 or longer.endswith(("s", "d")))
    return not is_other_form and nearest(longer, [shorter], _MISSPELT) is not None


def _kept_share(old: Profile, homes: Sequence[Profile]) -> float:
    """Return the share of the old text's words that its homes still have."""
    counts = old.text.counts
    gone = set(counts).difference(*(home.text.counts for home in homes))
    return 1 - sum(counts[word] for word in gone) / counts.total() if gone else 1.0


def _follow(
    probe: Probe, old: Profile, homes: Sequence[Profile], kept: float
) -> tuple[Probe, tuple[str, ...]]:
    """Return the probe as far as it is still a fair question, and the homes that rightly answer it."""
    if not all(word in old.text.counts for word in probe.words):
        # Another name for the subject cannot be traced to a passage. It stands or falls with the whole.
        return probe._replace(weight=probe.weight * kept**2), tuple(home.note_id for home in homes)
    uses = [min(home.text.counts[word] for word in probe.words) for home in homes]
    answers = tuple(home.note_id for home, count in zip(homes, uses, strict=True) if count == max(uses))
    return probe if max(uses) else probe._replace(weight=0.0), answers


def _had(asked: Iterable[AskedProbe]) -> float:
    return sum(item.probe.weight * item.before.share for item in asked) + _DOUBT


def _net(lost: float, asked: Sequence[AskedProbe], old: Profile) -> float:
    """Return what is left of a loss once the gains among these probes are set against it.

    A gain counts as far as no other note already answers to the word. A new key cannot be checked, so it
    is trusted as far as the note kept what it had: a whole new line of jargon makes up for little.
    """
    if not lost:
        return 0.0
    familiar = foreign = 0.0
    for item in asked:
        if item.fall < 0 and any(map(old.has_form_of, item.probe.words)):
            familiar -= item.fall * item.after.room
        elif item.fall < 0:
            foreign -= item.fall * item.after.room
    # Whoever improves a writer's keys also draws on the note's own words. Jargon comes without them.
    gained = familiar + min(foreign, familiar + foreign * (1 - old.authorship))
    return max(lost - gained * (1 - lost / _had(asked)), 0.0)
