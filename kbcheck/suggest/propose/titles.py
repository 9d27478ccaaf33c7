"""Title words that draw other notes' questions. Only the author can reword a title."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.index.keywords import KeywordIndex
from kbcheck.suggest.moves import GENERAL_TITLE
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.result import Unhelped
from kbcheck.suggest.trial.trials import is_answered

_FEWEST_OTHER_NOTES = 4
_LEAST_SHARE_OF_NOTES = 0.15
_MOST_OWN_SHARE = 0.15
_MOST_SHOWN = 3


def general_title_words(context: ProposalContext, index: KeywordIndex) -> Iterator[Unhelped]:
    """Each is enough, alone, to make its note the answer, though many notes use it and this one little."""
    fleet, corpus = context.fleet, context.corpus
    fewest = max(_FEWEST_OTHER_NOTES, _LEAST_SHARE_OF_NOTES * len(fleet.paths))
    found = [
        (others, note_id, word)
        for note_id in context.editable
        for word in dict.fromkeys(fleet.note(note_id).title_words)
        if (others := corpus.notes_using(word) - 1) >= fewest
        and is_answered(index, word, note_id)
        and corpus.share(word, note_id) < _MOST_OWN_SHARE
    ]
    for others, note_id, word in sorted(found, key=lambda one: -one[0])[:_MOST_SHOWN]:
        reason = (
            f"`{word}` in its title is enough to make it the answer, and {others:,} other notes "
            "use that word. A title and file name without it would leave their questions to them"
        )
        yield Unhelped(GENERAL_TITLE, fleet.workspace.shown(fleet.paths[note_id]), word, reason)
