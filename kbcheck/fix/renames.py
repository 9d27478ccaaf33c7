"""Point links and gold rows at a note's new path, and mend the relative links inside a note that moved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.history import Renames
from kbcheck.files.paths import composed, is_within, parent, relative_to, resolve, tidy_path, upwards
from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.safe import Mended, Version, is_safe
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import as_written, find_gold_paths, read_gold
from kbcheck.fleet.gold_editing import answer_text
from kbcheck.fleet.layout import base_of, is_note_name, path_in_base, stem_of, without_suffix
from kbcheck.linting.page_links import LinkedFiles, PageUrls, is_url, page_of, relative_link, url_spellings
from kbcheck.linting.rule import LintContext
from kbcheck.linting.wikilinks import NoteNames
from kbcheck.note.links import links_to_any_file
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import FileLink, Link, Note
from kbcheck.note.parse import parse_note

WIKI_LINK, FILE_LINK, GOLD_ROW = "E01", "K12", "K08"

# Given a rule's code, the file to edit and the renamed file that it names.
MayEdit = Callable[[str, str, str], bool]

_WIKI_TARGET = r"!?\[\[\s*([^|#^\]]*?)\s*(?:\\?\||[#^\]])"
_DEFINED_LABEL = r" {0,3}\[([^|#\]]+)(?:[|#][^\]]*)?\]:"
_SITE_ROOT = r"@?/"


class _Retarget(NamedTuple):
    code: str
    line: int
    column: int
    end_column: int
    text: str
    target: str  # the path that it now leads to


def follow_renames(fleet: Fleet, renames: Renames, may_edit: MayEdit) -> dict[str, Mended]:
    """The edited files, by path."""
    if not renames.now_at:
        return {}
    links = _LinkMender(fleet, renames)
    wanted = {path: list(links.retargets(note_id)) for note_id, path in fleet.paths.items()}
    for path in filter(fleet.snapshot.has, find_gold_paths(fleet)):
        wanted[path] = list(_gold_retargets(fleet, renames, path))
    mended = {}
    for path, retargets in wanted.items():
        retargets = [one for one in retargets if may_edit(one.code, path, one.target)]
        if retargets and (edited := _edited(fleet, path, retargets)):
            mended[path] = edited
        elif retargets:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)}:{retargets[0].line}: `{retargets[0].text}` cannot be "
                "written here as it is; update this file by hand"
            )
    return mended


def _edited(fleet: Fleet, path: str, retargets: list[_Retarget]) -> Mended | None:
    """None if the file would no longer read as it did, as where a comma lands in a CSV cell."""
    old = fleet.snapshot.read(path)
    try:
        decoded = decode(old)  # a gold file need not be UTF-8
        document = EditableText(decoded.text.encode())
        splices = [
            Splice(document.offset(one.line, one.column), document.offset(one.line, one.end_column), one.text)
            for one in retargets
        ]
        data = decoded.encode(document.spliced(splices).decode())
    except (UndecodableError, UnicodeEncodeError):
        return None
    if _shape(fleet, path, data) != _shape(fleet, path, old):
        return None
    relinked = {retarget.line for retarget in retargets}
    if is_note_name(path) and not is_safe(
        fleet, path, Version.of(fleet, old), Version.of(fleet, data), relinked
    ):
        return None
    steps = [
        (one.code, f"`{document.text[start:end]}` is now `{text}`")
        for one, (start, end, text) in zip(retargets, splices, strict=True)
    ]
    return Mended(data, list(dict.fromkeys(steps)))


def _shape(fleet: Fleet, path: str, data: bytes) -> object:
    if is_note_name(path):
        note = parse_note(data, fleet.settings.reading)
        return len(note.links), len(note.file_links), len(note.keys), len(note.faults)
    gold = read_gold(fleet, path, data)
    return sorted(row.question for row in (*gold.rows, *gold.skipped)), len(gold.faults)


def _gold_retargets(fleet: Fleet, renames: Renames, path: str) -> Iterator[_Retarget]:
    unknown = read_gold(fleet, path).unknown
    if not unknown:
        return
    lines = split_lines(decode(fleet.snapshot.read(path)).text)
    by_id = {fleet.id_at(old): new for old, new in renames.now_at.items()}
    # A base that was itself renamed gives its old notes no id, but an id is the end of its note's path.
    by_ending = {
        "/".join(parts[start:]): new
        for old, new in renames.now_at.items()
        for parts in [old.split("/")]
        for start in range(len(parts) - 1)
    }
    for _, old_id, (line, column, end_column) in unknown:
        written = tidy_path(lines[line - 1][column - 1 : end_column - 1])
        target = by_id.get(old_id) or by_ending.get(written)
        if target and (note_id := fleet.id_at(target) or "") in fleet.paths:
            is_short = written != old_id and written == as_written(fleet, old_id)
            text = answer_text(as_written(fleet, note_id) if is_short else note_id)
            yield _Retarget(GOLD_ROW, line, column, end_column, text, target)


class _LinkMender:
    def __init__(self, fleet: Fleet, renames: Renames) -> None:
        self._fleet = fleet
        self._renames = renames
        view = LintContext(fleet)
        self._names: NoteNames = view.shared(NoteNames)
        self._files = view.shared(LinkedFiles)
        self._urls = PageUrls(view)
        self._former: dict[str, list[str]] = {}  # the latest first
        for old, new in reversed(renames.now_at.items()):
            self._former.setdefault(new, []).append(old)

    def retargets(self, note_id: str) -> Iterator[_Retarget]:
        note = self._fleet.note(note_id)
        by_old_name = {}
        for link in note.links:
            if link.target and not self._names.resolve(note_id, link.target):
                for retarget in self._wiki_link(note_id, link):
                    by_old_name[link.target.casefold()] = retarget
                    yield retarget
        if by_old_name and note.file_links:
            yield from _definition_labels(self._fleet.lines(self._fleet.paths[note_id]), note, by_old_name)
        yield from self._file_links(note_id, note)

    def _wiki_link(self, note_id: str, link: Link) -> Iterator[_Retarget]:
        fleet, path = self._fleet, self._fleet.paths[note_id]
        before, names_before = self._before
        sources = filter(None, map(fleet.id_at, [path, *self._former.get(path, ())]))
        found = next(filter(None, (names_before.resolve(source, link.target) for source in sources)), [])
        targets = {self._renames.now_at.get(before.paths[one], before.paths[one]) for one in found}
        if len(targets) != 1 or (meant := fleet.id_at(target := targets.pop())) is None:
            return
        written = re.compile(_WIKI_TARGET).match(fleet.lines(path)[link.line - 1], link.column - 1)
        for text in _wiki_spellings(note_id, link.target, meant):
            if (
                written
                and not re.search(r"[|#^\[\]]", text)
                and self._names.resolve(note_id, text) == [meant]
            ):
                yield _Retarget(WIKI_LINK, link.line, written.start(1) + 1, written.end(1) + 1, text, target)
                return

    @cached_property
    def _before(self) -> tuple[Fleet, NoteNames]:
        """The fleet with an empty note at each old path, so that links are resolved by the linter's rules."""
        fleet = self._fleet
        before = fleet.patched({old: b"" for old in self._renames.now_at if fleet.is_note(old)})
        return before, NoteNames(LintContext(before))

    @cached_property
    def _urls_before(self) -> PageUrls:
        return PageUrls(LintContext(self._before[0]))

    def _file_links(self, note_id: str, note: Note) -> Iterator[_Retarget]:
        fleet, path = self._fleet, self._fleet.paths[note_id]
        links = list(note.file_links)
        origins = [path, *self._former.get(path, ())]
        is_as_committed = False
        if len(origins) > 1:
            links = _links_to_any_file(fleet, fleet.snapshot.read(path))
            if path in self._renames.committed:
                old, data = self._renames.committed[path]
                # While nobody has touched them, they mean what they did, even those that find another file.
                is_as_committed = [one.path for one in _links_to_any_file(fleet, data)] == [
                    one.path for one in links
                ]
                origins = [old] if is_as_committed else origins
        for link in links:
            if is_as_committed or not fleet.snapshot.has(resolve(parent(path), link.path)):
                retargets = list(self._file_link(note_id, origins, link))
                yield from retargets or (self._url(path, origins, link) if is_url(link.path) else ())

    def _url(self, path: str, origins: list[str], link: FileLink) -> Iterator[_Retarget]:
        """A link by URL keeps the folder that it starts from."""
        if self._urls.resolve(path, link.path) is not None:
            return
        for origin in origins:
            if (old := self._urls_before.resolve(origin, link.path)) is None:
                continue
            now_at = self._renames.now_at
            # A folder stands for its index page.
            target = next((new for was, new in now_at.items() if old in (was, page_of(was))), old)
            for text in url_spellings(link.path, (origin, old), (path, target)):
                if self._urls.resolve(path, text) in (target, page_of(target)):
                    line = self._fleet.lines(path)[link.line - 1]
                    yield _Retarget(FILE_LINK, *link[1:], _escaped(text, line, link), target)
                    return

    def _file_link(self, note_id: str, origins: list[str], link: FileLink) -> Iterator[_Retarget]:
        fleet, path = self._fleet, self._fleet.paths[note_id]
        root = found[0] if (found := re.match(_SITE_ROOT, link.path)) else ""
        beside = [] if root else [parent(origin) for origin in origins]
        # Sites also read a path from the top of their content, which is some folder above.
        is_from_top = not link.path.startswith(".") and not self._files.resolve(note_id, link.path)
        above = [folder for origin in origins for folder in upwards(parent(origin))] if is_from_top else []
        for at, folder in enumerate([*beside, *above]):
            old = resolve(folder, link.path.removeprefix(root))
            if target := self._renames.now_at.get(old, old if fleet.snapshot.has(old) else None):
                if at >= len(beside) and is_within(target, folder):
                    text = root + relative_to(target, folder)
                else:
                    text = relative_link(target, parent(path), link.path.startswith("./"))
                if composed(text) != link.path and resolve(parent(path), link.path) != target:
                    line = fleet.lines(path)[link.line - 1]
                    yield _Retarget(FILE_LINK, *link[1:], _escaped(text, line, link), target)
                return


def _definition_labels(
    lines: list[str], note: Note, by_old_name: dict[str, _Retarget]
) -> Iterator[_Retarget]:
    """Foam backs `[[dns]]` with a line `[dns]: dns.md`, so the two names change together."""
    text = "\n".join(lines).casefold()
    for link in note.file_links:
        label = re.match(_DEFINED_LABEL, lines[link.line - 1])
        retarget = by_old_name.get(composed(label[1]).casefold()) if label else None
        if label and retarget and f"][{label[1].casefold()}]" not in text:
            yield retarget._replace(line=link.line, column=label.start(1) + 1, end_column=label.end(1) + 1)


def _links_to_any_file(fleet: Fleet, data: bytes) -> list[FileLink]:
    try:
        lines = EditableText(data).lines
    except UndecodableError:
        return []
    return links_to_any_file(MarkdownSpans(lines, parse_note(data, fleet.settings.reading).front_matter_end))


def _wiki_spellings(source: str, written: str, meant: str) -> Iterator[str]:
    """Ways to link to the note, starting with the one that is most like the old link."""
    if base_of(source) != base_of(meant):
        return
    suffix = meant.removeprefix(without_suffix(meant)) if is_note_name(written) else ""
    if written.startswith(("./", "../")):
        yield relative_link(without_suffix(meant), parent(source), True) + suffix
    if "/" not in written:
        yield stem_of(meant) + suffix
    yield without_suffix(path_in_base(meant)) + suffix


def _escaped(text: str, line: str, link: FileLink) -> str:
    """A space or a bracket would end the link, unless it stands between `<` and `>`."""
    if re.search("%[89A-Fa-f]", line[link.column - 1 : link.end_column - 1]):
        return quote(text, safe="/@", errors="surrogateescape")
    unsafe = r"[<>#?%]" if line[: link.column - 1].endswith("<") else r"[\s()<>#?%|]"
    return re.sub(unsafe, lambda found: quote(found[0]), text)
