import json
import random
import shutil
import subprocess

import pytest
import tomlkit
from ruamel.yaml import YAML

from kbcheck.fix.edit import EditableText
from kbcheck.fix.front_matter import FLOW_LIST
from kbcheck.fix.key_edits import HouseStyle, Move, splices_for
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note
from tests.support import write

READING = ParseOptions(("keywords", "taxonomies.tags"))
CONFIG = {".kbcheck.yaml": "keys-from: [keywords, tags]\n"}
FIXABLE = ("--select", "K01,K03")
MDX = "\nimport Tabs from '@theme/Tabs';\n\n{/* # no title */}\n<Tabs values={[[1, 2]]} />\n"
# What stands before the list, the quote of its items, and what stands after it.
PAGES = {
    "toml": (
        '+++\ntitle = "Page"  # keywords = ["aa"]\nkeywords  =  ',
        "\"'",
        '\n\n[extra]\nx = "aa"\n+++\nText\n',
    ),
    "json": ('{\n\t"title": "Page",\n\t"keywords" : ', '"', ',\n\t"x": ["aa", 1.50]\n}\nText\n'),
    "mdx": ("---\ntitle: 'Page' # aa\nkeywords: ", "\"'", f"\nx: [aa]\n---\n{MDX}"),
    "dots": ("\n---\ntitle: Page\nkeywords: ", "\"'", "\n...\nText\n"),
}
NEW_KEYS = ["new key", "no", "três 🚀", "it's", 'say "hi"', "a\\b", "404", "x: y # z"]


def edited(data, changes, style=None):
    note = parse_note(data, READING)
    keys = {key.text: key for key in note.keys}
    moves = [Move("a", keys.get(old), new, "", "") for old, new in changes]
    document = EditableText(data)
    splices, _ = splices_for(document, note, moves, style or HouseStyle("keywords", form=FLOW_LIST))
    return document.spliced(splice for own in splices for splice in own)


def loaded(kind, text):
    """The front matter, as the syntax's own library reads it."""
    if kind == "toml":
        return tomlkit.loads(text.split("+++")[1]).unwrap()
    if kind == "json":
        return json.JSONDecoder().raw_decode(text)[0]
    return next(YAML(typ="safe").load_all(text))


def random_edits(seed, count):
    """Each page before and after an edit, with the keys that it should then hold."""
    rng = random.Random(seed)
    for _ in range(count):
        kind = rng.choice(list(PAGES))
        head, quotes, tail = PAGES[kind]
        keys = rng.sample(["aa", "bb cc", "dd", "é猫"], rng.randint(1, 4))
        gaps = [", ", ",", " , ", ",\n  "] + [", # why, not\n  "] * (kind != "json")
        gap, quote = rng.choice(gaps), rng.choice(quotes)
        opening, closing = ("[\n  ", "\n ]") if "\n" in gap else rng.choice([("[", "]"), ("[ ", " ]")])
        closing = rng.choice(["", "," * (kind != "json")]) + closing
        listed = opening + gap.join(quote + key + quote for key in keys) + closing
        new = rng.sample(NEW_KEYS, 6)
        fates = {key: rng.choice([key, None, new.pop()]) for key in keys}
        added = new[: rng.randint(0, 2)]
        changes = [pair for pair in fates.items() if pair[0] != pair[1]] + [(None, key) for key in added]
        newline, mark = rng.choice(["\n", "\r\n"]), rng.choice(["", "\ufeff"])
        head, listed, tail = (part.replace("\n", newline).encode() for part in (mark + head, listed, tail))
        expected = sorted([*filter(None, fates.values()), *added])
        yield kind, head, tail, edited(head + listed + tail, changes), expected


def test_an_edit_changes_only_the_bytes_of_its_list():
    for kind, head, tail, after, expected in random_edits(1, 600):
        assert after.startswith(head + b"[")
        assert after.endswith(b"]" + tail)
        assert after.count(b"\r\n") in (0, after.count(b"\n"))
        assert sorted(loaded(kind, after.decode("utf-8-sig"))["keywords"]) == expected, after
        assert sorted(key.text for key in parse_note(after, READING).keys) == expected


ADDITIONS = [
    ("keywords", "+++\nx = 1\n§\n# more\n[extra]\ny = 2\n+++\n", "keywords = @\n"),
    ("keywords", "+++\n§+++\n", "keywords = @\n"),
    ("keywords", '{\n    "x": {"y": 1}§\n}\nText', ',\n    "keywords": @'),
    ("keywords", '{"x": 1§}\nText', ', "keywords": @'),
    ("keywords", "\n---\nx: 1\n§...\n", "keywords: [aa, bb]\n"),
    ("keywords", '---\n{"x": 1§}\n---\n', ", keywords: [aa, bb]"),
    ("taxonomies.tags", "+++\nx = 1\n§+++\n", "\n[taxonomies]\ntags = @\n"),
    ("taxonomies.tags", "+++\n[taxonomies] # why\n§  x = []\n[extra]\n+++\n", "  tags = @\n"),
    ("taxonomies.tags", "+++\n§taxonomies.x = []\n+++\n", "taxonomies.tags = @\n"),
    ("taxonomies.tags", "+++\ntaxonomies = {§ x = [] }\n+++\n", " tags = @,"),
    ("taxonomies.tags", "+++\n[taxonomies.x]\ny = 1\n§+++\n", "\n[taxonomies]\ntags = @\n"),
    ("taxonomies.tags", "---\ntaxonomies:\n§    x: 1\n---\n", "    tags: [aa, bb]\n"),
    ("taxonomies.tags", "---\nx: 1\n§---\n", "taxonomies:\n  tags: [aa, bb]\n"),
    ("taxonomies.tags", '{"taxonomies": {§}}\n', '"tags": @'),
    ("taxonomies.tags", '{"x": 1§}\n', ', "taxonomies": {"tags": @}'),
]


@pytest.mark.parametrize(("field", "page", "inserted"), ADDITIONS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_first_keys_are_inserted_into_the_block_that_is_there(field, page, inserted, newline):
    page = page.replace("\n", newline)
    inserted = inserted.replace("@", '["aa", "bb"]').replace("\n", newline)
    style = HouseStyle(field, form=FLOW_LIST)
    after = edited(page.replace("§", "").encode(), [(None, "aa"), (None, "bb")], style)
    assert after.decode() == page.replace("§", inserted)
    assert [(key.text, key.source) for key in parse_note(after, READING).keys] == [
        ("aa", field),
        ("bb", field),
    ]


@pytest.mark.parametrize(
    ("before", "syntax", "after"),
    [
        ("+++\nkeywords = [] # why\n+++\n", "YAML", '+++\nkeywords = ["aa"] # why\n+++\n'),
        ('{"x": 1, "keywords": null, "y": 2}', "YAML", '{"x": 1, "keywords": ["aa"], "y": 2}'),
        ("Text\n", "TOML", '+++\nkeywords = ["aa"]\n+++\n\nText\n'),
        ("Text\n", "JSON", '{\n  "keywords": ["aa"]\n}\n\nText\n'),
    ],
)
def test_an_empty_field_is_filled_and_a_new_block_is_like_its_neighbours(before, syntax, after):
    style = HouseStyle("keywords", form=FLOW_LIST, syntax=syntax)
    assert edited(before.encode(), [(None, "aa")], style).decode() == after


@pytest.mark.parametrize(
    "page",
    [b"+++\nx = 1\nText", b"+++\nx = \n+++\n", b"<!-- Licence -->\n---\ntitle: T\n---\n", b'{"x": 1,\n'],
)
def test_a_block_that_is_broken_or_too_low_never_gets_a_second(page):
    assert edited(page, [(None, "aa")]) == page


FIXES = [
    ('+++\nkeywords = ["aa", """bb""", " AA "]\n+++\n', '+++\nkeywords = ["aa", """bb"""]\n+++\n'),
    ('+++\nkeywords = "aa, bb, aa"\n+++\n', '+++\nkeywords = "aa, bb"\n+++\n'),
    ('{"keywords": ["aa", "\\u0061a", "bb"]}\n', '{"keywords": ["aa", "bb"]}\n'),
    (
        "---\ntags:\n  - #billing\n  - aa\n  - #b1 #b2\n---\n",
        '---\ntags:\n  - "#billing"\n  - aa\n  - "#b1"\n  - "#b2"\n---\n',
    ),
    ("---\ntags: #aa, #bb\n---\n", '---\ntags: ["#aa", "#bb"]\n---\n'),
    ("---\ntags: ruby docker testing # why\n---\n", "---\ntags: [ruby, docker, testing] # why\n---\n"),
    ("---\ntags: 'ruby 3.0'\n---\n", '---\ntags: [ruby, "3.0"]\n---\n'),
    ("---\nkeywords: aa | bb cc\n---\n", "---\nkeywords: aa, bb cc\n---\n"),
    ("---\nkeywords:\n- aa, bb, cc\n---\n", "---\nkeywords:\n- aa\n- bb\n- cc\n---\n"),
    ("+++\nkeywords = ['甲乙、丙丁']\n+++\n", "+++\nkeywords = ['甲乙', '丙丁']\n+++\n"),
]


@pytest.mark.parametrize(("before", "after"), FIXES)
def test_fix_mends_front_matter(cli, tmp_path, before, after):
    write(tmp_path, {**CONFIG, ".obsidian/app.json": "{}", "_posts/a.md": before})
    assert cli("--fix", *FIXABLE, cwd=tmp_path).code == 0
    assert (tmp_path / "_posts/a.md").read_text(encoding="utf-8") == after


@pytest.mark.parametrize(
    "fields",
    [
        "keywords: [8-bit mode, 4-bit mode, Python 2 port, Python 3 port, C++ client code, C# client code]",
        "tags:\n- #not yet decided",
        "keywords:\n- label: aa\n  permalink: /a\n- label: aa\n  permalink: /b",
    ],
)
def test_fix_leaves_what_it_cannot_be_sure_of(cli, tmp_path, fields):
    write(tmp_path, {**CONFIG, "a.md": f"---\n{fields}\n---\n"})
    assert cli("--fix", "--select", "K01,K02,K03", cwd=tmp_path).code == 1
    assert (tmp_path / "a.md").read_text() == f"---\n{fields}\n---\n"


def test_fix_leaves_a_separator_inside_a_tag_that_is_split_at_spaces(cli, tmp_path):
    page = "---\ntags: aa,bb|cc\n---\n"
    write(tmp_path, {".kbcheck.yaml": "keys-from: [tags]\nsplit-at-spaces: [tags]\n", "a.md": page})
    assert cli("--fix", *FIXABLE, cwd=tmp_path).code == 1
    assert (tmp_path / "a.md").read_text() == page


@pytest.mark.skipif(not shutil.which("hugo"), reason="hugo is not on PATH")
def test_hugo_builds_fixed_pages_with_their_titles_and_keywords(cli, tmp_path):
    pages, expected = {}, {}
    for number, (kind, _, _, after, keys) in enumerate(random_edits(2, 80)):
        if kind != "dots":  # Hugo knows only `---` as the end of YAML
            pages[f"edited{number}"], expected[f"edited{number}"] = after, keys
    for kind in ("toml", "json", "mdx"):
        head, _, tail = PAGES[kind]
        pages[f"fixed-{kind}"], expected[f"fixed-{kind}"] = (
            f'{head}["aa", "bb cc", "AA"]{tail}',
            ["aa", "bb cc"],
        )
    keyless = (
        '+++\ntitle = "Page"\n[params]\nx = 1\n+++\n',
        '{\n"title": "Page"\n}\n',
        "---\ntitle: Page\n---\n",
    )
    for number, page in enumerate(keyless):
        pages[f"first{number}"] = edited(page.encode(), [(None, key) for key in NEW_KEYS])
        expected[f"first{number}"] = sorted(NEW_KEYS)
    layout = '{{ dict "title" .Title "keywords" .Keywords | jsonify | safeHTML }}'
    site = {"hugo.toml": 'baseURL = "/"\n', "layouts/_default/single.html": layout, **CONFIG}
    write(tmp_path, {**site, **{f"content/{name}.md": page for name, page in pages.items()}})
    cli("--fix", "--select", "K01", cwd=tmp_path)
    subprocess.run(["hugo", "--quiet", "--cacheDir", tmp_path / "cache"], cwd=tmp_path, check=True)
    for name, keys in expected.items():
        built = json.loads((tmp_path / "public" / name / "index.html").read_text(encoding="utf-8"))
        assert (built["title"], sorted(built["keywords"] or [])) == ("Page", keys), name
