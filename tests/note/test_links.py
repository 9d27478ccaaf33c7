import pytest

from kbcheck.note.model import Link, ParseOptions
from kbcheck.note.parse import parse_note, parse_text


def targets(text):
    return [link.target for link in parse_text(text, ParseOptions()).links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[dns]] and [[ net/ttl.md |the [TTL] page]]", ["dns", "net/ttl.md"]),
        ("| [[dns\\|DNS]] | ![[dns#TTL]] | [[#Here]] |", ["dns", "dns", ""]),
        ("[[dns#^b1]] [[dns^b1]] [[dns#The `ttl` field]]", ["dns", "dns", "dns"]),
        ("[[cafe\u0301]]", ["caf\u00e9"]),
        ("- item\n\n    [[dns]]", ["dns"]),
        ("prose\n    [[dns]]", ["dns"]),
        ("a ` stray\n\n[[dns]] `", ["dns"]),
        ("- a ` stray\n- [[dns]] `", ["dns"]),
        ("# A ` stray\n[[dns]] `code`", ["dns"]),
        ("\\`[[dns]]\\`", ["dns"]),
        ("`<!--` [[dns]] `-->`", ["dns"]),
        ("100%% [[dns]] <!-- never closed [[ttl]]", ["dns", "ttl"]),
        ("%% [[a]] %% [[dns]] `%%` [[ttl]] `%%`", ["dns", "ttl"]),
    ],
)
def test_targets(text, expected):
    assert targets(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "```\n[[x]]\n```",
        "> ~~~toml\n> [[x]]",
        "prose\n\n    [[x]]",
        "`[[x]]` ``a ` [[x]]`` `over\n[[x]] lines`",
        "<!-- [[x]]\n\n[[x]] -->",
        "%%\n[[x]]\n\n%%",
        '---\nsee: "[[x]]"\n---',
        "<pre>\n[[x]]\n</pre> <code>[[x]]</code>",
        "{{< highlight toml >}}\n[[x]]\n{{< /highlight >}}",
        "$$\n[[x]]\n$$",
        'if [[ -f x ]] or [[ "$a" == b ]]',
        "[[:alpha:]] [[1, 2], [3]] [[_TOC_]] [[1]](https://example.com) [[{{date}}]] [[]] [[ ]]",
        "\\[[x]] [[two\nlines]]",
    ],
)
def test_no_link(text):
    assert targets(text) == []


def test_places():
    assert parse_text("```\ncode\n```\né [[a]] ![[b.png|9]]", ParseOptions()).links == (
        Link("a", False, 4, 3, 8),
        Link("b.png", True, 4, 9, 21),
    )


def test_real_trees(docker_docs, obsidian_docs):
    def count(root):
        return sum(len(parse_note(path.read_bytes(), ParseOptions()).links) for path in root.rglob("*.md"))

    assert (count(docker_docs), count(obsidian_docs)) == (0, 1136)
