"""The lint and the gate share one process, one cache and git's answers. None of that may show."""

import random
import re

import pytest

from kbcheck.files import git
from kbcheck.files.git import Repository
from tests.search.generated import random_edit, random_fleet, text


def notes_of(repo):
    return {path.relative_to(repo).as_posix(): path.read_text("utf-8") for path in repo.path.rglob("*.md")}


@pytest.mark.parametrize("seed", range(3))
def test_the_one_hook_says_what_two_runs_with_no_cache_say(repo, cli, monkeypatch, tmp_path, seed):
    rng, cache = random.Random(seed), tmp_path / "cache"
    monkeypatch.setenv("KBCHECK_CACHE_DIR", str(cache))
    repo.write(random_fleet(rng))
    rows = (f"{text(rng, 4)} q{n}\t{path}\n" for n, path in enumerate(sorted(notes_of(repo))[:6]))
    repo.commit({"gold.tsv": "".join(rows)})
    codes = set()
    for _ in range(8):
        for _ in range(rng.randint(1, 2)):
            repo.stage(random_edit(rng, notes_of(repo)))
        for path in sorted(cache.glob("*.kbcache")) if rng.random() < 0.3 else ():
            path.write_bytes(path.read_bytes()[: rng.randrange(20_000)])
        both = cli("hook", cwd=repo)
        with monkeypatch.context() as plain:
            plain.setattr(git, "_KEPT_BLOBS", 0)
            lint, gate = cli("check", "--staged", "--no-cache"), cli("gate", "--hook", "--no-cache")
        findings = "" if lint.out.startswith("No findings") or not lint.out else f"{lint.out}\n"
        # Only the last line differs, which gives the verdict of both.
        alone = re.sub(r"Commit refused: .*\n\Z", "", both.out)
        alone = re.sub(r"Lint and gate passed: (\d+ lint \w+; )*", "Gate passed: ", alone)
        assert (both.code, alone) == (max(lint.code, gate.code), findings + gate.out)
        codes.add(both.code)
        if gate.code != 2 and rng.random() < 0.5:
            repo.commit()
    assert 1 in codes


def test_a_kept_blob_is_cut_to_each_limit(repo):
    repo.commit({"a.txt": "0123456789"})
    repository, blob = Repository(str(repo.path)), repo.git("rev-parse", "HEAD:a.txt")
    read = [repository.read_blob(blob, limit) for limit in (3, 100, 3, 100)]
    repository.close()
    assert read == [b"0123", b"0123456789"] * 2
