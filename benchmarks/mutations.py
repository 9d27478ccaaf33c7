"""Does the gate catch harmful edits, blame the right key, and let harmless ones through?

python -m benchmarks.mutations FLEET [--pages DOCKER_DOCS] [--edits 240] [--seed 1]
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.mutations_edits import Edit, Editor, Patches
from kbcheck.ask.grading import Grading, Outcome, grade
from kbcheck.files.paths import parent
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.blame import blame
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.result import FleetResult, Loss, NoteLoss
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note
from kbcheck.report.terminal import aligned
from kbcheck.search.keyword_search import derive_index, open_index

NOISE = 20
BLAME_TARGET = 0.95
_ATTEMPTS = 2000

Tally = dict[str, Counter[str]]


class Trials:
    """`fleet` must be opened with no cache, so that each fresh eval builds its index from nothing."""

    def __init__(self, fleet: Fleet, seed: int) -> None:
        paths = find_gold_paths(fleet)
        self._fleet = fleet
        self._rows = [row for path in paths for row in read_gold(fleet, path).rows]
        self._control = grade(open_index(fleet), self._rows)
        self._judge = Judge(fleet, GoldSources(paths, paths))
        self._random = Random(seed)
        self._editor = Editor(fleet, self._control, self._random)

    def harmful(self, count: int) -> Tally:
        tally: Tally = {kind: Counter() for kind in self._editor.harmful}
        for kind in islice(cycle(tally), count):
            edit, target = self._harmful_edit(kind)
            tally[kind]["edits"] += 1
            noisy = self._editor.noise(NOISE, edit.patches) | edit.patches
            for suffix, patches in (("", edit.patches), (" in noise", noisy)):
                result = self._gate(patches)
                found = next((f for f in result.regressions if f.subject == target.row.question), None)
                # Both the question's own blame and the one that heads the report must be right.
                firsts = [f.causes[0] for f in (found, *_first(result)) if f and f.causes]
                is_file = len(firsts) == 2 and all(cause.path == edit.path for cause in firsts)
                tally[kind]["caught" + suffix] += not result.passed
                tally[kind]["file" + suffix] += is_file
                tally[kind]["key" + suffix] += is_file and (not edit.texts or firsts[0].text in edit.texts)
        return tally

    def harmless(self, count: int) -> Tally:
        tally: Tally = {kind: Counter() for kind in self._editor.harmless}
        for kind in islice(cycle(tally), count):
            result = self._gate(self._editor.harmless[kind](self._editor.pick_notes(1)[0]))
            tally[kind].update({"edits": 1, "failed": not result.passed, "drifted": bool(result.drift)})
        return tally

    def real_pages(self, pages: list[tuple[str, bytes]], count: int) -> Tally:
        counts: Counter[str] = Counter()
        for name, data in self._random.sample(pages, min(count, len(pages))):
            path = f"{parent(self._fleet.paths[self._editor.pick_notes(1)[0]])}/{name}"
            result = self._gate({path: data})
            counts.update({"edits": 1, "failed": not result.passed})
            if not result.passed:
                fresh = self._fresh({path: data})
                harms = {self._harm_by(found, path, fresh) for found in result.regressions}
                counts.update({"took": "took" in harms, "only weakened": harms - {None} == {"weakened"}})
                counts["unexplained"] += harms == {None}
        return {"a real page added": counts}

    def _harm_by(self, found: Loss, path: str, fresh: Grading) -> str | None:
        """What a fresh eval says the page did to the question that the gate names and blames on it."""
        if isinstance(found, NoteLoss) or found.after is None or path not in found.caused_by:
            return None
        at = self._rows.index(found.after.row)
        before, after, page = self._control.outcomes[at], fresh.outcomes[at], self._fleet.id_at(path)
        if after.routing.top == page:
            return "took"
        is_shared = any(
            page in fresh.index.postings.get(term) for term in fresh.index.terms_read(after.asked)
        )
        is_weaker = after.routing.score < before.routing.score or after.routing.agent != before.routing.agent
        return "weakened" if is_shared and is_weaker else None

    def _harmful_edit(self, kind: str) -> tuple[Edit, Outcome]:
        """An edit after which a fresh full eval loses or demotes the question that it was aimed at."""
        right = [at for at, outcome in enumerate(self._control.outcomes) if outcome.is_right]
        for at in self._random.choices(right, k=_ATTEMPTS):
            target = self._control.outcomes[at]
            if (edit := self._editor.harmful[kind](target)) is None:
                continue
            # One question on a what-if weeds out most duds before the full eval is paid for.
            index = derive_index(self._control.index, self._fleet, self._fleet.patched(edit.patches))
            is_likely = _is_harmed(target, grade(index, [target.row]).outcomes[0])
            if is_likely and _is_harmed(target, self._fresh(edit.patches).outcomes[at]):
                return edit, target
        raise SystemExit(f"no edit of the kind `{kind}` harms this fleet")

    def _fresh(self, patches: Patches) -> Grading:
        return grade(open_index(self._fleet.patched(patches)), self._rows)

    def _gate(self, patches: Patches) -> FleetResult:
        return blame(self._judge.judge(self._fleet.patched(patches)))


def _is_harmed(before: Outcome, after: Outcome) -> bool:
    return not after.is_right or (before.is_hit and not after.is_hit)


def _first(result: FleetResult) -> list[Loss]:
    """Return the loss that the report shows first: one of those whose cause has the most."""
    counts = Counter(tuple(loss.causes[:1]) for loss in result.regressions)
    return sorted(result.regressions, key=lambda loss: -counts[tuple(loss.causes[:1])])[:1]


def pages_as_notes(directory: Path) -> Iterator[tuple[str, bytes]]:
    """Each page with `keywords:`, under a header that gives its own title, keywords and description."""
    for path in sorted(directory.rglob("*.md")):
        page = parse_note(path.read_bytes(), ParseOptions(keys_from=("keywords",)))
        fields = {field.name: " ".join(field.value.split()) for field in page.fields}
        if page.keys:
            keys = ", ".join(f"`{key.text}`" for key in page.keys)
            header = f"# {fields.get('title', '')}\n\n**Search for:** {keys}\n\n"
            stem = path.parent.name if path.stem.lstrip("_") == "index" else path.stem
            yield f"docker/{stem}.md", f"{header}**Exists to:** {fields.get('description', '')}\n".encode()


def total(tally: Tally) -> Counter[str]:
    summed: Counter[str] = Counter()
    for counts in tally.values():
        summed.update(counts)
    return summed


def shortfalls(harmful: Tally, harmless: Tally, pages: Tally) -> list[str]:
    harm = total(harmful)
    checks = {
        "a harmful edit passed": min(harm["caught"], harm["caught in noise"]) < harm["edits"],
        "too many wrong blames": min(harm["file"], harm["file in noise"]) < BLAME_TARGET * harm["edits"],
        "a harmless edit failed": total(harmless)["failed"] > 0,
        "a page failed with no question to show for it": total(pages)["unexplained"] > 0,
    }
    return [name for name, is_missed in checks.items() if is_missed]


def show(tally: Tally) -> Tally:
    rows = {**tally, "all": total(tally)} if len(tally) > 1 else tally
    columns = list(total(tally))
    table = [
        ["", *columns],
        *([kind, *(str(int(counts[c])) for c in columns)] for kind, counts in rows.items()),
    ]
    print(*aligned(table), "", sep="\n", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", help="a fleet with gold; it is only read")
    parser.add_argument("--pages", type=Path, help="a tree of pages with `keywords:` in their front matter")
    parser.add_argument("--edits", type=int, default=240, help="of each sort: harmful, harmless and pages")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with Workspace(arguments.fleet, use_cache=False) as workspace:
        trials = Trials(open_fleet(workspace, arguments.fleet), arguments.seed)
        harmful = show(trials.harmful(arguments.edits))
        harmless = show(trials.harmless(arguments.edits))
        pages = {}
        if arguments.pages:
            pages = show(trials.real_pages(list(pages_as_notes(arguments.pages)), arguments.edits))
    missed = shortfalls(harmful, harmless, pages)
    print("\n".join(missed) or "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
