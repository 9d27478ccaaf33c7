import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.errors import InputError
from kbcheck.files import writing
from kbcheck.fleet.misses import Miss, drop_misses, log_miss, misses_in, one_line, read_log, with_miss
from tests.support import PROJECT

TODAY = "2026-03-04"
WRITTEN = """\
# a header

3    2026-01-01 2026-01-05 Onde fica o  café
     looked like: cafeteria, café gelado
# asked by the night shift

# about the next one
2    2026-01-02 2026-01-02 onde fica o  CAFÉ

not a record at all
1    2026-01-03 2026-01-03 zebra

# the end
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "kb-misses.txt"


def records(log):
    return [line for line in log.read_text("utf-8").splitlines() if not line.startswith("#")]


def test_the_format_is_kbs(log):
    log_miss(str(log), "b question", [], "2026-01-01")
    log_miss(str(log), "Roll back?", ["stale"], "2026-01-02")
    log_miss(str(log), "a question", [], "2026-01-03")
    assert log_miss(str(log), " roll BACK? ", ["backup", "scroll"], TODAY) == (True, None, None)
    assert log.read_text("utf-8").startswith("# ")
    assert records(log) == [
        "",
        "2    2026-01-02 2026-03-04 Roll back?",
        "     looked like: backup, scroll",
        "",
        "1    2026-01-03 2026-01-03 a question",
        "",
        "1    2026-01-01 2026-01-01 b question",
    ]
    assert os.listdir(log.parent) == [log.name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_line_of_an_existing_log_is_kept(log, encoding, line_end):
    log.write_bytes(WRITTEN.replace("\n", line_end).encode(encoding))
    assert read_log(str(log)) == [
        Miss("Onde fica o  café", 5, "2026-01-01", "2026-01-05"),
        Miss("zebra", 1, "2026-01-03", "2026-01-03"),
    ]
    log_miss(str(log), "猫", [], TODAY)
    expected = WRITTEN.replace("# the end", f"1    {TODAY} {TODAY} 猫\n\n# the end")
    assert log.read_bytes() == expected.replace("\n", line_end).encode()


def test_a_dropped_question_leaves_the_others(log):
    log.write_bytes(WRITTEN.encode())
    drop_misses(str(log), ["ONDE fica o  café", "never asked"])
    assert read_log(str(log)) == [Miss("zebra", 1, "2026-01-03", "2026-01-03")]
    assert log.read_text(encoding="utf-8").endswith("# the end\n")


def test_a_log_in_two_encodings_is_kept_and_a_binary_file_is_left_alone(log):
    line = "1    2026-01-01 2026-01-01 {}\n".format
    log.write_bytes(line("o café").encode() + line("a devolução").encode("cp1252"))
    assert log_miss(str(log), "new", [], TODAY).error is None
    assert [miss.question for miss in read_log(str(log))] == ["a devolução", "new", "o café"]
    log.write_bytes(b"\0\1\2")
    assert "binary" in log_miss(str(log), "new", [], TODAY).error
    assert log.read_bytes() == b"\0\1\2"


@given(st.lists(st.text(st.characters(), max_size=12).filter(one_line), max_size=8))
def test_any_question_is_one_line_and_is_counted(questions):
    lines = []
    for question in questions * 2:
        lines = "\n".join(with_miss(lines, question, ["a\nb"], TODAY)).encode().decode().splitlines()
    misses = misses_in(lines)
    assert sum(miss.times for miss in misses) == 2 * len(questions)
    assert {miss.question.casefold() for miss in misses} == {one_line(q).casefold() for q in questions}


def test_twenty_processes_that_meet_a_stale_lock_lose_no_count(log):
    lock = log.with_name(log.name + ".lock")
    lock.touch()
    os.utime(lock, (time.time() - 60,) * 2)
    script = (
        "import sys; from kbcheck.fleet.misses import log_miss; print(flush=True); sys.stdin.read()\n"
        "for q in ['shared', sys.argv[2]] * 5: assert not (e := log_miss(sys.argv[1], q, []).error), e"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": PROJECT}
    writers = [subprocess.Popen([sys.executable, "-c", script, log, f"own {n}"], **pipes) for n in range(20)]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 20
    counts = {miss.question: miss.times for miss in read_log(str(log))}
    assert counts == {"shared": 100, **{f"own {n}": 5 for n in range(20)}}
    assert os.listdir(log.parent) == [log.name]


def test_a_live_lock_is_respected(log, monkeypatch):
    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0.05)
    log.with_name(log.name + ".lock").touch()
    assert "another writer" in log_miss(str(log), "q", []).error
    assert os.listdir(log.parent) == [log.name + ".lock"]


def test_a_log_that_cannot_be_written_is_reported_not_raised(tmp_path, log):
    assert "KB_MISSES_PATH" in log_miss(str(tmp_path / "absent" / "log"), "q", []).error
    log.mkdir()
    assert "not a regular file" in log_miss(str(log), "q", []).error


def test_a_link_in_the_logs_place_is_neither_read_nor_written(tmp_path, log):
    (tmp_path / "other").write_text("mine")
    log.symlink_to(tmp_path / "other")
    assert "not a regular file" in log_miss(str(log), "q", []).error
    assert (tmp_path / "other").read_text() == "mine"
    with pytest.raises(InputError):
        read_log(str(log))


@pytest.mark.parametrize("folder", [".", "a [b] c"])
def test_git_is_made_to_ignore_it_once_without_a_tracked_change(repo, folder):
    repo.commit({f"{folder}/fleet.txt": ""})
    path = os.path.normpath(repo.path / folder / "kb-misses.txt")
    assert "info/exclude" in log_miss(path, "q", []).notice
    assert log_miss(path, "q", []) == (True, None, None)
    assert read_log(path)[0].times == 2
    assert repo.git("status", "--porcelain") == ""


def test_it_is_ignored_in_a_linked_worktree(repo, tmp_path):
    repo.commit({"fleet.txt": ""})
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    assert log_miss(str(tmp_path / "linked" / "kb-misses.txt"), "q", []).error is None
    assert repo.git("-C", tmp_path / "linked", "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("files", "reason"),
    [({"kb-misses.txt": "# log\n"}, "git rm --cached"), ({".gitignore": "!kb-misses.txt\n"}, ".gitignore")],
)
def test_no_question_goes_where_git_would_commit_it(repo, files, reason):
    repo.commit(files)
    assert reason in log_miss(str(repo.path / "kb-misses.txt"), "q", []).error
    assert repo.git("status", "--porcelain") == ""
