import os
import signal
import subprocess
import sys

import pytest

from kbcheck.errors import InputError
from kbcheck.files.writing import write_atomically
from tests.support import PROJECT


@pytest.mark.skipif(os.name == "nt", reason="modes and links are Unix's")
def test_the_mode_and_a_link_are_kept(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "real").chmod(0o766)
    (tmp_path / "link").symlink_to("real")
    write_atomically(str(tmp_path / "link"), b"new\r\n")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_bytes(), (tmp_path / "real").stat().st_mode & 0o777) == (
        b"new\r\n",
        0o766,
    )


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="shown: cannot be written"):
        write_atomically(str(tmp_path / "taken"), b"new", "shown")
    assert os.listdir(tmp_path) == ["taken"]


ENDED_WHILE_WRITING = """
import os, sys
from kbcheck.files.writing import write_atomically
os.fsync = lambda _: os.kill(os.getpid(), int(sys.argv[2]))
write_atomically(sys.argv[1], b"new")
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
    (abandoned,) = tmp_path.iterdir()
    others = [".kbcheck-0123456789ab.tmp", ".kbcheck-mine.tmp"]
    for name in others:
        (tmp_path / name).touch()
    for path in (abandoned, tmp_path / ".kbcheck-mine.tmp"):
        os.utime(path, (0, 0))
    write_atomically(str(tmp_path / "a.md"), b"new")
    assert sorted(os.listdir(tmp_path)) == [*others, "a.md"]
