import os
import random
import subprocess

import pytest

from kbcheck.files.paths import is_glob, matches


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        ([], "a.md", False),
        (["*.md"], "x/y/a.md", True),
        (["x/*.md"], "x/y/a.md", False),
        (["x/**/a.md"], "x/a.md", True),
        (["drafts"], "x/drafts/y/a.md", True),
        (["/drafts"], "x/drafts/a.md", False),
        (["drafts/"], "drafts", False),
        (["drafts/"], "drafts/", True),
        (["drafts/*", "!drafts/keep.md"], "drafts/keep.md", False),
        (["drafts", "!drafts/keep.md"], "drafts/keep.md", True),
        (["a[*].md"], "a*.md", True),
        (["v[[:digit:]].md"], "v2.md", True),
        (["caf?.md"], "cafe\u0301.md", True),
        (["cafe\u0301.md"], "café.md", True),
        (["A.md"], "a.md", False),
        (["", "!", "/"], "a", False),
        (["*a" * 200 + "b"], "a" * 5000, False),
        (["**/a/" * 200 + "b"], "a/" * 300 + "b", True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_matches(patterns, path, expected):
    assert matches(path, patterns) is expected


def test_is_glob():
    assert all(map(is_glob, ["*.tsv", "a?.tsv", "[ab].tsv", "!old.tsv"]))
    assert not is_glob("eval/gold.tsv")


def random_pattern(rng):
    atoms = ["a", "b", "a", "b", ".", "*a", "b*.", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "\\a", "[a-]"]
    parts = [
        rng.choice(["*", "**", "a*", "".join(rng.choices(atoms, k=rng.randint(1, 2))), rng.choice("ab")])
        for _ in range(rng.choice([1, 1, 2, 2, 3]))
    ]
    return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + "/".join(parts) + rng.choice(["", "", "/"])


def test_agrees_with_git_check_ignore(tmp_path):
    rng = random.Random(1)
    names = ["a", "b", "c", "ab", "ba", "aa", "a.b", "b.a", "-"]
    cases = {}
    for number in range(400):
        patterns = [random_pattern(rng) for _ in range(rng.randint(1, 4))]
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / ".gitignore").write_text("\n".join(patterns) + "\n")
        for _ in range(25):
            path = "/".join(rng.choices(names, k=rng.randint(1, 4)))
            cases[f"{number}/{path}"] = path, patterns
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    options = {"cwd": tmp_path, "env": environment, "check": True, "capture_output": True, "text": True}
    subprocess.run(["git", "init", "-q"], **options)
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "--stdin", "-z"]
    ignored = set(subprocess.run(command, input="\0".join(cases), **options).stdout.split("\0"))
    assert len(cases) / 10 < len(ignored) < len(cases) * 0.9
    assert [case for name, case in cases.items() if matches(*case) != (name in ignored)] == []
