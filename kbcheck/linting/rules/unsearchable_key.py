"""W07: a dead key is in neither the keyword index nor the phrase index."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.meaning import lost_negation, lost_qualifiers
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, ParseOptions
from kbcheck.note.words import tokens

_NAMED = 4


def unsearchable_key(view: NoteView, options: Options) -> Iterator[Problem]:
    dead = [] if view.is_exempt else [key for key in view.note.keys if key.kind == DEAD]
    neighbours = " ".join([key.text for key in view.note.keys]) if dead else ""
    live = {key.term for key in view.note.keys if key.kind != DEAD} if dead else set()
    reading = view.fleet_view.fleet.settings.reading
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
        yield Problem(key.span, f"`{key.text}` can never match: {reason}", advice, key)


def _why_empty(dropped: list[str], stopwords: list[str]) -> str:
    if not stopwords:
        return "symbols and single characters are dropped"
    if len(dropped) == 1:
        return "it is a stopword, one of the common words that the search drops"
    singles = " and single characters" * (len(stopwords) < len(dropped))
    return f"it has only stopwords{singles}, which the search drops"


def _one_word_left(
    key: Key, dropped: list[str], reading: ParseOptions, neighbours: str, has_the_word: bool
) -> tuple[str, str]:
    if negation := lost_negation(key.text, reading.stopwords, neighbours):
        return (
            f"without `{negation}` only `{key.term}` is left, which is its opposite",
            "add a second word that people would type with it, or remove it; do not just shorten it",
        )
    lost = ", ".join(f"`{token}`" for token in dropped[:_NAMED]) or "its symbols"
    reason = f"without {lost}{', ...' * (len(dropped) > _NAMED)} only `{key.term}` is left"
    if has_the_word:
        choice = f"add one, or remove it, since the note already has `{key.term}`"
    elif lost_qualifiers(key.text, reading.stopwords):
        choice = "add one, or reword it"
    else:
        choice = f"add one, or write `{key.term}` alone if that says the same"
    return reason, f"the search drops common words, and a phrase needs two others: {choice}"
