import re

import pytest
from ruamel.yaml import YAML

from tests.support import note


def page(front_matter="title: A page", body=""):
    return f"---\n{front_matter}\n---\n{body}\n"


def keyed(folder, count, keys=8):
    return {
        f"{folder}/p{n}.md": page("keywords: " + ", ".join(f"key{n}x{k}" for k in range(keys)))
        for n in range(count)
    }


@pytest.fixture
def config_for(repo, cli):
    def written(files, *arguments):
        repo.write(files)
        done = cli("init", "--no-hooks", *arguments, cwd=repo.path)
        assert done.code == 0, done.err
        return YAML(typ="safe").load(repo.path / ".kbcheck.yaml"), done.out

    return written


@pytest.mark.parametrize(
    ("kind", "marker", "text", "root"),
    [
        ("Hugo", "hugo.toml", "", "content"),
        (
            "Hugo",
            "site/config.yaml",
            "\ufeffbaseURL: /\r\ncontentDir: 'my pages'  # here\r\n",
            "site/my pages",
        ),
        ("Hugo", "hugo.json", '{"title": "x", "contentDir": "pages"}', "pages"),
        ("Hugo", "config/_default/params.toml", "", "content"),
        ("Zola", "config.toml", 'base_url = "/"\n', "content"),
        ("Docusaurus", "website/docusaurus.config.ts", "", "website/docs"),
        ("MkDocs", "mkdocs.yml", "x: !!python/name:a.b\n", "docs"),
        ("MkDocs", "mkdocs.yml", "docs_dir: manual/\n", "manual"),
        ("Jekyll", "docs/_config.yml", "", "docs"),
        ("Starlight", "astro.config.mjs", "", "src/content/docs"),
        ("Obsidian", "notes/.obsidian/app.json", "{}", "notes"),
    ],
)
def test_a_generator_is_known_by_its_files(config_for, kind, marker, text, root):
    files = {marker: text, f"{root}/projects/a.md": "# A\n", "tools/b.md": "", ".gitignore": ".obsidian\n"}
    config, said = config_for(files)
    assert (config["roots"], config["private"], config["extend-select"]) == ([root], [], ["K12"])
    assert all(part in said for part in (f" {kind} ", "1 note,", "skipped tools/ (1)"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"a/agent.txt": "", "a/dns.md": note("dns"), "a/b.md": page("tags: [x]"), "mkdocs.yml": ""},
            {"keys-from": ["search-for"]},
        ),
        ({"a/agent.txt": "", "a/b.md": page("stage: raw")}, {"keys-from": ["search-for"]}),
        ({"a.md": "# Nothing yet\n", "config.toml": ""}, {"keys-from": ["search-for"], "name": "repo"}),
        ({"README.md": "", "kb/a.md": note("dns")}, {"keys-from": ["search-for"], "roots": ["kb"]}),
    ],
    ids=["fleet", "fleet with no keys yet", "bare", "one folder"],
)
def test_notes_written_for_kb_keep_the_defaults(config_for, files, expected):
    assert config_for(files)[0] == {"version": 1, **expected}


@pytest.mark.parametrize(
    ("files", "sources"),
    [
        ({f"docs/{n}.md": page(f"keywords: a1\naliases: [/old/{n}/]") for n in "ab"}, ["keywords"]),
        ({"hugo.toml": "", "content/a.md": page("tags: [x1]\naliases: [old]")}, ["keywords", "tags"]),
        ({".obsidian/app.json": "", "a.md": page("aliases: [TCP/IP]")}, ["aliases", "tags"]),
        ({"a.md": "[[b]]", "b.md": page("aliases: [a/b]", "[[a]]")}, ["keywords", "aliases", "tags"]),
        ({"content/a.md": '+++\n[taxonomies]\ntags = ["x1"]\n+++\n'}, ["taxonomies.tags"]),
        ({"docs/a.mdx": page()}, ["keywords", "tags"]),
        ({f"docs/{n}.md": "# Plain\n" for n in range(10)}, ["search-for", "keywords", "tags"]),
    ],
)
def test_keys_come_from_where_the_pages_have_them(config_for, files, sources):
    assert config_for(files)[0]["keys-from"] == sources


def test_where_pages_have_keys_a_new_one_needs_about_as_many(repo, cli, config_for):
    keyless = {"docs/_index.md": page(), "docs/parts [old]/a.md": page(), "docs/parts [old]/b.md": page()}
    config, _ = config_for(keyed("docs", 20) | keyless)
    assert config["rules"] == {"W06": {"minimum": 4, "target": 8}}
    repo.write({"docs/new/_index.md": page(), "docs/parts [old]/c.md": page()})
    assert cli().code == 0
    repo.write({"docs/none.md": page(), "docs/thin.md": page("keywords: one1")})
    assert [found["code"] for found in cli("--format", "json").json["findings"]] == ["E02", "W06"]


@pytest.mark.parametrize(
    ("files", "ignored"),
    [
        (keyed("docs", 3), ["W06"]),
        (keyed("docs", 20, keys=2), ["W06"]),
        (keyed("docs", 20) | {f"docs/{n}.md": page() for n in "abc"}, ["E02", "W06"]),
    ],
    ids=["few pages", "few keys", "keyless pages"],
)
def test_what_is_normal_here_is_not_reported(config_for, files, ignored):
    assert config_for(files)[0]["ignore"] == ignored


def test_templates_and_built_pages_are_excluded(repo, config_for):
    files = {
        "_config.yml": "",
        "a.md": page(),
        "vendor/gem/x.md": "",
        "CHANGELOG.md": "",
        "templates/t.md": "",
    }
    assert config_for(files)[0]["exclude"] == ["/CHANGELOG.md", "/vendor"]
    vault = {".obsidian/templates.json": '{\n  "folder": "Meta/Forms"\n}', "Meta/Forms/day.md": "[[x]]"}
    config, _ = config_for({".kbcheck.yaml": None, "_config.yml": None, **vault})
    assert config["exclude"] == ["/Meta/Forms", "/templates"]


def test_only_a_folder_that_git_ignores_stays_private(repo, cli, config_for):
    files = {".obsidian/app.json": "", "projects/a.md": "", "profile/me.md": "", ".gitignore": "/profile/\n"}
    assert config_for(files, "--yes")[0]["private"] == ["profile"]
    assert "projects" not in (repo.path / ".gitignore").read_text()
    repo.commit()
    assert cli("--no-baseline").code == 0


def test_a_part_of_a_site_can_be_named(config_for):
    files = {"hugo.toml": "", "content/en/a.md": page(), "content/pt/a.md": page()}
    config, said = config_for(files, "content/en")
    assert (config["roots"], "Hugo" in said) == (["content/en"], True)


def test_the_advice_for_keyless_pages_leads_to_keys(repo, cli, config_for):
    body = "## Quokka feeding\n\nQuokka feeding starts at dawn. Quokka feeding needs fresh leaves.\n"
    _, said = config_for(
        {
            **keyed("docs", 3),
            **{f"docs/{n}.md": page() for n in "ab"},
            "docs/q.md": page("title: Quokkas", body),
        }
    )
    command = re.search("`kbcheck (.*?)`", said)[1]
    assert "quokka feeding" in cli(*command.split()).out.lower()


@pytest.mark.parametrize(("with_keys", "search"), [(0, "bm25"), (2, "bm25"), (3, None)])
def test_a_site_whose_pages_mostly_lack_keys_is_searched_by_text(config_for, with_keys, search):
    files = {"mkdocs.yml": "", **keyed("docs", with_keys), **{f"docs/{name}.md": page() for name in "abc"}}
    config, said = config_for(files)
    assert config.get("search") == search
    assert ("since most pages have no keys" in said) == ("--fix-suggest" not in said) == bool(search)


def test_naming_the_fields_with_keys_chooses_the_search_by_keys(config_for):
    assert "search" not in config_for({"mkdocs.yml": "", "docs/a.md": page()}, "--keys-from", "tags")[0]


def test_the_starter_gold_of_a_site_with_no_keys_is_found_by_text(cli, config_for):
    titles = ("Restoring backups", "Travel expenses", "Parental leave")
    config_for(
        {"mkdocs.yml": "", **{f"docs/{title}.md": page(f"title: {title}", "Ask.") for title in titles}},
        "--gold",
    )
    graded = cli("eval", "--format", "json").json
    assert (graded["method"], len(graded["questions"]), graded["file"]["fused"]) == ("bm25", 3, 3)
