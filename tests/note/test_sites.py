import json
import random
import subprocess
import sys

import pytest
import tomlkit

from kbcheck.note.header import BAD_FRONT_MATTER
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note, parse_text
from kbcheck.note.passages import chunk_lines
from tests.support import note, write

SITE = ParseOptions(("keywords", "tags", "aliases", "taxonomies.tags"))
KB = ParseOptions()
LICENCE = "<!--\n#\n# Copyright Example Org\n#\n-->\n"


def written(text, part):
    return text.split("\n")[part.line - 1][part.column - 1 : part.end_column - 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('+++\nkeywords = ["dns"]\n+++', [("dns", 2, 14, 17)]),
        ("+++\n# 'dns'\nx = 'dns'\nKeywords = 'dns, ttl'\n+++", [("dns", 4, 13, 16), ("ttl", 4, 18, 21)]),
        ('+++\ntags = [\n  "caf\\u00e9", # "a"\n  1.10,\n]\n+++', [("café", 3, 4, 13), ("1.10", 4, 3, 7)]),
        ("+++\ntags = '''\na''b, \\c'''\n+++", [("a''b", 3, 1, 5), ("\\c", 3, 7, 9)]),
        ('+++\ntags = """a1, \\\n  b2"""\n+++', [("a1", 2, 11, 13), ("b2", 3, 3, 5)]),
        ('+++\n[taxonomies]\ntags = ["dns"]\n+++', [("dns", 3, 10, 13)]),
        ('+++\ntaxonomies."tags" = ["dns"]\n+++', [("dns", 2, 23, 26)]),
        ('+++\ntaxonomies = {tags = ["dns"]}\n+++', [("dns", 2, 24, 27)]),
        ("+++\n[[r]]\na = 1\n[taxonomies]\ntags = ['dns']\n[[r]]\nb = 2\n+++", [("dns", 5, 10, 13)]),
        ("---\ntaxonomies:\n  tags: [dns]\n---", [("dns", 3, 10, 13)]),
        (
            '{\n  "x": "}",\n  "keywords": ["\\ud83d\\ude80 a", 404]\n}',
            [("🚀 a", 3, 17, 31), ("404", 3, 34, 37)],
        ),
        ('{"taxonomies": {"tags": "dns"}}\nText', [("dns", 1, 26, 29)]),
        (';;;\n{"tags": ["dns"]}\n;;;', [("dns", 2, 12, 15)]),
        ('---toml\ntags = ["dns"]\n---', [("dns", 2, 10, 13)]),
        ("---\nkeywords: dns\n...\nText\n\n---\n", [("dns", 2, 11, 14)]),
        ("\n \n---\n# why\nkeywords: dns\n---", [("dns", 5, 11, 14)]),
        ("---\ntags:\n- label: dns\n  permalink: /d\n- ttl\n---", [("dns", 3, 10, 13), ("ttl", 5, 3, 6)]),
    ],
)
def test_keys_and_their_places_in_each_syntax(text, expected):
    page = parse_text(text, SITE)
    assert [(key.text, *key.span) for key in page.keys] == expected
    assert (page.faults, page.unread) == ((), ())


@pytest.mark.parametrize(
    "text", ["\n---\nProse\n---\n", "{{< a >}}", "{% a %}", "{/* a */}", "{a}", "+++\nProse"]
)
def test_what_only_opens_like_front_matter(text):
    page = parse_text(text, SITE)
    assert (page.front_matter_end, page.faults) == (0, ())


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ('+++\na = 1\nb = "open\nc = 1\n+++', 3, "TOML front matter does not parse: a string is not closed"),
        ("+++\na = 1\nText", 1, "no `+++` line closes it"),
        ('{\n"a": 1\n"b": 2\n}', 3, "JSON front matter does not parse: expecting ','"),
        ("---\ntags: [#a, #b]\n---", 2, "`#` starts a comment"),
        ("+++\na = " + "[" * 80 + "]" * 80 + "\n+++", 2, "limit"),
        ("+++\n" + "a = 1\n" * 10_000 + "+++", 2, "limit"),
        ('{"a": ' + "[" * 100_000 + "}", 1, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_front_matter_is_a_fault_only_where_keys_come_from_it(text, line, reason):
    [fault] = parse_text(text, SITE).faults
    assert (fault.cause, fault.line) == (BAD_FRONT_MATTER, line)
    assert reason in fault.detail
    assert parse_text(text, KB).faults == ()


def test_kb_reads_any_line_with_a_colon_as_a_field():
    page = parse_text("---\nsource: Rust: the book\nstage: 'raw' # why\nsee: [[a]], [[b]]\n---", KB)
    assert [field[:3] for field in page.fields] == [
        ("source", "Rust: the book", 2),
        ("stage", "raw", 3),
        ("see", "[[a]], [[b]]", 4),
    ]


def test_a_key_is_placed_exactly_among_values_that_look_like_it():
    rng = random.Random(3)
    words = ["dns", "tags", "taxonomies", "a # b", "é猫", "]", "x = 1", "true"]

    def table(depth):
        values = [rng.choice(words), rng.sample(words, 2), True, 1.5, [{"tags": "dns"}]]
        names = rng.sample(["dns", "a b", "extra", "true", "1"], 3)
        return {
            name: table(depth + 1) if rng.random() * 3 < 1 - depth else rng.choice(values) for name in names
        }

    for _ in range(60):
        tags = rng.sample(words, 3)
        fields = [*table(0).items(), ("taxonomies", {**table(1), "tags": tags})]
        fields = dict(rng.sample(fields, len(fields)))
        for text in (f"+++\n{tomlkit.dumps(fields)}+++", json.dumps(fields, indent=1, ensure_ascii=False)):
            keys = parse_text(text, SITE).keys
            assert [written(text, key) for key in keys] == tags, text
            for key in keys:
                lines = text.split("\n")
                line = lines[key.line - 1]
                lines[key.line - 1] = f"{line[: key.column - 1]}marked{line[key.end_column - 1 :]}"
                assert "marked" in [one.text for one in parse_text("\n".join(lines), SITE).keys], text


def test_any_front_matter_gives_a_note():
    rng = random.Random(4)
    parts = ["tags", " = ", ": ", "\n", "dns", '"tags"', "'''", '"""', "\\u", "1", " ", *"\"'[]{},.#\\-|"]
    for _ in range(1500):
        opening, closing = rng.choice(
            [("+++\ntags = ", "\n+++"), ('{"tags": ', "}"), ("---\ntags:", "\n...")]
        )
        text = opening + "".join(rng.choices(parts, k=rng.randint(1, 6))) + closing
        page = parse_text(text, SITE)
        for part in page.keys + page.fields + page.unread + page.faults:
            assert 1 <= part.column <= part.end_column <= len(text.split("\n")[part.line - 1]) + 1, text


def test_only_toml_that_holds_keys_loads_its_parser(pytestconfig):
    program = (
        "import sys; from kbcheck.note.parse import ParseOptions, parse_note\n"
        "parse_note(b'+++\\na = 1\\n+++\\n', ParseOptions())\n"
        "parse_note(b'---\\ntags: [a]\\n---\\n', ParseOptions(('tags',)))\n"
        "sys.exit('tomlkit' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath).returncode == 0


@pytest.mark.parametrize(
    "not_prose",
    [
        LICENCE,
        "{/*\n# Copyright\n*/}\n",
        "%%\n# Private\n%%\n",
        "{% comment %}\n# Copyright\n{% endcomment %}\n",
        "```sh\n# install\n```\n",
        "    # install\n",
        "<pre>\n# install\n</pre>\n",
        "{{< highlight sh >}}\n# install\n{{< /highlight >}}\n",
        "export const script = `\n\n# install\n`\n",
        "<Code code={`\n# install\n`} />\n",
    ],
)
def test_only_prose_is_a_title(not_prose):
    assert parse_text(f"---\ntitle: Pelican\n---\n\n{not_prose}", SITE).title == "Pelican"
    assert parse_text(f"{not_prose}\n# Own", SITE).title == "Own"
    assert parse_text(not_prose, SITE).title == ""


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('+++\n# a comment\ntitle = "Pelican"\n+++\n', "Pelican"),
        ("---\ntitle: Pelican\n---\n## Part\n# Later", "Pelican"),
        ("---\nsidebar:\n  title: Short\n---\n## Part\n# Later", "Later"),
        ("Underlined\n===\n", "Underlined"),
        ("# `kb`\n", "kb"),
        ("# Using C# {#id}\n", "Using C#"),
        ("# Own <!-- omit in toc -->\n", "Own"),
    ],
)
def test_a_pages_title(text, title):
    assert parse_text(text, SITE).title.strip("`") == title


def test_an_underlined_title_below_the_keys_is_no_false_title():
    text = "---\ntitle: Pelican\n---\nSearch for: dns\n\nOwn\n===\n"
    page = parse_text(text, ParseOptions(("search-for", "keywords")))
    assert (page.title, page.has_false_title) == ("Own", False)


def test_a_pages_passages_hold_no_front_matter_comment_or_import():
    lines = f"+++\na = 1\n+++\nimport A from 'a'\n\n{LICENCE}\nText".split("\n")
    assert chunk_lines(lines, SITE) == [("", "Text")]


def test_mdx_and_toml_comments_silence_rules():
    text = (
        "+++\n# kbcheck-disable-next-line K01\ntags = []\n+++\n{/* kbcheck-disable-next-line E01 */}\n\n[[a]]"
    )
    assert [one[:2] for one in parse_text(text, SITE).suppressions] == [("K01", 3), ("E01", 7)]


def findings(cli, root, files):
    write(root, {".kbcheck.yaml": "keys-from: [keywords, tags, aliases, taxonomies.tags]\n", **files})
    found = cli("--select", "K03", "--format", "json", cwd=root).json["findings"]
    return [(one["line"], one["message"]) for one in found]


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("---\ntags:\n  - dns\n  - #billing\n---", 4, "`#` starts a comment in YAML, so `#billing`"),
        ("---\ntags: #billing #ops\n---", 2, "`#billing #ops` is never read"),
        ("---\ntags: dns #billing\n---", 2, "`#billing` is never read"),
        ("---\nkeywords: dns, #billing, ttl\n---", 2, "`#billing, ttl` is never read"),
        ("---\nkeywords: [dns]\naliases:\n- issue #12\n---", 4, "`#12` is never read"),
        ("---\ntags: '#billing #ops'\n---", 2, "one phrase"),
        ("---\nkeywords: dns | ttl\n---", 2, "`|` does not separate keys"),
        ("---\nkeywords: [甲乙，丙丁]\n---", 2, "`，` does not separate keys"),
        ('+++\nkeywords = ["dns, ttl, zone"]\n+++', 2, "within one item"),
        ("---\nkeywords:\n- error: no route\n---", 3, "`error` starts a nested field"),
        ("---\nkeyword: dns, ttl\n---", 2, "read from `keywords`"),
        ("---\nkeywrods: dns\n---", 2, "read from `keywords`"),
        ('+++\n[extra]\nkeywords = ["dns"]\n+++', 3, "read from `keywords`"),
        (f"{LICENCE}\n---\nkeywords: dns\n---", 7, "only at the top"),
    ],
)
def test_keys_that_are_written_but_never_read(cli, tmp_path, text, line, says):
    [(found_line, message)] = findings(cli, tmp_path, {"a.md": text})
    assert found_line == line
    assert says in message


def test_what_only_looks_like_unread_keys(cli, tmp_path):
    fields = [
        "tags: # none yet",
        "tags:\n  - dns # why\n  - ttl #why\n  #- old\nother:\n  - #x",
        "keywords: C#, CI / CD",
        "keywords: |\n  - #literal",
        'aliases: ["One, two, three"]\nkeywords: ["Paris, Texas"]',
        "tabs: [a, b]\ntag: NEW\nparams:\n  tags: [a]",
    ]
    pages = {f"{number}.md": f"---\n{text}\n---\n" for number, text in enumerate(fields)}
    assert findings(cli, tmp_path, {**pages, "rule.md": "# T\n\n---\nkeywords: x\n---\n"}) == []


@pytest.mark.parametrize(
    ("marker", "page", "is_reported"),
    [
        ("_config.yml", "_posts/a.md", True),
        (".obsidian/app.json", "a.md", True),
        ("_config.yml", "source/_posts/a.md", False),
        ("hugo.toml", "content/a.md", False),
    ],
)
def test_spaces_part_tags_only_for_some_generators(cli, tmp_path, marker, page, is_reported):
    found = findings(cli, tmp_path, {marker: "", page: "---\ntags: ruby docker testing\n---\n"})
    assert found == [(2, "`ruby docker testing` is indexed as one phrase, not as 3 tags")] * is_reported


@pytest.mark.parametrize("above", [LICENCE, "```sh\n# Copyright Example Org\n```\n"])
def test_a_search_for_note_keeps_kbs_title_and_is_told(cli, tmp_path, above):
    text = above + note("dns", title="Own")
    assert parse_text(text, KB).title == "Copyright Example Org"
    write(tmp_path, {"a.md": text, "untitled.md": "Search for: ttl\n\n```sh\n# install\n```\n"})
    [finding] = cli("--select", "K03", "--format", "json", cwd=tmp_path).json["findings"]
    assert "`Copyright Example Org` is indexed as the title" in finding["message"]


@pytest.mark.parametrize(("name", "keys"), [("tabi-site", 229), ("tauri-docs", 0)])
def test_real_sites_are_read_whole(data_set, name, keys):
    found = 0
    for path in data_set(name).rglob("*.md*"):
        page = parse_note(path.read_bytes(), SITE._replace(keys_from=("taxonomies.tags",)))
        assert (page.faults, page.unread, page.links) == ((), (), ()), path
        assert all(written(path.read_text(encoding="utf-8"), key) == key.text for key in page.keys), path
        found += len(page.keys)
    assert found == keys
