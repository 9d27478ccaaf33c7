import os
import posixpath
import random
import re

import pytest

from tests.support import Repo, note

CONFIG = "ignore: [W06, E02]\nname: kb\n"


def text_of(repo, name):
    return (repo.path / name).read_bytes().decode()


def prose(name):
    return "".join(f"Sentence {n} is about {name} alone.\n" for n in range(12))


def move(repo, old, new, how="git mv"):
    (repo.path / new).parent.mkdir(parents=True, exist_ok=True)
    os.rename(repo.path / old, repo.path / new)
    if how == "mv and edit":
        repo.write({new: text_of(repo, new) + "One more line.\n"})
    if how in ("git mv", "committed"):
        repo.stage()
    if how == "committed":
        repo.commit()
        repo.commit({"later.txt": new})


@pytest.mark.parametrize("how", ["git mv", "mv", "mv and edit", "committed"])
def test_a_move_is_one_step(cafe, cli, how):
    old, new = "kitchen/knowledge/allergens.md", "kitchen/knowledge/food/allergens-list.md"
    cafe.commit(
        {"kitchen/README.md": "See [[allergens|the list]] and [this](knowledge/allergens.md#nuts).\n"}
    )
    gold = text_of(cafe, "gold.tsv")
    move(cafe, old, new, how)
    index = (cafe.path / ".git/index").read_bytes()
    done = cli("--fix", cwd=cafe.path)
    assert done.code == 0, done.out
    assert f"fixed gold.tsv: K08 `{old}` is now `{new}`" in done.out
    assert text_of(cafe, "gold.tsv") == gold.replace(old, new)
    assert text_of(cafe, "kitchen/README.md") == (
        "See [[allergens-list|the list]] and [this](knowledge/food/allergens-list.md#nuts).\n"
    )
    assert (cafe.path / ".git/index").read_bytes() == index
    assert cli("--diff").out == ""
    assert how == "committed" or cli("gate").code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("![[dns#TTL]] [[ DNS.md ]] [[dns^a]]", "![[names (é)#TTL]] [[ names (é).md ]] [[names (é)^a]]"),
        ("| [[net/dns\\|x]] | [[../net/dns]] |", "| [[web/names (é)\\|x]] | [[../web/names (é)]] |"),
        ('---\nsee: ["[[dns]]"]\n---\n', '---\nsee: ["[[names (é)]]"]\n---\n'),
        ('[a](../net/dns.md "T")\r\n', '[a](../web/names%20%28é%29.md "T")\r\n'),
        ("\ufeff[a]\n\n[a]: <../net/dns.md#x>", "\ufeff[a]\n\n[a]: <../web/names (é).md#x>"),
        ("[a](/net/dns.md) [b](@/net/dns.md)", "[a](/web/names%20%28é%29.md) [b](@/web/names%20%28é%29.md)"),
        ("[[dns#A]]\n\n[dns#A]: <../net/dns.md>", "[[names (é)#A]]\n\n[names (é)#A]: <../web/names (é).md>"),
        ("`[[dns]]` [[gone]] [a](../gone.md) [b](https://x.test/net/dns.md) net/dns.md", None),
    ],
)
def test_a_link_keeps_its_style(repo, cli, before, after):
    repo.commit({".kbcheck.yaml": CONFIG, "net/dns.md": prose("dns"), "a/from.md": before})
    move(repo, "net/dns.md", "web/names (é).md")
    cli("--fix", cwd=repo.path)
    assert text_of(repo, "a/from.md") == (after or before)


@pytest.mark.parametrize("how", ["git mv", "mv"])
def test_the_links_inside_a_moved_note_lead_where_they_did(repo, cli, how):
    links = "[a](./mail.md) [b](../index.md) ![c](img/c.png) [[./mail]] [d](dns.md#top) [e](../gone.md)\n"
    files = {"index.md": "top", "net/index.md": "net", "net/mail.md": "mail", "net/img/c.png": "png"}
    repo.commit({".kbcheck.yaml": CONFIG, "net/dns.md": prose("dns") + links, **files})
    move(repo, "net/dns.md", "net/deep/names.md", how)
    for _ in range(2):
        cli("--fix", cwd=repo.path)
        assert text_of(repo, "net/deep/names.md").endswith(
            "[a](../mail.md) [b](../../index.md) ![c](../img/c.png) [[../mail]] "
            "[d](names.md#top) [e](../gone.md)\n"
        )


def test_a_name_that_another_note_has_is_linked_by_its_path(repo, cli):
    repo.commit(
        {".kbcheck.yaml": CONFIG, "a/dns.md": prose("dns"), "b/names.md": "x", "c/from.md": "[[dns]]"}
    )
    move(repo, "a/dns.md", "a/names.md")
    assert cli("--fix", cwd=repo.path).code == 0
    assert text_of(repo, "c/from.md") == "[[a/names]]"


def test_a_renamed_base_takes_its_rows_along(cafe, cli):
    gold = text_of(cafe, "gold.tsv")
    cafe.git("mv", "office", "desk")
    assert cli("--fix", cwd=cafe.path).code == 0
    assert text_of(cafe, "gold.tsv") == gold.replace("office/", "desk/")


def test_a_spreadsheets_gold_keeps_its_format_or_is_left_alone(repo, cli):
    table = 'Answer;Question\r\n"mail.md | dns.md";é dns\r\nkb/dns.md;q two\r\n'
    files = {"dns.md": prose("dns"), "mail.md": prose("mail"), "gold.tsv": table.encode("utf-16")}
    repo.commit({".kbcheck.yaml": CONFIG, **files})
    move(repo, "dns.md", "a;b.md")
    assert "update this file by hand" in cli("--fix", cwd=repo.path).err
    move(repo, "a;b.md", "x/names.md", "mv")
    assert cli("--fix").code == 0
    assert (repo.path / "gold.tsv").read_bytes() == table.replace("dns.md", "x/names.md").encode("utf-16")


def test_a_deleted_note_is_not_taken_for_an_unlike_new_one(repo, cli):
    repo.commit({".kbcheck.yaml": CONFIG, "dns.md": prose("dns"), "from.md": "[[dns]]"})
    repo.write({"dns.md": None, "other.md": "Something else entirely.\n"})
    assert cli("--fix", cwd=repo.path).code == 1
    assert text_of(repo, "from.md") == "[[dns]]"


@pytest.mark.parametrize(
    ("arguments", "changed"),
    [
        (["names.md"], {"a.md", "b.md", "gold.tsv"}),
        (["a.md"], {"a.md"}),
        (["gold.tsv"], {"gold.tsv"}),
        (["--select", "K08"], {"gold.tsv"}),
        (["--ignore", "K12"], {"a.md", "gold.tsv"}),
        (["--diff"], set()),
    ],
)
def test_paths_and_rules_narrow_the_fix(repo, cli, arguments, changed):
    files = {"a.md": "[[dns]]", "b.md": "[x](dns.md)", "vendor/c.md": "[[dns]]", "gold.tsv": "q\tdns.md\n"}
    repo.commit({".kbcheck.yaml": f"{CONFIG}exclude: [vendor]", "dns.md": prose("dns"), **files})
    move(repo, "dns.md", "names.md")
    cli("--fix", *arguments, cwd=repo.path)
    assert set(repo.git("diff", "--name-only").split()) == changed


def test_as_a_hook_it_keeps_line_ends_and_unstaged_work(repo, cli):
    repo.git("config", "core.autocrlf", "true")
    files = {"a.md": note("one1", "one1", body="[[dns]]").replace("\n", "\r\n"), "b.md": "[[dns]]\r\n"}
    repo.commit({".kbcheck.yaml": CONFIG, "dns.md": prose("dns"), "c.md": "[[dns]]", **files})
    move(repo, "dns.md", "names.md")
    repo.write({"c.md": "[[dns]] and more"})
    done = cli("--fix", "--hook", "names.md", "a.md", cwd=repo.path)
    assert text_of(repo, "a.md") == note("one1", body="[[names]]").replace("\n", "\r\n")
    assert (text_of(repo, "b.md"), text_of(repo, "c.md")) == ("[[names]]\r\n", "[[dns]] and more")
    assert "c.md is not on disk as it is staged" in done.err


@pytest.mark.parametrize("seed", range(4))
def test_after_any_moves_every_link_leads_to_the_same_note(repo, cli, seed):
    draw = random.Random(seed)
    folders = ["", "a/", "a/b/", "c/"]
    places = [f"{draw.choice(folders)}n{number}.md" for number in range(6)]
    targets = [draw.sample(range(6), 3) for _ in places]

    def written(number):
        here = "/" + posixpath.dirname(places[number])
        links = [f"[x]({posixpath.relpath('/' + places[other], here)})\n" for other in targets[number]]
        return prose(f"note {number}" * 3) + "".join(links)

    repo.commit({".kbcheck.yaml": CONFIG, **{place: written(number) for number, place in enumerate(places)}})
    for number in draw.sample(range(6), 4):
        new = f"{draw.choice(folders)}m{number}.md"
        move(repo, places[number], new, draw.choice(["git mv", "mv", "committed"]))
        places[number] = new
    cli("--fix", cwd=repo.path)
    for place, meant in zip(places, targets, strict=True):
        links = re.findall(r"\]\((.*)\)", text_of(repo, place))
        reached = [posixpath.normpath(posixpath.join(posixpath.dirname(place), link)) for link in links]
        assert reached == [places[other] for other in meant]


def test_a_partial_clone_that_cannot_fetch_is_still_fixed(repo, cli, tmp_path):
    repo.commit({".kbcheck.yaml": CONFIG, "old.md": prose("dns"), "from.md": "[[dns]]"})
    repo.commit({"old.md": None, "dns.md": prose("dns") + "More.\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), tmp_path / "clone")
    os.rename(repo.path, tmp_path / "away")
    clone = Repo(tmp_path / "clone")
    move(clone, "dns.md", "names.md")
    assert cli("--fix", cwd=clone.path).code == 0
    assert text_of(clone, "from.md") == "[[names]]"


BOILERPLATE = "".join(
    f"Rule {n}: switch it off and {verb} it.\n" for n, verb in enumerate(["wipe", "dry", "oil"] * 5)
)


def from_template(name, fact, keys=None, title=None):
    keys = keys or (name, f"clean the {name}", "kitchen safety", "daily cleaning", "switch off")
    return note(*keys, title=title or name.title(), body=f"{BOILERPLATE}\n{fact}")


@pytest.mark.parametrize("how", ["mv", "git mv", "committed"])
@pytest.mark.parametrize(
    "others", [{}, {"oven.md": from_template("oven", "It bakes.")}], ids=["alone", "among"]
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (from_template("fryer", "Change the oil."), from_template("slicer", "Mind the blade.")),
        (from_template("fryer", "Change the oil."), from_template("slicer", "It stands by the fryer.")),
        (from_template("x", "", ["chips"], "Equipment"), from_template("x", "", ["ham"], "Equipment")),
    ],
    ids=["plain", "names the old one", "same title"],
)
def test_a_new_note_from_the_same_template_is_no_rename(repo, cli, how, others, old, new):
    pointing = {"from.md": "[[fryer]] [a](fryer.md)", "gold.tsv": "chips\tfryer.md\n"}
    repo.commit({".kbcheck.yaml": CONFIG, "fryer.md": old, **others, **pointing})
    repo.write({"fryer.md": new})
    move(repo, "fryer.md", "slicer.md", how)
    done = cli("--fix", cwd=repo.path)
    assert done.code == 1
    assert {name: text_of(repo, name) for name in pointing} == pointing
    assert how == "committed" or "slicer.md may be a new note" in done.err


@pytest.mark.parametrize("title", ["Fryer", "Deep fat cooker"])
def test_a_note_from_a_template_is_still_followed_when_it_is_renamed(repo, cli, title):
    files = {
        "fryer.md": from_template("fryer", "Change the oil."),
        "oven.md": from_template("oven", "It bakes."),
    }
    repo.commit({".kbcheck.yaml": CONFIG, "from.md": "[[fryer]]", **files})
    repo.stage({"fryer.md": None, "cooker.md": from_template("fryer", "Change the oil weekly.", title=title)})
    cli("--fix", cwd=repo.path)
    assert text_of(repo, "from.md") == "[[cooker]]"


def findings(cli, repo):
    return [
        (item["path"], item["code"])
        for item in cli("--staged", "--format", "json", cwd=repo.path).json["findings"]
    ]


NAMESAKES = {"bread/setup.md": prose("flour"), "coffee/setup.md": prose("beans"), "bread/rye.md": "[[setup]]"}


@pytest.mark.parametrize("base", [{}, {"agent.txt": "name = Shop\n"}], ids=["vault", "kb"])
@pytest.mark.parametrize("how", ["git mv", "committed"])
def test_a_link_that_would_fall_to_a_namesake_is_reported_and_followed(repo, cli, base, how):
    repo.commit({".kbcheck.yaml": f"{CONFIG}roots: [.]\n", **base, **NAMESAKES})
    move(repo, "bread/setup.md", "bread/starter.md", how)
    if how != "committed":
        assert findings(cli, repo) == [("bread/rye.md", "W01")]
    repo.write({"bread/later.md": "[[setup]]"})
    assert cli("--fix", cwd=repo.path).code == 0
    assert (text_of(repo, "bread/rye.md"), text_of(repo, "bread/later.md")) == ("[[starter]]", "[[setup]]")


def test_a_note_that_moves_beside_a_namesake_keeps_its_link(repo, cli):
    rye = prose("rye") + "[[setup]]"
    repo.commit({".kbcheck.yaml": CONFIG, **NAMESAKES, "bread/rye.md": rye})
    move(repo, "bread/rye.md", "coffee/rye.md")
    assert findings(cli, repo) == [("coffee/rye.md", "W01")]
    cli("--fix")
    assert text_of(repo, "coffee/rye.md").endswith("[[bread/setup]]")


@pytest.mark.parametrize(
    ("change", "is_reported"),
    [
        ({"bread/setup.md": None}, True),
        ({"setup.md": "Another."}, True),
        ({"bread/setup.md": None, "bread/rye.md": "[[coffee/setup]]"}, False),
        ({"coffee/setup.md": None}, False),
        (
            {
                "bread/setup.md": None,
                "bread/rye.md": None,
                "bake/setup.md": prose("flour"),
                "bake/rye.md": "[[setup]]",
            },
            False,
        ),
    ],
)
def test_the_hook_reports_a_link_only_if_it_leads_to_another_note(repo, cli, change, is_reported):
    repo.commit({".kbcheck.yaml": CONFIG, **NAMESAKES})
    repo.stage(change)
    assert findings(cli, repo) == ([("bread/rye.md", "W01")] if is_reported else [])


@pytest.mark.parametrize(
    ("marker", "name", "text", "is_named"),
    [
        ("mkdocs.yml", "mkdocs.yml", "nav:\n  - DNS: net/01-dns.md\n", True),
        ("mkdocs.yml", "docs/net/.pages", "nav:\n  - 01-dns.md\n", True),
        ("docusaurus.config.js", "sidebars.js", "export default {\n  docs: ['net/dns']}\n", True),
        ("docusaurus.config.js", "docusaurus.config.js", "//\nto: '/docs/net/dns/',\n", True),
        ("mkdocs.yml", "mkdocs.yml", "redirect_maps:\n  net/01-dns.md: net/names.md\n", False),
        ("mkdocs.yml", "mkdocs.yml", "nav:\n  - dns: old/net/01-dns.md\n  - net/dns-zones.md\n", False),
    ],
)
def test_a_settings_file_with_the_old_path_is_named(repo, cli, marker, name, text, is_named):
    files = {marker: "", name: text, "docs/net/01-dns.md": prose("dns")}
    repo.commit({".kbcheck.yaml": f"{CONFIG}roots: [docs]\n", **files})
    move(repo, "docs/net/01-dns.md", "docs/net/names.md")
    assert (f"{name}:2: " in cli("--fix", cwd=repo.path).err) == is_named
    assert text_of(repo, name) == text
