"""Tell which notes were renamed, and point links and gold rows at their new paths."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import quote

from kbcheck.errors import KbcheckError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.history import Rename, find_renames
from kbcheck.files.paths import (
    composed,
    is_within,
    join,
    parent,
    relative_to,
    resolve,
    tidy_path,
    upwards,
)
from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.safe import Mended, Version, is_safe
from kbcheck.fleet.fleet import Fleet, baseline_path
from kbcheck.fleet.gold import as_written, find_gold_paths, read_gold
from kbcheck.fleet.gold_editing import answer_text
from kbcheck.fleet.layout import base_of, is_note_name, path_in_base, stem_of, without_suffix
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.linting.page_links import (
    LinkedFiles,
    PageUrls,
    files_reached,
    has_link,
    page_name,
    page_of,
    relative_link,
    url_names,
    url_spellings,
)
from kbcheck.linting.rule import LintContext
from kbcheck.linting.sites import read_text, site_of
from kbcheck.linting.wikilinks import NoteNames, likeliest
from kbcheck.note.links import links_to_any_file
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import FileLink, Link, Note
from kbcheck.note.parse import parse_note
from kbcheck.note.words import tokens

BROKEN_LINK, REDIRECTED_LINK, FILE_LINK, GOLD_ROW = "E01", "W01", "K12", "K08"

# Given a rule's code, the file to edit and the renamed file that it names.
MayEdit = Callable[[str, str, str], bool]

_WIKI_TARGET = r"!?\[\[\s*([^|#^\]]*?)\s*(?:\\?\||[#^\]])"
_DEFINED_LABEL = r" {0,3}\[([^|#\]]+)(?:[|#][^\]]*)?\]:"
_SITE_ROOT = r"@?/"

# The share of its own words that a renamed note keeps. Where its names show nothing, it keeps nearly all.
_MOST, _NEARLY_ALL = 0.5, 0.9

# By each path that is gone, composed (NFC) as links and gold rows are. `new` is the file that it has become.
Renames = dict[str, Rename]


def true_renames(fleet: Fleet) -> Renames:
    """Return git's renames, less those of notes that only share a template. The latest comes last."""
    repository, snapshot = fleet.workspace.repository, fleet.snapshot
    if repository is None:
        return {}
    likeness = _Likeness(fleet)
    ends: dict[str, Rename | None] = {}
    for rename in reversed(find_renames(repository, snapshot, fleet.paths.values(), fleet.is_note)):
        last = rename if snapshot.has(rename.new) else ends.get(rename.new)
        is_true = last and (not fleet.is_note(rename.old) or likeness.is_same_note(rename, last.new))
        ends.setdefault(rename.old, rename._replace(new=last.new) if last and is_true else None)
        if last and not is_true and rename.after is None:
            old, new = map(fleet.workspace.shown, rename[:2])
            fleet.workspace.notice(
                f"{new} may be a new note and not {old} renamed, so no link is moved to it"
            )
    return {composed(old): end for old, end in reversed(ends.items()) if end and not snapshot.has(old)}


class _Likeness:
    """Judges a note by the lines that no note of another name has, so that a template counts for nothing."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    def is_same_note(self, rename: Rename, now_at: str) -> bool:
        """Whether the new file is about what the old one was. `now_at` is its path after later renames."""
        fleet = self._fleet
        after = fleet.workspace.commit(rename.after) if rename.after else fleet.snapshot
        try:
            old = Version.of(fleet, fleet.workspace.commit(rename.before).read(rename.old, MAX_NOTE_BYTES))
            new = Version.of(fleet, after.read(rename.new, MAX_NOTE_BYTES))
        except (KbcheckError, UndecodableError):
            return False
        names = {page_name(path) for path in (rename.old, rename.new, now_at)}
        had, has = self._own_words(old, names), self._own_words(new, names)
        keeps_name = page_name(rename.old) == page_name(rename.new)
        title, new_title = old.note.title, new.note.title
        dropped = self._words(f"{rename.old} {title}") - self._words(f"{rename.new} {new_title}")
        # A word that named the old note and does not name the new one must still be what the text is about.
        subject = [word for word in dropped if had[word]]
        if any(has[word] <= had[word] * _MOST for word in subject):
            return False
        title_line = old.text.lines[old.note.title_line - 1]
        keeps_title = bool(title) and title == new_title and self._is_own(title_line, names)
        if not had:
            return keeps_name or keeps_title
        kept = len(had.keys() & has.keys()) / len(had)
        is_named_by_title = self._words(title) & self._words(f"{rename.old} {rename.new}")
        if subject or keeps_name or (keeps_title and is_named_by_title):
            return kept > _MOST
        terms = {key.term for key in old.note.keys}
        return kept >= _NEARLY_ALL and len(terms - {key.term for key in new.note.keys}) <= len(terms) * _MOST

    def _own_words(self, version: Version, names: set[str]) -> Counter[str]:
        """Count the words of the note's own lines, its title aside."""
        lines, title_line = enumerate(version.text.lines, 1), version.note.title_line
        text = " ".join(line for number, line in lines if number != title_line and self._is_own(line, names))
        return Counter(word for word in tokens(text) if word not in self._fleet.stopwords)

    def _words(self, text: str) -> set[str]:
        return set(tokens(text)) - self._fleet.stopwords

    def _is_own(self, line: str, names: set[str]) -> bool:
        return self._holders.get(line.strip(), set()) <= names

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        """The names of the notes that have each line. A page's versions and translations share a name."""
        holders: dict[str, set[str]] = {}
        for path in self._fleet.paths.values():
            name = page_name(path)
            for line in self._fleet.lines(path):
                holders.setdefault(line.strip(), set()).add(name)
        return holders


class _Retarget(NamedTuple):
    """New text for the path in one link or gold row."""

    code: str
    line: int
    column: int
    end_column: int
    text: str
    target: str  # the path that it now leads to


def follow_renames(fleet: Fleet, renames: Renames, may_edit: MayEdit) -> dict[str, Mended]:
    """Return the edited files by path, and give a notice for each file that is left to the user."""
    if not renames:
        return {}
    links = _LinkMender(fleet, renames)
    wanted = {path: list(links.retargets(note_id)) for note_id, path in fleet.paths.items()}
    for path in filter(fleet.snapshot.has, find_gold_paths(fleet)):
        wanted[path] = list(_gold_retargets(fleet, renames, path))
    mended = {}
    for path, retargets in wanted.items():
        retargets = [retarget for retarget in retargets if may_edit(retarget.code, path, retarget.target)]
        if retargets and (edited := _edited(fleet, path, retargets)):
            mended[path] = edited
        elif retargets:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)}:{retargets[0].line}: `{retargets[0].text}` cannot be "
                "written here as it is; update this file by hand"
            )
    _notice_stale_settings(fleet, renames)
    return mended


_SETTINGS_FILE = r"(?!package).*\.(?:ya?ml|toml|json|[cm]?[jt]s)|\.pages"
_SETTINGS_FOLDERS = ("", "config/_default", ".vitepress", "_data", "data")


def _notice_stale_settings(fleet: Fleet, renames: Renames) -> None:
    """Name each line that still has an old path in a site's settings, such as mkdocs.yml or sidebars.js."""
    read, shown = cache(partial(read_text, fleet.snapshot)), fleet.workspace.shown
    for rename in renames.values():
        if not fleet.is_note(rename.old) or (base := fleet.base_holding(rename.new)) is None:
            continue
        site = site_of(fleet.snapshot, rename.new)
        root = (site.root_of(rename.new) or "") if site else base.directory
        name = page_name(rename.old)
        for path in _settings_files(fleet, site.directory if site else "", parent(rename.old)):
            if name not in read(path) and url_names(name)[1] not in read(path):
                continue
            old, new = (_mention(page, (root, parent(path))) for page in (rename.old, rename.new))
            for number, line in enumerate(split_lines(read(path)), 1):
                # A line with both paths is a redirect.
                if (stale := re.search(old, line)) and not re.search(new, line):
                    fleet.workspace.notice(
                        f"{shown(path)}:{number}: `{stale[0]}` is now {shown(rename.new)}; "
                        "update this file by hand"
                    )


def _settings_files(fleet: Fleet, site_directory: str, page_folder: str) -> Iterator[str]:
    """Yield the settings files beside the site's config, and those in or above the page's folder."""
    beside_config = (join(site_directory, folder) for folder in _SETTINGS_FOLDERS)
    for folder in dict.fromkeys((*beside_config, *upwards(page_folder))):
        for name in sorted(fleet.snapshot.listing(folder).files):
            if re.fullmatch(_SETTINGS_FILE, name) and join(folder, name) != baseline_path(fleet):
                yield join(folder, name)


def _mention(path: str, folders: tuple[str, ...]) -> str:
    """Return a pattern for the path, or for its id or URL, written from any of these folders."""
    files = {relative_to(path, folder) for folder in folders if is_within(path, folder)}
    pages = {form for file in files for form in (without_suffix(file), page_of(file)) if form}
    pages |= {"/".join(url_names(part)[1] for part in page.split("/")) for page in pages}
    # A single word is a path only between quotes or slashes.
    words = {page for page in pages if "/" not in page}
    forms = [re.escape(form) for form in files | pages - words]
    forms += [rf"""(?<=["'/]){re.escape(word)}(?=["'/]|$)""" for word in words]
    return rf"(?<![\w.-])(?<![\w-]/)(?:{'|'.join(forms)})(?![\w.-]|/\w)" if forms else "(?!)"


def _edited(fleet: Fleet, path: str, retargets: list[_Retarget]) -> Mended | None:
    """Return the edited file, or None if it would be misread, as when a comma lands in a CSV cell."""
    old = fleet.snapshot.read(path)
    try:
        decoded = decode(old)  # a gold file need not be UTF-8
        document = EditableText(decoded.text.encode())
        splices = [
            Splice(document.offset(line, column), document.offset(line, end_column), text)
            for _, line, column, end_column, text, _ in retargets
        ]
        data = decoded.encode(document.spliced(splices).decode())
    except (UndecodableError, UnicodeEncodeError):
        return None
    if not _reads_alike(fleet, path, old, data, {retarget.line for retarget in retargets}):
        return None
    steps = [
        (retarget.code, f"`{document.text[start:end]}` is now `{text}`")
        for retarget, (start, end, text) in zip(retargets, splices, strict=True)
    ]
    return Mended(data, list(dict.fromkeys(steps)))


def _reads_alike(fleet: Fleet, path: str, old: bytes, new: bytes, relinked: set[int]) -> bool:
    """Whether an edit that was meant to change only paths has done just that."""
    if is_note_name(path):
        before, after = Version.of(fleet, old), Version.of(fleet, new)
        counts = {
            (len(note.links), len(note.file_links), len(note.keys), len(note.faults))
            for note in (before.note, after.note)
        }
        return len(counts) == 1 and is_safe(fleet, path, before, after, relinked)
    golds = read_gold(fleet, path, old), read_gold(fleet, path, new)
    asked = [sorted(row.question for row in (*gold.rows, *gold.skipped)) for gold in golds]
    return asked[0] == asked[1] and len(golds[0].faults) == len(golds[1].faults)


def _gold_retargets(fleet: Fleet, renames: Renames, path: str) -> Iterator[_Retarget]:
    unknown = read_gold(fleet, path).unknown
    if not unknown:
        return
    lines = split_lines(decode(fleet.snapshot.read(path)).text)
    by_id = {fleet.id_at(old): rename.new for old, rename in renames.items()}
    # A base that was itself renamed gives its old notes no id, but an id is the end of its note's path.
    by_ending = {
        old.split("/", depth)[-1]: rename.new
        for old, rename in renames.items()
        for depth in range(old.count("/"))
    }
    for _, old_id, (line, column, end_column) in unknown:
        written = tidy_path(lines[line - 1][column - 1 : end_column - 1])
        target = by_id.get(old_id) or by_ending.get(written)
        if target and (note_id := fleet.id_at(target) or "") in fleet.paths:
            is_short = written != old_id and written == as_written(fleet, old_id)
            text = answer_text(as_written(fleet, note_id) if is_short else note_id)
            yield _Retarget(GOLD_ROW, line, column, end_column, text, target)


class _LinkMender:
    """Works out the new text of each link that a rename has broken, or sent to another file."""

    def __init__(self, fleet: Fleet, renames: Renames) -> None:
        self._fleet = fleet
        self._renames = renames
        self._now = LintContext(fleet)
        self._files = self._now.shared(LinkedFiles)
        # With an empty note at each old path, the linter's own rules say where a link used to lead.
        self._before = LintContext(fleet.patched({old: b"" for old in renames if fleet.is_note(old)}))
        self._former: dict[str, list[str]] = {}  # the latest first
        for old, rename in reversed(renames.items()):
            self._former.setdefault(rename.new, []).append(old)

    def retargets(self, note_id: str) -> Iterator[_Retarget]:
        note = self._fleet.note(note_id)
        by_old_name = {}
        for link in note.links:
            if link.target and (retarget := self._wiki_link(note_id, link)):
                by_old_name[link.target.casefold()] = retarget
                yield retarget
        if by_old_name and note.file_links:
            yield from _definition_labels(self._fleet.lines(self._fleet.paths[note_id]), note, by_old_name)
        yield from self._file_links(note_id)

    def _origins(self, note_id: str) -> list[str]:
        """Return the note's path, and then those that it had."""
        path = self._fleet.paths[note_id]
        return [path, *self._former.get(path, ())]

    def _now_at(self, path: str) -> str:
        return self._renames[path].new if path in self._renames else path

    def _meant(self, note_id: str, link: Link | FileLink) -> str | None:
        """Return where the file that a link led to is now, if the link no longer leads there."""
        fleet, now = self._fleet, files_reached(self._now, note_id, link)
        for origin in self._origins(note_id):
            if (source := fleet.id_at(origin)) is None or source not in self._before.fleet.paths:
                continue
            paths = files_reached(self._before, source, link)
            old = likeliest(origin, list({self._now_at(path): path for path in paths}.values()))
            if old is None or [self._now_at(old)] == now:
                continue
            # A link that still leads somewhere may have been written since, and mean just that.
            rename = self._renames.get(origin) or self._renames.get(old)
            if not now or (rename and self._was_written(rename.before, origin, link)):
                return self._now_at(old)
        return None

    def _was_written(self, commit: str, path: str, link: Link | FileLink) -> bool:
        snapshot, reading = self._fleet.workspace.commit(commit), self._fleet.settings.reading
        return snapshot.has(path) and has_link(parse_note(snapshot.read(path, MAX_NOTE_BYTES), reading), link)

    def _wiki_link(self, note_id: str, link: Link) -> _Retarget | None:
        fleet, target = self._fleet, self._meant(note_id, link)
        if target is None or (meant := fleet.id_at(target)) is None:
            return None
        line = fleet.lines(fleet.paths[note_id])[link.line - 1]
        written = re.compile(_WIKI_TARGET).match(line, link.column - 1)
        names = self._now.shared(NoteNames)
        code = REDIRECTED_LINK if names.resolve(note_id, link.target) else BROKEN_LINK
        for text in _wiki_spellings(note_id, link.target, meant):
            is_right = names.resolve(note_id, text) == [meant]
            if written and is_right and not re.search(r"[|#^\[\]]", text):
                return _Retarget(code, link.line, written.start(1) + 1, written.end(1) + 1, text, target)
        return None

    def _file_links(self, note_id: str) -> Iterator[_Retarget]:
        fleet, origins = self._fleet, self._origins(note_id)
        path, links = origins[0], self._files.links_in(note_id)
        is_as_committed = False
        if len(origins) > 1:
            every_link = _links_to_any_file(fleet, fleet.snapshot.read(path))
            links = [link for link in every_link if link in links or not link.is_ref]
            if (rename := self._renames[origins[1]]).after is None:
                committed = _links_to_any_file(fleet, fleet.workspace.commit(rename.before).read(rename.old))
                # While nobody has touched them, they mean what they did, even those that find another file.
                is_as_committed = [link.path for link in committed] == [link.path for link in every_link]
                origins = [origins[1]] if is_as_committed else origins
        for link in links:
            is_url = self._files.is_url(note_id, link)
            if link.is_ref and not is_url:
                spellings = self._ref(note_id, link)
            elif is_as_committed or not fleet.snapshot.has(resolve(parent(path), link.path)):
                spellings = self._by_path(note_id, origins, link)
                if is_url or link.form == "html":
                    spellings = chain(spellings, self._by_url(path, origins, link))
            else:
                continue
            for text, target in islice(spellings, 1):
                line = fleet.lines(path)[link.line - 1]
                yield _Retarget(FILE_LINK, *link.span, _escaped(text, line, link), target)

    def _ref(self, note_id: str, link: FileLink) -> Iterator[tuple[str, str]]:
        """Yield new texts for a Hugo `ref`, each with its file. The one most like the old text is first."""
        target = self._meant(note_id, link)
        if target is None:
            return
        is_by_file = is_note_name(link.path) and page_of(link.path) != without_suffix(link.path)
        page = target if is_by_file else page_of(target) + link.path.removeprefix(without_suffix(link.path))
        from_above = [relative_to(page, folder) for folder in upwards(parent(page))]
        texts = [*from_above, *(f"/{text}" for text in from_above)]
        if link.path.startswith("."):
            folder = parent(self._fleet.paths[note_id])
            texts.insert(0, relative_link(page, folder, link.path.startswith("./")))
        elif "/" in link.path:
            texts.sort(key=lambda text: (text.startswith("/") != link.path.startswith("/"), "/" not in text))
        for text in texts:
            if self._files.resolve(note_id, link._replace(path=text)) == [target]:
                yield text, target

    def _by_url(self, path: str, origins: list[str], link: FileLink) -> Iterator[tuple[str, str]]:
        """Yield new texts for a link by URL, which keeps the folder that it starts from."""
        urls = self._now.shared(PageUrls)
        if urls.resolve(path, link.path) is not None:
            return
        for origin in origins:
            if (old := self._before.shared(PageUrls).resolve(origin, link.path)) is None:
                continue
            # A folder stands for its index page.
            moved = (rename.new for was, rename in self._renames.items() if old in (was, page_of(was)))
            target = next(moved, old)
            for text in url_spellings(link.path, (origin, old), (path, target)):
                if urls.resolve(path, text) in (target, page_of(target)):
                    yield text, target

    def _by_path(self, note_id: str, origins: list[str], link: FileLink) -> Iterator[tuple[str, str]]:
        """Yield the new text for a link by path, if it needs one."""
        fleet, path = self._fleet, self._fleet.paths[note_id]
        root = opening[0] if (opening := re.match(_SITE_ROOT, link.path)) else ""
        beside = [] if root else [parent(origin) for origin in origins]
        # Sites also read a path from the top of their content, which is some folder above.
        is_from_top = not link.path.startswith(".") and not self._files.resolve(note_id, link)
        above = [folder for origin in origins for folder in upwards(parent(origin))] if is_from_top else []
        for at, folder in enumerate([*beside, *above]):
            target = self._now_at(resolve(folder, link.path.removeprefix(root)))
            if fleet.snapshot.has(target):
                if at >= len(beside) and is_within(target, folder):
                    text = root + relative_to(target, folder)
                else:
                    text = relative_link(target, parent(path), link.path.startswith("./"))
                if composed(text) != link.path and resolve(parent(path), link.path) != target:
                    yield text, target
                return
        # A vault finds a file by its name alone.
        if not self._files.is_url(note_id, link) and (meant := self._meant(note_id, link)):
            yield relative_link(meant, parent(path)), meant


def _definition_labels(
    lines: list[str], note: Note, by_old_name: dict[str, _Retarget]
) -> Iterator[_Retarget]:
    """Yield the label of each line `[dns]: dns.md`, which backs `[[dns]]` in Foam and changes with it."""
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
    """Yield ways to link to the note, starting with the one that is most like the old link."""
    if base_of(source) != base_of(meant):
        return
    suffix = meant.removeprefix(without_suffix(meant)) if is_note_name(written) else ""
    if written.startswith(("./", "../")):
        yield relative_link(without_suffix(meant), parent(source), True) + suffix
    if "/" not in written:
        yield stem_of(meant) + suffix
    yield without_suffix(path_in_base(meant)) + suffix
    yield f"/{without_suffix(path_in_base(meant))}{suffix}"


def _escaped(text: str, line: str, link: FileLink) -> str:
    """Return the text as it can stand in the link, which a space or a bracket would end."""
    if link.is_ref:
        is_bare = not line[: link.column - 1].endswith(('"', "`"))
        return f'"{text}"' if is_bare and not re.fullmatch(r"\w[\w.-]*", text) else text
    if re.search("%[89A-Fa-f]", line[link.column - 1 : link.end_column - 1]):
        return quote(text, safe="/@", errors="surrogateescape")
    unsafe = r"[<>#?%]" if line[: link.column - 1].endswith("<") else r"[\s()<>#?%|]"
    return re.sub(unsafe, lambda mark: quote(mark[0]), text)
