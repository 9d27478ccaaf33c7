"""Try a change on a search by text, by meaning or by an outside engine, and trace its losses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

from kbcheck.ask.grading import Outcome, query_for
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.blame import MOST_CAUSES, MOST_EXAMPLES, Causes
from kbcheck.gating.by_keys import KeyTrial
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.effects import Departures
from kbcheck.gating.note_losses_by_text import NoteAtRisk, Passages, TextProbes, readable_first
from kbcheck.gating.question_losses import Comparison, SearchSide, TextComparison
from kbcheck.gating.result import (
    Cause,
    Change,
    Effect,
    NoteLoss,
    NoteOutcome,
    Part,
    Probed,
    ProbeExample,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.note.model import Span
from kbcheck.note.passages import Chunk
from kbcheck.note.words import words
from kbcheck.progress import Track
from kbcheck.search.keyword_index import ScoreTerm, Words
from kbcheck.search.text import TextIndex


class TextTrial:
    """One change, with the methods of `KeyTrial`. Blame reads the text index, so an engine runs only once."""

    def __init__(
        self, changes: Changes, control: SearchSide, keys: KeyTrial | None, has_probes: bool, track: Track
    ) -> None:
        """`keys` is the same change on the keyword index, where the search reads keys as well as text."""
        self.changes = changes
        self._before = control
        self._after = control.after(changes.candidate)
        self._keys = keys
        self._track = track
        self._is_probed = has_probes and bool(changes.notes)
        self._probes = TextProbes(changes, self._before, self._after)
        if has_probes:
            self._probes.choose(track)
        self._named = Causes(changes)

    def reached(self, rows: list[GoldRow]) -> list[GoldRow]:
        return [row for row in rows if self._after.search.is_reached(row.question, row.answers)]

    def compare(
        self, rows: list[GoldRow], followed: list[GoldRow], new_rows: list[GoldRow]
    ) -> tuple[Comparison, Sequence[Outcome]]:
        """Return what `KeyTrial.compare` does. It asks the probes too, so call it before `probed`."""
        probes = [note.queries(probe) for note in self._probes.at_risk for probe in note.probes]
        self._before.ask([*map(query_for, rows), *(old for old, _ in probes)], self._track)
        self._after.ask([*map(query_for, followed + new_rows), *(new for _, new in probes)], self._track)
        return TextComparison(self.changes, self._before, self._after, rows, followed), self._after.grade(
            new_rows
        )

    def probed(self) -> Probed:
        notes, paths, departures = self.changes.notes, self.changes.candidate.paths, Departures(self.changes)
        effects = self._probes.harder()
        effects += [departures.of(change, ()) for change in notes if change.new_id is None]
        new_ids = (change.ids[0] for change in notes if change.old_id is None)
        effects += [NoteOutcome(new_id, paths[new_id], Effect.ARRIVED) for new_id in new_ids]
        losses = [loss for loss, _ in self._probes.losses]
        count = sum(len(note.probes) for note in self._probes.at_risk)
        if self._keys is None:
            return Probed(losses, effects, count, self._is_probed)
        by_keys = self._keys.probed()
        # A loss that both sorts of probe show is reported once, by the graver finding.
        both = sorted([*losses, *by_keys.losses], key=lambda loss: (loss.is_clear, loss.loss))
        losses = list({(loss.note, loss.kind, loss.taker): loss for loss in both}.values())
        effects = list({effect.note: effect for effect in (*by_keys.effects, *effects)}.values())
        return Probed(losses[::-1], effects, count + by_keys.asked, self._is_probed)

    @cached_property
    def _probes_behind(self) -> dict[tuple[str, str | None, float], list[NoteAtRisk]]:
        return {(loss.note, loss.taker, loss.loss): notes for loss, notes in self._probes.losses}

    def of_note(self, loss: NoteLoss) -> NoteLoss:
        notes = self._probes_behind.get((loss.note, loss.taker, loss.loss))
        if notes is None:
            return self._keys.of_note(loss) if self._keys else loss
        first = notes[0]
        if first.taker is not None:
            causes = self._gains(first.taker, [probe.words for note in notes for probe in note.probes])
        else:
            causes = [self._section(self.changes.by_id[first.old_id], passage) for passage in first.dropped]
        return loss._replace(causes=list(dict.fromkeys(causes)), examples=list(self._examples(first)))

    def _examples(self, note: NoteAtRisk) -> Iterator[ProbeExample]:
        """Yield a few probes. One that now finds another note says more than one that is only at risk."""
        probes = sorted(readable_first(note.probes), key=partial(self._probes.is_still_first, note))
        for old, new in map(note.queries, probes[:MOST_EXAMPLES]):
            top, score = self._after.ranking(new).routing.top, self._before.ranking(old).routing.score
            yield ProbeExample(new.text, top, False, score, self._after.score(new, note.new_id))

    def of_question(self, loss: QuestionLoss, before: Outcome, after: Outcome) -> QuestionLoss:
        question, was_top = after.row.question, before.routing.top
        old_words, new_words = self._before.text.expand(question), self._after.text.expand(question)
        answer = self.changes.renames.get(was_top or "", was_top)
        rival = after.routing.top if after.routing.top != answer else None
        sheets = [
            self._sheet(note_id, note_id == answer, old_words, new_words)
            for note_id in (answer, rival)
            if note_id
        ]
        causes = [self._named.of_alias(*alias) for alias in self._named.aliases_in(question)]
        for sheet in sorted(sheets, key=_harm, reverse=True):
            change = self.changes.by_id.get(sheet.note_id)
            if change and sheet.is_answer:
                causes += self._losses(change, old_words)
            elif change:
                causes += self._gains(change, [new_words])
        if self._keys is not None:
            causes[:0] = self._keys.causes_for(before.row, after.row)
        causes = list(dict.fromkeys(causes)) or self._named.of_largest_changes()
        # The points of another search are not those of the text index, and would mislead.
        return loss._replace(causes=causes[:MOST_CAUSES], sheets=sheets if self._after.is_text_index else ())

    def _sheet(self, note_id: str, is_answer: bool, old_words: Words, new_words: Words) -> ScoreSheet:
        old_id = self.changes.old_ids.get(note_id, note_id)
        before = _terms(self._before.text, old_words, old_id)
        return ScoreSheet(note_id, is_answer, before, _terms(self._after.text, new_words, note_id))

    def _losses(self, change: NoteChange, asked: Words) -> list[Cause]:
        """Return what the note lost of the passage that answered best: all of it, or some of its words."""
        old, new = self._passages(change)
        passage = _best_passage(old, [asked])
        if change.new_id is None or passage is None or old.all == new.all:
            return self._named.of_note(change)
        section = self._section(change, passage)
        gone = [word for word in asked if word in old.counts and word not in new.counts]
        gone.sort(key=self._before.text.idf, reverse=True)
        lost_words = [Cause(section.path, Part.WORD, Change.REMOVED, word, section.span) for word in gone]
        return [section, *lost_words] if section.change == Change.REMOVED else [*lost_words, section]

    def _gains(self, change: NoteChange, askings: Sequence[Words]) -> list[Cause]:
        """Return the section of the note that now answers these questions, and the words that it gained."""
        old, new = self._passages(change)
        passage = _best_passage(new, askings)
        if change.new_id is None or passage is None or old.all == new.all:
            return self._named.of_note(change)
        section, gained = self._section(change, passage), new.counts - old.counts
        if section.change == Change.ADDED:
            return [section]
        times = Counter(word for word in chain(*askings) if word in gained)
        ranked = sorted(times, key=lambda word: -times[word] * self._after.text.idf(word))[:MOST_CAUSES]
        lines = list(enumerate(self.changes.candidate.lines(section.path), 1))[section.span.line - 1 :]
        places = [
            (word, next((Span(at, 1, 1) for at, line in lines if word in words(line)), section.span))
            for word in ranked
        ]
        return [*(Cause(section.path, Part.WORD, Change.ADDED, word, span) for word, span in places), section]

    def _section(self, change: NoteChange, passage: Chunk) -> Cause:
        """Return what became of the section that holds this passage, on whichever side it is."""
        path = self.changes.candidate.paths[change.ids[-1]]
        heading = _heading(passage)
        # A title with no text under it is no section.
        sections = ({_heading(held) for held in side.all if held.text} for side in self._passages(change))
        was_there, is_there = (heading in headings for headings in sections)
        if was_there and not is_there:
            return Cause(path, Part.SECTION, Change.REMOVED, heading)
        what = Change.CHANGED if was_there else Change.ADDED
        for number, line in enumerate(self.changes.candidate.lines(path), 1):
            if "#" in line[:4] and line.lstrip("# \t").strip() == heading:
                return Cause(path, Part.SECTION, what, heading, Span(number, 1, len(line) + 1))
        return Cause(path, Part.SECTION, what, heading)

    def _passages(self, change: NoteChange) -> tuple[Passages, Passages]:
        return self._probes.old(change.old_id), self._probes.new(change.new_id)


def _heading(passage: Chunk) -> str:
    return passage.heading_path.rpartition(" > ")[2]


def _best_passage(passages: Passages, askings: Iterable[Words]) -> Chunk | None:
    """Return the passage that has most of the words that were asked."""
    times = Counter(chain(*askings))

    def held(passage: Chunk) -> int:
        return sum(times[word] for word in {*passages.words[passage], *words(passage.heading_path)})

    return max(passages.all, key=held, default=None)


def _terms(text: TextIndex, asked: Words, note_id: str) -> list[ScoreTerm]:
    points = text.explain(asked, note_id)
    return [ScoreTerm(word, ("text",), text.idf(word), 1, asked.count(word), points[word]) for word in points]


def _harm(sheet: ScoreSheet) -> float:
    """Return the points that the answer lost, or that its rival gained."""
    before, after = (sum(term.points for term in terms) for terms in (sheet.before, sheet.after))
    return before - after if sheet.is_answer else after - before
