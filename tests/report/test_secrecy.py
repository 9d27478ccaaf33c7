"""No command prints the words of a private or encrypted note where others can read them."""

import re

import pytest

from tests.support import note

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
# Each word stands only in the secret note, in one of its parts.
WORDS = re.compile("biopsy|oncology|lymphoma|remission|chemotherapy|radiology", re.IGNORECASE)
BODY = "## Chemotherapy plan\n\nThe radiology scan of the kiwi shows remission. See [[oncology ward]]."
KEYS = ("biopsy", "lymphoma", "biopsy result", "kiwi", "the biopsy")

LINT = [("--format", form) for form in ("text", "concise", "json", "sarif", "github")]
COMMANDS = [
    *LINT,
    *(("--fix-suggest", *form) for form in LINT),
    *(("gate", "--format", form) for form in ("text", "json", "markdown", "github", "html")),
    ("gate", "--verbose"),
    ("hook",),
    *(("health", "--since", "HEAD", "--format", form) for form in ("text", "json", "markdown", "html")),
    ("--fix", "--diff"),
    ("--fix-suggest", "--diff"),
    *(
        (*command, "--format", form)
        for command in (
            ("route", "kiwi scan", "--hybrid", "--explain", "--no-log"),
            ("route", "remision", "--no-log"),
            ("show", "NOTE"),
            ("remember", "the kiwi scan shows nothing"),
        )
        for form in ("text", "json")
    ),
    ("--fix",),
]
FOR_OTHERS = {"sarif", "github", "markdown", "html"}


def secret_note(*keys):
    return note(*keys, title="Oncology visit", purpose="Track the lymphoma.", body=BODY)


@pytest.fixture(params=["encrypted", "private"])
def run(request, repo, cli):
    """Run a command on a staged edit that harms the secret note, and return all that it printed."""
    path, flags = ("a/profile/visit.md", ["--all"]) if request.param == "private" else ("a/visit.md", [])
    if request.param == "encrypted":
        repo.git("config", "filter.rot.clean", ROT13)
        repo.git("config", "filter.rot.smudge", ROT13)
        repo.write({".gitattributes": "visit.md filter=rot\n"})
    others = {f"a/n{n}.md": note(f"n{n}x", pad=12) for n in range(6)}
    repo.commit({"a/agent.txt": "", **others, path: secret_note(*KEYS)})
    edited = secret_note("kiwi", "remission", "remission", "the biopsy").replace("Oncology visit", "Visit")
    repo.stage({path: edited, "a/n0.md": note("n0x", "the samovar", pad=12)})

    def printed(*command):
        done = cli(*(path if word == "NOTE" else word for word in command), *flags, cwd=repo)
        assert done.code in (0, 1), done.err
        return done.out + done.err

    return printed


def test_under_ci_no_command_or_format_shows_them(run, monkeypatch):
    for command in COMMANDS:
        monkeypatch.setenv("CI", "true")
        assert not WORDS.findall(run(*command)), command
    assert "samovar" in run()
    assert "visit.md:3:" in run()
    assert "visit" not in run("health", "--format", "json")


def test_on_the_owners_screen_only_the_formats_for_others_hide_them(run):
    for command in COMMANDS:
        is_for_others = FOR_OTHERS.intersection(command) or command == ("gate", "--format", "json")
        assert bool(WORDS.search(run(*command))) != bool(is_for_others), command


def test_the_questions_of_an_encrypted_gold_file_are_hidden_too(repo, cli, monkeypatch):
    repo.git("config", "filter.rot.clean", ROT13)
    repo.git("config", "filter.rot.smudge", ROT13)
    files = {"a/agent.txt": "", "a/one.md": note("kiwi"), "a/two.md": note("plum")}
    repo.commit({**files, ".gitattributes": "gold.tsv filter=rot\n", "gold.tsv": "kiwi biopsy\ta/one.md\n"})
    repo.write({"a/one.md": note("pear"), "gold.tsv": "kiwi biopsy\ta/one.md\nplum oncology\ta/two.md\n"})
    commands = [("gate", "--verbose"), ("gate", "--format", "html"), ("eval", "gold.tsv")]
    assert WORDS.search(cli(*commands[0], cwd=repo).out)
    monkeypatch.setenv("CI", "true")
    for command in commands:
        out = cli(*command).out
        assert ("(hidden)" in out, WORDS.findall(out)) == (True, []), command
