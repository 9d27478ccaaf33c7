import random

import pytest
from markdown_it import MarkdownIt

from kbcheck.note.markdown import code_lines, fenced_lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```\n## x\n```\nb", {1, 2, 3}),
        ("~~~\n```\n~~~\nb", {0, 1, 2}),
        ("````md\n```\nx\n```\n````\nb", {0, 1, 2, 3, 4}),
        ("```\n``` not a closer\n`````\nb", {0, 1, 2}),
        ("  ```\nx\n```\nb", {0, 1, 2}),
        ("a\n```\nnever\nclosed", {1, 2, 3}),
        ("```inline``` code\nb", set()),
        ("1. step\n\n   ```\n   x\n\n   ```\nb", {2, 3, 4, 5}),
        ("- ```\n  x\nends with its item", {0, 1}),
        ("> [!tip]\n> ```\n> x\n\nends with its quote", {1, 2}),
        ("<!--\n```\n-->\nb", set()),
        ("!!! note\n    ```\n    x\n\n    ## y\n    ```\nb", {1, 2, 3, 4, 5}),
        ("    ```\nends with its indentation", {0}),
    ],
)
def test_fenced_lines(text, expected):
    assert fenced_lines(text.split("\n")) == expected


def commonmark_code(lines):
    tokens = MarkdownIt().disable(["inline", "html_block"]).parse("\n".join(lines) + "\n")
    blocks = [token for token in tokens if token.type in ("fence", "code_block")]
    return {index for token in blocks for index in range(*token.map) if lines[index].strip("> ")}


def our_code(lines):
    code = code_lines(lines)
    return {index for index in code.fenced | code.indented if lines[index].strip("> ")}


def test_random_documents_agree_with_commonmark():
    rng = random.Random(1)
    margins = ["", "", "", " ", "  ", "> ", ">", "- ", "1. ", "2. ", "> - ", "- > "]
    texts = [
        "",
        "",
        "text",
        "text",
        "```",
        "```py",
        "````",
        "~~~",
        "``` a`b",
        "# h",
        "---",
        "===",
        "     code",
    ]
    for _ in range(1500):
        lines = [rng.choice(margins) + rng.choice(texts) for _ in range(rng.randint(1, 8))]
        assert our_code(lines) == commonmark_code(lines), lines


def test_a_real_vault_agrees_with_commonmark(obsidian_docs):
    paths = sorted(obsidian_docs.rglob("*.md"))
    assert paths
    for path in paths:
        lines = path.read_text(encoding="utf-8").split("\n")
        if "<!--" not in "".join(line for line in lines if "-->" not in line):
            assert our_code(lines) == commonmark_code(lines), path
