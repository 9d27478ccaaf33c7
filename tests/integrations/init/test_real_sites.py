"""After `init --yes` on a public tree, a page like its neighbours commits and a faulty one does not."""

import re

import pytest

from tests.support import Repo

KEYS = '"quokka feeding", "wombat burrows", "numbat"'
YAML = "---\ntitle: Zoo animals\n{}---\n\nHow the animals are kept.\n"
TOML = '+++\ntitle = "Zoo animals"\n\n[taxonomies]\n{}+++\n\nHow the animals are kept.\n'
# The generator's least config; the new page's path and text; its line of keys; and links to nothing.
TREES = {
    "tabi-site": (
        {"config.toml": 'base_url = "/"\n'},
        ("content/projects/zoo/index.md", TOML, "tags = [{}]\n", "[x](@/blog/gone/index.md)"),
    ),
    "tauri-docs": (
        {"astro.config.mjs": "import starlight from '@astrojs/starlight';\n"},
        ("src/content/docs/start/zoo.mdx", YAML, "keywords: [{}]\n", "[x](./gone.mdx) [y](/start/gone/)"),
    ),
    "foam-docs": ({"_config.yml": "title: Foam\n"}, ("user/zoo.md", YAML, "tags: [{}]\n", "[[gone]]")),
    "obsidian-tasks-docs": (
        {".obsidian/app.json": "{}"},
        ("How To/Zoo animals.md", YAML, "aliases: [{}]\n", "[[Gone]]"),
    ),
    "docker-docs": (
        {"hugo.yaml": "baseURL: /\n"},
        ("content/manuals/zoo.md", YAML, "keywords: [{}]\n", "[x](../gone.md) [y](/manuals/gone.md)"),
    ),
}


@pytest.mark.parametrize("name", TREES)
def test_a_public_tree_alone_and_with_its_generator(data_set, cli, name):
    config, (path, text, key_line, broken_links) = TREES[name]
    site = Repo(data_set(name))
    site.git("init", "-q")
    pages = sum(file.suffix in (".md", ".mdx") for file in site.path.rglob("*"))

    def commits(page):
        site.stage({path: page})
        return cli("hook")

    # One repository serves both, so that its pages are hashed, cached and baselined once.
    for files in ({}, config):
        for written in (path, ".kbcheck.yaml"):
            (site.path / written).unlink(missing_ok=True)
        site.write(files)
        done = cli("init", "--yes", "--no-hooks", cwd=site.path)
        assert done.code == 0
        assert re.search(rf"^found .*: {pages:,} notes", done.out, re.MULTILINE), done.out
        site.commit()
        assert sum(file.endswith((".md", ".mdx")) for file in site.git("ls-files", "-z").split("\0")) == pages
        for page in (text.format(""), text.format(key_line.format(KEYS))):
            accepted = commits(page)
            assert accepted.code == 0, accepted.out
        dead = commits(text.format(key_line.format(f'{KEYS}, "how to"')))
        reads_keys = "search: bm25" not in (site.path / ".kbcheck.yaml").read_text(encoding="utf-8")
        assert (dead.code, "W07" in dead.out) == (int(reads_keys), reads_keys)
        broken = commits(f"{text.format('')}\nSee {broken_links}.\n")
        missed = re.findall("matches no note|leads to no", broken.out)
        assert (broken.code, len(missed)) == (1, len(broken_links.split())), broken.out
