"""From moves to the bytes of files, read back to confirm that they hold the keys that were meant."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from kbcheck.files.decoding import UndecodableError
from kbcheck.fix.edit import EditableText, Splice, suppression_splice
from kbcheck.fix.key_edits import Comment, HouseStyle, Move, Step, house_style, splices_for, with_moves
from kbcheck.fix.result import GATE, KEYLESS, LONG_PHRASE, MORE_KEYS, PROPOSED, THIN, EditImpact, Suggestion
from kbcheck.fix.safe import UNREAD, Mended, Version, keeps_page
from kbcheck.fix.unread import prettier_ignore, wraps_prose
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.rule import Edit, Finding
from kbcheck.note.model import Note
from kbcheck.note.parse import parse_note


class Rendered(NamedTuple):
    data: bytes
    splices: dict[Move, list[Splice]] | None  # None where the moves can only be applied together


class Renderer:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self.document = lru_cache(maxsize=4)(self._document)
        self._done: dict[tuple[Move, ...], Rendered | None] = {}

    def path_of(self, move: Move) -> str:
        return move.alias.path if move.alias else self.fleet.paths[move.note_id]

    def _document(self, path: str) -> EditableText:
        snapshot = self.fleet.snapshot
        return EditableText(snapshot.read(path) if snapshot.has(path) else b"")

    def files(self, moves: Iterable[Move]) -> tuple[dict[str, Rendered], list[Move]]:
        """Each changed file by path, and the moves that cannot be written."""
        by_path: dict[str, list[Move]] = {}
        for move in moves:
            by_path.setdefault(self.path_of(move), []).append(move)
        files, unwritable = {}, []
        for path, own in by_path.items():
            if rendered := self._file(path, own):
                files[path] = rendered
            else:
                unwritable += [move for move in own if not self._file(path, [move])] or own
        return files, unwritable

    @cached_property
    def _style(self) -> HouseStyle:
        return house_style(self.fleet)

    def _file(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        key = tuple(moves)
        if key not in self._done:
            try:
                self._done[key] = (self._aliases if moves[0].alias else self._note)(path, moves)
            except (UnicodeEncodeError, UndecodableError):
                self._done[key] = None
        return self._done[key]

    def _aliases(self, path: str, moves: Sequence[Move]) -> Rendered:
        document = self.document(path)
        end, newline = len(document.text), document.newline
        form = f"{newline}{{}}" if document.lines[-1] else f"{{}}{newline}"
        splices = {}
        for move in moves:
            if move.alias and move.drops_alias:
                splices[move] = [
                    Splice(document.offset(move.alias.line), document.offset(move.alias.line + 1), "")
                ]
            else:
                splices[move] = [Splice(end, end, form.format(move.step.new))]
        return Rendered(document.spliced(own[0] for own in splices.values()), splices)

    def _note(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        on_keys = [move for move in moves if not move.comment]
        rendered = self._keys(path, on_keys) if on_keys else Rendered(self.document(path).data, None)
        for comment in (move.comment for move in moves if move.comment):
            rendered = rendered and self._commented(path, rendered.data, comment)
        return rendered

    def _keys(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        fleet, document = self.fleet, self.document(path)
        note = fleet.note(moves[0].note_id)
        splices, are_separable = splices_for(document, note, moves, self._style)
        data = document.spliced(splice for own in splices for splice in own)
        after = parse_note(data, fleet.settings.reading)
        if _facts(after, fleet) != _facts(with_moves(note, moves, fleet.stopwords), fleet):
            return None
        if not keeps_page(fleet, path, Version(document, note), Version(EditableText(data), after)):
            return None
        if len(data) > len(document.data) and wraps_prose(fleet.snapshot, path):
            longer = EditableText(data)
            if comment := prettier_ignore(longer, after, path):
                return Rendered(longer.spliced(comment), None)
        return Rendered(data, dict(zip(moves, splices, strict=True)) if are_separable else None)

    def _commented(self, path: str, data: bytes, comment: Comment) -> Rendered | None:
        fleet, document = self.fleet, EditableText(data)
        note = parse_note(data, fleet.settings.reading)
        data = document.spliced([suppression_splice(document, note, *comment, path=path)])
        after = parse_note(data, fleet.settings.reading)
        is_read = len(after.suppressions) > len(note.suppressions)
        return Rendered(data, None) if is_read and _facts(after, fleet) == _facts(note, fleet) else None


def _facts(note: Note, fleet: Fleet) -> tuple[object, ...]:
    """What an edit of keys must come to, and what it must leave."""
    sources = {name.lower() for name in fleet.settings.reading.keys_from}
    others = [field[:2] for field in note.fields if field.value and field.name.lower() not in sources]
    keys = Counter(key.text for key in note.keys)
    return keys, note.title, note.purpose, others, len(note.unread), len(note.faults)


_WHOLE_LINE_TOPICS = (THIN, KEYLESS, MORE_KEYS, PROPOSED)


class Bundle(NamedTuple):
    """The moves of one suggestion."""

    topic: str
    moves: tuple[Move, ...]
    whole_files: tuple[str, ...]  # those whose edits cannot be applied apart

    def mends(self, finding: Finding) -> bool:
        """Return whether the bundle mends this finding of its note."""
        if finding.key is None:
            if self.topic == GATE and finding.code in (THIN, KEYLESS):
                return any(move.new and not move.old for move in self.moves)
            return finding.code in (self.topic, *(move.topic for move in self.moves))
        changed = [move.old for move in self.moves if move.old]
        if self.whole_files:
            return any(key.text == finding.key for key in changed)
        return any((key.line, key.column) == (finding.line, finding.column) for key in changed)


def bundles_of(moves: Sequence[Move], mended: Collection[str], renderer: Renderer) -> list[Bundle]:
    """Group a line's new keys, and the gate's repair. A file in `mended` is edited whole."""
    topics = dict.fromkeys(mended, UNREAD)  # of the files that are edited whole
    inseparable = {path for path, rendered in renderer.files(moves)[0].items() if rendered.splices is None}
    for move in sorted(moves, key=lambda move: move.topic not in _WHOLE_LINE_TOPICS):
        path = renderer.path_of(move)
        if (path in inseparable and path not in topics) or (path in topics and move.topic == GATE):
            topics[path] = move.topic
    groups: dict[object, tuple[str, list[Move], list[str]]] = {}
    for path, topic in topics.items():
        groups.setdefault(GATE if topic == GATE else path, (topic, [], []))[2].append(path)
    for move in moves:
        path = renderer.path_of(move)
        group: object = move
        if GATE in (move.topic, topics.get(path)):
            group = GATE
        elif path in topics:
            group = path
        elif move.topic in (*_WHOLE_LINE_TOPICS, LONG_PHRASE):
            group = path, move.topic
        groups.setdefault(group, (move.topic, [], []))[1].append(move)
    return [Bundle(topic, tuple(own), tuple(paths)) for topic, own, paths in groups.values()]


def suggestions_of(
    moves: Sequence[Move],
    mended: Mapping[str, Mended],
    renderer: Renderer,
    fleet: Fleet,
    findings: Iterable[Finding],
    effect_of: Callable[[Bundle], tuple[EditImpact, bool]],
) -> list[Suggestion]:
    """Return the moves as edits to the files of `fleet`. `renderer` has those files with `mended` written."""
    rendered, originals = renderer.files(moves)[0], Renderer(fleet)
    files = {path: file.data for path, file in mended.items()} | {
        path: file.data for path, file in rendered.items()
    }
    findings_by_note: dict[str | None, list[Finding]] = {}
    for finding in findings:
        findings_by_note.setdefault(finding.note_id, []).append(finding)
    suggestions = []
    shown = cache(fleet.workspace.shown)
    for bundle in bundles_of(moves, mended, renderer):
        note_ids = [*(move.note_id for move in bundle.moves), *map(fleet.id_at, bundle.whole_files)]
        note_id = next((note_id for note_id in note_ids if note_id in fleet.paths), None)
        steps = [
            Step(None, None, text, shown(path))
            for path in bundle.whole_files
            if path in mended
            for _, text in mended[path].steps
        ]
        steps += [move.step._replace(path=shown(renderer.path_of(move))) for move in bundle.moves]
        questions = {question: None for move in bundle.moves if not move.old for question in move.questions}
        suggestions.append(
            Suggestion(
                bundle.topic,
                note_id,
                steps,
                _edits(bundle, originals, files, rendered),
                list(filter(bundle.mends, findings_by_note.get(note_id or "", ()))),
                list(questions),
                *effect_of(bundle),
            )
        )
    return suggestions


def _edits(
    bundle: Bundle, originals: Renderer, files: Mapping[str, bytes], rendered: Mapping[str, Rendered]
) -> tuple[Edit, ...]:
    """Return the bundle's edits to the files as they are. `files` has each with every bundle made."""
    splices = [(path, originals.document(path).splice_to(files[path])) for path in bundle.whole_files]
    for move in bundle.moves:
        if (path := originals.path_of(move)) not in bundle.whole_files:
            for splice in (rendered[path].splices or {})[move]:
                # Keys that are inserted at one place are one edit.
                if splices and splices[-1][0] == path and splices[-1][1][:2] == splice[:2]:
                    splice = splice._replace(replacement=splices.pop()[1].replacement + splice.replacement)
                splices.append((path, splice))
    edits, workspace = [], originals.fleet.workspace
    for path, (start, end, replacement) in splices:
        document, shown = originals.document(path), workspace.shown(path)
        places = (*document.position(start), *document.position(end))
        edits.append(Edit(shown, path if workspace.repository else shown, *places, replacement))
    return tuple(edits)
