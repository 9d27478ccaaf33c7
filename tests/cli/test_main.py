import os
import subprocess
import sys

import pytest

from kbcheck.cli.main import COMMANDS
from kbcheck.version import __version__
from tests.support import PROJECT, note, spawn, write


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    run = cli(command, "--help")
    assert (run.code, run.out.startswith(f"usage: kbcheck {command}")) == (0, True)


def test_version(cli):
    assert cli("--version") == (0, f"kbcheck {__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "files", "message"),
    [
        (["absent.md"], {}, "absent.md: no such file"),
        (["gate", "absent"], {}, "absent: no such file"),
        (["eval", "absent.tsv", "."], {}, "absent.tsv: no such"),
        (["eval", "gold.tsv", "absent"], {}, "absent: no such"),
        (["eval", "bar", "."], {}, "bar: cannot be read"),
        (["gate", "--base", "absent"], {}, "absent"),
        (["eval", "gold.tsv"], {"gold.tsv": "# nothing\n"}, "gold.tsv"),
        (["gate"], {"gold.tsv": ""}, "gold.tsv"),
        (["eval", "gold.tsv"], {"gold.tsv": "joke\t-\nno answer\n"}, "gold.tsv:2: "),
        (["gate"], {"gold.tsv": "joke\t-\nno answer\n"}, "gold.tsv:2: "),
        (
            ["eval", "gold.tsv"],
            {"gold.tsv": "oven\tkitchen/oven.md\n"},
            "did you mean `kitchen/tools/oven.md`",
        ),
        (["--config", "absent.yaml"], {}, "absent.yaml: no such"),
        (["gat"], {}, "did you mean `kbcheck gate`"),
        ([], {".kbcheck.yaml": None, ".kbcheck.yml": ""}, "rename it to .kbcheck.yaml"),
        (["--bogus"], {}, "--bogus"),
    ],
)
def test_a_job_that_cannot_be_done_exits_2_with_one_message(cafe, cli, arguments, files, message):
    cafe.write(files)
    run = cli(*arguments, cwd=cafe)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


@pytest.mark.parametrize("arguments", [["gate"], ["--staged"]])
def test_git_is_needed_where_it_is_asked_for(cli, tmp_path, arguments):
    run = cli(*arguments, cwd=write(tmp_path, {"x.md": note("k")}))
    assert (run.code, run.err.count("\n"), "git repository" in run.err) == (2, 1, True)


def test_a_reader_that_has_gone_causes_no_traceback(cafe):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "kbcheck", "eval", cafe.path / "gold.tsv"],
        cwd=PROJECT,
        stdout=writing,
        stderr=subprocess.PIPE,
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (2, b"")


def test_a_legacy_code_page_does_not_change_what_is_piped(tmp_path):
    write(tmp_path, {"gold.tsv": "ключ\t-\n", "x.md": note("k")})
    run = spawn("eval", "gold.tsv", cwd=tmp_path, env={"PYTHONIOENCODING": "cp437"})
    assert (run.code, "ключ" in run.out) == (0, True)
