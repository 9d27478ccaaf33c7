"""From bundles of moves to the suggestions that people see, each with its edits and the findings it mends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import Edit, LintFinding
from kbcheck.suggest.edit.apply import Renderer
from kbcheck.suggest.edit.text import Splice
from kbcheck.suggest.moves import GATE, KEYLESS, THIN, Move
from kbcheck.suggest.result import Effect, Suggestion
from kbcheck.suggest.search.bundles import Bundle, Prepared, step_of


class SuggestionBuilder:
    def __init__(
        self,
        fleet: Fleet,
        findings: Sequence[LintFinding],
        prepared: Mapping[str, Prepared],
        renderer: Renderer,
        moves: Sequence[Move],
    ) -> None:
        """`fleet` has the files as they are, and `renderer` has them prepared."""
        self._fleet = fleet
        self._prepared = prepared
        self._originals = Renderer(fleet)
        self._rendered = renderer.files(moves)[0]
        self._findings: dict[str | None, list[LintFinding]] = {}
        for finding in findings:
            self._findings.setdefault(finding.note_id, []).append(finding)
        self.files = {path: one.data for path, one in prepared.items()}
        self.files.update((path, one.data) for path, one in self._rendered.items())

    def suggestion(self, bundle: Bundle, effect: Effect, needs_others: bool) -> Suggestion:
        fleet = self._fleet
        prepared = [self._prepared[path] for path in bundle.whole_files if path in self._prepared]
        steps = [*(step for one in prepared for step in one.steps), *map(step_of, bundle.moves)]
        note_ids = [*(move.note_id for move in bundle.moves), *map(fleet.id_at, bundle.whole_files)]
        note_id = next((one for one in note_ids if one in fleet.paths), None)
        mended = [one for one in self._findings.get(note_id, ()) if note_id and _mends(bundle, one)]
        questions = [question for move in bundle.moves if not move.old for question in move.questions]
        edits, distinct = tuple(self._edits(bundle)), list(dict.fromkeys(questions))
        return Suggestion(bundle.topic, note_id, steps, edits, mended, distinct, effect, needs_others)

    def _edits(self, bundle: Bundle) -> Iterator[Edit]:
        for path in bundle.whole_files:
            yield self._edit(path, self._originals.document(path).splice_to(self.files[path]))
        splices: list[tuple[str, Splice]] = []
        for move in bundle.moves:
            path = self._originals.path_of(move)
            for splice in [] if path in bundle.whole_files else (self._rendered[path].splices or {})[move]:
                if splices and splices[-1][0] == path and splices[-1][1][:2] == splice[:2]:
                    splice = splice._replace(replacement=splices.pop()[1].replacement + splice.replacement)
                splices.append((path, splice))
        yield from (self._edit(path, splice) for path, splice in splices)

    def _edit(self, path: str, splice: Splice) -> Edit:
        document, workspace = self._originals.document(path), self._fleet.workspace
        shown = workspace.shown(path)
        places = (*document.position(splice.start), *document.position(splice.end))
        return Edit(shown, path if workspace.repository else shown, *places, splice.replacement)


def _mends(bundle: Bundle, finding: LintFinding) -> bool:
    if finding.key is None:
        if bundle.topic == GATE and finding.code in (THIN, KEYLESS):
            return any(move.new and not move.old for move in bundle.moves)
        return finding.code in (bundle.topic, *(move.topic for move in bundle.moves))
    changed = [move.old for move in bundle.moves if move.old]
    if bundle.whole_files:
        return any(key.text == finding.key for key in changed)
    return any((key.line, key.column) == (finding.line, finding.column) for key in changed)
