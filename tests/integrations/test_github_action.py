"""The Action's real script, on local clones made as actions/checkout makes them."""

import json
import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
from ruamel.yaml import YAML

from kbcheck.integrations.github_action import Inputs
from tests.gating.edits import (
    ALLERGENS,
    GLUTEN,
    MB_WAY,
    OVEN,
    add_keys,
    add_prose,
    found,
    lose_gluten,
    steal_mb_way,
)
from tests.support import PROJECT, Repo, write

ACTION = YAML(typ="safe").load(PROJECT / "action.yml")
(STEP,) = ACTION["runs"]["steps"]
ZEROS = "0" * 40
LOST_GLUTEN = [("lost", GLUTEN)]
# It reads only the keys, and knows one word.
ENGINE = f"""
import json, pathlib, sys
keys = pathlib.Path(sys.argv[1], {ALLERGENS!r}).read_text("utf-8").split("Search for")[1].splitlines()[0]
for question in open(sys.argv[2], encoding="utf-8"):
    is_found = "gluten" in question and "`gluten`" in keys and "cake" in question
    print(json.dumps({{"results": [{{"path": {ALLERGENS!r}, "score": 1}}] if is_found else []}}))
"""

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the Action's script needs bash")


class Job(NamedTuple):
    code: int
    log: str
    summary: str
    outputs: dict
    checkout: Repo

    @property
    def found(self):
        with open(self.outputs["report"], encoding="utf-8") as report:
            return found(json.load(report))


@pytest.fixture
def action(cafe, tmp_path_factory):
    """Check one commit of `cafe` out at depth 1, and run the step with an event and inputs."""

    def run(event, payload, commit="HEAD", depth=("--depth=1",), variables=None, **inputs):
        runner = tmp_path_factory.mktemp("runner")
        sha = cafe.git("rev-parse", commit)
        checkout = Repo(runner / "checkout")
        cafe.git("init", "-q", checkout.path)
        checkout.git("remote", "add", "origin", cafe.path.as_uri())
        checkout.git("fetch", "-q", *depth, "origin", sha)
        checkout.git("checkout", "-q", sha)
        payload = {"repository": {"default_branch": "main"}, **payload}
        write(
            runner, {"event.json": json.dumps(payload), "step.sh": STEP["run"], "summary": "", "output": ""}
        )
        given = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        given |= {"python": sys.executable, "install": "false", **inputs}
        environment = {
            **os.environ,
            **{
                name: given[value.strip("${} ").removeprefix("inputs.")]
                for name, value in STEP["env"].items()
            },
            "PYTHONPATH": "" if given["install"] == "true" else str(PROJECT),
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(runner / "event.json"),
            "GITHUB_SHA": sha,
            "GITHUB_STEP_SUMMARY": str(runner / "summary"),
            "GITHUB_OUTPUT": str(runner / "output"),
            "RUNNER_TEMP": str(runner),
            **(variables or {}),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", str(runner / "step.sh")]
        done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, encoding="utf-8")
        outputs = dict(line.split("=", 1) for line in (runner / "output").read_text().splitlines())
        summary = (runner / "summary").read_text(encoding="utf-8")
        return Job(done.returncode, done.stdout + done.stderr, summary, outputs, checkout)

    return run


@pytest.fixture
def fork(cafe):
    """Where `work`, which loses one question, left `main`, on which someone else has since lost another."""
    start = cafe.git("rev-parse", "HEAD")
    steal_mb_way(cafe)
    cafe.commit()
    cafe.git("checkout", "-qb", "work", start)
    lose_gluten(cafe)
    cafe.commit()
    for _ in range(2):
        cafe.commit()
    return start


def pull_request(repo, base_sha):
    return {
        "pull_request": {
            "base": {"ref": "main", "sha": base_sha},
            "head": {"sha": repo.git("rev-parse", "work")},
        }
    }


def merge_as_github_does(repo):
    repo.git("checkout", "-qb", "queue", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work")


def test_a_pull_request_goes_by_the_merges_first_parent_and_not_the_lagging_payload(cafe, fork, action):
    merge_as_github_does(cafe)
    job = action("pull_request", pull_request(cafe, fork))
    assert (job.code, job.found) == (1, LOST_GLUTEN)
    assert (job.outputs["base"], job.outputs["passed"]) == (cafe.git("rev-parse", "main"), "false")
    assert re.search(rf"^::error file={ALLERGENS},line=3,col=\d+,.*gluten", job.log, re.MULTILINE)
    assert all(words in job.summary for words in ("Gate failed", GLUTEN, "--base origin/main", "## Lint"))
    assert job.checkout.git("status", "--porcelain") == ""


@pytest.mark.parametrize("depth", [("--depth=1",), ()])
def test_a_checked_out_branch_is_deepened_to_its_merge_base(cafe, fork, action, depth):
    for _ in range(25):
        cafe.git("commit", "-q", "--allow-empty", "-m", "more")
    job = action("pull_request", pull_request(cafe, fork), depth=depth)
    assert (job.outputs["base"], job.found) == (fork, LOST_GLUTEN)


def test_a_branch_whose_tip_merges_main_is_not_taken_for_githubs_merge(cafe, fork, action):
    cafe.git("merge", "-q", "--no-edit", "main")
    job = action("pull_request", pull_request(cafe, fork))
    assert (job.outputs["base"], job.found) == (cafe.git("rev-parse", "main"), LOST_GLUTEN)


def test_a_checkout_that_lacks_the_pull_request_is_an_error(cafe, fork, action):
    assert action("pull_request_target", pull_request(cafe, fork), "main").code == 2


def test_an_accepted_trade_passes(cafe, fork, action, cli):
    assert cli("gate", "--base", "main", "--accept", "--reason", "on purpose", cwd=cafe).code == 0
    cafe.commit()
    merge_as_github_does(cafe)
    job = action("pull_request", pull_request(cafe, fork))
    assert (job.code, job.outputs["passed"], job.outputs["regressions"]) == (0, "true", "0")
    assert "on purpose" in job.summary


def test_a_merge_queue_goes_by_its_base(cafe, fork, action):
    merge_as_github_does(cafe)
    assert (
        action("merge_group", {"merge_group": {"base_sha": cafe.git("rev-parse", "main")}}).found
        == LOST_GLUTEN
    )


def test_a_push_goes_by_what_it_replaced(cafe, fork, action):
    job = action("push", {"ref": "refs/heads/main", "before": fork}, "main")
    assert job.found == [("lost", MB_WAY)]


@pytest.mark.parametrize(
    "push", [{"before": ZEROS}, {"before": "1" * 40, "forced": True}, {"before": "1" * 40}]
)
def test_a_new_or_rewritten_branch_goes_by_the_default_one(cafe, fork, action, push):
    job = action("push", {"ref": "refs/heads/work", **push})
    assert (job.outputs["base"], job.found) == (fork, LOST_GLUTEN)


def test_a_rebased_branch_is_not_blamed_for_mains_commits(cafe, fork, action):
    before = cafe.git("rev-parse", "work")
    cafe.git("tag", "kept")
    cafe.git("rebase", "-q", "main")
    assert action("push", {"ref": "refs/heads/work", "before": before, "forced": True}).found == LOST_GLUTEN


def test_a_force_push_is_compared_with_the_commit_that_it_replaces(cafe, action):
    cafe.git("checkout", "-qb", "work")
    add_keys(cafe, ALLERGENS, "quinoa")
    cafe.commit({"gold.tsv": (cafe.path / "gold.tsv").read_bytes() + f"quinoa\t{ALLERGENS}\n".encode()})
    before = cafe.git("rev-parse", "HEAD")
    cafe.git("tag", "kept")
    cafe.git("checkout", "main", "--", ALLERGENS)
    cafe.git("commit", "-qa", "--amend", "--no-edit")
    job = action("push", {"ref": "refs/heads/work", "before": before, "forced": True})
    assert (job.code, ("lost", "quinoa") in job.found) == (1, True), job.log


def test_the_engine_input_judges_the_change(cafe, action):
    before = cafe.git("rev-parse", "HEAD")
    lose_gluten(cafe)
    cafe.commit()
    push = {"ref": "refs/heads/main", "before": before}
    adapter = write(cafe.path.parent / "base", {"engine.py": ENGINE}) / "engine.py"
    job = action("push", push, engine=f'"{sys.executable}" "{adapter}" {{root}} {{questions}}')
    assert (job.code, job.found) == (1, LOST_GLUTEN), job.log
    job = action("push", push, engine="false {root} {questions}", **{"engine-timeout": "5"})
    assert (job.code, "exited with 1" in job.log) == (2, True)


def test_the_first_push_says_that_it_compared_nothing(action):
    job = action("push", {"ref": "refs/heads/main", "before": ZEROS})
    assert (job.code, job.outputs["base"]) == (0, "")
    assert "ompared nothing" in job.summary


def test_a_base_out_of_reach_exits_2_names_the_fetch_and_still_lints(action):
    job = action("push", {"ref": "refs/heads/main", "before": "1" * 40, "forced": True})
    assert (job.code, job.outputs["passed"], job.outputs["findings"]) == (2, "false", "0")
    assert f"git fetch origin {'1' * 40}" in job.log


def test_the_base_input_overrules_the_event(cafe, fork, action):
    assert action("workflow_dispatch", {"ref": "refs/heads/main"}, base="main").found == LOST_GLUTEN


def test_the_lint_annotates_and_writes_sarif(cafe, action):
    add_keys(cafe, OVEN, "how to")
    cafe.commit()
    job = action("push", {}, gate="false", **{"sarif-file": "out/lint.sarif"})
    sarif = json.loads((job.checkout.path / job.outputs["sarif-file"]).read_text())
    assert (job.code, job.outputs["findings"], len(sarif["runs"][0]["results"])) == (1, "1", 1)
    assert f"::warning file={OVEN},line=3" in job.log
    # GitHub's upload warns of every `primaryLocationLineHash` that it did not work out itself.
    assert list(sarif["runs"][0]["results"][0]["partialFingerprints"]) == ["kbcheck/v1"]


@pytest.mark.parametrize(
    "inputs",
    [
        {"root": '"; touch made; $(touch made)\n::warning::x'},
        {"base": "--upload-pack=touch made"},
        {"strict": "perhaps"},
        {"lint": "false", "gate": "false"},
        {"install": "perhaps"},
        {"python": "no-such-python"},
    ],
)
def test_a_bad_input_is_an_error_and_stays_text(action, inputs):
    job = action("push", {"ref": "refs/heads/main", "before": ZEROS}, **inputs)
    assert job.code == 2
    assert set(re.findall(r"^::(\w+)", job.log, re.MULTILINE)) == {"error"}
    assert job.checkout.git("status", "--porcelain") == ""


def test_it_installs_itself_and_imports_nothing_from_the_checkout(cafe, action):
    before = cafe.git("rev-parse", "HEAD")
    add_prose(cafe)
    cafe.commit(dict.fromkeys(("venv.py", "pip.py", "json.py", "kbcheck/__init__.py"), "raise SystemExit(9)"))
    job = action("push", {"ref": "refs/heads/main", "before": before}, install="true")
    assert (job.code, job.outputs["base"]) == (0, before), job.log


def test_every_input_and_output_is_wired_and_documented():
    assert "${{" not in STEP["run"]
    assert STEP["env"] == {
        f"INPUT_{name.upper().replace('-', '_')}": f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"]
    }
    assert set(ACTION["inputs"]) == {name.replace("_", "-") for name in Inputs._fields} | {
        "python",
        "install",
    }
    for name, output in ACTION["outputs"].items():
        assert output["value"] == f"${{{{ steps.{STEP['id']}.outputs.{name} }}}}"
    manual = (PROJECT / "docs" / "hooks-and-ci.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` |" in manual for name in (*ACTION["inputs"], *ACTION["outputs"]))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize(("given", "is_sound"), [("root", True), ("rot", False)])
def test_actionlint_accepts_the_workflow_and_the_metadata(repo, given, is_sound):
    workflow = (PROJECT / "examples" / "workflow.yml").read_text(encoding="utf-8")
    local = workflow.replace("OWNER/kbcheck@REV", f"./\n        with: {{{given}: kb}}")
    files = {"example.yml": workflow, "local.yml": local}
    repo.write({f".github/workflows/{name}": text for name, text in files.items()})
    shutil.copy(PROJECT / "action.yml", repo.path)
    done = subprocess.run(["actionlint"], cwd=repo, capture_output=True, encoding="utf-8")
    assert (done.returncode == 0) == is_sound, done.stdout


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not on PATH")
def test_shellcheck_accepts_every_script(tmp_path):
    step = write(tmp_path, {"step.sh": f"#!/bin/bash\n{STEP['run']}\n"}) / "step.sh"
    scripts = [PROJECT / "hooks" / name for name in ("action.sh", "pre-commit", "pre-push")]
    done = subprocess.run(["shellcheck", step, *scripts], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout


def test_a_checkout_that_belongs_to_another_user_is_trusted(cafe, fork, action):
    # A container job runs as root. The remote, being a local one here, would be refused as well.
    cafe.git("config", "--file", cafe.path.parent / "gitconfig", "safe.directory", cafe.path / ".git")
    variables = {
        "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1",
        "GIT_CONFIG_GLOBAL": str(cafe.path.parent / "gitconfig"),
    }
    job = action("pull_request", pull_request(cafe, fork), variables=variables)
    assert (job.code, job.found) == (1, LOST_GLUTEN), job.log
    assert (cafe.path.parent / "gitconfig").read_text().count("directory =") == 1


def test_the_log_is_utf_8_under_a_legacy_code_page(cafe, action):
    before = cafe.git("rev-parse", "HEAD")
    cafe.replace("bar/knowledge/milk-drinks.md", "**Search for:**", "Gone:")
    cafe.commit()
    job = action(
        "push", {"ref": "refs/heads/main", "before": before}, variables={"PYTHONIOENCODING": "cp1252"}
    )
    assert re.search(r"^[^:].*diferença", job.log, re.MULTILINE), job.log


def test_the_words_of_an_encrypted_note_stay_out_of_every_output(cafe, action):
    rot13 = "tr A-Za-z N-ZA-Mn-za-m"
    config = write(cafe.path.parent, {"gitconfig": f'[filter "rot"]\nclean = {rot13}\nsmudge = {rot13}\n'})
    before = cafe.git("rev-parse", "HEAD")
    cafe.git("config", "include.path", config / "gitconfig")
    add_keys(cafe, OVEN, "the quokka", "accept mb", "mb way", "accept")
    cafe.commit({".gitattributes": "oven.md filter=rot\n"})
    variables = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "include.path"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**variables, "GIT_CONFIG_VALUE_0": str(config / "gitconfig")}.items():
            patch.setenv(name, value)
        job = action("push", {"ref": "refs/heads/main", "before": before}, **{"sarif-file": "lint.sarif"})
    sarif = (job.checkout.path / "lint.sarif").read_text()
    assert (job.found, job.outputs["findings"], job.outputs["warnings"].isdigit()) == (
        [("lost", MB_WAY)],
        "1",
        True,
    )
    assert "W07" in job.log
    assert all("quokka" not in text and "`accept mb`" not in text for text in (job.log, job.summary, sarif))


def test_a_lesser_loss_is_counted_and_tabled_and_passes(cafe, action):
    before = cafe.commit({".kbcheck.yaml": "gate: {probes: warn}\n"})
    cafe.commit(
        {
            OVEN: re.sub(
                r"(?m)^(\*\*Search for:\*\*|# ).*", r"\1 `zither`", (cafe.path / OVEN).read_text("utf-8")
            )
        }
    )
    job = action("push", {"ref": "refs/heads/main", "before": before}, lint="false")
    assert (job.code, job.outputs["warnings"]) == (0, "1"), job.log
    assert f"::warning file={OVEN}" in job.log
    assert re.search(rf"^\|.*{OVEN}", job.summary, re.MULTILINE), job.summary
