"""No fix changes what a site publishes."""

import pytest

from kbcheck.fix.safe import why_no_new_keys
from tests.fix.fleets import PROSE
from tests.support import write

ZOLA = {"config.toml": 'base_url = "/"\n'}
MKDOCS = {"mkdocs.yml": "site_name: Shop\n"}
TWO_LANGUAGES = {"hugo.toml": '[languages.fr]\ncontentDir = "content/fr"\n', "content/fr/b.md": ""}
TITLED = "---\ntitle: Coffee grinder\n---\n"
TAGGED = "---\ntitle: Coffee grinder\ntags: [tools]\n---\n"
INCLUDING = {**MKDOCS, "docs/b.md": '--8<-- "docs/a.md"\n'}
INCLUDING_SEVERAL = {**MKDOCS, "docs/b.md": "--8<--\nc.md\ndocs/a.md\n--8<--\n"}


def applied(cli, tmp_path, files, sources):
    write(tmp_path, {".kbcheck.yaml": f"keys-from: [{sources}]\n", **files})
    for flags in (["--fix"], ["--fix-suggest", "--apply"]):
        assert cli(*flags, cwd=tmp_path).code in (0, 1)
    return {name: (tmp_path / name).read_text() for name in files}


@pytest.mark.parametrize(
    ("site", "path", "top", "sources", "reason"),
    [
        (ZOLA, "content/a.md", '+++\ntitle = "Coffee grinder"\n+++\n', "taxonomies.tags", "`extra.keywords`"),
        (MKDOCS, "docs/a.md", TAGGED, "tags", "publishes `tags`"),
        ({"_config.yml": ""}, "_posts/a.md", TITLED, "categories", "publishes `categories`"),
        ({"hugo.toml": ""}, "content/a.md", TITLED, "aliases", "publishes `aliases`"),
        ({"hugo.toml": '[taxonomies]\nword = "keywords"\n'}, "content/a.md", TITLED, "keywords", "publishes"),
        (MKDOCS, "docs/a.md", "Title: Coffee grinder\n", "keywords", "no front matter"),
        ({"book.toml": ""}, "src/a.md", "# Coffee grinder\n", "keywords", "no front matter"),
        ({"docs/conf.py": "myst_parser"}, "docs/a.md", "# Coffee grinder\n", "keywords", "no front matter"),
        (TWO_LANGUAGES, "content/a.md", TAGGED, "tags", "publishes"),
        (INCLUDING, "docs/a.md", TITLED, "keywords", "includes"),
        (INCLUDING_SEVERAL, "docs/a.md", TITLED, "keywords", "includes"),
    ],
)
def test_a_page_with_no_place_for_keys_gets_none(cli, tmp_path, fleet_of, site, path, top, sources, reason):
    files = {**site, path: f"{top}\n{PROSE}\n"}
    assert applied(cli, tmp_path / "files", files, sources) == files
    fleet = fleet_of({})
    (note_id,) = (note_id for note_id in fleet.paths if note_id.endswith("/a.md"))
    assert reason in why_no_new_keys(fleet, note_id)


def test_new_keys_go_beside_the_tags(cli, tmp_path):
    after = applied(cli, tmp_path, {**MKDOCS, "docs/a.md": f"{TAGGED}\n{PROSE}\n"}, "tags, keywords")
    assert "\ntags: [tools]\nkeywords: [" in after["docs/a.md"]


def test_a_vault_publishes_nothing(cli, tmp_path):
    files = {".obsidian/app.json": "{}", "a.md": f"# Coffee grinder\n\n{PROSE}\n"}
    assert "\naliases:\n" in applied(cli, tmp_path, files, "aliases")["a.md"]


@pytest.mark.parametrize("tags", ["tags: #aa", "tags: aa | bb", "tags: [aa, AA]"])
def test_a_safe_fix_makes_no_new_tag_and_drops_none(cli, tmp_path, tags):
    files = {**MKDOCS, "docs/a.md": f"---\n{tags}\n---\n"}
    assert applied(cli, tmp_path, files, "tags") == files


def test_a_search_for_line_goes_below_the_metadata_of_mkdocs(cli, tmp_path):
    after = applied(cli, tmp_path, {**MKDOCS, "docs/a.md": f"Title: Grinder\n\n{PROSE}\n"}, "search-for")
    assert after["docs/a.md"].startswith("Title: Grinder\n\n**Search for:** ")


def test_tags_that_jekyll_splits_at_spaces_may_become_a_list(cli, tmp_path):
    files = {"_config.yml": "", "_posts/a.md": "---\ntags: ruby docker\n---\n"}
    write(tmp_path, {".kbcheck.yaml": "keys-from: [tags]\n", **files})
    cli("--fix", cwd=tmp_path)
    assert (tmp_path / "_posts/a.md").read_text() == "---\ntags: [ruby, docker]\n---\n"
