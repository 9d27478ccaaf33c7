"""Rules about a note's keys: missing, too few, repeated, dead, collapsed, weak or contested."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from math import isclose

from kbcheck.linting.rule import ERROR, INFO, WARNING, Finding, LintContext, NoteView, Options, rule
from kbcheck.note.key_meaning import (
    KEY_NEGATIONS,
    as_typed,
    is_true_repeat,
    lost_negation,
    lost_parts,
    lost_qualifiers,
)
from kbcheck.note.model import DEAD, KEYWORD, PHRASE, SEARCH_FOR, Key, Note, ParseOptions
from kbcheck.note.suppressions import DISABLE_FILE, comment
from kbcheck.note.unread import JOINED_LABEL
from kbcheck.note.words import fold, tokens, words
from kbcheck.search.keyword_index import explain
from kbcheck.search.terms import IN_KEYWORDS

_FEWEST_WORDS = 20


def _offer_of_keys(view: NoteView, code: str) -> str:
    """Return the end of the advice for a note that needs more keys."""
    note, fleet = view.note, view.fleet
    header_end = max(note.front_matter_end, note.title_line, note.label.line if note.label else 0)
    count = 0
    for line in fleet.lines(view.path)[header_end:]:
        count += len(line.split())
        if count >= _FEWEST_WORDS:
            return "`kbcheck --fix-suggest` offers some from its text"
    return f"to leave so short a note as it is, add `{comment(f'{DISABLE_FILE} {code}', view.id)}`"


@rule("E02", "no-search-line", ERROR, is_about_keys=True)
def no_search_line(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a note with no keys, which is not in the catalogue."""
    note = view.note
    if note.keys or view.is_exempt:
        return
    sources = view.fleet.settings.reading.keys_from
    if SEARCH_FOR in sources:
        advice = "under the title, add **Search for:** with the words and phrases people would ask with"
        missing = "the note has no Search for line" if sources == (SEARCH_FOR,) else "the note has no keys"
    else:
        advice = f"add `{sources[0]}:` to the front matter, with the words and phrases people would ask with"
        missing = "the note has no keys"
    if note.label:
        missing, advice = "no key follows this label", "list the words and phrases people would ask with"
    advice += f"; {_offer_of_keys(view, 'E02')}"
    yield Finding(note.label or view.header_span, f"{missing}, so no question is routed to it", advice)


THIN_LINE_OPTIONS = {"minimum": 12, "target": 30}


@rule("W06", "thin-keyword-line", WARNING, options=THIN_LINE_OPTIONS, is_about_keys=True)
def thin_keyword_line(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report too few working keys to catch the ways people ask."""
    keys = view.note.keys
    if not keys or view.is_exempt:
        return
    if (working := len({key.term for key in keys if key.kind != DEAD})) < options["minimum"]:
        count = f"{working} working {'key' if working == 1 else 'keys'}"
        wasted = f" of the {len(keys)} written" if len(keys) > working else ""
        yield Finding(
            view.note.label or keys[0].span,
            f"only {count}{wasted}; under {options['minimum']}, most ways of asking miss this note",
            f"aim for {max(options['target'], options['minimum'])}: phrases as people type them, "
            f"in each language the fleet uses; {_offer_of_keys(view, 'W06')}",
            measure=working,
        )


@rule("K06", "incomplete-header", INFO, is_about_keys=True)
def incomplete_header(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a header without the title or the purpose, whose words score too."""
    note = view.note
    if view.is_exempt or not note.keys:
        return
    has_labels = SEARCH_FOR in view.fleet.settings.reading.keys_from
    if not note.title:
        advice = "start it with a `# Title` line" if has_labels else "add `title:` to the front matter"
        message = "the note has no title, whose words would score"
        yield Finding(view.header_span, message, advice, subject="title")
    if not note.purpose and all(issue.cause != JOINED_LABEL for issue in note.unread):
        missing, label = (
            ("Exists to line", "**Exists to:**") if has_labels else ("description", "`description:`")
        )
        message = f"the note has no {missing}, which tells an agent what it is for"
        advice = f"add {label} with one sentence on what it answers"
        yield Finding(view.header_span, message, advice, subject="purpose")


# A key is compared with this many earlier keys of its term, at most.
_MOST_SENSES = 20
_REPEAT_ADVICE = "remove it, or write another way of asking; `kbcheck --fix` removes plain repeats"


@rule("K01", "duplicate-key", WARNING, is_about_keys=True)
def duplicate_key(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a key that the note already has."""
    keys, stopwords = view.note.keys, view.fleet.stopwords
    if len({key.term for key in keys}) == len(keys):
        return
    seen: dict[tuple[str, str], list[Key]] = {}
    for key in keys:
        if key.kind == DEAD:
            continue
        earlier = seen.setdefault((key.source, key.term), [])
        first = next((other for other in earlier if is_true_repeat(key.text, other.text, stopwords)), None)
        if first:
            same = "" if fold(first.text) == fold(key.text) else f" (both are indexed as `{key.term}`)"
            effect = "the phrase scores twice" if key.kind == PHRASE else "it adds nothing"
            repeats = "is already a key" if key.text == first.text else f"repeats `{first.text}`{same}"
            yield Finding(key.span, f"`{key.text}` {repeats}, so {effect}", _REPEAT_ADVICE, key.text)
        elif len(earlier) < _MOST_SENSES:
            earlier.append(key)


_Spellings = dict[str, tuple[str, Key]]  # the keys of one term, each with its note, by their folded text

# A key is compared with this many other spellings of its term, at most.
_MOST_SPELLINGS = 50


@rule("K02", "stopword-collapse", WARNING, is_about_keys=True)
def stopword_collapse(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report keys that were written to differ and are indexed as one, or a key that loses its negation."""
    stopwords = view.fleet.stopwords
    keys = view.note.keys
    losing = [
        key for key in keys if key.text != key.term and key.kind != DEAD and lost_parts(key.text, stopwords)
    ]
    if not losing:
        return
    own = _spellings((view.id, key) for key in keys)
    neighbours = " ".join([key.text for key in keys])
    for key in losing:
        finding = _collapse(view, key, own[key.term])
        finding = finding or _collapse(view, key, view.context.shared(_spellings_in_fleet, key.term))
        if not finding and KEY_NEGATIONS.intersection(lost_parts(key.text, stopwords)):
            finding = _negation(view, key, neighbours)
        if finding:
            yield finding


def _collapse(view: NoteView, key: Key, spellings: _Spellings) -> Finding | None:
    stopwords = view.fleet.stopwords
    lost = lost_parts(key.text, stopwords)
    for note_id, twin in spellings.values():
        twin_lost = lost_parts(twin.text, stopwords)
        # Many notes share a word. That `e5-small` joins another note's plain `e5` surprises nobody.
        is_shared_word = note_id != view.id and key.kind != PHRASE and not twin_lost
        if not is_shared_word and not is_true_repeat(key.text, twin.text, stopwords):
            where = "" if note_id == view.id else f" in {note_id}"
            dropped = " and ".join(f"`{part}`" for part in sorted({*lost} ^ {*twin_lost} or {*lost}))
            return Finding(
                key.span,
                f"`{key.text}` and `{twin.text}`{where} are both indexed as `{key.term}`",
                f"the search drops {dropped}, so say the difference with a word that it keeps",
                key.text,
            )
    return None


def _negation(view: NoteView, key: Key, neighbours: str) -> Finding | None:
    index, fleet = view.context.index, view.fleet
    winner, _ = index.top_note(index.aliases.expand(tuple(key.words))) or (view.id, 0.0)
    # Where the winner has the same key, the negation is not why this note lost.
    works = winner == view.id or any(other.term == key.term for other in fleet.note(winner).keys)
    if works and not view.wants_info:
        return None
    negation = lost_negation(key.text, fleet.stopwords, neighbours)
    if negation is None:
        return None
    effect = "so it also matches the opposite question" if works else f"which leads to {winner}"
    return Finding(
        key.span,
        f"`{key.text}` loses `{negation}` and is indexed as `{key.term}`, {effect}",
        "say it with a word that the search keeps, such as `without`, `missing` or `falta`",
        key.text,
        severity=INFO if works else WARNING,
    )


def _spellings(keys: Iterable[tuple[str, Key]]) -> dict[str, _Spellings]:
    """Group working keys, each with its note, by their terms."""
    by_term: dict[str, _Spellings] = {}
    for note_id, key in keys:
        if key.kind != DEAD and len(spellings := by_term.setdefault(key.term, {})) < _MOST_SPELLINGS:
            spellings.setdefault(fold(key.text), (note_id, key))
    return by_term


def _spellings_in_fleet(context: LintContext, term: str) -> _Spellings:
    if " " in term:
        holders = context.index.notes_with_phrase(term)
    else:
        postings = context.index.postings.get(term)
        holders = sorted(note_id for note_id, fields in postings.items() if fields & IN_KEYWORDS)
    keys = ((note_id, key) for note_id in holders for key in context.fleet.note(note_id).keys)
    return _spellings((note_id, key) for note_id, key in keys if key.term == term).get(term, {})


# Persian spells with a non-joiner, and Thai may part its words with a zero-width space.
_JOINER_IN_ITS_SCRIPT = "(?<=[\u0600-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff])[\u200b-\u200d]"


@rule("K15", "untyped-mark", WARNING, is_about_keys=True)
def untyped_mark(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a key with an invisible or optional mark, which the word as people type it does not match."""
    for key in view.note.keys:
        if view.is_exempt or (plain := as_typed(key.text)) == key.text:
            continue
        term = " ".join(words(plain, view.fleet.stopwords))
        if term and all(other.term != term for other in view.note.keys):
            spelt = re.sub(_JOINER_IN_ITS_SCRIPT, "", key.text)
            yield Finding(
                key.span,
                f"`{plain}` does not match this key, because of its {_first_mark(key.text, plain)}",
                f"write `{plain}`, in its place or as one more key",
                key.text,
                severity=INFO if as_typed(spelt) == spelt else WARNING,
            )


def _first_mark(text: str, plain: str) -> str:
    mark = next((letter for letter in unicodedata.normalize("NFC", text) if letter not in plain), "&")
    return "HTML" if mark.isascii() else f"{unicodedata.name(mark, 'mark').lower()} (U+{ord(mark):04X})"


_NAMED_WORDS = 4


@rule("W07", "unsearchable-key", WARNING, is_about_keys=True)
def unsearchable_key(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a dead key, which is in neither the keyword index nor the phrase index."""
    dead = [key for key in view.note.keys if key.kind == DEAD]
    if view.is_exempt or not dead:
        return
    neighbours = " ".join([key.text for key in view.note.keys])
    live = {key.term for key in view.note.keys if key.kind != DEAD}
    reading = view.fleet.settings.reading
    for key in dead:
        dropped = [token for token in dict.fromkeys(tokens(key.text)) if token not in key.words]
        stopwords = [token for token in dropped if token in reading.stopwords and len(token) > 1]
        if key.term:
            reason, advice = _one_word_left(key, dropped, reading, neighbours, key.term in live)
        else:
            reason, advice = _why_empty(dropped, stopwords), "spell it out in other words, or remove it"
        # Where `kb` does not read the keys, its stopwords are only a default.
        if len(stopwords) == 1 and SEARCH_FOR not in reading.keys_from:
            advice += f"; or keep `{stopwords[0]}` with `stopwords.remove` in .kbcheck.yaml"
        yield Finding(key.span, f"`{key.text}` can never match: {reason}", advice, key.text)


def _why_empty(dropped: list[str], stopwords: list[str]) -> str:
    if not stopwords:
        return "symbols and single characters are dropped"
    if len(dropped) == 1:
        return "it is a stopword, one of the common words that the search drops"
    singles = " and single characters" if len(stopwords) < len(dropped) else ""
    return f"it has only stopwords{singles}, which the search drops"


def _one_word_left(
    key: Key, dropped: list[str], reading: ParseOptions, neighbours: str, has_the_word: bool
) -> tuple[str, str]:
    if negation := lost_negation(key.text, reading.stopwords, neighbours):
        return (
            f"without `{negation}` only `{key.term}` is left, which is its opposite",
            "add a second word that people would type with it, or remove it; do not just shorten it",
        )
    lost = ", ".join(f"`{token}`" for token in dropped[:_NAMED_WORDS]) or "its symbols"
    more = ", ..." if len(dropped) > _NAMED_WORDS else ""
    reason = f"without {lost}{more} only `{key.term}` is left"
    if has_the_word:
        choice = f"remove the key, since the note already has `{key.term}`"
    elif lost_qualifiers(key.text, reading.stopwords):
        choice = "reword the key"
    else:
        choice = f"write `{key.term}` alone if that says the same"
    return reason, f"a phrase needs two words that the search keeps: add a second such word, or {choice}"


# Thai and Lao, Tibetan, Burmese, Khmer, then kana and Han. Korean has spaces.
_UNSPACED = ((0xE00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x323AF))


@rule("K14", "unspaced-key", INFO, is_about_keys=True)
def unspaced_key(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a key in a script that is written without spaces, which no sentence can match."""
    for key in unspaced_keys(view.note):
        yield Finding(
            key.span,
            f"`{key.text}` matches only when asked alone or between spaces, never inside a sentence",
            "put spaces between the words of a question, or add keys in a language that has spaces",
            key.text,
        )


def unspaced_keys(note: Note) -> list[Key]:
    return [
        key
        for key in note.keys
        if not key.term.isascii()
        and key.kind != DEAD
        and any(first <= ord(letter) <= last for letter in key.term for first, last in _UNSPACED)
    ]


@rule("K05", "weak-key", INFO, is_about_keys=True)
def weak_key(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a keyword so common that it cannot clear the floor."""
    for key in view.note.keys:
        if key.kind == KEYWORD:
            index = view.context.index
            points = index.word_points(key.term)
            if points[view.id] < index.floor:
                yield Finding(
                    key.span,
                    f"{len(points):,} of {index.size:,} entries carry `{key.text}`, so alone it scores "
                    f"{points[view.id]:.1f}, under the floor of {index.floor:.1f}",
                    "pair it with a word that sets this note apart, or remove it",
                    key.text,
                )


# Notes on near subjects always share words and tie on some keys. That matters only once a note
# loses this share of its keys.
_OVERSHADOWED = 0.5
_NAMED_KEYS = 3


@rule("K04", "contested-key", INFO, is_about_keys=True)
def contested_key(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report keys that, asked as questions, go to another note."""
    keys = {key.term: key for key in reversed(view.note.keys) if key.kind != DEAD}
    in_order = sorted(keys.values(), key=lambda key: key.span)
    winners = {key: view.context.shared(_winner, key.term)[0] for key in in_order}
    lost = [key for key, winner in winners.items() if winner != view.id]
    by_winner: dict[str, list[Key]] = {}
    for key in lost:
        is_claimed = key.kind == PHRASE or key.term in view.note.title_words
        if len(lost) >= _OVERSHADOWED * len(keys) or (is_claimed and not _is_tie(view, key)):
            by_winner.setdefault(winners[key], []).append(key)
    for first, *others in by_winner.values():
        advice = "keep the key on the note that should answer it, and remove or narrow it on the other"
        yield Finding(first.span, _describe_loss(view, first, others), advice, first.text)


def _describe_loss(view: NoteView, key: Key, others: list[Key]) -> str:
    winner, score = view.context.shared(_winner, key.term)
    own_score = _own_score(view, key)
    how = f"on a tie at {score:.1f}" if isclose(own_score, score) else f"by {score:.1f} to {own_score:.1f}"
    named = ", ".join(f"`{other.text}`" for other in others[:_NAMED_KEYS])
    more = f" and {len(others) - _NAMED_KEYS:,} more" if len(others) > _NAMED_KEYS else ""
    also = f"; that note also wins {named}{more}" if others else ""
    return f"asked as a question, `{key.text}` goes to {winner}, {how}{also}"


def _is_tie(view: NoteView, key: Key) -> bool:
    return isclose(_own_score(view, key), view.context.shared(_winner, key.term)[1])


def _own_score(view: NoteView, key: Key) -> float:
    index = view.context.index
    return sum(term.points for term in explain(index, index.aliases.expand(tuple(key.words)), view.id))


def _winner(context: LintContext, term: str) -> tuple[str, float]:
    winner = context.index.top_note(context.index.aliases.expand(tuple(term.split())))
    assert winner is not None  # a live key scores for its own note
    return winner
