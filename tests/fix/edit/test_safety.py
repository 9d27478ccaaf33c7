import random

import pytest

from kbcheck.note.model import DEAD, ParseOptions
from kbcheck.note.parse import parse_note
from tests.support import write

PROSE = [
    "1. Turn the dial to 200",
    "2. Wait",
    "- Clean the tray after each use",
    "Search for: the model number, then press Enter.",
    "**Search for:** the model number, then press Enter.",
    "never open the door, it burns",
    "It gets hot, so take care.",
    "## Use",
    "- Wait a minute",
    "  - then turn it",
    "unplug it, wait, retry",
    "Search for: make, model, year.",
    "Search terms: see the index",
    "## Search for",
    "| dial | heat |",
    "> hot, heavy, sharp",
]
KEY_LINES = [
    "**Search for:**\n- grill\n- grelha",
    "**Search for:** `grill`, `grelha`, `grill`",
    "**Search for:** `grill`,\n`grelha`, `broiler`",
    "**Search for:** grill, grelha, salamander, toaster, broiler",
    "**Search for:** grill | grelha",
    "**Serch for:** `grill`, `grelha`",
]


def fixed(cli, folder, text):
    write(folder, {"grill.md": text})
    assert cli("--fix", "--select", "K01,K03", cwd=folder).code in (0, 1)
    return (folder / "grill.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("steps", ["\n1. Turn the dial to 200", "\n- preheat", "  - the big one"])
def test_listed_keys_are_moved_and_the_steps_below_them_stay(cli, tmp_path, steps):
    after = fixed(cli, tmp_path, f"# Grill\n\n**Search for:**\n- grill\n- grelha\n{steps}\n")
    assert after == f"# Grill\n\n**Search for:** grill, grelha\n{steps}\n"


@pytest.mark.parametrize(
    "header",
    [
        "**Search for:** `grill`, `grelha`\n\nSearch for: the model number, then press Enter.",
        "**Search for:** grill, grelha, salamander, toaster, broiler\nnever open the door, it burns",
        "**Search for:** grill, grelha, salamander, toaster, broiler\nvery hot",
        "**Search for:**\n\n1. Open\n2. Close",
        "**Search for:** `avó`, `avô`, `bàn`, `bán`",
        "**Search for:** `año`, `ano`, `Maße`, `Masse`, `schön`, `schon`",
        "**Search for:** `__init__`, `init`, `@media`, `media`",
        "**Search for:** grill, grelha\nunplug it, wait, retry",
        "**Search for:** grill, grelha,\nKeep it clean",
        "**Search for:** grill, grelha\n`make clean`",
        "**Search for:** grill, grelha\n- `make clean`",
        "**Search for:** `grill`,\n`grelha`, `broiler` are its names in the manual",
        "**Search for:** `grill`\n\nSearch for: `E42`",
        "**Search for:** `grill`\n\n**Search for:** the model number",
        "**Search for:** grill, grelha\n\nSearch for: make, model, year",
        "**Search for:** grill, grelha\n\n* **Search for:** make, model",
        "**Search for:**\n- grill\n\n- wait",
        "**Search for:**\n- Open the lid\n- Wait",
        "**Exists to:** explain the box. Search for: the model number",
        "Search terms: see below",
        "```\n**Search for:** `grill`, `grill`\n```",
        "Search for: the model, the model, then press Enter.",
        "## Search for\n\nType the model number in the box.",
        "**Search for:** `grill`\n\nIn the console:\n\n**Search for:** `HP-4000`\n\nThen click Remove.",
        "**Search for:** `grill`\n\nOpen the console.\n**Search terms:** `HP-4000`, `HP-5000`",
        "**Search for:** `grill`\n\nOpen the console.\n\n**Search for:**\n- `HP-4000`",
        "**Search for:** `grill`\n\nOpen it.\n\n**Search for:** `E1`,\n`E2`\n\n**Search for:** `E3`",
        "Open the console.\n\n**Search terms:** `HP-4000`, `HP-5000`",
        "**Search for:**\n\n- `saw`: cuts wood\n- `blade`: sharp\n\nText",
        "**Search for:**\n- `saw`\n- `blade` is sharp",
        "**Search for:**\n\n1. `saw`\n   - never after dark\n2. `blade`",
        "**Search for:**\n- saw - tool\n- blade (sharp)",
        "**Search for:** `grill`,\n`saw`: cuts wood, `blade`",
    ],
)
def test_what_may_be_prose_or_another_word_is_left_alone(cli, tmp_path, header):
    text = f"# Grill\n\n{header}\n"
    assert fixed(cli, tmp_path, text) == text


FRONT_MATTER = [
    "",
    "---\ntitle: Grill\n---\n",
    "---\nkeywords: [avó, avô, chapa, chapa]\n---\n",
    "---\nkeywords: chapa | brasa\n---\n",
    '+++\nkeywords = ["chapa", "Chapa", "how to"]\n+++\n',
]
READING = ParseOptions(("search-for", "keywords"))


def random_notes(draw, count):
    """Return notes by name, each with the lines of its body."""
    notes = {}
    for number in range(count):
        body = draw.choices(PROSE, k=draw.randint(0, 4))
        keys = draw.choice(KEY_LINES).replace("grill", f"grill{number}")
        below = "".join(draw.choice(["\n", "\n\n"]) + line for line in body)
        text = f"{draw.choice(FRONT_MATTER)}# Grill {number}\n\n{keys}{below}\n"
        notes[f"n{number}.md"] = text.replace("\n", draw.choice(["\n", "\r\n"])), body
    return notes


def working_terms(text):
    return {key.term for key in parse_note(text.encode(), READING).keys if key.kind != DEAD}


@pytest.mark.parametrize(("flags", "count"), [(["--fix"], 400), (["--fix-suggest", "--apply"], 40)])
def test_a_fix_keeps_the_body_and_the_keys_and_has_no_more_to_do(cli, tmp_path, flags, count):
    notes = random_notes(random.Random(20), count)
    texts = {name: text for name, (text, _) in notes.items()}
    write(tmp_path, {".kbcheck.yaml": "keys-from: [search-for, keywords]\n", **texts})

    def run(*flags):
        assert cli(*flags, cwd=tmp_path).code in (0, 1)
        return {name: (tmp_path / name).read_bytes().decode() for name in notes}

    once = run(*flags)
    assert sum(once[name] != texts[name] for name in notes) > count / 2
    for name, (text, body) in notes.items():
        assert [line for line in once[name].splitlines() if line in PROSE] == body, text
        kept = working_terms(once[name])
        assert all(any(f" {term} " in f" {asked} " for term in kept) for asked in working_terms(text)), text
    if flags == ["--fix"]:
        assert run(*flags) == once
