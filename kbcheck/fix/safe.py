"""The fixes that need no judgement, and the check that each edit passes before it is written or offered."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kbcheck.files.paths import name_of
from kbcheck.fix.edit import EditableText
from kbcheck.fix.key_edits import HouseStyle, Move, must_stay, splices_for
from kbcheck.fix.unread import MERGING, prettier_ignore, unread_mends, wraps_prose
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import Finding, LintContext
from kbcheck.linting.sites import Site, included_names, is_published, is_site, site_of
from kbcheck.linting.targets import LintRequest
from kbcheck.note import unread
from kbcheck.note.key_meaning import is_true_repeat, is_written_alike
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, Note
from kbcheck.note.parse import parse_note


class Version(NamedTuple):
    """A note before or after an edit."""

    text: EditableText
    note: Note

    @property
    def front_matter(self) -> list[str]:
        return self.text.lines[: self.note.front_matter_end]

    @classmethod
    def of(cls, fleet: Fleet, data: bytes) -> Version:
        return cls(EditableText(data), parse_note(data, fleet.settings.reading))


def is_safe(fleet: Fleet, path: str, before: Version, after: Version, relinked: Collection[int] = ()) -> bool:
    """Whether an edit keeps the page, and every key that found it. `relinked` lines may have other links."""
    terms = {key.term for key in after.note.keys if key.kind != DEAD}
    lost = {key.term for key in _working_keys(before)} - terms
    is_still_found = all(any(f" {term} " in f" {asked} " for term in terms) for asked in lost)
    return is_still_found and keeps_page(fleet, path, before, after, relinked)


def keeps_page(
    fleet: Fleet, path: str, before: Version, after: Version, relinked: Collection[int] = ()
) -> bool:
    """Whether an edit keeps the note readable, each line of its body, and all that its site publishes."""
    site = site_of(fleet.snapshot, path)
    if len(after.note.faults) > len(before.note.faults):
        return False
    changes_front_matter = is_site(site) and after.front_matter != before.front_matter
    if changes_front_matter and (not before.front_matter or name_of(path) in included_names(fleet)):
        return False
    if _vocabulary(before.note, site) != _vocabulary(after.note, site):
        return False
    may_change = {*relinked, *unread.lines_of_keys(before.text.lines, before.note)}
    body = enumerate(before.text.lines[before.note.front_matter_end :], before.note.front_matter_end + 1)
    # A key line that comes to read like a line of the body does not stand in for it.
    label = after.note.label if before.note.label and before.note.label.line in may_change else None
    remaining = (line for number, line in enumerate(after.text.lines, 1) if not label or number != label.line)
    return all(line in remaining for number, line in body if line.strip() and number not in may_change)


def why_no_new_keys(fleet: Fleet, note_id: str) -> str:
    """Return why no key may be added to this note, or nothing if one may."""
    if not fleet.settings.reads_keys:
        return f"the search is `{fleet.settings.search}`, which reads no keys"
    path, note = fleet.paths[note_id], fleet.note(note_id)
    site, sources = site_of(fleet.snapshot, path), fleet.settings.reading.keys_from
    if all(is_published(source, site) for source in sources):
        own_field = "extra.keywords" if sources[0].startswith("taxonomies.") else "keywords"
        example = "" if own_field in sources else f", such as `{own_field}`,"
        return f"the site publishes `{sources[0]}`; add a field that it does not{example} to keys-from"
    if is_site(site) and fleet.settings.path is None and not note.label:
        return "the site would show a `Search for` line; run `kbcheck init`, which chooses where keys go"
    if not is_site(site) or fleet.is_read_by_kb:
        return ""
    if not note.front_matter_end and not note.label:
        return "the page has no front matter, and adding some could change how the site shows it"
    if name_of(path) in included_names(fleet):
        return "another page includes this one, and would show its front matter as text"
    return ""


def _vocabulary(note: Note, site: Site | None) -> set[tuple[str, str]]:
    """Return each tag, category and redirect that the site takes from the note, with its field."""
    published = {source for source in {key.source for key in note.keys} if is_published(source, site)}
    spaced = site.spaced_fields if site else ()
    return {
        (key.source, text)
        for key in note.keys
        if key.source in published
        for text in (key.text.split() if key.source.lower() in spaced else [key.text])
    }


def _working_keys(version: Version) -> list[Key]:
    """Return the indexed keys, less the first half of one whose backticks close on the next line."""
    keys = [key for key in version.note.keys if key.kind != DEAD]
    on_line = [key for key in version.note.keys if key.source == SEARCH_FOR]
    if on_line and version.text.lines[on_line[-1].line - 1].count("`") % 2 == 1:
        return [key for key in keys if key != on_line[-1]]
    return keys


REPEATED, UNREAD = "K01", "K03"

_MOST_ROUNDS = 40


class Mended(NamedTuple):
    data: bytes
    steps: list[tuple[str, str]]  # each rule's code, with what was done


def mend_notes(
    fleet: Fleet,
    findings: Iterable[Finding],
    request: LintRequest,
    codes: Collection[str],
    includes_unsure: bool = False,
) -> dict[str, Mended]:
    """Return the mended notes by id. `includes_unsure` adds the mends that someone should look at first."""
    mended: dict[str, Mended] = {}
    current = fleet
    for _ in range(_MOST_ROUNDS):
        by_note: dict[str, list[Finding]] = {}
        for finding in findings:
            if finding.code in codes and finding.note_id and finding.note_id in fleet.paths:
                by_note.setdefault(finding.note_id, []).append(finding)
        changed = []
        for note_id, own in by_note.items():
            if step := _mend_once(current, note_id, own, includes_unsure):
                earlier = mended[note_id].steps if note_id in mended else []
                mended[note_id] = Mended(step.data, list(dict.fromkeys(earlier + step.steps)))
                changed.append(fleet.paths[note_id])
        if not changed:
            break
        current = fleet.patched({fleet.paths[note_id]: step.data for note_id, step in mended.items()})
        findings = lint_files(LintContext(current), changed, request)
    return mended


def _is_plain_repeat(note: Note, key: Key, stopwords: frozenset[str]) -> bool:
    """Whether an earlier key makes this one needless, beyond any doubt."""
    if must_stay(key, note.keys):
        return False
    alike = (other for other in note.keys if (other.term, other.kind) == (key.term, key.kind))
    earlier = [other.text for other in alike if other.source == key.source and other.span < key.span]
    if key.kind == DEAD:  # too little is left of it to compare
        return key.text.lower() in map(str.lower, earlier)
    repeated = (text for text in earlier if is_true_repeat(key.text, text, stopwords))
    return any(is_written_alike(key.text, text, stopwords) for text in repeated)


def _mend_once(fleet: Fleet, note_id: str, findings: list[Finding], includes_unsure: bool) -> Mended | None:
    """Return the first mend that passes the check."""
    path, note = fleet.paths[note_id], fleet.note(note_id)
    if note.faults:
        return None
    before = Version(EditableText(fleet.snapshot.read(path)), note)
    for mended in _mends(fleet, path, before, findings, includes_unsure):
        if mended.data != before.text.data and is_safe(fleet, path, before, Version.of(fleet, mended.data)):
            return mended
    return None


def _mends(
    fleet: Fleet, path: str, before: Version, findings: list[Finding], includes_unsure: bool
) -> Iterator[Mended]:
    """Yield each way to mend one of the findings, in the order to try them."""
    causes = {finding.span: finding.subject for finding in findings if finding.code == UNREAD}
    for cause, summary, splices in unread_mends(*before, causes, includes_unsure):
        if splices:
            mended = Mended(before.text.spliced(splices), [(UNREAD, summary)])
            yield _tidied(fleet, path, mended, before.note) if cause in MERGING else mended
    repeats = {finding.span for finding in findings if finding.code == REPEATED}
    yield _without_repeats(fleet, before, [key for key in before.note.keys if key.span in repeats])


def _tidied(fleet: Fleet, path: str, merged: Mended, before: Note) -> Mended:
    """Drop the repeats that merging two lines made, and keep a formatter from wrapping the line again."""
    after = Version.of(fleet, merged.data)
    had = sum(key.source == SEARCH_FOR for key in before.keys)
    on_line = [key for key in after.note.keys if key.source == SEARCH_FOR]
    shorter = _without_repeats(fleet, after, on_line[had:])
    document, steps = EditableText(shorter.data), merged.steps + shorter.steps
    if wraps_prose(fleet.snapshot, path) and (splices := prettier_ignore(document, after.note, path)):
        return Mended(document.spliced(splices), [*steps, (UNREAD, f"add {splices[0].replacement.strip()}")])
    return Mended(shorter.data, steps)


def _without_repeats(fleet: Fleet, version: Version, suspects: list[Key]) -> Mended:
    """Return the note without those of the suspects that are repeats, or else as it is."""
    document, note = version
    if repeats := [key for key in suspects if _is_plain_repeat(note, key, fleet.stopwords)]:
        moves = [Move("", key, None, REPEATED, "") for key in repeats]
        removals, _ = splices_for(document, note, moves, HouseStyle())
        data, gone = document.spliced(splice for own in removals for splice in own), set(repeats)
        kept = [key.text for key in note.keys if key not in gone]
        if [key.text for key in parse_note(data, fleet.settings.reading).keys] == kept:
            return Mended(data, [(REPEATED, f"drop the repeated `{key.text}`") for key in repeats])
    return Mended(document.data, [])
