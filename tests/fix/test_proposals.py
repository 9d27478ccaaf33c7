"""`--fix-suggest --proposer`, with real commands."""

import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from kbcheck.fix.proposals import keys_in
from tests.fix.fleets import LEDGER, PROSE, added, fleet, reasons, suggested, top_of
from tests.support import PROJECT, note, write

MILL = note("moinho", title="Coffee grinder", pad=12, body=PROSE)
BOOKS = note("invoice", title="Bookkeeping", pad=12, body=LEDGER)


def python(code):
    return shlex.join(
        [sys.executable, "-X", "utf8", "-c", f"import sys, time; path = sys.argv[1]\n{code}", "{note}"]
    )


def printing(**output_by_name):
    return python(f"print({output_by_name!r}.get(path[-4], 'nothing{{}}'.format(path[-4])))")


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path, {"a.md": MILL, "b.md": BOOKS})


def test_sound_proposals_are_written_and_the_rest_dropped_with_the_reason(cli, notes):
    keys = (
        "hopper\nmoedor\nMoinho\nhopper for\nhow to\ninvoice\nspreadsheet\ntime\nbrush steel burrs every week"
    )
    command = printing(a=keys, b="accounting")
    result = suggested(cli, "--apply", "--proposer", command, cwd=notes)
    assert added(result, "proposed") == {"hopper", "moedor", "accounting"}
    origins = {step["new"]: step["origin"] for offer in result["suggestions"] for step in offer["steps"]}
    assert "text uses it" in origins["hopper"]
    assert "cannot tell whether it fits" in origins["moedor"]
    dropped = {key: reason for (topic, key), reason in reasons(result).items() if topic == "proposed"}
    assert "already" in dropped["Moinho"]
    assert "can never match" in dropped["how to"]
    assert "belongs to" in dropped["invoice"]
    assert "belongs to" in dropped["spreadsheet"]
    assert "everyday" in dropped["time"]
    assert "this long" in dropped["brush steel burrs every week"]
    assert top_of(cli, "moedor") == "a.md"
    assert cli().code == 0
    again = cli("--fix-suggest", "--apply", "--proposer", command).out
    assert "Nothing to suggest" in again
    assert "a.md: `invoice`" in again


def test_a_word_that_no_text_uses_goes_to_neither_of_two_notes(cli, notes):
    result = suggested(cli, "--proposer", printing(a="gizmo", b="gizmo"), cwd=notes)
    assert result["suggestions"] == []
    assert "would tie" in reasons(result)["proposed", "gizmo"]


def test_the_prompt_has_the_note_its_keys_and_what_it_loses(cli, notes):
    command = python("open(path + '.prompt', 'w').write(sys.stdin.read()); print('moedor')")
    cli("--fix-suggest", "--proposer", command, "a.md", cwd=notes)
    prompt = (notes / "a.md.prompt").read_text(encoding="utf-8")
    lost = next(line for line in prompt.splitlines() if "now find another note" in line)
    assert "hopper" in lost
    assert all(part in prompt for part in (PROSE, "present keys: moinho", "languages: en", "no stemming"))
    assert not (notes / "b.md.prompt").exists()


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("sys.exit('out of credit')", "exited with 1: out of credit"),
        ("time.sleep(60)", "gave no answer in 3 s"),
        ("print('I am sorry, I cannot help with that.')", "printed no keys"),
        ("sys.stdout.buffer.write(bytes(range(128, 256)))", "printed no keys"),
        ("print('word ' * 400_000)", "printed over 1 MiB"),
    ],
)
def test_a_failure_costs_only_its_note_and_is_reported(cli, notes, failure, said):
    command = python(f"if path.endswith('a.md'): {failure}\nelse: print('accounting')")
    shown = cli("--fix-suggest", "--apply", "--proposer", command, "--proposer-timeout", "3", cwd=notes)
    assert f"a.md: the proposer {said}" in shown.err
    assert "`accounting`" in (notes / "b.md").read_text()


@pytest.mark.parametrize(
    "key", ["<script>", "{{< secret >}}", "$(touch x)", "a --> b", "[x](y)", "\x1b[2J", "a: b"]
)
def test_markup_is_never_written(cli, notes, key):
    result = suggested(cli, "--apply", "--proposer", printing(a=f"moedor\n{key}"), "a.md", cwd=notes)
    assert (notes / "a.md").read_text() == MILL.replace("`\n", "`, `moedor`\n", 1)
    assert "no comma, markup or control" in reasons(result)["proposed", key]


def test_private_and_encrypted_notes_are_not_sent(cli, repo):
    files = {"x/agent.txt": "", "x/a.md": MILL, "x/profile/b.md": BOOKS, "x/c.md": note("safe", pad=12)}
    repo.write({**files, ".gitattributes": "c.md filter=git-crypt\n"})
    command = python("open(path + '.sent', 'w'); print('moedor')")
    shown = cli("--fix-suggest", "--all", "--proposer", command, cwd=repo)
    assert [path.name for path in repo.path.rglob("*.sent")] == ["a.md.sent"]
    assert "private and encrypted notes (2) were not sent" in shown.err


def test_a_thin_line_is_topped_up_from_the_note_only_to_the_minimum(cli, tmp_path):
    write(tmp_path, fleet(a=note("moinho", title="Coffee grinder", body=PROSE)))
    keys = added(suggested(cli, "--apply", "--proposer", printing(a="moedor"), "a.md", cwd=tmp_path), "W06")
    assert "moedor" in keys
    assert len(keys) == 11
    assert cli().code == 0


@pytest.mark.parametrize(
    "flags",
    [
        ["--proposer", "cat"],
        ["--fix-suggest", "--proposer", "no-such-program-here"],
        ["--fix-suggest", "--proposer", ""],
        ["--fix-suggest", "--proposer", "cat 'open"],
        ["--fix-suggest", "--proposer", python("pass"), "--proposer-jobs", "0"],
    ],
)
def test_a_proposer_that_cannot_run_is_refused_at_once(cli, notes, flags):
    shown = cli(*flags, cwd=notes)
    assert shown.code == 2
    assert "--proposer" in shown.err


def test_no_config_can_name_a_proposer(cli, notes):
    write(notes, {".kbcheck.yaml": "proposer: cat\n"})
    assert cli("--fix-suggest", cwd=notes).code == 2


def test_keys_are_read_out_of_a_chatty_answer():
    lines = ["<think>", "hmm", "</think>", "The keys:", "```", "1. `mill`", '- **burrs**, "dose"', "* mill"]
    assert keys_in("\n".join([*lines, "```", "Hope that helps!"])) == ["mill", "burrs", "dose"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_ends_the_commands_that_are_running(notes):
    command = python("import os; open(path + '.pid', 'w').write(f'{os.getpid()}\\n'); time.sleep(60)")
    arguments = [sys.executable, "-m", "kbcheck", "--fix-suggest", "--proposer", command, "a.md"]
    marker = notes / "a.md.pid"
    # A shell starts a background job with interrupts ignored, and its children inherit that.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    environment = {**os.environ, "PYTHONPATH": str(PROJECT)}
    with subprocess.Popen(arguments, cwd=notes, env=environment, preexec_fn=interruptible) as run:
        while run.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        run.wait(timeout=30)
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.read_text()), 0)


@pytest.mark.parametrize("code", ["sys.exit(3)", "print('Error: rate limit exceeded, try again later')"])
def test_a_proposer_that_fails_on_every_note_stops_the_run(cli, notes, code):
    write(notes, {"c.md": f"# Ledger\n\n{LEDGER}\n"})
    shown = cli("--fix-suggest", "--apply", "--proposer", python(code), cwd=notes)
    assert (shown.code, "keys for no note" in shown.err) == (2, True)
    assert "Search for" not in (notes / "c.md").read_text()
