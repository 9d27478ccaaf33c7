"""Write suggestions to a file, for a reader to judge: all of `ulpia-decisions`', and a draw of prose keys.

python -m benchmarks.suggest_sample OUTPUT.md --seed N [--data DIRECTORY]
"""

from __future__ import annotations

import argparse
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.suggest import APPLY, DATA, PROSE, SEARCH_LINE, evaluate, kbcheck, keep_titles_only, unpack
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note

KEYS_DRAWN = 100
OPENING_CHARACTERS = 300


def decisions(data: Path, scratch: Path) -> Iterator[str]:
    fleet = unpack(data, "ulpia-decisions", scratch)[0] / "decisions"
    notes = {path: parse_note(path.read_bytes(), ParseOptions()) for path in sorted(fleet.glob("*.md"))}
    rows = [
        f"{key.text}\tdecisions/{path.name}\n"
        for path, note in notes.items()
        for key in note.keys
        if key.term
    ]
    rows = [row for row in rows if not row.startswith("#")]
    before = evaluate(fleet, rows)
    suggestions = kbcheck(fleet, *APPLY).result["suggestions"]
    found = [
        [one["keyword_top"] in one["expected"] for one in side] for side in (before, evaluate(fleet, rows))
    ]
    lost = [one["question"] for one, was, now in zip(before, *found, strict=True) if was and not now]
    print(f"{sum(found[0]):,} keys found their note; {len(lost)} no longer do after --apply: {lost}")
    yield f"# {len(suggestions)} suggestions for ulpia-decisions\n\nWould the note's author take each one?\n"
    for number, one in enumerate(suggestions, 1):
        note = notes[fleet / one["path"]]
        yield f"## {number}. {note.title} ({one['topic']})\n"
        yield f"Keys: {', '.join(key.text for key in note.keys) or 'none'}\n"
        for step in one["steps"]:
            parts = [
                f"{verb} `{step[side]}`" for verb, side in (("remove", "old"), ("add", "new")) if step[side]
            ]
            yield f"- {', '.join(parts)}: {step['origin']}" if parts else f"- {step['origin']}"
        yield ""


def prose_keys(data: Path, scratch: Path, seed: int) -> Iterator[str]:
    keys = []
    for name in PROSE:
        fleet = unpack(data, name, scratch)[0]
        texts = keep_titles_only(fleet)
        for one in kbcheck(fleet, "--fix-suggest").result["suggestions"]:
            keys += [(step["new"], name, texts[fleet / one["path"]]) for step in one["steps"] if step["new"]]
    yield f"# {KEYS_DRAWN} of {len(keys):,} keys for prose notes, seed {seed}\n"
    yield "Does each read as something that a person would type?\n"
    for number, (key, name, text) in enumerate(random.Random(seed).sample(keys, KEYS_DRAWN), 1):
        title, _, body = SEARCH_LINE.sub("", text).strip().partition("\n")
        opening = " ".join(re.sub(r"(?m)^(?:#+|\*\*Exists to:.*)", "", body).split())[:OPENING_CHARACTERS]
        yield f'{number}. `{key}` for "{title.lstrip("# ")}" ({name})\n   > {opening}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lines = [
            *decisions(arguments.data, Path(scratch)),
            *prose_keys(arguments.data, Path(scratch), arguments.seed),
        ]
    arguments.output.write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
