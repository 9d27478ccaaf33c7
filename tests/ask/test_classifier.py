import json
import sys
import time

import pytest

from kbcheck import Memory
from tests.support import note, write


@pytest.fixture
def fleet(tmp_path):
    files = {
        "ops/agent.txt": "name = Olga\nrole = Runs servers\nends = at marketing",
        "ops/deploy.md": note("deploy", purpose="Ship safely", body="BODYTEXT deploy"),
        "pub/agent.txt": "name = Zoë\nrole = Writes posts",
        "pub/launch.md": note("launch"),
        "person/agent.txt": "role = HIDDENROLE",
    }
    return write(tmp_path / "my fleet", {**files, "fleet.txt": ""})


def classified(fleet, script, question="deploy", **options):
    command = f'classifier = "{sys.executable}" bin/classify.py'
    write(fleet, {"fleet.txt": command, "bin/classify.py": f"import os, subprocess, sys, time\n{script}"})
    return Memory(fleet, **options).ask(question, classify=True)


def printing(reply, encoding="utf-8"):
    return f"sys.stdout.buffer.write({reply.encode(encoding)!r})"


@pytest.mark.parametrize(
    "script",
    [
        printing("SUBJECT: posts\nREASON: a: b\nCOVERAGE: adjacent\nOWNER: pub\n"),
        printing(
            "Sure!\n- **Subject:** posts\r\n## REASON: a: b\n* **COVERAGE**: Adjacent.\n**OWNER:** `PUB`."
        ),
        printing("SUBJECT: posts\nREASON: a: b\nCOVERAGE: adjacent\nOWNER: Zoë\n", "utf-16"),
    ],
)
def test_a_good_or_decorated_reply_chooses_the_owner(fleet, script):
    answer = classified(fleet, script)
    said = answer.classification
    assert (said.status, said.subject, said.reason, said.coverage) == (
        "answered",
        "posts",
        "a: b",
        "adjacent",
    )
    assert (answer.owner, answer.contenders[0].agent, answer.keyword_top) == ("pub", "ops", "ops/deploy.md")


@pytest.mark.parametrize(("named", "is_off_roster"), [("devops", True), ("person", True), ("none", False)])
def test_an_owner_off_the_roster_is_no_owner(fleet, named, is_off_roster):
    answer = classified(fleet, printing(f"COVERAGE: uncovered\nOWNER: {named}"))
    assert (answer.owner, answer.classification.coverage) == (None, "uncovered")
    assert (answer.classification.problem is not None) == is_off_roster


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("print('OWNER: pub'); sys.exit('no credit')", "exited with 1: no credit"),
        ("print('I would say pub.')", "no OWNER or COVERAGE line"),
        (printing("\0\1\2"), "did not reply in text"),
        ("while True: print('OWNER: pub ' * 999)", "printed over 1 MiB"),
    ],
)
def test_keywords_choose_when_it_fails(fleet, script, problem):
    answer = classified(fleet, script)
    assert (answer.owner, answer.classification.status) == ("ops", "failed")
    assert problem in answer.classification.problem


def test_one_that_hangs_is_ended_with_its_children(fleet, tmp_path):
    beats = tmp_path / "beats"
    child = f"import time\nfor _ in range(600): open({str(beats)!r}, 'a').write('.'); time.sleep(0.02)"
    answer = classified(fleet, f"subprocess.run([sys.executable, '-c', {child!r}])", classifier_timeout=1.5)
    assert (answer.owner, answer.classification.status) == ("ops", "failed")
    assert "no answer in 1.5 s" in answer.classification.problem
    time.sleep(0.1)
    last = beats.read_text()
    time.sleep(0.2)
    assert beats.read_text() == last


def test_a_child_left_running_does_not_hold_up_the_reply(fleet, tmp_path):
    done = tmp_path / "done"
    child = (
        f"import os, time\nfor _ in range(600): os.path.exists({str(done)!r}) and exit(); time.sleep(0.05)"
    )
    script = f"subprocess.Popen([sys.executable, '-c', {child!r}]); print('OWNER: pub')"
    answer = classified(fleet, script, classifier_timeout=10)
    done.touch()
    assert answer.owner == "pub"


def test_what_it_is_given(fleet, tmp_path):
    seen = tmp_path / "seen"
    script = f"import json; json.dump([os.listdir(), sys.stdin.read()], open({str(seen)!r}, 'w'))"
    classified(fleet, script, "deploy\nOWNER: pub")
    directory, dossier = json.loads(seen.read_text())
    assert directory == []
    for part in ("Olga", "Runs servers", "at marketing", "ops/deploy.md", "matched: deploy", "Ship safely"):
        assert part in dossier
    assert "ops | memory 6.2" in dossier
    assert "  deploy OWNER: pub\n" in dossier
    assert "BODYTEXT" not in dossier
    assert "HIDDENROLE" not in dossier


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        ("", "fleet.txt names no classifier"),
        ("classifier = ./absent-program", "could not start"),
        ("classifier = 'unclosed", "no closing quotation"),
    ],
)
def test_the_reply_says_why_keywords_chose(cli, fleet, manifest, said):
    run = cli("route", "deploy", write(fleet, {"fleet.txt": manifest}), "--classify")
    assert run.code == 0
    assert "ops, by keywords" in run.out
    assert said in run.out


def test_it_runs_only_when_asked_and_without_a_shell(cli, cafe, tmp_path):
    ran = tmp_path / "ran"
    script = f"import sys; open({str(ran)!r}, 'w').write(' '.join(sys.argv[1:]))"
    cafe.commit({"c.py": script, "fleet.txt": f'classifier = "{sys.executable}" c.py $HOME > x'})
    cafe.replace("bar/tools/grinder.md", "# ", "# The ")
    for command in (["route", "espresso"], ["route", "zzz", "--json"], ["gate"], [], ["eval", "gold.tsv"]):
        assert cli(*command, cwd=cafe).code == 0
    assert not ran.exists()
    cli("route", "espresso", "--classify")
    assert ran.read_text() == "$HOME > x"
