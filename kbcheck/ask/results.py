"""What `Memory` returns. These types are public: a field may be added, never changed or removed."""

import os
from dataclasses import dataclass
from typing import Literal

StrPath = str | os.PathLike[str]
Verdict = Literal["hit", "guess", "nothing"]


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A section of a note, or a window of a long one."""

    handle: str  # `show` takes it back; it lasts until the passage or the note's id changes
    note_id: str
    heading_path: str
    text: str
    excerpt: str  # a few words around what matched
    provenance: str | None  # from the note's front matter
    stage: str | None


@dataclass(frozen=True, kw_only=True)
class Term:
    """One addend of a keyword score: `points` is idf × weight × times."""

    term: str
    fields: tuple[str, ...]  # ("phrase",), or any of keyword, title, file name, purpose
    idf: float
    weight: int
    times: int
    points: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """A note on the reading list."""

    note_id: str
    title: str
    purpose: str
    score: float  # on the scale of the method that made the list
    keyword_score: float
    why: tuple[str, ...]  # its place in each ranking, such as "keywords #1"
    matched: tuple[str, ...]  # phrases as written, then words
    terms: tuple[Term, ...]  # they add up to `keyword_score`
    memory: Literal["short", "long"]  # short under `inbox/`
    passages: tuple[Passage, ...]


@dataclass(frozen=True, kw_only=True)
class Contender:
    """An agent that scored: the sum of its best keyword score in each species."""

    agent: str
    score: float
    by_species: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Classification:
    """What became of the classifier. Unless it `answered`, keywords chose the owner."""

    status: Literal["answered", "not-configured", "failed"]
    owner: str | None = None
    coverage: str | None = None  # covered, adjacent or uncovered
    subject: str = ""
    reason: str = ""
    problem: str | None = None  # why it failed, or that it named nobody on the roster


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A question that the fleet has no key for."""

    date: str
    log: str  # the miss log's path
    recorded: bool
    error: str | None  # why the write failed; None too where logging is off


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The verdict, `keyword_top` and `contenders` come from `search`, whichever method made `results`."""

    question: str
    words: tuple[str, ...]  # what the scorers saw: no stopwords, aliases added
    verdict: Verdict
    keyword_top: str | None
    score: float
    margin: float
    floor: float
    agreement: int | None  # None from `route`, which does not run the text scorer
    owner: str | None
    contenders: tuple[Contender, ...]
    classification: Classification | None  # None unless it was asked for
    results: tuple[Result, ...]
    method: str  # the one that made `results`
    methods: tuple[str, ...]  # all that ran
    suggestions: tuple[str, ...]  # on `nothing`, keys that are spelt like the question's words
    loss: Loss | None
    entries: int
    agents: int
    aliases: int
    skipped: tuple[str, ...]  # bases that were left out; `notices` says why
    notices: tuple[str, ...]
    search: str = "keyword"  # the `search` setting; any other has no floor, so what it finds first is a hit

    @property
    def served(self) -> bool:
        """False on `nothing`, even where the text scorer left candidates in `results`."""
        return self.verdict != "nothing"


@dataclass(frozen=True, kw_only=True)
class Overlap:
    passage: Passage
    share: float  # of the claim's words
    shared: tuple[str, ...]
    missing: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What to do with a claim, going by words alone."""

    claim: str
    action: Literal["NOOP", "UPDATE", "ADD"]
    share: float
    reason: str
    evidence: tuple[Overlap, ...]  # the nearest passages, nearest first


@dataclass(frozen=True, kw_only=True)
class Quote:
    """A passage, or with no `handle` a whole note."""

    note_id: str
    handle: str | None
    heading_path: str
    text: str
