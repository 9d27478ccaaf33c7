"""Write a sample of suggested keys for someone to label blind, and check `ulpia-decisions`' working keys.

python -m benchmarks.suggest_sample OUTPUT.md --seed N --other CHECKOUT [--data DIRECTORY]

The sheet shuffles this checkout's keys with those of another, such as the last release.
OUTPUT.json says whose each number is, so the labeller must not see it.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.suggest import APPLY, DATA, PROJECT, PROSE, evaluate, kbcheck, keep_titles_only, unpack
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note

NOTES_DRAWN, KEYS_DRAWN = 25, 4  # for each language, and for each note from each checkout
SHOWN_CHARACTERS = 3500
QUESTION = "For each numbered key: would the note's author keep it among the note's search keys, or drop it?"

NoteName = tuple[str, str]  # its fleet, and its path there
Keys = Mapping[NoteName, list[str]]


def check_decisions(data: Path, scratch: Path) -> str:
    """Return what `--apply` does to the keys of a real base, each asked as a question."""
    fleet = unpack(data, "ulpia-decisions", scratch)[0] / "decisions"
    notes = {path.name: parse_note(path.read_bytes(), ParseOptions()) for path in sorted(fleet.glob("*.md"))}
    keys = [(key.text, name) for name, note in notes.items() for key in note.keys if key.term]
    rows = [f"{text}\tdecisions/{name}\n" for text, name in keys if not text.startswith("#")]

    def working() -> set[tuple[str, str]]:
        right = (asked for asked in evaluate(fleet, rows) if asked["keyword_top"] in asked["expected"])
        return {(asked["question"], asked["keyword_top"]) for asked in right}

    before = working()
    first, second = (kbcheck(fleet, *APPLY).result["suggestions"] for _ in range(2))
    return (
        f"{len(first)} suggestions, and {len(second)} on a second run. "
        f"Of {len(before):,} keys that found their note, these no longer do: {sorted(before - working())}"
    )


def suggested_keys(data: Path, scratch: Path, checkout: Path) -> tuple[Keys, dict[NoteName, str]]:
    """Return the keys that the checkout gives each prose note from its title alone, and the notes' texts."""
    keys: dict[NoteName, list[str]] = {}
    texts = {}
    for name in PROSE:
        fleet = unpack(data, name, scratch)[0]
        for path, text in keep_titles_only(fleet).items():
            texts[name, path.relative_to(fleet).as_posix()] = text
        for offer in kbcheck(fleet, "--fix-suggest", checkout=checkout).result["suggestions"]:
            new = [step["new"] for step in offer["steps"] if step["new"]]
            keys.setdefault((name, offer["path"]), []).extend(new)
    return keys, texts


def write_sheet(output: Path, ours: Keys, theirs: Keys, texts: Mapping[NoteName, str], seed: int) -> None:
    """Draw notes as often as they have keys, so that the sample stands for the keys that are offered."""
    chance, lines, sources = random.Random(seed), [f"# Keys to label\n\n{QUESTION}\n"], []
    notes = [note for note in sorted(ours) if min(len(ours[note]), len(theirs.get(note, ()))) >= KEYS_DRAWN]
    for language in sorted(set(PROSE.values())):
        pool = [note for note in notes if PROSE[note[0]] == language for _ in ours[note]]
        for note in list(dict.fromkeys(chance.sample(pool, len(pool))))[:NOTES_DRAWN]:
            title, _, body = texts[note].partition("\n")
            lines.append(f"\n#{title}\n\n> {' '.join(body.split())[:SHOWN_CHARACTERS]}\n")
            drawn = {
                "this": chance.sample(ours[note], KEYS_DRAWN),
                "other": chance.sample(theirs[note], KEYS_DRAWN),
            }
            shown = sorted({*drawn["this"], *drawn["other"]})
            for key in chance.sample(shown, len(shown)):
                whose = [checkout for checkout, keys in drawn.items() if key in keys]
                sources.append({"key": key, "fleet": note[0], "language": language, "from": whose})
                lines.append(f"{len(sources)}. `{key}`")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    output.with_suffix(".json").write_text(json.dumps(dict(enumerate(sources, 1))), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--other", type=Path, required=True, help="the checkout to compare with")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(check_decisions(arguments.data, Path(scratch)))
        ours, texts = suggested_keys(arguments.data, Path(scratch), PROJECT)
        theirs, _ = suggested_keys(arguments.data, Path(scratch), arguments.other.resolve())
    write_sheet(arguments.output, ours, theirs, texts, arguments.seed)


if __name__ == "__main__":
    main()
