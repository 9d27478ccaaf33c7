import os
import signal
import subprocess
import sys

import pytest

from kbcheck.errors import InputError
from kbcheck.files.writing import changing, write_file
from kbcheck.fleet.misses import log_miss
from tests.support import PROJECT


@pytest.mark.skipif(os.name == "nt", reason="modes and links are Unix's")
def test_the_mode_and_a_link_are_kept(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "real").chmod(0o766)
    (tmp_path / "link").symlink_to("real")
    write_file(str(tmp_path / "link"), b"new\r\n")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_bytes(), (tmp_path / "real").stat().st_mode & 0o777) == (
        b"new\r\n",
        0o766,
    )


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="shown: cannot be written"):
        write_file(str(tmp_path / "taken"), b"new", "shown")
    assert os.listdir(tmp_path) == ["taken"]


ENDED_WHILE_WRITING = """
import os, sys
from kbcheck.files.writing import changing, write_file
os.fsync = lambda _: os.kill(os.getpid(), int(sys.argv[2]))
write_file(sys.argv[1], b"new")
print("went on")
"""


def write_and_end(path, number):
    command = [sys.executable, "-c", ENDED_WHILE_WRITING, str(path), str(int(number))]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True)
    assert (done.returncode, done.stdout) == (-number, b"")


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_a_request_to_end_waits_for_the_write(tmp_path):
    write_and_end(tmp_path / "a.md", signal.SIGTERM)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.md": b"new"}


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_a_later_write_removes_what_a_kill_left(tmp_path):
    write_and_end(tmp_path / "a.md", signal.SIGKILL)
    assert len(list(tmp_path.glob(".kbcheck-*"))) == 2
    (tmp_path / ".kbcheck-mine.tmp").touch()
    write_file(str(tmp_path / "a.md"), b"new")
    assert sorted(os.listdir(tmp_path)) == [".kbcheck-mine.tmp", "a.md"]


def test_a_read_only_file_is_left_alone_even_by_root(tmp_path):
    path = tmp_path / "a.md"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_file(str(path), b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.md": b"old"}


def test_a_hard_link_is_not_split(tmp_path):
    (tmp_path / "a.md").write_bytes(b"old")
    os.link(tmp_path / "a.md", tmp_path / "b.md")
    with pytest.raises(InputError, match="hard link"):
        write_file(str(tmp_path / "a.md"), b"new")
    assert (tmp_path / "a.md").samefile(tmp_path / "b.md")


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(tmp_path):
    path = tmp_path / "a.md"
    path.write_bytes(b"old")
    os.chown(path, 1234, 4321)
    write_file(str(path), b"new")
    assert (path.read_bytes(), path.stat().st_uid, path.stat().st_gid) == (b"new", 1234, 4321)


def test_twenty_gold_adds_at_once_keep_twenty_rows(cafe):
    questions = [f"is the oven on shelf {number}" for number in range(20)]
    command = [sys.executable, "-m", "kbcheck", "gold", "add"]
    options = {"cwd": cafe, "env": {**os.environ, "PYTHONPATH": str(PROJECT)}, "stdout": subprocess.DEVNULL}
    writers = [subprocess.Popen([*command, one, "kitchen/tools/oven.md"], **options) for one in questions]
    assert [writer.wait() for writer in writers] == [0] * 20
    rows = (cafe.path / "gold.tsv").read_text(encoding="utf-8").splitlines()
    assert set(questions) <= {row.partition("\t")[0] for row in rows}


@pytest.mark.parametrize("content", [b"", b"12345\n", b"a lock file of the user's own\n"])
def test_a_users_own_lock_file_is_neither_deleted_nor_waited_for(tmp_path, content):
    own = tmp_path / "gold.tsv.lock"
    own.write_bytes(content)
    os.utime(own, (0, 0))
    write_file(str(tmp_path / "gold.tsv"), b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "gold.tsv": b"new",
        "gold.tsv.lock": content,
    }


def test_a_users_file_in_the_place_of_kbs_lock_is_kept(tmp_path):
    own = tmp_path / "poetry.lock"
    own.write_text("[[package]]\n")
    os.utime(own, (0, 0))
    assert "is no lock" in log_miss(str(tmp_path / "poetry"), "a question", []).error
    assert own.read_text() == "[[package]]\n"


def test_a_name_of_the_greatest_length_can_be_written(tmp_path):
    write_file(str(tmp_path / ("n" * 255)), b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.skipif(os.name == "nt", reason="named pipes are Unix's")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        write_file(str(tmp_path / "pipe"), b"new")
    assert (tmp_path / "pipe").is_fifo()


def test_what_an_editor_saves_meanwhile_is_kept(tmp_path):
    path = tmp_path / "gold.tsv"
    path.write_bytes(b"old\n")
    with changing(str(path)) as file:
        data = file.read()
        path.write_bytes(b"old\ntyped\n")
        with pytest.raises(InputError, match="changed since it was read"):
            file.write(data + b"added\n")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"gold.tsv": b"old\ntyped\n"}


WRITERS = {
    "gold.tsv": ["gold", "add", "is the oven on", "kitchen/tools/oven.md"],
    ".kbcheck-baseline.json": ["--write-baseline"],
    ".gitignore": ["init", "--yes"],
    ".pre-commit-config.yaml": ["init", "--yes"],
    ".mcp.json": ["init", "--no-input", "--agents"],
}
EMPTY = {
    ".kbcheck-baseline.json": b'{"version": 1, "files": {"gone.md": {"findings": []}}}',
    "gold.tsv": b"what time is it\t-\n",
}


@pytest.mark.skipif(os.name == "nt", reason="modes and links are Unix's")
@pytest.mark.parametrize("guard", ["read-only", "hard link"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_command_leaves_alone_a_file_that_it_cannot_keep_as_it_is(cafe, cli, tmp_path, name, guard):
    cafe.write({name: EMPTY.get(name, b"")})
    if guard == "read-only":
        (cafe.path / name).chmod(0o444)
    else:
        os.link(cafe.path / name, tmp_path / "other name")
    run = cli(*WRITERS[name], cwd=cafe)
    assert (run.code, (cafe.path / name).read_bytes()) == (2, EMPTY.get(name, b""))
    assert guard in run.out + run.err


@pytest.mark.skipif(os.name == "nt", reason="links are Unix's")
@pytest.mark.parametrize("name", ["gold.tsv", ".kbcheck-baseline.json", ".gitignore"])
def test_nothing_is_written_through_a_link_that_would_not_be_read(cafe, cli, tmp_path, name):
    (tmp_path / "real").write_bytes(EMPTY.get(name, b""))
    (cafe.path / name).unlink(missing_ok=True)
    (cafe.path / name).symlink_to(tmp_path / "real")
    run = cli(*WRITERS[name], cwd=cafe)
    assert (run.code, (tmp_path / "real").read_bytes()) == (2, EMPTY.get(name, b""))
    assert " link" in run.out + run.err
