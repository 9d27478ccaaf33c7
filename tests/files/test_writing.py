import os
import signal
import subprocess
import sys

import pytest

from kbcheck.errors import InputError
from kbcheck.files.writing import write_file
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
from kbcheck.files.writing import write_file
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
    (abandoned,) = tmp_path.glob("*.tmp")
    others = [".kbcheck-0123456789ab.tmp", ".kbcheck-mine.tmp"]
    for name in others:
        (tmp_path / name).touch()
    for path in (abandoned, tmp_path / ".kbcheck-mine.tmp"):
        os.utime(path, (0, 0))
    write_file(str(tmp_path / "a.md"), b"new")
    assert sorted(os.listdir(tmp_path)) == [*others, "a.md"]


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
