import os

import pytest

from kbcheck.errors import InputError
from kbcheck.files.writing import write_atomically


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
