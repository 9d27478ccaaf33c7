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
        ("---\nrelated: [\"[[a, b]]\", '[[c|C]]']\nup: [[it's]]\n---\n[[e]]", ["a, b", "c", "it's", "e"]),
        ("---\nsee: [[A]], [[B#part]]\nalso:\n  - [[C]]\n---", ["A", "B", "C"]),
        ("the [[toc]] note", ["toc"]),
        ('+++\nsee = ["[[a]]"] # [[x]]\n+++', ["a"]),
        ('{\n  "see": "[[a]]"\n}', ["a"]),
        ('<Tabs id="a">\n  <Tab>\n\n    [[a]]\n\n  </Tab>\n</Tabs>', ["a"]),
        ("!!! note\n\n    [[a]]", ["a"]),
        ("import the [[a]] from somewhere\n\nexport a [[b]]", ["a", "b"]),
        ("if a <b then [[a]] > c, {% or [[b]]\n\n%} {/* [[c]]", ["a", "b", "c"]),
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
        '---\n# see: "[[x]]"\ngrid: [[a, b]] # [[x]]\ntitle: On [[x]]\n---',
        '+++\n[[extra.items]]\ngrid = [[1], [2]]\nrow = [["x"]]\n+++',
        '{"grid": [[1]]}\n',
        "{/* [[x]]\n\n[[x]] */} {# [[x]] #} {% comment %} [[x]] {% endcomment %}",
        "import a from './[[x]].js'\n\nexport const b = {\n  c: [[x]],\n\n  d: [[x]],\n}",
        '<Chart\n  data={[[x]]}\n  route="/[[x]]" {...{a: [[x]]}} /> {rows.map(([[x]]) => x)}',
        '{{< box title="[[x]]" >}} {% mermaid() %}\nA[[x]]\n{% end %}',
        "{% highlight toml %}\n[[x]]\n{% endhighlight %}",
        "!!! note\n\n    text\n\n        [[x]]",
        "[[toc]]\n\n> [[TOC]] ",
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


def paths(text):
    return [link.path for link in parse_text(text, ParseOptions()).file_links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[see](../gone.md) [b](b.MDX#part 'Title') [c]( c.markdown?raw )",
            ["../gone.md", "b.MDX", "c.markdown"],
        ),
        (
            "[a](<my note.md#x>) [b](my%20caf%C3%A9.md) [c](a\\_(1).md)",
            ["my note.md", "my café.md", "a_(1).md"],
        ),
        ("[`code` and\n[more]](a.md) [![logo](logo.png)](b.md) [[1]](c.md)", ["a.md", "b.md", "c.md"]),
        (
            "[a][One] [two][] [3]\n\n[one]: a.md\n[two]:\n  <b c.md> 'T'\n> [3]: c.md",
            ["a.md", "b c.md", "c.md"],
        ),
        ("[a](/docs/a.md) [b](@/blog/b.md)", ["/docs/a.md", "@/blog/b.md"]),
        ("[a](https://example.com/a.md) [b](//example.com/b.md) [c](#c.md) [d](d.png) [e](../) [f](/)", []),
        ("[a](../a/) [b](/guide/b.html#c) [c](c) [d](d.tar.gz) [e](mailto:e)", ["../a", "/guide/b", "c"]),
        ("`[a](a.md)` <!-- [b](b.md) --> %% [c](c.md) %% \\[d](d.md)\n```\n[e](e.md)\n```", []),
        ('[a]({{< ref "a.md" >}}) [b]({{site.url}}/b.md) [c]({% link c.md %}) d](d.md)', ["a.md", "c.md"]),
        ('{%- post_url 2024-01-02-a -%} {{% relref "/b/#c" %}}', ["2024-01-02-a", "/b"]),
        ('`{% link a.md %}` {% raw %}{% link b.md %}{% endraw %} {{</* ref "c.md" */>}}', []),
        ("[^1] [x]\n\n[^1]: a.md\n[unused]: b.md\n[x]: c.md is prose", []),
    ],
)
def test_links_to_files(text, expected):
    assert paths(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[//]: # ([[a]])\n[comment]: <> ([[b]])\n[[c]]", ["c"]),
        ("$x = [[a]]$, but $5 for [[b]] and $6 for [[c]]", ["b", "c"]),
        ("rows[[1]] and [[1, 2]], but [[2024-01-05]] and [[1984]]", ["2024-01-05", "1984"]),
        ("<kbd>[[a]]</kbd> {% raw %}[[b]]{% endraw %} [[c]]", ["c"]),
    ],
)
def test_brackets_in_other_syntax_are_no_links(text, expected):
    assert [link.target for link in parse_text(text, ParseOptions()).links] == expected


def test_a_file_links_span_is_its_path():
    assert parse_text("\né [a](<b%20c.md#d>)", ParseOptions()).file_links == (("b c.md", 2, 8, 16, "link"),)


def test_aliases_are_read_even_where_they_are_no_keys():
    note = parse_text("---\naliases: [Quokka, 'Paris, Texas']\n---", ParseOptions())
    assert (note.aliases, note.keys) == (("Quokka", "Paris, Texas"), ())


def test_real_trees(docker_docs, obsidian_docs):
    def count(root):
        return sum(len(parse_note(path.read_bytes(), ParseOptions()).links) for path in root.rglob("*.md"))

    assert (count(docker_docs), count(obsidian_docs)) == (0, 1136)
