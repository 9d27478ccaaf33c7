import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kbcheck.files import cache as directory
from kbcheck.files import cache as json_cache
from kbcheck.files import disk
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.search import store
from kbcheck.search.keyword_search import open_index
from kbcheck.search.text import open_text
from tests.search.generated import random_edit, random_fleet, random_note, text
from tests.support import PROJECT, note, spawn, write

QUESTIONS = [text(random.Random(seed), 5) for seed in range(12)]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KBCHECK_CACHE_DIR", str(tmp_path / "cache"))
    # Every stamp is trusted at once, which is the hard case.
    monkeypatch.setattr(disk, "_SETTLED_NS", -(10**9))
    monkeypatch.setattr(store, "OVERLAY_LIMIT", 3)
    return tmp_path / "cache"


@pytest.fixture
def large(repo):
    rng = random.Random(0)
    repo.write({"a/agent.txt": ""} | {f"a/{n}.md": random_note(rng) for n in range(150)})
    repo.write({"gold.tsv": "".join(f"{question} {n}\ta/{n}.md\n" for n, question in enumerate(QUESTIONS))})
    return repo


def answers(repo, use_cache=True, source=Workspace.working_tree):
    with Workspace(str(repo.path), use_cache=use_cache) as workspace:
        fleet = Fleet.open(workspace, source(workspace), "")
        index, passages = open_index(fleet), open_text(fleet)
        asked = [index.expand(question) for question in QUESTIONS]
        ranked = [(index.rank(words), passages.table().best(words, 30)) for words in asked]
        return index.size, ranked, {note_id: fleet.note(note_id) for note_id in fleet.paths}


def cache_files(cache):
    return sorted(cache.glob("*.kbcache"))


@pytest.mark.parametrize("seed", range(4))
def test_cached_results_equal_fresh_ones_through_any_history(repo, cli, seed):
    rng = random.Random(seed)
    repo.commit(random_fleet(rng))
    repo.git("branch", "other")
    for _ in range(20):
        step = rng.choice(["edit", "edit", "edit", "commit", "switch", "config"])
        for _ in range(rng.randint(1, 4) if step == "edit" else 0):
            notes = {
                path.relative_to(repo).as_posix(): path.read_text("utf-8") for path in repo.path.rglob("*.md")
            }
            repo.write(random_edit(rng, notes))
        if step in ("commit", "switch"):
            repo.commit()
        if step == "switch":
            repo.git("switch", "other" if repo.git("branch", "--show-current") == "main" else "main")
        if step == "config":
            repo.write(
                {".kbcheck.yaml": rng.choice(["", "stopwords: {add: [code]}", "stopwords: {remove: [the]}"])}
            )
        source = rng.choice(
            [Workspace.working_tree, Workspace.staged, lambda workspace: workspace.commit("HEAD")]
        )
        assert answers(repo, True, source) == answers(repo, False, source)
        assert cli("--format", "json", cwd=repo) == cli("--format", "json", "--no-cache")


def test_an_edit_that_keeps_size_and_timestamp_is_seen(repo):
    repo.write({"a/agent.txt": "", "a/x.md": note("milk"), "a/y.md": note("tea")})
    answers(repo)
    before = os.stat(repo.path / "a/x.md")
    time.sleep(0.02)
    repo.write({"a/x.md": note("silk")})
    os.utime(repo.path / "a/x.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answers(repo)[2]["a/x.md"].keys[0].text == "silk"


def test_a_warm_run_reads_only_the_edited_note(large, monkeypatch):
    answers(large)
    large.write({"a/7.md": note("milk")})
    read = set()
    original = disk.read_file
    monkeypatch.setattr(disk, "read_file", lambda path, *more: read.add(path) or original(path, *more))
    answers(large)
    assert [os.path.basename(path) for path in read if path.endswith(".md")] == ["7.md"]


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 100])


def zero_late_pages(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3].ljust(len(data), b"\0"))


def execute(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)

    return damage


def replace_with_directory(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    "damage",
    [
        truncate,
        zero_late_pages,
        replace_with_directory,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(random.Random(0).randbytes(9000)),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"keyword"', b'"keywerd"')),
        lambda path: path.write_bytes(path.read_bytes().replace(b"\ncode\t", b"\ncade\t")),
        execute("PRAGMA user_version = 99"),
        execute("DROP TABLE IF EXISTS memo; DROP TABLE IF EXISTS shards; DROP TABLE IF EXISTS chunks"),
    ],
)
def test_a_damaged_cache_gives_the_same_answer(large, cache, damage):
    expected = answers(large)
    for path in cache_files(cache):
        damage(path)
    assert answers(large) == expected
    assert answers(large) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_few_wrong_bytes_never_change_the_answer(large, cache, seed):
    expected, rng = answers(large), random.Random(seed)
    for path in cache_files(cache):
        data = bytearray(path.read_bytes())
        # The first page holds the schema.
        in_use = [at for at in range(4096 if seed % 3 == 0 else len(data)) if data[at]]
        for at in rng.sample(in_use, 3):
            data[at] = rng.randrange(256)
        path.write_bytes(data)
    assert answers(large) == expected


def test_a_locked_cache_gives_the_same_answer(large, cache):
    answers(large)
    holders = [sqlite3.connect(path, isolation_level=None) for path in cache_files(cache)]
    for holder in holders:
        holder.execute("BEGIN EXCLUSIVE")
    large.write({f"a/{n}.md": note("code review") for n in range(10)})
    assert answers(large) == answers(large, use_cache=False)
    for holder in holders:
        holder.close()


def test_a_read_only_cache_gives_the_same_answer(large, cache, monkeypatch):
    answers(large)
    before = [path.read_bytes() for path in cache_files(cache)]
    # File modes do not bind root, so the files are opened as a read-only disk would open them.
    connect = sqlite3.connect

    def read_only(path, **options):
        return connect(path if path == ":memory:" else f"file:{path}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    large.write({f"a/{n}.md": note("code review") for n in range(10)})
    assert answers(large) == answers(large, use_cache=False)
    assert [path.read_bytes() for path in cache_files(cache)] == before


def test_a_cache_that_cannot_be_made_gives_the_same_answer(large, cache, cli):
    cache.write_text("a file")
    assert answers(large) == answers(large, use_cache=False)
    assert "cannot be written" in cli("index", large.path).err


def test_no_cache_writes_nothing(large, cache, cli):
    assert cli("index", large.path, "--no-cache").code == 0
    assert not cache.exists()


def test_eight_runs_at_once_agree(large):
    def questions(*flags):
        run = spawn("eval", "gold.tsv", "--format", "json", *flags, cwd=large)
        assert (run.code, run.err) == (0, "")
        return run.json["questions"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: questions(), range(8))) == [questions("--no-cache")] * 8


KILLED_AT_A_STATEMENT = """
import os, sqlite3, sys
from kbcheck.cli.main import main
connect, left = sqlite3.connect, int(sys.argv[2])

def die(statement):
    global left
    left -= sys.argv[1] in statement
    if not left:
        os._exit(9)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the disk
    connection.set_trace_callback(die)
    return connection

sqlite3.connect = traced
main(["index"])
"""


@pytest.mark.parametrize(
    ("statement", "count"), [("CREATE TABLE", 2), ("INTO shards", 70), ("INTO memo", 70)]
)
def test_a_kill_in_mid_write_leaves_a_usable_cache(large, statement, count):
    command = [sys.executable, "-c", KILLED_AT_A_STATEMENT, statement, str(count)]
    assert subprocess.run(command, cwd=large, env={**os.environ, "PYTHONPATH": str(PROJECT)}).returncode == 9
    assert answers(large) == answers(large, use_cache=False)


def test_endless_edits_do_not_grow_the_cache(large, cache, monkeypatch):
    monkeypatch.setattr(json_cache, "SPARE_ROWS", 50)
    rng, sizes = random.Random(1), []
    for _ in range(24):
        large.write({f"a/{n}.md": random_note(rng) for n in rng.sample(range(150), 75)})
        answers(large)
        sizes.append(sum(path.stat().st_size for path in cache.iterdir()))
    assert max(sizes[12:]) < 1.25 * max(sizes[:6])


def test_the_least_recently_used_files_go_first(cache, monkeypatch):
    monkeypatch.setattr(directory, "MAX_TOTAL_BYTES", 250)
    write(
        cache, {f"{days}.kbcache": "x" * (1 if days > 30 else 100) for days in (1, 2, 3, 40)} | {"theirs": ""}
    )
    for path in cache_files(cache):
        os.utime(path, (0, time.time() - 86_400 * int(path.stem)))
    directory.prune(str(cache))
    assert sorted(path.name for path in cache.iterdir()) == ["1.kbcache", "2.kbcache", "theirs"]


def test_index_counts_entries_keyless_and_exempt_notes(cafe, cli, cache):
    cafe.write({"bar/README.md": "# Bar", "bar/knowledge/draft.md": "# Draft"})
    (fleet,) = cli("index", "--format", "json", cwd=cafe).json["fleets"]
    assert (fleet["entries"], fleet["keyless"], fleet["exempt"]) == (
        15,
        ["bar/knowledge/draft.md"],
        ["bar/README.md"],
    )
    shutil.rmtree(cache)
    assert "15 entries" in cli("index").out
    assert cache_files(cache)
