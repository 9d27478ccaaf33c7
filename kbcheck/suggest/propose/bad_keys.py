"""Moves for keys that are there: dead, repeated, contested, weak, or drawing stray questions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from kbcheck.linting.finding import LintFinding
from kbcheck.note.model import DEAD, KEYWORD, Key
from kbcheck.note.words import fold, tokens
from kbcheck.suggest.edit.safe_fixes import REPEATED, is_plain_repeat
from kbcheck.suggest.moves import ANY_COST, HARMLESS, STRAY, WORTHWHILE, Move
from kbcheck.suggest.phrases.candidates import Candidate
from kbcheck.suggest.phrases.corpus import Usage
from kbcheck.suggest.phrases.grammar import FILLERS, NOUN_LINKS, STOCK_WORDS, WEAK_HEADS, is_fragment
from kbcheck.suggest.phrases.prose import TITLE, plain
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.propose.rewrites import loses_meaning, rewrites_of
from kbcheck.suggest.trial.worth import GOLD, KEY

_MOST_PHRASES = 4
_MOST_EXTRA_WORDS = 2


def narrower_phrases(context: ProposalContext, note_id: str, key: Key) -> list[str]:
    """Names first, then the most used."""
    corpus, note, usage = context.corpus, context.fleet.note(note_id), Usage()
    prose = corpus.prose[note_id]
    for text in (plain(note.title), plain(note.purpose), *prose.headings, *prose.sentences):
        usage.add((*corpus.reader.wordings(text), *corpus.reader.mentions(text)))
    terms = [
        term
        for term in usage.uses
        if f" {key.term} " in f" {term} " and 0 < term.count(" ") - key.term.count(" ") <= _MOST_EXTRA_WORDS
        if corpus.languages.function_words.isdisjoint(set(term.split()) - set(key.words))
    ]
    terms.sort(
        key=lambda term: (
            is_fragment(usage.spelling(term)),
            -usage.as_name[term],
            -usage.uses[term],
            len(term),
        )
    )
    return [usage.spelling(term) for term in terms[:_MOST_PHRASES]]


DEAD_KEY, COLLAPSED, CONTESTED, WEAK = "W07", "K02", "K04", "K05"

_FOLDER_PAGES = ("index.md", "_index.md", "readme.md")
_NARROWINGS_TRIED = 3
_REPLACEMENTS_TRIED = 8
_MOST_TO_MAKE_UP = 2.0  # questions; a key that is missed by more is not worth trying to replace
_FEWEST_USES_TO_NARROW = 4
_STRAY_ZIPF = 3.8  # a word so common turns up in off-topic questions
_FEWEST_STRAY_SENTENCES = 5


def repair(context: ProposalContext, finding: LintFinding) -> None:
    note_id = finding.note_id or ""
    written = [key for key in context.trials.draft.note(note_id).keys if key.text == finding.key]
    if not written:
        return
    if finding.code == REPEATED:
        moves = _dropping(context, note_id, written[-1])
    elif finding.code in (DEAD_KEY, COLLAPSED):
        moves = _rewriting(context, note_id, written[0], finding.code)
    else:
        moves = _settling(context, note_id, written[0], finding.code)
    any(map(context.trials.offer, moves))


def remove_strays(context: ProposalContext, note_id: str) -> None:
    for key in context.trials.draft.note(note_id).keys:
        if key.kind == DEAD or context.is_protected(note_id, key):
            continue
        spare, is_questions = context.keys_to_spare(note_id), context.corpus.prose[note_id].is_questions
        may_change = spare >= 0 or is_questions or context.can_spare(note_id)
        if not may_change or not (why := _why_stray(context, note_id, key)):
            continue
        if (
            context.can_spare(note_id) and context.trials.offer(Move(note_id, key, None, STRAY, why))
        ) or spare > 0:
            continue
        if spare == 0 and _steals_gold(context, note_id, key):  # a thinner line is for W06 to fill first
            why += "; the narrower phrase is from the note"
            phrases = narrower_phrases(context, note_id, key)
            any(context.trials.offer(Move(note_id, key, text, STRAY, why)) for text in phrases)
        elif is_questions:
            _replace_stray(context, note_id, key, why)


def _replace_stray(context: ProposalContext, note_id: str, key: Key, why: str) -> None:
    if context.trials.is_worth_it(Move(note_id, key, None, STRAY, why, -_MOST_TO_MAKE_UP)):
        why += "; the line has none to spare, so a key from the note takes its place"
        moves = (Move(note_id, key, one.text, STRAY, why) for one in context.candidates.of(note_id))
        any(map(context.trials.offer, islice(filter(context.trials.fits, moves), _REPLACEMENTS_TRIED)))


def _steals_gold(context: ProposalContext, note_id: str, key: Key) -> bool:
    trials = context.trials
    return any(
        trials.questions[at].kind == GOLD
        and trials.outcome(at).routing.top == note_id
        and not trials.outcome(at).is_right
        for at in trials.reached_by(key.term)
    )


def _dropping(context: ProposalContext, note_id: str, key: Key) -> Iterator[Move]:
    if is_plain_repeat(context.trials.draft.note(note_id), key, context.stopwords):
        yield Move(note_id, key, None, REPEATED, "it repeats an earlier key", ANY_COST)


def _rewriting(context: ProposalContext, note_id: str, key: Key, code: str) -> Iterator[Move]:
    # Where a note lists how people ask, a bare word must earn its place among them.
    has_evidence = context.corpus.prose[note_id].is_questions
    live = context.working_terms(note_id)
    for text, origin, is_cut in rewrites_of(key, note_id, context.corpus, context.stopwords):
        if context.term_of(text) in live:
            yield Move(
                note_id, key, None, code, "dead, and the note has the key that it would become", ANY_COST
            )
        bar = (WORTHWHILE if is_cut else HARMLESS) if has_evidence else ANY_COST
        yield Move(note_id, key, text, code, origin, bar)
    if key.kind == DEAD and (has_evidence or not loses_meaning(key, context.stopwords)):
        why = (
            "dead, and no rewrite measures better" if key.term else "dead, with no word that the index keeps"
        )
        yield Move(note_id, key, None, code, why, ANY_COST)


def _settling(context: ProposalContext, note_id: str, key: Key, code: str) -> Iterator[Move]:
    index = context.trials.draft.index
    winner = index.route(index.expand(key.term)).top or note_id
    rivals = (
        [other for other in index.notes_with_phrase(key.term) if other != note_id] if " " in key.term else []
    )
    is_mended = winner == note_id and not rivals and index.route(tuple(key.words)).score >= index.floor
    if is_mended or (code == CONTESTED and winner == note_id):
        return  # the note that wins a key keeps it
    why = f"{winner} keeps `{key.text}`" if winner != note_id else f"too many notes have `{key.text}`"
    narrower = [
        one
        for one in context.candidates.of(note_id)
        if f" {key.term} " in f" {one.term} " and 0 < one.term.count(" ") - key.term.count(" ") <= 2
        if (one.origin == TITLE and _is_a_name(one) and not _heads_folder(note_id, key))
        or (context.corpus.prose[note_id].is_questions and one.uses >= _FEWEST_USES_TO_NARROW)
        if one.term.split()[0] not in context.corpus.languages.function_words
    ]
    for one in narrower[:_NARROWINGS_TRIED]:
        yield Move(
            note_id,
            key,
            one.text,
            code,
            f"{why}; the narrower phrase is from the note's {one.origin}",
            HARMLESS,
        )
    is_named = set(key.words) <= {*context.trials.draft.note(note_id).title_words}
    if context.can_spare(note_id) and not is_named and _is_more_at_home(context, key, winner, note_id):
        yield Move(note_id, key, None, code, f"{why}, and its text has more use for it", 0.0)


def _is_a_name(phrase: Candidate) -> bool:
    """People type `registry cache` for `cache`, but seldom `introduction to bake` for `bake`."""
    parts = fold(phrase.text).split()
    is_dull = parts[-1] in WEAK_HEADS or not STOCK_WORDS.isdisjoint(parts)
    return not is_dull and NOUN_LINKS.issuperset(set(parts) & FILLERS)


def _heads_folder(note_id: str, key: Key) -> bool:
    """`billing/index.md` has the best claim to `billing`, whichever page wins it."""
    *_, folder, name = fold(note_id).split("/")
    return name in _FOLDER_PAGES and list(tokens(folder)) == key.words


def _is_more_at_home(context: ProposalContext, key: Key, winner: str, note_id: str) -> bool:
    if winner == note_id or winner not in context.corpus.prose:
        return False
    here, there = (context.corpus.usage(one).uses[key.term] for one in (note_id, winner))
    return there > 2 * here if context.corpus.prose[note_id].is_questions else there > 0 == here


def _why_stray(context: ProposalContext, note_id: str, key: Key) -> str | None:
    trials, corpus = context.trials, context.corpus
    is_questions = corpus.prose[note_id].is_questions
    is_common = key.kind == KEYWORD and corpus.is_common(key.text)
    reached = [at for at in trials.reached_by(key.term) if trials.questions[at].kind != KEY]
    if not is_questions:  # a sentence of prose says less about where questions should go
        is_unused = is_common and not corpus.usage(note_id).uses[key.term]
        reached = [at for at in reached if is_unused or trials.questions[at].kind == GOLD]
    drawn = [at for at in reached if trials.outcome(at).routing.top == note_id]
    wrong = [at for at in drawn if not trials.outcome(at).is_right]
    is_sure = is_questions or len(wrong) >= _FEWEST_STRAY_SENTENCES
    if 2 * len(wrong) > len(drawn) and (is_sure or any(trials.questions[at].kind == GOLD for at in wrong)):
        return f"{len(wrong)} of the {len(drawn)} questions that it draws here belong elsewhere or nowhere"
    if is_questions and key.kind == KEYWORD and corpus.languages.zipf(key.text) >= _STRAY_ZIPF:
        return "the note's own questions hardly need this everyday word, and off-topic ones have it too"
    return None
