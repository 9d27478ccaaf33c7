"""Links, private folders and unread files, as sites and vaults have them."""

import pytest

from tests.findings import by_file, places
from tests.support import note

CONFIG = {".kbcheck.yaml": "keys-from: [tags]\nignore: [E02, W06]\nextend-select: [K12]\n"}
PAGE = "---\ntags: [dns]\n---\n"


@pytest.fixture
def site(repo, cli):
    def run(files, *arguments):
        repo.write(CONFIG | files)
        return cli("--format", "json", *arguments, cwd=repo.path).json["findings"]

    return run


def linking(*paths):
    return "".join(f"[see]({path})\n" for path in paths)


def marked(findings, text):
    return [text.split("\n")[line - 1][start - 1 : end - 1] for _, line, start, end in places(findings)]


def test_only_the_links_that_no_reading_explains_are_reported(site):
    quiet = ("b.md#top", "./B.md", "../top.mdx", "top.mdx", "guide/b.md", "two%20words.md")
    quiet += ("../../../../blob/main/a.md",)
    quiet += ("../b/", "gone", "gone.png", "/gone.md", "https://example.org/gone.md", "../made/api.md")
    broken = ("../gone.md", "./top.mdx", "far.md", "b.mdx", "../../../out.md")
    text = linking(*quiet, *broken)
    others = ("docs/guide/b.md", "docs/top.mdx", "docs/guide/two words.md", "docs/other/far.md")
    files = {"docs/guide/a.md": text, ".gitignore": "made/\n", **dict.fromkeys(others, PAGE)}
    found = site(files | {".kbcheck.yaml": CONFIG[".kbcheck.yaml"] + "roots: [docs]\n"})
    assert marked(found, text) == list(broken)
    assert "is `../other/far.md`" in found[2]["advice"]


@pytest.mark.parametrize(
    ("files", "link"),
    [
        (["content/_index.md", "content/dns/index.md"], "../dns.md"),
        (["content/_index.md", "content/dns/_index.md"], "../dns/index.md"),
        (["content/_index.md", "content/far/dns.md"], "dns.md"),
        (["content/blog/dns.md"], "@/blog/dns.md"),
        ([".obsidian/app.json", "content/far/dns.md"], "dns.md"),
    ],
)
def test_a_generators_conventions_are_followed(site, files, link):
    text = linking(link, link.replace("dns", "gone"))
    assert marked(site({"content/guide/a.md": text, **dict.fromkeys(files, PAGE)}), text) == [
        text.split()[1][6:-1]
    ]


def test_many_broken_links_and_odd_paths(site):
    broken = [f"gone{n}.md" for n in range(12)] + ["x" * 300 + "/b.md", ":b.md", "a.md/b.md", "*.md"]
    text = linking(*broken, "made/a.md", "a%00/b.md", "%5Cetc%5Cb.md")
    assert marked(site({"a.md": text, ".gitignore": "made/\n"}), text) == broken


def test_pages_that_the_build_supplies_are_not_missed(site):
    files = {
        "hugo.yaml": "module:\n  mounts:\n    - {source: docs/cli.md, target: content/cli.md}\n",
        "content/a.md": linking("cli.md"),
        "docs/dns.md": PAGE,
        "i18n/pt/docusaurus-plugin-content-docs/current/a.md": linking("./dns.md"),
    }
    assert site(files) == []


@pytest.mark.parametrize(("target", "link"), [("docs/b.mdx", "b.mdx"), ("docs/b/_index.md", "b.md")])
def test_a_commit_that_takes_the_target_away_is_caught(site, repo, target, link):
    assert site({"docs/a.md": linking(link), "docs/_index.md": PAGE, target: PAGE}) == []
    repo.commit()
    (repo.path / target).rename(repo.path / "docs/c.md")
    repo.stage()
    assert by_file(site({}, "--staged")) == [("docs/a.md", "K12")]


def test_wikilinks_in_front_matter_by_alias_and_to_mdx(site):
    files = {
        "a.md": '---\nrelated: ["[[gone]]"]\n---\n[[Quokka]] [[page]] [[sub/page.mdx]]\n',
        "app.md": "---\naliases: [quokka]\n---\n",
        "sub/page.mdx": PAGE,
    }
    found = site(files)
    assert places(found) == [("E01", 2, 12, 20), ("E01", 4, 1, 11)]
    assert "app.md" in found[1]["message"]
    assert "[[app|Quokka]]" in found[1]["advice"]


def test_a_foam_definition_says_where_a_wikilink_leads(site):
    text = "[[naming]] [[gone]]\n\n[naming]: sub/dns.md 'DNS'\n[gone]: sub/gone.md\n"
    assert marked(site({"a.md": text, "sub/dns.md": PAGE}, "--select", "E01"), text) == ["[[gone]]"]


def test_a_site_is_never_told_to_untrack_its_pages(repo, cli):
    repo.write(CONFIG | {"a.md": PAGE, "projects/b.md": PAGE})
    repo.commit()
    done = cli(cwd=repo.path)
    assert (done.code, "git rm" in done.out, "`private: []`" in done.err) == (0, False, True)


def test_files_that_kb_never_reads(lint):
    files = {
        "shop/a.mdx": note("dns"),
        "shop/plain.markdown": "# No keys\n",
        "shop/b.md": note("dns", pad=12),
        **dict.fromkeys(("kb-aliases.txt", "shop/kb-aliases.txt", "shop/x/kb-aliases.txt"), "nomes = dns\n"),
    }
    unread = ["kb-aliases.txt", "shop/a.mdx", "shop/x/kb-aliases.txt"]
    assert by_file(lint(files)) == [(path, "K13") for path in unread]


def test_a_staged_file_that_kb_never_reads(lint, context):
    context.commit()
    context.write({"shop/a.mdx": note("dns"), "kb-aliases.txt": "nomes = dns\n"})
    context.stage()
    assert by_file(lint({}, "--staged")) == [("kb-aliases.txt", "K13"), ("shop/a.mdx", "K13")]


def test_every_log_and_declared_folder_must_be_ignored(lint):
    files = {
        "shop/agent.txt": "private = diary, secrets\n",
        "shop/.gitignore": "/diary/\n",
        "kb-rounds.txt": "a question\n",
        "shop/kb-misroutes.txt": "a question\n",
    }
    assert by_file(lint(files)) == [
        (path, "W08") for path in ("kb-rounds.txt", "shop/kb-misroutes.txt", "shop/secrets")
    ]
    assert lint({".gitignore": "kb-*.txt\nsecrets/\n"}) == []


def test_a_row_whose_loss_was_accepted_is_not_reported(lint):
    gold = {"gold.tsv": "Who owns DNS\tshop/gone.md\nwho owns mail\tshop/gone.md\n"}
    record = f"version: 1\nreason: gone\ncontrol: {'a' * 40}\nregressions:\n"
    record += "  - {kind: lost, question: who owns DNS, fleet: shop}\n"
    assert [item["line"] for item in lint(gold | {".kbcheck-accepted/a.yaml": record})] == [2]


def test_the_concise_form_gives_the_command_that_converts_a_file(repo, cli):
    repo.write(CONFIG)
    (repo.path / "a.md").write_bytes(PAGE.encode("utf-16"))
    assert "`kbcheck --fix --encoding utf-16" in cli("--format", "concise", cwd=repo.path).out


@pytest.mark.parametrize(
    ("fields", "mark", "cause"),
    [
        ("tags: [C# basics, issue #12]", "#12", "starts a comment"),
        ("tags: [#a1, #b2]", "#a1", "starts a comment"),
        ("tags:\n-dns\n-ttl", "-", "a space after its `-`"),
        ("tags:[dns]", ":", "a space after its `:`"),
    ],
)
def test_a_usual_slip_in_yaml_is_named_and_marked(site, fields, mark, cause):
    text = f"---\n{fields}\n---\n"
    found = site({"a.md": text})
    assert marked(found, text) == [mark]
    assert cause in found[0]["message"]
