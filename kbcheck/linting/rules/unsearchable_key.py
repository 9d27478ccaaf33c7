"""W07: a dead key is in neither the keyword index nor the phrase index."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.meaning import lost_negation, lost_qualifiers
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, ParseOptions
from kbcheck.note.words import tokens

_NAMED = 4


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not view.is_exempt:
        for key in view.note.keys:
            if key.kind == DEAD:
                yield Problem(key.span, *_describe(key, view.fleet_view.fleet.settings.reading), key)


def _describe(key: Key, reading: ParseOptions) -> tuple[str, str]:
    dead, kept = f"`{key.text}` can never match", key.words
    dropped = [token for token in dict.fromkeys(tokens(key.text)) if token not in kept]
    stopwords = [token for token in dropped if token in reading.stopwords and len(token) > 1]
    # Where `kb` does not read the keys, its stopwords are only a default.
    way_out = (
        "; or list the word under `stopwords.remove`"
        if stopwords and SEARCH_FOR not in reading.keys_from
        else ""
    )
    if not kept:
        reason = "symbols and single characters are dropped"
        if stopwords:
            reason = "it is a stopword" if len(dropped) == 1 else "it has only stopwords"
            reason += " and single characters" * (len(stopwords) < len(dropped))
        return f"{dead}: {reason}", f"spell it out in words that are kept, or remove it{way_out}"
    if negation := lost_negation(key.text, reading.stopwords):
        return (
            f"{dead}: without `{negation}` only `{key.term}` is left, which is its opposite",
            "negate it with a word that is kept, such as `without` or `proibido`; do not just shorten it",
        )
    lost = ", ".join(f"`{token}`" for token in dropped[:_NAMED]) or "its symbols"
    message = f"{dead}: without {lost}{', ...' * (len(dropped) > _NAMED)} only `{key.term}` is left"
    if lost_qualifiers(key.text, reading.stopwords):
        return message, f"a phrase needs two kept words, and the dropped one matters; reword it{way_out}"
    return (
        message,
        f"a phrase needs two kept words; add one, or use the one alone if it says the same{way_out}",
    )
