"""The batch form of an outside engine, and the adapters in `examples/engines` with the real engines."""

import json
import shutil
import sys

import pytest

from tests.support import PROJECT, write

ENGINES = PROJECT / "examples" / "engines"
PAGES = {
    "backups.md": "---\ntitle: Backups\n---\n\n## Restore\n\nRestore a snapshot to recover deleted rows.\n",
    "travel.md": "# Travel\n\n## Hotels\n\nKeep the hotel receipt, and we reimburse it.\n",
    "guides/leave.md": "# Leave\n\nAsk your manager before you book a holiday.\n",
    "guides/oncall.md": "# On call\n\nThe pager rotates every Monday.\n",
}
GOLD = (
    "restore snapshot\tdocs/backups.md\nhotel receipt\tdocs/travel.md\nbook holiday\tdocs/guides/leave.md\n"
)
BY_SHARED_WORDS = """
import json, pathlib, sys
root = pathlib.Path(sys.argv[1])
for question in open(sys.argv[2], encoding="utf-8"):
    texts = {str(path.relative_to(root)): path.read_text().lower() for path in root.rglob("*.md")}
    scores = {path: sum(word in text for word in question.split()) for path, text in texts.items()}
    best = sorted(filter(scores.get, scores), key=scores.get, reverse=True)
    print(json.dumps({"results": [{"path": path, "score": scores[path]} for path in best]}))
"""


@pytest.fixture
def site(repo):
    config = "roots: [docs]\nkeys-from: [keywords]\nprivate: [drafts]\ngold: [gold.tsv]\n"
    pages = {f"docs/{name}": text for name, text in PAGES.items()}
    repo.commit({".kbcheck.yaml": config, "gold.tsv": GOLD, "docs/drafts/pay.md": "Salaries.\n", **pages})
    return repo


@pytest.fixture
def script(tmp_path):
    def command(source, arguments="{root} {questions}"):
        write(tmp_path, {"engine.py": source})
        return f'"{sys.executable}" -S "{tmp_path / "engine.py"}" {arguments}'

    return command


@pytest.fixture(params=["lunr", "pagefind"])
def adapter(request):
    if not shutil.which("node") or not (ENGINES / "node_modules").is_dir():
        pytest.skip("needs node, and `npm install` in examples/engines")
    return f'node "{ENGINES / request.param}.mjs" {{root}} {{questions}}'


def test_a_batch_engine_runs_once_on_a_copy_of_the_public_notes(cli, site, script, tmp_path):
    log = tmp_path / "log"
    rewrite = f"""
print(*sorted(p.relative_to(root).as_posix() for p in root.rglob("*.*")), file=open({str(log)!r}, "a"))
for path in root.rglob("*.md"):
    path.write_text("rewritten")
"""
    run = cli("eval", "--engine", script(BY_SHARED_WORDS + rewrite), "--format", "json", cwd=site.path)
    assert (run.json["method"], run.json["metrics"]["engine"]["mrr"]) == ("engine", 1.0)
    assert log.read_text() == " ".join(sorted(PAGES)) + "\n"
    assert site.git("status", "--short") == ""


@pytest.mark.parametrize(
    "result",
    [
        {"path": "a/guides/tea.md"},
        {"path": ".\\a\\guides\\tea.md"},
        {"base": "a", "path": "guides/tea.md"},
        {"base": "a", "path": "a/guides/tea.md"},
    ],
)
def test_a_result_s_path_is_from_the_root_or_from_its_base(cli, repo, script, result):
    repo.commit(
        {"fleet.txt": "", "a/agent.txt": "", "a/guides/tea.md": "Tea.", "gold.tsv": "tea\ta/guides/tea.md"}
    )
    source = f"print({json.dumps({'results': [{**result, 'score': 1}]})!r})"
    assert (
        cli("eval", "--engine", script(source), "--format", "json", cwd=repo.path).json["file"]["fused"] == 1
    )


@pytest.mark.parametrize("command", ["eval", "compare"])
@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("print('{\"results\": []}')", "one line of JSON for each question, but printed 1 for 3"),
        ("pass", "printed 0 for 3 (it printed nothing)"),
        ("print('Indexing\\nDone\\nBye')", "it is not JSON (it printed: Indexing)"),
        ("raise SystemExit('no index here')", "exited with 1: no index here"),
        ("import time; time.sleep(60)", "gave no answer in 1 s (see --engine-timeout)"),
    ],
)
def test_a_faulty_batch_engine_is_exit_2_with_the_cause(cli, site, script, command, source, reason):
    timeout = 1 if "sleep" in source else 60
    run = cli(command, "--engine", script(source), "--engine-timeout", timeout, cwd=site.path)
    assert (run.code, run.out) == (2, "")
    assert reason in run.err


@pytest.mark.parametrize("arguments", ["{questions}", "{root} {questions} {question}"])
def test_a_batch_command_needs_the_root_and_no_single_question(cli, site, script, arguments):
    run = cli("eval", "--engine", script("pass", arguments), cwd=site.path)
    assert run.code == 2
    assert "needs {root} too and cannot have {question}" in run.err


def test_an_adapter_whose_engine_is_not_installed_says_so(cli, site, adapter, tmp_path):
    bare = shutil.copytree(ENGINES, tmp_path / "bare", ignore=shutil.ignore_patterns("node_modules"))
    run = cli("eval", "--engine", adapter.replace(str(ENGINES), str(bare)), cwd=site.path)
    assert (run.code, "Cannot find package" in run.err) == (2, True)


def test_each_real_engine_finds_the_gold_answers(cli, site, adapter):
    run = cli("eval", "--engine", adapter, "--format", "json", cwd=site.path)
    assert run.json["metrics"]["engine"]["mrr"] == 1.0


@pytest.fixture
def workshop(repo):
    """The example site, whose pages have no keys."""
    shutil.copytree(PROJECT / "examples" / "site", repo.path, dirs_exist_ok=True)
    config = "roots: [docs]\nkeys-from: [keywords]\nsearch: bm25\ngold: [gold.tsv]\n"
    repo.commit({".kbcheck.yaml": config})
    return repo


def assert_judges_rightly(cli, site, question, *flags):
    """Rewording one section passes, and deleting the one that answers the question fails."""

    def gate_commit(text):
        site.commit({"docs/brakes.md": text})
        return cli("gate", "--base", "HEAD~", "--head", "HEAD", *flags, "--format", "json", cwd=site.path)

    site.commit({"gold.tsv": f"{question}\tdocs/brakes.md\n"})
    brakes = (site.path / "docs/brakes.md").read_text().replace("ten hard stops", "twenty firm stops")
    harmless = gate_commit(brakes)
    assert (harmless.code, harmless.json["questions"], harmless.json["warnings"]) == (0, 1, []), harmless.err
    harmful = gate_commit(brakes.partition("## Bleed")[0])
    (loss,) = harmful.json["regressions"]
    assert (harmful.code, loss["kind"], loss["question"]) == (1, "lost", question)
    assert loss["causes"][0]["text"] == "Bleed a hydraulic brake"


def test_the_gate_judges_through_each_real_engine(cli, workshop, adapter):
    # Only an engine that knows the forms of a word finds `spongy lever` for this.
    assert_judges_rightly(cli, workshop, "spongy levers", "--engine", adapter)


def test_the_gate_judges_by_meaning_and_embeds_only_what_changed(cli, workshop, monkeypatch):
    dense = pytest.importorskip("kbcheck.search.dense")
    workshop.replace(".kbcheck.yaml", "bm25", "bm25-dense")
    if (indexed := cli("index", "--download", cwd=workshop.path)).code:
        assert "could not be downloaded" in indexed.err
        pytest.skip(indexed.err)
    embedded, real = [], dense.Embedder.passage
    monkeypatch.setattr(
        dense.Embedder, "passage", lambda model, chunk: embedded.append(chunk) or real(model, chunk)
    )
    assert_judges_rightly(cli, workshop, "the lever feels spongy and there is air inside")
    assert [chunk.heading_path for chunk in embedded] == ["Brakes > Stop a squeal"]
