"""Go over the findings and the failing questions, again and again, until no move is left worth making."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.misses import Miss
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.neighbours import Neighbours
from kbcheck.linting.finding import Finding
from kbcheck.note.model import DEAD
from kbcheck.progress import Track
from kbcheck.suggest import answering, filling, key_repairs
from kbcheck.suggest.bench import Bench, Terms
from kbcheck.suggest.corpus import Corpus, spread
from kbcheck.suggest.key_repairs import COLLAPSED, CONTESTED, DEAD_KEY, WEAK
from kbcheck.suggest.moves import FREED, GATE, KEYLESS, THIN, Move
from kbcheck.suggest.questions import GOLD, SENTENCE, Question
from kbcheck.suggest.safe import REPEATED
from kbcheck.suggest.soundness import key_question
from kbcheck.suggest.strangers import Strangers
from kbcheck.suggest.workshop import Allowance, Workshop

_KEY_RULES = (REPEATED, COLLAPSED, DEAD_KEY, CONTESTED, WEAK)
# How many sentences are asked in all. Statements are longer to score than questions, and say less.
_QUESTIONS, _STATEMENTS = 12_000, 2500
_FEWEST_PER_NOTE, _MOST_PER_NOTE = 2, 60

Steps = Sequence[tuple[Move, ...]]


class Brief(NamedTuple):
    """What to work on."""

    editable: Mapping[str, Allowance]
    misses: Sequence[Miss]
    only_findings: bool  # rules were selected, so what belongs to no rule is left alone
    terms: Terms


class Search:
    def __init__(self, fleet: Fleet, index: KeywordIndex, brief: Brief, track: Track) -> None:
        self._fleet = fleet
        self._index = index
        self.brief = brief
        self._track = track
        self._topics: dict[str, str] = {}  # the notes to give more keys, each with the reason
        self.corpus = Corpus(fleet, brief.editable, track)
        self.banned: set[Move | str] = set()
        self.closed: set[str] = set()  # keyless notes that N does not count, so they are not to be opened

    @cached_property
    def sentences(self) -> list[GoldRow]:
        """The notes' sentences, each as a question that its own note should answer."""
        notes = max(len(self.corpus.prose), 1)
        return [
            GoldRow(sentence, (note_id,))
            for note_id, prose in self.corpus.prose.items()
            for sentence in spread(
                prose.sentences, _share(_QUESTIONS if prose.is_questions else _STATEMENTS, notes)
            )
        ]

    def workshop(self, gold: Iterable[GoldRow], steps: Steps = (), size: int | None = None) -> Workshop:
        """The bench from its start, with these rows too, and the steps that are still worth taking."""
        bench = self.shop.bench
        bench.start_again(size)
        known = {bench.questions[at].row for at in bench.gold}
        for row in gold:
            if row not in known:
                bench.ask(Question(row, GOLD))
        for step in self._track(steps, "Trying them on all the gold"):
            if step[0].topic == GATE:
                bench.impose(*step)
            elif allowed := [move for move in step if bench.fits(move)]:
                bench.offer(*allowed)
        return self.shop

    @cached_property
    def shop(self) -> Workshop:
        """As the last pass left it."""
        bench = Bench(self._index, self._questions(), Strangers(self.corpus), self.brief.terms)
        bench.banned = self.banned
        shop = Workshop(self._fleet, self.corpus, bench, self.brief.editable)
        bench.start_again(filling.expected_size(shop, self._track))
        return shop

    def expected_size(self) -> int:
        return filling.expected_size(self.shop, self._track)

    def go_over(self, shop: Workshop, fleet: Fleet, findings: Iterable[Finding]) -> bool:
        """One pass, from the fleet as the moves so far leave it. Says whether it made another."""
        brief, track, topics = self.brief, self._track, self._topics
        taken = len(shop.bench.taken)
        found = [finding for finding in findings if finding.note_id in brief.editable]
        for finding in found:
            if finding.code in (THIN, KEYLESS):
                topics.setdefault(finding.note_id or "", finding.code)
        keyless = [
            one for one, topic in topics.items() if topic == KEYLESS and not shop.bench.draft.note(one).keys
        ]
        filling.open_entries(shop, [one for one in keyless if one not in self.closed])
        on_keys = [finding for code in _KEY_RULES for finding in found if finding.code == code]
        for finding in track(on_keys, "Trying rewrites"):
            key_repairs.repair(shop, finding)
        if not brief.only_findings:
            for note_id in track(brief.editable, "Trying removals"):
                key_repairs.remove_strays(shop, note_id)
            for note_id in self._with_room(shop):
                topics.setdefault(note_id, FREED)
        filling.add_keys(shop, topics, track)
        if not brief.only_findings and (brief.misses or answering.failing_questions(shop)):
            neighbours = Neighbours(fleet)
            answering.answer_gold(shop, neighbours, track)
            answering.answer_misses(shop, neighbours, brief.misses)
        filling.fill_lines(shop, topics, track)
        return len(shop.bench.taken) > taken

    def _with_room(self, shop: Workshop) -> Iterator[str]:
        """Notes that lost keys or fail gold rows, and whose own questions can show what more would do."""
        emptied = [step[0].note_id for step in shop.bench.taken if step[0].old and not step[0].new]
        for note_id in (*emptied, *answering.failing_questions(shop)):
            if self.corpus.prose[note_id].is_questions:
                yield note_id

    def _questions(self) -> Iterator[Question]:
        yield from (Question(row, SENTENCE) for row in self.sentences)
        for note_id in self._fleet.paths:
            yield from (
                key_question(note_id, key) for key in self._fleet.note(note_id).keys if key.kind != DEAD
            )


def _share(total: int, notes: int) -> int:
    return min(max(total // notes, _FEWEST_PER_NOTE), _MOST_PER_NOTE)
