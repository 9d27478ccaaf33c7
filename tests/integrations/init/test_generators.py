"""Small sites, written as each generator's users write them, from `init --yes` to a commit."""

import pytest

from tests.findings import by_file


def page(body="", front_matter="title: A page"):
    return f"---\n{front_matter}\n---\n{body}\n"


POST = "_posts/2024-01-11-first.md"
# The files; a page that is linked to; links to it from NEW that work; and links that do not.
SITES = {
    "Jekyll": (
        {"_config.yml": "theme: minima\n", "about.md": page(f"{{% post_url {POST[7:-3]} %}}")},
        (POST, "_posts/2024-02-01-new.md"),
        ["{% post_url 2024-01-11-first %}", f"{{{{ site.baseurl }}}}{{% link {POST} %}}"],
        ["{% post_url 2024-01-12-first %}", "{% link _posts/gone.md %}"],
    ),
    "MkDocs": (
        {"mkdocs.yml": "site_name: X\n", "docs/index.md": page("[a](guide/dns/)")},
        ("docs/guide/dns.md", "docs/guide/new.md"),
        ["dns.md#ttl", "../dns/", "/guide/dns.html"],
        ["gone.md", "../gone/", "/guide/gone/"],
    ),
    "Docusaurus": (
        {
            "website/docusaurus.config.js": "presets: [['classic', {docs: {path: '../docs'}}]]",
            "docs/intro.md": page("[a](./guide/dns)"),
        },
        ("docs/01-guide/02-dns.mdx", "docs/01-guide/new.mdx"),
        ["./02-dns.mdx", "./dns", "/docs/guide/dns"],
        ["./gone.mdx", "./gone", "/docs/guide/gone"],
    ),
    "Starlight": (
        {"astro.config.mjs": "", "src/content/docs/index.mdx": page("[a](/guide/name-servers/)")},
        ("src/content/docs/Guide/Name Servers.mdx", "src/content/docs/es/new.mdx"),
        ["/guide/name-servers/", "/es/guide/name-servers/#ttl"],
        ["/guide/gone/"],
    ),
    "Hugo": (
        {"hugo.toml": "", "content/_index.md": page('{{< ref "dns" >}}')},
        ("content/guide/dns/index.md", "content/guide/new.md"),
        ["/guide/dns.md", "/guide/dns/", '{{< relref "dns" >}}', '{{< ref "/guide/dns" >}}'],
        ["/guide/gone.md", '{{< ref "gone" >}}', '{{< ref "gone.md" >}}'],
    ),
}
# The build makes these, or they belong to another site on the same host.
UNKNOWN = ["/tags/", "/api/v2/zones/", "/feed.xml", "../../../../issues/new"]


def linking(links):
    return page("\n".join(f"[x]({link})" for link in links))


@pytest.fixture
def start(repo, cli):
    def run(files):
        repo.write(files)
        done = cli("init", "--yes", "--no-hooks", cwd=repo.path)
        repo.commit()
        return done.out

    return run


@pytest.fixture
def staged(repo, cli):
    def findings():
        repo.stage()
        return cli("--staged", "--format", "json", cwd=repo.path).json["findings"]

    return findings


@pytest.mark.parametrize("name", SITES)
def test_links_are_checked_as_the_site_writes_them(repo, start, staged, name):
    files, (target, new), working, broken = SITES[name]
    assert f"a {name} site" in start({**files, target: page()})
    repo.write({new: linking([*broken, *working, *UNKNOWN])})
    assert [(one["code"], one["line"] - 4) for one in staged()] == [("K12", n) for n in range(len(broken))]


@pytest.mark.parametrize("name", SITES)
def test_a_move_is_caught_and_followed(repo, cli, start, staged, name):
    files, (target, new), working, _ = SITES[name]
    neighbour = target.replace("dns", "other").replace("Servers", "x").replace("first", "other")
    start({**files, target: page("Its text.\n" * 9), neighbour: page(), new: linking(working)})
    moved = target.replace("dns", "zones").replace("Servers", "Zones").replace("first", "zones")
    repo.git("mv", *(path.removesuffix("/index.md") for path in (target, moved)))
    assert by_file(staged()).count((new, "K12")) == len(working)
    assert cli("--fix").code == 0
    renamed = [link.replace("dns", "zones").replace("servers", "zones") for link in working]
    expected = linking(link.replace("first", "zones") for link in renamed)
    assert (repo.path / new).read_text() == expected


def test_pages_that_the_build_makes_or_that_name_their_url_are_not_missed(repo, start, staged):
    links = linking(["/guide/a/", "/guide/b/", "/guide/api/"])
    start({"hugo.toml": "", **{f"content/guide/{name}.md": links for name in "ab"}})
    assert "- content/guide/api\n" in (repo.path / ".kbcheck.yaml").read_text()
    repo.write(
        {
            ".gitignore": "content/guide/cli.md\n",
            "static/guide/demo/index.html": "",
            "content/guide/c.md": page(front_matter="slug: sea\naliases: [/guide/old/]"),
            "content/guide/d.md": linking(f"/guide/{name}/" for name in ("api", "cli", "demo", "sea", "old")),
        }
    )
    assert staged() == []


def test_links_by_url_are_left_alone_where_urls_do_not_follow_the_files(repo, start, staged):
    start({"hugo.toml": "", "content/blog/a.md": linking(["/blog/1/", "/blog/2/"])})
    repo.write({"content/blog/b.md": linking(["/blog/3/"])})
    assert staged() == []


@pytest.mark.parametrize(
    ("config", "folder", "is_split"),
    [("theme: minima\n", "_posts", True), ("source_dir: source\n", "source", False)],
    ids=["Jekyll", "Hexo"],
)
def test_tags_with_spaces_are_read_as_the_generator_reads_them(
    repo, cli, start, staged, config, folder, is_split
):
    start({"_config.yml": config, f"{folder}/a.md": page(front_matter="tags: vim tmux")})
    repo.write({f"{folder}/b.md": page(front_matter="tags: ruby docker")})
    assert staged() == []
    assert bool(cli("route", "docker", "--json").json["keyword_top"]) == is_split


def test_only_further_folders_with_pages_of_their_own_become_roots(repo, start):
    config = "plugins: [{path: 'community'}, {path: 'docs/api'}, {path: 'static'}, {path: '../out'}]"
    pages = dict.fromkeys(("docs/a.md", "docs/api/b.md", "community/c.md"), page())
    start({"docusaurus.config.js": config, "static/logo.svg": "", **pages})
    assert "roots: [docs, community]\n" in (repo.path / ".kbcheck.yaml").read_text()
