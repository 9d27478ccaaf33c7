"""What a change does to the gold rows and to the gate's probes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from kbcheck.evaluation.grading import Grading, grade
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.probes.questions import KEY, probes_of
from kbcheck.gating.verdict import gate_verdict
from kbcheck.gold.rows import GoldRow, find_gold_paths, read_gold
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.suggest.result import Effect

_MOST_NEIGHBOURS = 6
_MOST_HOLDERS = 50  # a word on more notes than this is what none of them is found by


def found_by(index: KeywordIndex, asked: Words) -> str | None:
    """The note that these words, before aliases, put first."""
    top = index.top_note(index.aliases.expand(asked))
    return top and top[0]


def usable_gold(fleet: Fleet) -> list[GoldRow]:
    """Faulty rows are the linter's to report. Raises GoldError for a file that is named and missing."""
    rows = []
    for path in find_gold_paths(fleet):
        gold = read_gold(fleet, path)
        unknown = {answer.row for answer in gold.unknown}
        rows += [row for row in gold.rows if row not in unknown]
        if gold.faults or unknown:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)} has faulty rows, which are not measured on"
            )
    return rows


def gold_effect(fleet: Fleet, before: Grading, after: Grading, touched: Collection[str]) -> Effect:
    pairs = [
        (old, new)
        for old, new in zip(before.outcomes, after.outcomes, strict=True)
        if old is not new and old.routing != new.routing
    ]
    if not pairs:
        return Effect()
    verdict = gate_verdict(before, after, fleet.settings.gate, touched)
    overlap = verdict.comparison.overlap
    return Effect(
        gained=[new for old, new in pairs if new.is_good and not old.is_good],
        lost=[new for old, new in pairs if old.is_good and not new.is_good],
        regressions=verdict.questions,
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        fails_gate=not verdict.passed,
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in pairs),
    )


class Effects:
    """Measures changes to one index, which does not change itself."""

    def __init__(self, fleet: Fleet, index: KeywordIndex, gold: Sequence[GoldRow]) -> None:
        self.index = index
        self.gold = gold
        self._fleet = fleet
        self._probes: dict[str, list[Words]] = {}

    @cached_property
    def grading(self) -> Grading:
        return grade(self.index, self.gold)

    def on(self, index: KeywordIndex) -> Effects:
        """The same questions, from another index on."""
        effects = Effects(self._fleet, index, self.gold)
        effects._probes = self._probes
        return effects

    def on_gold(self, after: KeywordIndex, touched: Collection[str]) -> Effect:
        return gold_effect(self._fleet, self.grading, self.grading.after(after), touched)

    def of(self, after: KeywordIndex, touched: Collection[str]) -> Effect:
        """`after` is a what-if on this index."""
        return self.with_probes(self.on_gold(after, touched), self.index, after, touched)

    def of_undoing(self, without: KeywordIndex, touched: Collection[str]) -> Effect:
        """Of the change that leads here from `without`, a what-if on this index."""
        effect = gold_effect(self._fleet, self.grading.after(without), self.grading, touched)
        return self.with_probes(effect, without, self.index, touched)

    def with_probes(
        self, effect: Effect, before: KeywordIndex, after: KeywordIndex, touched: Collection[str]
    ) -> Effect:
        """Asks the touched notes' probes and their neighbours'. One index is a what-if on the other."""
        changed = (after if after.parent is before else before).changed_terms
        if not changed:
            return effect
        # An anchor stands for phrases, and is cut from their text.
        words = {term for term in changed if " " not in term}
        anchors = [term for term in changed if " " in term]
        gained, lost, asked = [], [], 0
        for note_id in [*sorted(touched), *self._neighbours(before, after, touched)]:
            for probe in self.probes(note_id):
                asked += 1
                if len(touched) > 1 or not words.isdisjoint(probe) or _has_any(probe, anchors):
                    was_right, is_right = (found_by(index, probe) == note_id for index in (before, after))
                    gained += [" ".join(probe)] * (is_right and not was_right)
                    lost += [" ".join(probe)] * (was_right and not is_right)
        return effect._replace(probes=asked, probes_gained=gained, probes_lost=lost)

    def probes(self, note_id: str) -> list[Words]:
        """Those made from its title and text. Its keys must go on finding it, so they are not weighed."""
        if note_id not in self._probes:
            made = probes_of(self._fleet, note_id) if note_id in self._fleet.paths else ()
            self._probes[note_id] = [one.words for one in made if one.source != KEY]
        return self._probes[note_id]

    def _neighbours(self, before: KeywordIndex, after: KeywordIndex, touched: Collection[str]) -> list[str]:
        found: set[str] = set()
        for note_id in touched:
            shared: Counter[str] = Counter()
            for word in sorted(set(_changed_words(before, after, note_id))):
                holders = before.postings.get(word)
                if 0 < len(holders) <= _MOST_HOLDERS:
                    shared.update(dict.fromkeys(holders, _MOST_HOLDERS // len(holders)))
            del shared[note_id]
            found.update(sorted(shared, key=lambda one: (-shared[one], one))[:_MOST_NEIGHBOURS])
        return sorted(found.difference(touched))


def _changed_words(before: KeywordIndex, after: KeywordIndex, note_id: str) -> Iterator[str]:
    old, new = (set(note.keys if (note := index.note(note_id)) else ()) for index in (before, after))
    for key in old ^ new:
        yield from key.words


def _has_any(probe: Words, parts: Iterable[str]) -> bool:
    return any(map(" ".join(probe).__contains__, parts))
