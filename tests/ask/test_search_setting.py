"""Each way of asking follows the config's `search`."""

import pytest

import kbcheck
from kbcheck.fleet.config import load_schema
from kbcheck.search.methods import METHODS
from tests.support import note

PAGES = {
    "docs/backups.md": "# Backups\n\nRestore a snapshot to recover deleted rows.\n",
    "docs/travel.md": "# Travel\n\nKeep the hotel receipt, and we reimburse it.\n",
    "docs/leave.md": "# Leave\n\nAsk your manager before you book a holiday.\n",
    "gold.tsv": "recover deleted rows\tdocs/backups.md\nhotel receipt\tdocs/travel.md\n",
}
BY_KEYS = "roots: [docs]\nkeys-from: [keywords]\ngold: [gold.tsv]\n"


@pytest.fixture
def site(repo):
    repo.commit({**PAGES, ".kbcheck.yaml": BY_KEYS + "search: bm25\n"})
    return repo


def test_the_config_takes_every_method():
    assert tuple(load_schema()["properties"]["search"]["enum"]) == METHODS


def test_eval_grades_the_setting_unless_a_method_is_named(cli, site):
    by_setting = cli("eval", "--format", "json", cwd=site.path).json
    assert (by_setting["method"], by_setting["metrics"]["bm25"]["mrr"]) == ("bm25", 1.0)
    by_flag = cli("eval", "--method", "keyword", "--format", "json", cwd=site.path).json
    assert (by_flag["method"], by_flag["file"]["keyword"]) == ("keyword", 0)
    assert kbcheck.evaluate(site.path / "gold.tsv", site.path / "docs").fused_right == 2


def test_route_answers_from_pages_that_have_no_keys(cli, site):
    reply = cli("route", "who pays for the hotel", "--json", cwd=site.path).json
    assert (reply["verdict"], reply["keyword_top"], reply["method"]) == ("hit", "docs/travel.md", "bm25")
    assert (reply["gate"]["served"], reply["miss"]) == (True, None)
    assert "Keep the hotel receipt" in cli("route", "who pays for the hotel", cwd=site.path).out
    assert kbcheck.Memory(site.path / "docs").route("holiday").keyword_top == "docs/leave.md"


def test_a_question_that_no_text_matches_is_a_miss(cli, site):
    assert cli("route", "zebra", "--json", cwd=site.path).json["miss"]["recorded"]
    site.write({"docs/zoo.md": "A zebra.\n"})
    assert cli("misses", "--json", cwd=site.path).json["misses"][0]["keyword_top"] == "docs/zoo.md"


def test_gold_add_says_what_the_search_finds_today(cli, site):
    assert "Today it finds that note" in cli("gold", "add", "book a holiday", "leave", cwd=site.path).out
    assert "--fix-suggest" not in cli("gold", "add", "time off", "leave", cwd=site.path).out


def test_the_advice_for_a_site_with_no_keys_works(cli, site):
    site.write({".kbcheck.yaml": BY_KEYS})
    advice = cli("route", "hotel", cwd=site.path).out
    assert "`--method bm25`" in advice
    assert "`search: bm25`" in advice
    assert "docs/travel.md" in cli("route", "hotel", "--method", "bm25", cwd=site.path).out


@pytest.mark.parametrize("command", [["eval"], ["route", "hotel"]])
def test_the_config_cannot_start_a_download(cli, site, monkeypatch, command):
    hub = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(site.path / "no models"))
    site.write({".kbcheck.yaml": BY_KEYS + "search: dense\n"})
    run = cli(*command, cwd=site.path)
    assert run.code == 2
    assert "`kbcheck index --download`" in run.err


@pytest.mark.parametrize("command", ["eval", "compare"])
def test_with_no_file_named_all_the_gold_of_the_gate_is_graded(cli, repo, command):
    repo.commit({"fleet.txt": "", "a/agent.txt": "", "a/tea.md": note("tea"), "a/milk.md": note("milk")})
    extra = ["--methods", "bm25"] if command == "compare" else []
    assert "kbcheck gold add" in cli(command, *extra, cwd=repo.path).err
    repo.write({"gold.tsv": "tea\ta/tea.md\n", "a/more.gold.tsv": "milk\ta/milk.md\n"})
    for arguments, directory in (([], repo.path / "a"), ([repo.path], repo.path.parent)):
        graded = cli(command, *arguments, *extra, "--format", "json", cwd=directory).json
        assert graded.get("file", graded)["answerable"] == 2


@pytest.mark.parametrize("question", ["door ajar", "FreezerDoorAjar"])
def test_the_words_of_both_titles_count_beside_keys_from_front_matter(cli, site, question):
    page = "---\ntitle: Freezer Door Ajar\nkeywords: [alert]\n---\n# FreezerDoorAjar\n\nClose it.\n"
    site.write({".kbcheck.yaml": BY_KEYS, "docs/a17.md": page})
    assert cli("route", question, "--json", cwd=site.path).json["keyword_top"] == "docs/a17.md"


def test_where_no_key_is_read_none_is_asked_for_checked_or_written(cli, site):
    tea = "---\nkeywords: [how to, tea, tea]\n---\n# Tea\n\nSteep the oolong leaves.\n"
    site.commit({"docs/tea.md": tea, "gold.tsv": PAGES["gold.tsv"] + "oolong\tdocs/tea.md\n"})
    assert cli("--info", "--format", "json", cwd=site.path).json["findings"] == []
    assert "W07" in cli("--select", "W07", cwd=site.path).out
    for named in ([], ["--extend-select", "E02,W06"]):
        cli("--fix-suggest", "--apply", *named, cwd=site.path)
        assert site.git("status", "--short") == ""
    site.write({".kbcheck.yaml": BY_KEYS + "search: keyword-bm25\n"})
    assert "W07" in cli(cwd=site.path).out


@pytest.mark.parametrize("page", ["# Parking permits\n", "---\ntitle: Parking permits\n---\n"])
def test_a_page_with_a_title_and_no_text_is_found_by_its_title(cli, site, page):
    site.commit({"docs/p.md": page})
    reply = cli("route", "parking", "--json", cwd=site.path).json
    assert reply["keyword_top"] == reply["results"][0]["passages"][0]["handle"] == "docs/p.md"
    assert cli("remember", "parking permits", "--json", cwd=site.path).json["action"] == "ADD"


@pytest.mark.parametrize("command", [["eval"], ["eval", "--format", "html"], ["route", "hotel", "--explain"]])
def test_a_search_by_text_is_not_described_in_the_terms_of_keys(cli, site, command):
    shown = cli(*command, cwd=site.path).out.rpartition("</style>")[2].partition("<script")[0]
    assert "hotel" in shown
    assert [word for word in ("floor", "keyword", " kw ") if word in shown] == []
