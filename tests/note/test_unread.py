import textwrap

import pytest

from kbcheck.note import unread
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note, parse_text

LINE = "**Search for:** `a1`, `b2`"
PLAIN = "Search for: deploy, rollback, release train, who approves a"
KEYS = ["deploy", "who approves a deploy", "DNS", "roll back a bad release", "Frete grátis", "canary"] * 3


def issues(text):
    """Each remark's cause, and the text under its span."""
    lines = text.split("\n")
    found = parse_text(text, ParseOptions()).unread
    return [(one.cause, lines[one.line - 1][one.column - 1 : one.end_column - 1]) for one in found]


@pytest.mark.parametrize(
    ("text", "cause", "expected"),
    [
        (f"{LINE},\n`c3`, `d4`,\n  `e5`\nProse follows.", unread.WRAPPED, ["`c3`, `d4`", "`e5`"]),
        (f"{LINE}\n`c3`", unread.WRAPPED, ["`c3`"]),
        (f"{LINE}, `who\napproves`, `d4`", unread.WRAPPED, ["approves`, `d4`"]),
        (f"{LINE},\n`c3`, `d4` This note is about it.", unread.WRAPPED, ["`c3`, `d4`"]),
        ("Search for: a1,\nb2", unread.WRAPPED, ["b2"]),
        (f"{PLAIN}\ndeploy, canary", unread.WRAPPED, ["deploy, canary"]),
        (f"{PLAIN}\ndeploy", unread.WRAPPED, ["deploy"]),
        ("**Search for:**\n`a1`, `b2`", unread.WRAPPED, ["`a1`, `b2`"]),
        ("**Search for:**\n\na1, b2", unread.WRAPPED, ["a1, b2"]),
        ("---\nsearch for: a1,\n  b2\nstage: raw\n---", unread.WRAPPED, ["b2"]),
        ("**Search for:**\n\n- `a1`\n- b2 c3\n\nProse.\n- no", unread.BULLET_LIST, ["`a1`", "b2 c3"]),
        ("---\nsearch for:\n  - a1\n---", unread.BULLET_LIST, ["a1"]),
        (f"{LINE}\n* `c3`", unread.BULLET_LIST, ["`c3`"]),
        (f"{LINE}\n**Buscar por:** `c3`", unread.SECOND_LABEL, ["`c3`"]),
        (f"# T\n## S\n{LINE}", unread.BELOW_SECTION, ["`a1`, `b2`"]),
        ("## S\nSearch for: dns", unread.BELOW_SECTION, ["dns"]),
        ("## S\n**Search for:**\n- dns", unread.BELOW_SECTION, ["dns"]),
        (f"```\nSearch for: x1\n```\n{LINE}", unread.FENCED_LABEL, ["x1"]),
        (f"{LINE} **Exists to:** Ship | test", unread.JOINED_LABEL, ["**Exists to:** Ship | test"]),
        (f"**Exists to:** Ship it {LINE}", unread.JOINED_LABEL, [LINE]),
        (f"{LINE} <!-- a | b -->", unread.COMMENT_ON_LINE, ["<!-- a | b -->"]),
        ("# T\n## Search for\n\n- a1", unread.MISSPELT_LABEL, ["## Search for"]),
        ("Serach for:\n- a1", unread.MISSPELT_LABEL, ["Serach for:"]),
    ],
)
def test_causes(text, cause, expected):
    assert issues(text) == [(cause, part) for part in expected]


def test_a_reflow_that_also_pulled_in_the_purpose():
    assert issues(f"{LINE},\n`c3` **Exists to:** Ship,\ntest") == [
        (unread.WRAPPED, "`c3`"),
        (unread.JOINED_LABEL, "**Exists to:** Ship,"),
    ]


@pytest.mark.parametrize("quote", ["`", ""])
@pytest.mark.parametrize("width", range(60, 121, 4))
def test_every_line_of_a_reflow_is_found(quote, width):
    lines = textwrap.wrap("**Search for:** " + ", ".join(quote + key + quote for key in KEYS), width)
    assert issues("\n".join(lines)) == [(unread.WRAPPED, line.rstrip(",")) for line in lines[1:]]


@pytest.mark.parametrize(
    "label",
    [
        *("Serach for:", "Seach for:", "**Search fro:**", "Search-for:", "search_for:", "Search  for:"),
        *("Search terms:", "Busca por:", "Search\u00a0for:", "- **Search for:**", "> Search for:"),
        *(
            "**Search for**",
            "Search for",
            "Search for;",
            "**Search for：**",
            "### Search for:",
            "# Search for:",
        ),
    ],
)
def test_misspelt_labels(label):
    [issue] = parse_text(f"# T\n\n{label} `a1`, `b2`", ParseOptions()).unread
    assert issue[:5] == (unread.MISSPELT_LABEL, label, 3, len(label) + 2, len(label) + 12)


@pytest.mark.parametrize(
    ("keys", "separator"),
    [
        ("`a1` `b2`", " "),
        ('"a1" "b2"', " "),
        ("`a1` | `b2`", "|"),
        ("`a1` and `b2`", "and"),
        ("a1 | b2", "|"),
        ("a1 / b2", " / "),
        ("甲乙、丙丁", "、"),
        ("`甲乙`，`丙丁`", "，"),
        ("a1 · b2", "·"),
        ("a1\tb2", "\t"),
    ],
)
def test_separators(keys, separator):
    [issue] = parse_text(f"**Search for:** {keys}", ParseOptions()).unread
    assert issue[:2] == (unread.SEPARATOR, separator)


@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}\n**Exists to:** Ship, test, learn",
        f"{LINE},\n**Owner:** ana, bo, cy",
        f"{LINE}\nThis note covers deploys, rollbacks and\nmore.",
        f"{LINE},\nThis note covers how we deploy, and why.",
        f"{LINE},\n`kubectl` is the tool that we use.",
        f"{LINE}\nFirst, build, then ship.",
        f"{LINE}\n\n`c3`, `d4`",
        f"{LINE}\n- Build it\n- Ship it",
        f"{PLAIN} deploy\nDeploys need a review, a plan and a rollback.",
        f"{PLAIN} deploy\nOverview",
        f"{LINE}\n## Search for\n",
        f"{LINE}\n```\n{LINE}\n```",
        f"{LINE}\n## S\n```\n{LINE}\n```\n`Search for: a1, b2`\n\n    {LINE}\n\n<!--\n{LINE}\n-->",
        "## S\nSearch for: the image that you pushed in the last step.",
        "## Search for an image",
        "# Search for `a1`, `b2`",
        "Search for the image in the list:",
        "3. Search for `nginx`",
        "- Search for: nginx",
        "Search for images, containers, and volumes",
        "Search form: name, date",
        "`Search for:` a1, b2",
        "Search for: `cat | grep`, CI / CD, tcp/ip, col·legi, `exists to: x`",
    ],
)
def test_no_remark(text):
    assert issues(text) == []


def test_only_when_the_line_is_a_source_of_keys():
    assert parse_text(f"{LINE},\n`c3`", ParseOptions(("keywords",))).unread == ()


def test_a_field_that_is_read_is_no_misspelling():
    text = "---\nsearch_terms: a1, b2\n---"
    assert issues(text) == [(unread.MISSPELT_LABEL, "a1, b2")]
    assert parse_text(text, ParseOptions(("search-for", "search_terms"))).unread == ()


def test_real_trees_have_no_remark_and_no_fault(docker_docs, obsidian_docs, ulpia_demo):
    for root in (docker_docs, obsidian_docs, ulpia_demo):
        notes = {path: parse_note(path.read_bytes(), ParseOptions()) for path in root.rglob("*.md")}
        assert notes
        assert [path for path, note in notes.items() if note.unread or note.faults] == []
