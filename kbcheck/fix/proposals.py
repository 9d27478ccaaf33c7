"""Keys from a writer: a command, an agent or a person. The writer proposes, and kbcheck measures."""

import re
import threading
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kbcheck.errors import KbcheckError
from kbcheck.files.process import Bounds, ChildError, run_child
from kbcheck.fix.candidates import LONG_PHRASE_WORDS, NEVER_ZIPF
from kbcheck.fix.key_edits import Move
from kbcheck.fix.language import ENGLISH, PORTUGUESE, zipf
from kbcheck.fix.measurement import top_of
from kbcheck.fix.result import PROPOSED, Proposer
from kbcheck.fix.suggester import Suggester
from kbcheck.fix.trials import takes_suggestions
from kbcheck.note.words import words

SUPPORTED = "the note's text uses it"
UNVERIFIED = "the note's text does not use it, so kbcheck cannot tell whether it fits"

_MOST_KEYS = 60  # for one note
_MOST_PROMPT_CHARS = 12_000  # of the note
_MOST_LOST_WORDS = 10
_MOST_OUTPUT_BYTES = 1 << 20
_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+")
_LONGEST_KEY = 80
_MARKS = " .+#&'’/_-"  # A key is written into a page, so it holds nothing that a generator would act on.
_PROMPT = Path(__file__).with_name("prompt.txt").read_text("utf-8")


def ask_proposer(suggester: Suggester) -> dict[str, list[str]]:
    """Return the keys that the command printed for each note. Raises KbcheckError if all failed."""
    fleet, workspace, proposer = suggester.fleet, suggester.fleet.workspace, suggester.options.proposer
    if proposer is None:
        return {}
    keyed = filter(fleet.can_have_keys, sorted(suggester.limits))
    note_ids = [note_id for note_id in keyed if takes_suggestions(fleet.note(note_id))]
    sent = [note_id for note_id in note_ids if not fleet.is_secret(fleet.paths[note_id])]
    if kept := len(note_ids) - len(sent):
        workspace.notice(f"private and encrypted notes ({kept:,}) were not sent to the proposer")
    proposed, runs, failures = {}, {}, []
    stop, pool = threading.Event(), ThreadPoolExecutor(proposer.jobs)
    try:
        for note_id in suggester.options.track(sent, "Reading the notes"):
            path = workspace.absolute(fleet.paths[note_id])
            runs[note_id] = pool.submit(_run, proposer, path, _prompt(suggester, note_id), stop)
        for note_id in suggester.options.track(sent, "Asking the proposer"):
            try:
                proposed[note_id] = runs[note_id].result()
            except ChildError as error:
                failures.append(f"{workspace.shown(fleet.paths[note_id])}: the proposer {error}")
    finally:
        stop.set()  # After Ctrl-C, this ends the commands that are still running.
        pool.shutdown(cancel_futures=True)
    if failures and not proposed:
        raise KbcheckError(f"{failures[0]}. It gave keys for no note, so nothing is suggested")
    for failure in failures:
        workspace.notice(failure)
    return proposed


def _prompt(suggester: Suggester, note_id: str) -> str:
    fleet, index = suggester.fleet, suggester.trials.index
    own = [candidate.text for candidate in suggester.candidates(note_id)]
    lost = [text for text in own if top_of(index, text) != note_id]
    return _PROMPT.format(
        languages=", ".join(suggester.corpus.languages),
        keys=", ".join(key.text for key in fleet.note(note_id).keys) or "none",
        lost=", ".join(lost[:_MOST_LOST_WORDS]) or "none",
        text="\n".join(fleet.lines(fleet.paths[note_id]))[:_MOST_PROMPT_CHARS].strip(),
    )


def _run(proposer: Proposer, path: str, prompt: str, stop: threading.Event) -> list[str]:
    arguments = [argument.replace("{note}", path) for argument in proposer.arguments]
    bounds = Bounds(proposer.seconds, _MOST_OUTPUT_BYTES, "--proposer-timeout")
    printed = run_child(arguments, bounds, stdin=prompt.encode("utf-8", "replace"), stop=stop)
    keys = keys_in(printed.decode("utf-8-sig", "replace"))
    if not any(map(_is_plain, keys)):
        raise ChildError("printed no keys; it should print one word or short phrase a line")
    return keys


def keys_in(output: str) -> list[str]:
    """Return the keys that a writer listed, without its bullets, quotes, fences and sentences."""
    keys: list[str] = []
    for line in re.sub(r"(?s)<think>.*?</think>", "", output).splitlines():
        line = _LIST_MARK.sub("", line).strip()
        pieces = [" ".join(piece.split()).strip("`*\"'“” ") for piece in re.split("[,;]", line)]
        if not all(map(_is_plain, filter(None, pieces))) or all(piece.count(" ") > 1 for piece in pieces):
            pieces = [line.strip("`*\"'“” ")]  # Its commas part no list, as in `Error: busy, try again`.
        is_sentence = line.endswith((".", ":", "!")) and any(piece.count(" ") > 1 for piece in pieces)
        if not (is_sentence or line.startswith("```") or line.endswith(":")):
            keys += filter(None, (piece.removesuffix(".") for piece in pieces))
    return list(dict.fromkeys(keys))[:_MOST_KEYS]


def add_proposed(
    suggester: Suggester, proposed: Mapping[str, Sequence[str]], topics: Mapping[str | None, str]
) -> None:
    """Take the sound proposals, under the topic of the finding that they mend if there is one."""
    stopwords = suggester.fleet.stopwords
    claims: dict[str, set[str]] = {}
    for note_id, keys in proposed.items():
        for key in keys:
            claims.setdefault(" ".join(words(key, stopwords)), set()).add(note_id)
    dropped = suggester.dropped
    for note_id in suggester.options.track(proposed, "Trying the proposals"):
        moves: dict[str, Move] = {}
        for key in proposed[note_id]:
            term = " ".join(words(key, stopwords))
            origin = f"proposed; {support_for(suggester, note_id, key)}"
            move = Move(note_id, None, key, topics.get(note_id, PROPOSED), origin, is_proposed=True)
            if objection := objection_to(suggester, move, claims[term]):
                dropped[move] = objection
            elif term in moves:
                dropped[move] = f"the search reads it as `{moves[term].new}`, which was proposed too"
            else:
                moves[term] = move
        dropped |= suggester.trials.offer_all(list(moves.values()))


def support_for(suggester: Suggester, note_id: str, key: str) -> str:
    """Return what is known of whether the key fits the note: SUPPORTED or UNVERIFIED."""
    return SUPPORTED if suggester.corpus.has_words(note_id, key) else UNVERIFIED


def objection_to(suggester: Suggester, move: Move, claimants: Collection[str] = ()) -> str:
    """Return why a writer's key is refused unmeasured, if it is. It is proposed for `claimants` too."""
    fleet, corpus, index = suggester.fleet, suggester.corpus, suggester.trials.index
    key, note_id = move.new or "", move.note_id
    if not _is_plain(key):
        return "a key is a word or a short phrase, with no comma, markup or control character"
    if objection := suggester.trials.unfit(move):
        return objection
    kept = words(key, fleet.stopwords)
    if len(kept) >= LONG_PHRASE_WORDS:
        return "a phrase matches only whole, and hardly anyone types one this long; give its telling words"
    if " " in key and suggester.takes_only_words(note_id):
        return "the note's keys are tags, which cannot hold a space"
    if corpus.has_words(note_id, key):
        return ""
    term = " ".join(kept)
    holders = index.notes_with_phrase(term) if " " in term else index.postings.get(term)
    if rivals := sorted({*holders, *claimants, *corpus.notes_about(term)} - {note_id}):
        owner = max(rivals, key=lambda rival: corpus.has_words(rival, key))
        name = "another note" if fleet.is_secret(fleet.paths[owner]) else owner
        if corpus.has_words(owner, key):
            return f"it belongs to {name}, whose text uses it while this note's does not"
        return f"it would tie with {name}, and neither note's text shows whose word it is"
    if zipf(key, ENGLISH, PORTUGUESE, *corpus.languages) >= NEVER_ZIPF:
        return "the note never uses this everyday word, which would draw off-topic questions"
    return ""


def _is_plain(key: str) -> bool:
    are_plain = (unicodedata.category(letter)[0] in "LMN" or letter in _MARKS for letter in key)
    return len(key) <= _LONGEST_KEY and all(are_plain) and key.removeprefix(".")[:1].isalnum()
