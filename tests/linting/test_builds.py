"""kbcheck beside real builds of Hugo, and of MkDocs with Material."""

import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from importlib.util import find_spec

import pytest

from tests.fix.fleets import LEDGER, PROSE, TOKENS

needs_hugo = pytest.mark.skipif(not shutil.which("hugo"), reason="hugo is not on PATH")
needs_mkdocs = pytest.mark.skipif(not find_spec("material"), reason="mkdocs-material is not installed")

LAYOUT = "<h1>{{ .Title }}</h1>{{ .Content }}{{ range .Params.tags }}<b>{{ . }}</b>{{ end }}"
HUGO = {
    "hugo.toml": 'baseURL = "/"\n',
    **{f"layouts/_default/{kind}.html": LAYOUT for kind in ("single", "list")},
}
MKDOCS = """site_name: Shop
theme: {name: material, font: false}
markdown_extensions: [pymdownx.snippets]
plugins:
  - tags: {tags_allowed: [tools]}
"""


def page(body="", fields="title: A page"):
    return f"---\n{fields}\n---\n\n{body}\n"


def build(repo, generator):
    """Return the finished process, and leave the pages in a folder beside the repository."""
    out = repo.path.parent / "built"
    shutil.rmtree(out, ignore_errors=True)
    commands = {
        "hugo": ["hugo", "--noBuildLock", "--cacheDir", repo.path.parent / "cache", "--destination", out],
        "mkdocs": [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", out],
    }
    return subprocess.run(
        commands[generator], cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


class VisibleText(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.words = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_data(self, data):
        if not self.cdata_elem:  # a script or a style
            self.words += data.split()


def visible_text(repo, generator):
    done = build(repo, generator)
    assert done.returncode == 0, done.stdout
    out = repo.path.parent / "built"
    return {path.relative_to(out): VisibleText(path).words for path in out.rglob("*.html")}


def reported(repo, cli):
    """Return the files with a K12 finding, by the config that `init` writes."""
    cli("init", "--yes", "--no-hooks", "--no-baseline", cwd=repo.path)
    return {item["path"] for item in cli("--select", "K12", "--format", "json").json["findings"]}


PAGES = {
    "grinder.md": page(PROSE, "title: Coffee grinder\ntags: [tools]"),
    "tokens.md": page(TOKENS, "title: Access tokens\nkeywords: [token, Token, scope]"),
    "hashes.md": page("Short.", "title: Hashes\nkeywords: salt | pepper\ntags: [tools]"),
    "ledger.md": f"Title: Streams\n\n{LEDGER}\n",
    "fragment.md": f"## Ledger\n\n{LEDGER.replace('edger', 'ogbook')}\n",
}


@pytest.mark.parametrize(
    ("generator", "folder", "site"),
    [
        pytest.param("hugo", "content", HUGO, marks=needs_hugo),
        pytest.param(
            "mkdocs",
            "docs",
            {"mkdocs.yml": MKDOCS, "docs/index.md": '--8<-- "docs/fragment.md"\n'},
            marks=needs_mkdocs,
        ),
    ],
)
def test_a_site_builds_and_reads_the_same_after_init_and_every_fix(repo, cli, generator, folder, site):
    repo.commit({**site, **{f"{folder}/{name}": text for name, text in PAGES.items()}})
    before = visible_text(repo, generator)
    assert cli("init", "--yes", "--no-hooks", "--no-baseline", cwd=repo.path).code == 0
    assert cli("--fix", "--extend-select", "K01,K03").code in (0, 1)
    assert cli("--fix-suggest", "--apply", "--extend-select", "E02,W06").code in (0, 1)
    edited = {path.rpartition("/")[2] for path in repo.git("diff", "--name-only").split()}
    assert edited == {"grinder.md", "tokens.md", "hashes.md"}
    assert visible_text(repo, generator) == before


HUGO_PAGES = """
    top.md net/dns.md net/twin.md web/twin.md web/Caps.md web/deep/leaf/index.md web/deep/leaf/part.md
    web/zone/_index.md web/zone/x.md web/plain/y.md net/near.md web/sub/near.md net/long.markdown
"""
HUGO_PATHS = """
    dns.md dns DNS.md ./dns.md ../net/dns.md net/dns.md /net/dns.md /net/dns /net/dns/ /dns.md
    net/twin near.md top.md ./top.md ../top.md ../../../top.md caps.md leaf leaf/index.md deep/leaf part.md
    /web/deep/leaf.md /web/deep/leaf/_index.md /web/deep/leaf/part.md zone zone/x.md ../zone
    _index.md /web web /web/plain plain long.md dns.html dns/index.md content/net/dns.md gone gone.md draft.md
    /tags/tools /web/zone/index.md dns.md#ttl twin.md
"""
HUGO_TAGS = [
    "{{< ref NAME.md >}}",
    "{{<relref NAME>}}",
    '{{% ref "NAME.md" %}}',
    '{{< ref path="NAME.md" >}}',
    '{{< relref outputFormat="html" path="/net/NAME" >}}',
    "{{< ref `NAME.md` >}}",
    '{{< ref\n  "NAME.md" >}}',
    '```\n{{< ref "NAME.md" >}}\n```',
    '<!-- {{< ref "NAME.md" >}} -->',
    '{{</* ref "NAME.md" */>}}',
]


@needs_hugo
@pytest.mark.parametrize(
    ("setting", "paths"),
    [("", HUGO_PATHS), ("markup.goldmark.renderer.unsafe = true", "")],
    ids=["default", "with raw HTML"],
)
def test_k12_reports_the_refs_that_hugo_refuses(repo, cli, setting, paths):
    links = [f'[a]({{{{< ref "{path}" >}}}})' for path in paths.split()]
    links += [tag.replace("NAME", name) for tag in HUGO_TAGS for name in ("dns", "gone")]
    sources = ("net/n{}.md", "web/n{}/index.md", "web/s{}/_index.md", "n{}.md")
    files = {f"content/{source.format(n)}": page(link) for n, link in enumerate(links) for source in sources}
    targets = {f"content/{path}": page(fields="tags: [tools]") for path in HUGO_PAGES.split()}
    targets["content/net/draft.md"] = page(fields="draft: true")
    repo.commit({**HUGO, "hugo.toml": HUGO["hugo.toml"] + setting, **files, **targets})
    refused = set(re.findall(r"REF_NOT_FOUND.*?(content/[\w/]+\.md):\d", build(repo, "hugo").stdout))
    assert len(files) / 4 < len(refused) < len(files) * 3 / 4
    assert {(path, files[path]) for path in reported(repo, cli) ^ refused} == set()


@needs_hugo
@pytest.mark.parametrize("new", ["net/names.md", "web/deep/name servers/index.md", "web/twin/_index.md"])
def test_hugo_builds_after_a_rename_is_followed(repo, cli, new):
    paths = ("dns", "./dns.md", "../net/dns.md#ttl", "/net/dns/", "net/dns.md")
    links = [
        *(f'{{{{< ref "{path}" >}}}}' for path in paths),
        *(tag.replace("NAME", "dns") for tag in HUGO_TAGS[:-3]),
    ]
    files = {
        "net/a.md": page("\n\n".join(links)),
        "net/dns.md": page(PROSE),
        "web/dns.md": page(),
        "net/twin.md": page(),
    }
    repo.commit({**HUGO, **{f"content/{path}": text for path, text in files.items()}})
    assert reported(repo, cli) == set()
    repo.commit()
    repo.stage({"content/net/dns.md": None, f"content/{new}": page(PROSE)})
    assert cli("--staged").code == 1
    assert cli("--fix").code == 0
    url = "/" + re.sub(r"(/_?index)?\.md", "/", new).replace(" ", "-")
    (shown,) = (words for path, words in visible_text(repo, "hugo").items() if path.parent.name == "a")
    assert [word.removesuffix("#ttl") for word in shown[2:]] == [url] * len(links)


MKDOCS_LINKS = """
    tls.md TLS.md ./tls.md ../net/tls.md ../NET/tls.md net/tls.md index.md ../index.md top.md ../top.md
    tls.html ../../README.md two%20words.md <two_words.md> sub/index.md sub.md far.md gone.md tls.markdown
    tls.md#a ../../docs/top.md https://example.org/gone.md
"""


@needs_mkdocs
def test_k12_reports_the_links_that_mkdocs_refuses(repo, cli):
    links = [link.replace("_", " ") for link in MKDOCS_LINKS.split()]
    files = {f"docs/net/n{number}.md": f"[a]({link})\n" for number, link in enumerate(links)}
    files["docs/net/defined.md"] = "[a]\n\n[a]: TLS.md\n"
    files["docs/net/code.md"] = '`[a](gone.md)` `{{< ref "gone.md" >}}`\n'
    targets = ("index.md", "top.md", "net/tls.md", "net/two words.md", "net/sub/index.md", "web/far.md")
    repo.commit(
        {"mkdocs.yml": MKDOCS, "README.md": "", **files, **{f"docs/{path}": "Text.\n" for path in targets}}
    )
    refused = {
        f"docs/{path}" for path in re.findall(r"WARNING +- +Doc file '(.*?)'", build(repo, "mkdocs").stdout)
    }
    assert len(files) / 4 < len(refused) < len(files) * 3 / 4
    assert {files[path] for path in reported(repo, cli) ^ refused} == set()
