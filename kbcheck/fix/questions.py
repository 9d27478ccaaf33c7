"""Moves for gold rows that fail and for logged misses, and the reasons for all that gets no suggestion."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from kbcheck.files.paths import join
from kbcheck.fix.key_edits import Move
from kbcheck.fix.language import stem
from kbcheck.fix.measurement import top_of
from kbcheck.fix.result import (
    CONTESTED,
    FAILING,
    GENERAL_TITLE,
    KEYLESS,
    MISSED,
    PROPOSED,
    THIN,
    WEAK,
    NoSuggestion,
    Suggestion,
)
from kbcheck.fix.safe import why_no_new_keys
from kbcheck.fix.suggester import Suggester
from kbcheck.fix.trials import is_answered
from kbcheck.fleet.aliases import ALIAS_FILE, Alias
from kbcheck.fleet.layout import base_of
from kbcheck.linting.rule import Finding
from kbcheck.note.words import words
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.spelling import nearest

_MOST_MISSES = 200
_MOST_TRIED = 6  # moves for one question
_LEAST_SHARE = 0.15  # of a term's uses in the fleet's text; with less, it is other notes' term
_CLEAR_LEAD = 2
_SHARED_START = 3  # letters of a slip and the word that was meant
_SLIP_LIKENESS = 0.8  # two letters swapped in a word of five
_NOT_ITS_WORDS = "its words are everyday ones, or belong more to other notes; add a phrase of it by hand"


def answer_gold(suggester: Suggester) -> None:
    trials = suggester.trials
    failing: dict[str, list[str]] = {}
    for outcome in trials.gold:
        note_id = next((answer for answer in outcome.row.answers if answer in suggester.limits), None)
        is_settled = (outcome.is_right and outcome.is_hit) or trials.is_accepted(outcome)
        if note_id and trials.terms(note_id) and not is_settled:
            failing.setdefault(note_id, []).append(outcome.row.question)
    for note_id in suggester.options.track(sorted(failing), "Trying gold questions"):
        for question in failing[note_id]:
            if not is_answered(trials.index, question, note_id):
                moves = moves_towards(suggester, note_id, question, FAILING, failing[note_id])
                suggester.reasons["", question] = _offer_first(suggester, moves)


def answer_misses(suggester: Suggester) -> None:
    """Take a move for each miss that has a likely note, and keep a reason for every other."""
    trials, tried = suggester.trials, suggester.misses[:_MOST_MISSES]
    if not tried:
        return
    for miss in suggester.misses[_MOST_MISSES:]:
        suggester.reasons["", miss.question] = f"only the {_MOST_MISSES} most frequent misses are tried"
    parts = suggester.corpus.telling_parts
    telling = {miss.question: [part.term for part in parts(miss.question)] for miss in tried}
    holders, shares = _notes_by_word(suggester, {word for asked in telling.values() for word in asked})
    for miss in tried:
        question, asked = miss.question, telling[miss.question]
        likely = [*_notes_by_spelling(suggester, question, asked, holders), *_note_by_text(asked, shares)]
        if top := top_of(trials.index, question):
            when = "now" if top == top_of(trials.start.index, question) else "with these suggestions"
            reason = f"it finds {top} {when}; if that is the wrong note, give it the right one as a gold row"
        elif likely:
            times = "; asked once" if miss.times == 1 else f"; asked {miss.times:,} times"
            moves = (move for note in likely for move in moves_towards(suggester, note, question, MISSED))
            reason = _offer_first(suggester, (move._replace(origin=move.origin + times) for move in moves))
        elif not asked:
            reason = "it has no word that is rare enough to be a key"
        elif any(word in shares for word in asked):
            reason = "several notes use its words alike; give it the right one as a gold row"
        elif len(suggester.limits) < trials.index.size:
            reason = "no note in this run has its telling words; name no path, to look in all of them"
        else:
            reason = "no note has its telling words, so it may want a note of its own"
        suggester.reasons["", question] = reason


def _offer_first(suggester: Suggester, moves: Iterable[Move]) -> str:
    """Take the first move that is sound. If there is none, return why."""
    objections = []
    for move in moves:
        if not (objection := suggester.trials.offer(move)):
            return ""
        objections.append(objection)
    return objections[0] if objections else _NOT_ITS_WORDS


def moves_towards(
    suggester: Suggester, note_id: str, question: str, topic: str, others: Sequence[str] = ()
) -> list[Move]:
    """Return keys and alias lines that could send the question to the note, the likeliest first.

    `others` are all the questions that the note fails. A term that several have is more than one asker's.
    """
    corpus, stopwords = suggester.corpus, suggester.fleet.stopwords
    key_words = {word for term in suggester.trials.terms(note_id) for word in term.split()}
    askings = [f" {' '.join(words(other, stopwords))} " for other in others]
    ranked: list[tuple[float, Move]] = []
    for part in corpus.telling_parts(question, note_id, with_pairs=True):
        matching = _matching_key_word(suggester, part.term, key_words)
        in_text = corpus.uses(part.term, note_id)
        move = Move(note_id, None, part.text, topic, "from the question", questions=(question,))
        if matching and not in_text and (" " in part.term or not corpus.zipf(part.term)):
            path = join(suggester.fleet.bases[base_of(note_id)].directory, ALIAS_FILE)
            alias = Alias(tuple(part.term.split()), (matching,), path, 0, f"{part.text} = {matching}")
            origin = f"another spelling of the key word `{matching}`"
            ranked.append((float("inf"), move._replace(new=None, alias=alias, origin=origin)))
            continue
        shared = max(sum(f" {part.term} " in asked for asked in askings) - 1, 0)
        support = in_text + 2 * shared + 2 * bool(matching)
        share = (support + 0.5) / (support + 0.5 + corpus.uses_elsewhere(part.term, note_id))
        # A gold row vouches for its note, so its words need no more. A miss is anybody's guess.
        is_attested = support or (topic != MISSED and (part.is_named or " " not in part.term))
        is_pasted = " " in part.term and not in_text and part.term == " ".join(words(question, stopwords))
        if is_attested and share >= _LEAST_SHARE and not is_pasted:
            if in_text or matching:
                also = "in the note's text" if in_text else f"a form of `{matching}`"
                move = move._replace(origin=f"{move.origin}, and {also}")
            ranked.append(((support + 0.5) * share + part.is_named / 5, move))
    return [move for _, move in sorted(ranked, key=lambda pair: -pair[0])[:_MOST_TRIED]]


def _matching_key_word(suggester: Suggester, term: str, key_words: Iterable[str]) -> str | None:
    """Return the key word that this is a slip for, or a form of. `bitten` is neither for `bitter`."""
    alike = sorted(word for word in key_words if word != term and word.startswith(term[:_SHARED_START]))
    if " " in term:
        return next((word for word in alike if word == term.replace(" ", "")), None)
    if suggester.corpus.zipf(term):
        return next((word for word in alike if stem(word) == stem(term)), None)
    return nearest(term, alike, _SLIP_LIKENESS)


def _notes_by_word(
    suggester: Suggester, asked: set[str]
) -> tuple[dict[str, set[str]], dict[str, Counter[str]]]:
    """Return the notes that have each key word, and each note's percentage of the uses of each asked word."""
    holders: dict[str, set[str]] = {}
    shares: dict[str, Counter[str]] = {}
    for note_id in filter(suggester.trials.terms, suggester.limits):
        for word in " ".join(suggester.trials.terms(note_id)).split():
            holders.setdefault(word, set()).add(note_id)
        for word in asked.intersection(suggester.corpus.usage(note_id).terms):
            shares.setdefault(word, Counter())[note_id] = round(100 * suggester.corpus.share(word, note_id))
    return holders, shares


def _notes_by_spelling(
    suggester: Suggester, question: str, telling: Sequence[str], holders: dict[str, set[str]]
) -> list[str]:
    """Return the notes that alone have a key word which the question misspells, inflects or splits in two."""
    pairs = map(" ".join, pairwise(words(question, suggester.fleet.stopwords)))
    matching = (_matching_key_word(suggester, term, holders) for term in (*pairs, *telling))
    return [min(holders[word]) for word in matching if word and len(holders[word]) == 1]


def _note_by_text(telling: Sequence[str], shares: dict[str, Counter[str]]) -> list[str]:
    """Return the one note that uses these words far more than any other does, if there is one."""
    total: Counter[str] = sum((shares[word] for word in telling if word in shares), Counter())
    (best, most), (_, second), *_ = [*total.most_common(2), ("", 0), ("", 0)]
    return [best] if most and most >= _CLEAR_LEAD * second else []


_NO_EVIDENCE = "a key that works is removed only if that mends two or more gold questions"
_MOST_TITLE_WORDS = 3
_FEWEST_OTHER_NOTES = 4


def unhelped(
    suggester: Suggester, findings: Iterable[Finding], suggestions: Sequence[Suggestion]
) -> Iterator[NoSuggestion]:
    """Yield what is left, with the reasons."""
    fleet, reasons, after = suggester.fleet, suggester.reasons, suggester.trials.index
    mended = {finding for suggestion in suggestions for finding in suggestion.findings}
    for finding in findings:
        if finding not in mended:
            subject = finding.key or finding.subject
            yield NoSuggestion(finding.code, finding.path, subject, _reason(suggester, finding), finding)
    added = {(suggestion.note_id, step.new) for suggestion in suggestions for step in suggestion.steps}
    for move, reason in suggester.dropped.items():
        if move.is_proposed and (move.note_id, move.new) not in added:
            path = fleet.workspace.shown(fleet.paths[move.note_id])
            yield NoSuggestion(PROPOSED, path, move.new or "", reason)
    answered = {question for suggestion in suggestions for question in suggestion.questions}
    for miss in suggester.misses:
        if miss.question not in answered:
            yield NoSuggestion(MISSED, "", miss.question, reasons.get(("", miss.question)) or _NOT_ITS_WORDS)
    if suggester.options.lint.select is None:
        yield from _failing_rows(suggester)
        yield from _general_title_words(suggester, after)


def _reason(suggester: Suggester, finding: Finding) -> str:
    note_id, subject = finding.note_id or "", finding.key
    if finding.code in (THIN, KEYLESS):
        subject = ""
        if closed := why_no_new_keys(suggester.fleet, note_id):
            return closed
    if subject is not None and (reason := suggester.reasons.get((note_id, subject))):
        return reason
    return _NO_EVIDENCE if finding.code in (CONTESTED, WEAK) else f"you must judge this: {finding.advice}"


def _failing_rows(suggester: Suggester) -> Iterator[NoSuggestion]:
    editable = suggester.limits.keys()
    for outcome in suggester.trials.gold:
        row, top = outcome.row, outcome.routing.top
        if not outcome.is_good and not editable.isdisjoint(row.answers or [top]):
            stays = f"it goes to {top}, and {_NO_EVIDENCE}" if top else "no safe key would mend it"
            yield NoSuggestion(FAILING, "", row.question, suggester.reasons.get(("", row.question)) or stays)


def _general_title_words(suggester: Suggester, index: KeywordIndex) -> Iterator[NoSuggestion]:
    """Yield the title words that make their note the answer, though they belong more to other notes."""
    fleet, corpus = suggester.fleet, suggester.corpus
    fewest = max(_FEWEST_OTHER_NOTES, _LEAST_SHARE * len(fleet.paths))
    general = [
        (others, note_id, word)
        for note_id in suggester.limits
        for word in set(fleet.note(note_id).title_words)
        if (others := corpus.notes_using(word) - 1) >= fewest
        and is_answered(index, word, note_id)
        and corpus.share(word, note_id) < _LEAST_SHARE
    ]
    for others, note_id, word in sorted(general, reverse=True)[:_MOST_TITLE_WORDS]:
        reason = (
            f"`{word}` in its title is enough to make it the answer, and {others:,} other notes "
            "use that word. A title and file name without it would leave their questions to them"
        )
        yield NoSuggestion(GENERAL_TITLE, fleet.workspace.shown(fleet.paths[note_id]), word, reason)
