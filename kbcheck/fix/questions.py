"""Moves for gold rows that fail and for logged misses, or the reason why there is none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kbcheck.ask.grading import grade
from kbcheck.files.paths import join
from kbcheck.fix.candidates import COMMON_ZIPF
from kbcheck.fix.grammar import STOCK_WORDS
from kbcheck.fix.proposals import ProposalContext, general_title_words
from kbcheck.fix.result import CONTESTED, FAILING, KEYLESS, MISSED, THIN, WEAK, Move, NoSuggestion, Suggestion
from kbcheck.fix.tagger import STRETCH, Mention, are_forms_of_one_word
from kbcheck.fix.trials import is_answered
from kbcheck.fleet.aliases import ALIAS_FILE, Alias
from kbcheck.fleet.layout import base_of
from kbcheck.fleet.misses import Miss
from kbcheck.linting.rule import LintFinding
from kbcheck.note.model import DEAD
from kbcheck.note.words import words
from kbcheck.search.keywords import KeywordIndex
from kbcheck.spelling import nearest

MOST_MISSES = 200
_MOST_TRIED = 6  # for one question
_LEAST_SHARE = 0.15  # of a term's uses in the fleet's text; with less, it is other notes' term
_CLEAR_LEAD = 2
_SHARED_START = 3
_SLIP_LIKENESS = 0.8  # two letters swapped in a word of five

_NO_NOTE = "no note's text or keys have its telling words; if people need this, it wants a note of its own"
_NOT_ITS_WORDS = "its words are everyday ones, or belong more to other notes; add a phrase of it by hand"
_NO_WORD = "it has no word that is rare enough to be a key"


def answer_gold(context: ProposalContext) -> None:
    trials = context.trials
    failing: dict[str, list[str]] = {}
    for at, outcome in enumerate(trials.gold):
        note_id = next((answer for answer in outcome.row.answers if answer in context.editable), None)
        if note_id and at not in trials.accepted and not (outcome.is_right and outcome.is_hit):
            failing.setdefault(note_id, []).append(outcome.row.question)
    for note_id in context.options.track(sorted(failing), "Trying gold questions"):
        for question in failing[note_id] if trials.draft.note(note_id).keys else ():
            if not is_answered(trials.draft.index, question, note_id):
                moves = moves_towards(context, note_id, question, FAILING, failing[note_id])
                if (objection := context.offer_first(moves)) != "":
                    context.reasons["", question] = objection or _NOT_ITS_WORDS


def answer_misses(context: ProposalContext, misses: Sequence[Miss]) -> None:
    by_text = _notes_by_text(context, misses)
    for miss in misses:
        index = context.trials.draft.index
        if index.top_note(index.expand(miss.question)):
            continue
        likely = [*_notes_by_spelling(context, miss.question), *by_text.get(miss.question, ())]
        objection = context.offer_first(
            move._replace(origin=f"{move.origin}; asked {miss.times:,} time{'s' * (miss.times != 1)}")
            for note_id in dict.fromkeys(likely)
            if note_id in context.editable and context.trials.draft.note(note_id).keys
            for move in moves_towards(context, note_id, miss.question, MISSED)
        )
        if objection != "":
            is_plain = likely or not _telling_words(context, miss.question)
            context.reasons["", miss.question] = objection or (_NO_WORD if is_plain else _NO_NOTE)


def moves_towards(
    context: ProposalContext, note_id: str, question: str, topic: str, others: Sequence[str] = ()
) -> Iterator[Move]:
    """Keys and alias lines that could send the question to the note, likeliest first.

    `others` are all that the note fails. A term that several have is more than one asker's.
    """
    corpus = context.corpus
    own_words = {
        word for key in context.trials.draft.note(note_id).keys if key.kind != DEAD for word in key.words
    }
    askings = [f" {context.term_of(one)} " for one in others]
    ranked: list[tuple[float, Move]] = []
    for one in _mentions(context, note_id, question):
        kin, in_text = _kin(context, note_id, one, own_words), corpus.own_uses(one.term, note_id)
        shared = max(sum(f" {one.term} " in asked for asked in askings) - 1, 0)
        move = Move(note_id, None, one.text, topic, "from the question", questions=(question,))
        if kin and not in_text and (" " in one.term or not corpus.zipf(one.text, note_id)):
            alias, origin = _alias(context, note_id, one, kin), f"another spelling of the key word `{kin}`"
            ranked.append((float("inf"), move._replace(new=None, alias=alias, origin=origin)))
            continue
        support = in_text + 2 * shared + 2 * bool(kin)
        share = (support + 0.5) / (support + 0.5 + corpus.uses_elsewhere(one.term, note_id))
        # A gold row vouches for its note, so its words need no more. A miss is anybody's guess.
        is_attested = support or (topic != MISSED and one.kind != STRETCH)
        is_pasted = " " in one.term and not in_text and one.term == context.term_of(question)
        if is_attested and share >= _LEAST_SHARE and not is_pasted and _is_telling(context, note_id, one):
            also = ", and in the note's text" if in_text else f", and a form of `{kin}`" if kin else ""
            ranked.append(((support + 0.5) * share + one.kind / 10, move._replace(origin=move.origin + also)))
    return (move for _, move in sorted(ranked, key=lambda pair: -pair[0])[:_MOST_TRIED])


def _mentions(context: ProposalContext, note_id: str, question: str) -> list[Mention]:
    reader = context.corpus.reader(context.corpus.language(note_id))
    found = sorted(reader.mentions(question), key=lambda one: one.kind)
    return [one for one in {one.term: one for one in found}.values() if one.term.count(" ") < 2]


def _is_telling(context: ProposalContext, note_id: str, one: Mention) -> bool:
    if STOCK_WORDS.issuperset(one.term.split()):
        return False
    return " " in one.term or context.corpus.zipf(one.text, note_id) <= COMMON_ZIPF


def _kin(context: ProposalContext, note_id: str, asked: Mention, own_words: set[str]) -> str | None:
    """The note's key word that this is a slip for, or a form of. `bitten` is neither for `bitter`."""
    term = asked.term
    if " " in term:
        return joined if (joined := term.replace(" ", "")) in own_words else None
    alike = sorted(
        word for word in own_words if word != term and word[:_SHARED_START] == term[:_SHARED_START]
    )
    if not alike or context.corpus.zipf(asked.text, note_id):
        return next((word for word in alike if are_forms_of_one_word(word, term)), None)
    return nearest(term, alike, _SLIP_LIKENESS)


def _alias(context: ProposalContext, note_id: str, asked: Mention, word: str) -> Alias:
    path = join(context.fleet.bases[base_of(note_id)].directory, ALIAS_FILE)
    return Alias(tuple(asked.term.split()), (word,), path, 0, f"{asked.text} = {word}")


def _telling_words(context: ProposalContext, question: str) -> list[str]:
    mentions = context.corpus.reader(context.corpus.languages[0]).mentions(question)
    single = {one.term: one.text for one in mentions if " " not in one.term and one.term not in STOCK_WORDS}
    return [term for term, text in single.items() if context.corpus.zipf(text) <= COMMON_ZIPF]


def _notes_by_spelling(context: ProposalContext, question: str) -> Iterator[str]:
    """Those with a key that one of its telling words, or two words run together, is spelt like."""
    telling = _telling_words(context, question)
    # Trigrams miss a slip in the middle of a word, which spoils three of them.
    unknown = [word for word in telling if not context.corpus.zipf(word)]
    alike = (context.similar_keys.words_starting_as(word) for word in unknown)
    telling += filter(None, (nearest(*one, _SLIP_LIKENESS) for one in zip(unknown, alike, strict=True)))
    joined = [before + after for before, after in pairwise(words(question, context.fleet.stopwords))]
    for one in context.similar_keys.of((*joined, *telling)):
        if len(one.note_ids) == 1 and (one.asked_word in telling or one.likeness == 1):
            yield one.note_ids[0]


def _notes_by_text(context: ProposalContext, misses: Sequence[Miss]) -> dict[str, list[str]]:
    """For each question, the one note that uses its telling words far more than any other does."""
    asking: dict[str, list[str]] = {}
    for miss in misses:
        for word in _telling_words(context, miss.question):
            asking.setdefault(word, []).append(miss.question)
    shares: dict[str, Counter[str]] = {}
    for note_id in context.editable if asking else ():
        for word in sorted(asking.keys() & context.corpus.usage(note_id).uses.keys()):
            for question in asking[word]:
                percent = round(100 * context.corpus.share(word, note_id))
                shares.setdefault(question, Counter())[note_id] += percent
    leaders = {question: [*share.most_common(2), ("", 0)] for question, share in shares.items()}
    return {
        question: [best[0][0]] for question, best in leaders.items() if best[0][1] >= _CLEAR_LEAD * best[1][1]
    }


_FREQUENT = 2
_NO_EVIDENCE = "a key that works is removed only if that mends two or more gold questions"


def unhelped(
    context: ProposalContext,
    after: KeywordIndex,
    findings: Sequence[LintFinding],
    suggestions: Sequence[Suggestion],
    misses: Sequence[Miss],
) -> list[NoSuggestion]:
    """`after` is the index with the suggestions applied."""
    mended = {finding for one in suggestions for finding in one.findings}
    found = [
        NoSuggestion(one.code, one.path, one.key or one.subject, _reason(context, one), one)
        for one in findings
        if one not in mended
    ]
    found += [
        NoSuggestion(MISSED, "", miss.question, reason)
        for miss in misses
        if miss.times >= _FREQUENT and (reason := context.reasons.get(("", miss.question)))
        if not after.top_note(after.expand(miss.question))
    ]
    if context.options.lint.select is None:
        found += [*_failing_rows(context, after), *general_title_words(context, after)]
    return found


def _failing_rows(context: ProposalContext, after: KeywordIndex) -> Iterator[NoSuggestion]:
    editable, rows = context.editable.keys(), (one.row for one in context.trials.gold)
    concerned = [row for row in rows if not row.answers or not editable.isdisjoint(row.answers)]
    for outcome in grade(after, concerned).outcomes:
        row, top = outcome.row, outcome.routing.top
        if not outcome.is_good and (row.answers or top in editable):
            tried = context.reasons.get(("", row.question))
            stays = (
                f"it goes to {top}, and {_NO_EVIDENCE}" if top else "no key that would mend it is safe to add"
            )
            yield NoSuggestion(FAILING, "", row.question, tried or stays)


def _reason(context: ProposalContext, finding: LintFinding) -> str:
    subject = "" if finding.code in (THIN, KEYLESS) else finding.key
    if subject is not None and (reason := context.reasons.get((finding.note_id or "", subject))):
        return reason
    return (
        _NO_EVIDENCE if finding.code in (CONTESTED, WEAK) else f"this needs your judgement: {finding.advice}"
    )
