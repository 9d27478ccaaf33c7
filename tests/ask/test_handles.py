import re

import pytest

from kbcheck import Memory, UsageError
from tests.support import note, write

SECTIONS = "".join(f"## Part {n}\n\nWalrus fact {n}.\n\n" for n in range(20))


@pytest.fixture
def fleet(tmp_path):
    write(tmp_path, {"secret.md": "outside", "elsewhere/far.md": "outside"})
    files = {"a/agent.txt": "", "a/zoo.md": note("zoo", body=SECTIONS), "a/größe.md": "Plain walrus."}
    return write(tmp_path / "kb", {**files, "fleet.txt": "", "a/code.py": "outside"})


def test_every_printed_handle_comes_back(cli, ulpia_demo):
    rows = [row for row in (ulpia_demo / "gold.tsv").read_text("utf-8").splitlines() if "\t" in row]
    passages = {}
    for question in ["exists", *(row.split("\t")[0] for row in rows)]:
        reply = cli("route", question, ulpia_demo, "--json", "--no-log").json
        found = {each["handle"]: each["text"] for result in reply["results"] for each in result["passages"]}
        printed = cli("route", question, ulpia_demo, "--hybrid", "--no-log").out
        assert set(re.findall(r"\[([0-9a-f]{12})\]", printed)) == set(found)
        passages |= found
        passages |= {
            each["handle"]: each["text"]
            for each in cli("remember", question, ulpia_demo, "--json").json["evidence"]
        }
    assert len(passages) > 8
    for handle, text in passages.items():
        assert text in cli("show", handle, ulpia_demo).out
        assert cli("show", handle[:6].upper(), ulpia_demo, "--json").json["text"] == text


def test_a_handle_outlasts_other_edits_but_never_names_other_text(fleet):
    memory = Memory(fleet)
    passage = memory.retrieve("fact 17")[0].passages[0]
    moved = note("zoo", "new key", body=f"## First\n\nNew.\n\n{SECTIONS}")
    write(fleet, {"a/zoo.md": moved.replace("\n", "\r\n").encode("utf-8-sig")})
    assert memory.show(passage.handle).text == passage.text == "Walrus fact 17."
    write(fleet, {"a/zoo.md": moved.replace("fact 17", "myth 17")})
    with pytest.raises(UsageError, match="no passage has the handle"):
        memory.show(passage.handle)


def test_an_ambiguous_prefix_lists_its_handles(fleet):
    memory = Memory(fleet)
    handles = [passage.handle for result in memory.retrieve("walrus") for passage in result.passages]
    first = max((handle[0] for handle in handles), key=[handle[0] for handle in handles].count)
    with pytest.raises(UsageError, match=f"ambiguous.* {min(h for h in handles if h[0] == first)} "):
        memory.show(first)


@pytest.mark.parametrize(
    "typed", ["a/größe.md", "a/gro\u0308ße.md", "a\\größe.md", "./a/größe.md", "a/größe"]
)
def test_a_note_by_its_id_as_people_type_it(cli, fleet, typed):
    assert cli("show", typed, fleet) == (0, "Plain walrus.\n", "")


def test_a_note_by_its_path(cli, fleet):
    assert cli("show", "größe.md", cwd=fleet / "a").out == "Plain walrus.\n"
    assert Memory(fleet).show(fleet / "a" / "größe.md").note_id == "a/größe.md"


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("../secret.md", "outside the fleet"),
        ("a/../../secret.md", "outside the fleet"),
        ("{parent}/secret.md", "outside the fleet"),
        ("a/link.md", "symbolic link"),
        ("a/linked/far.md", "symbolic link|outside the fleet"),
        ("a/code.py", "no note of the fleet"),
        ("a/zo.md", "did you mean a/zoo.md"),
    ],
)
@pytest.mark.parametrize("in_git", [False, True])
def test_what_is_no_note_of_the_fleet_is_refused(cli, fleet, repo, typed, reason, in_git):
    if in_git:
        (repo.path / ".git").rename(fleet / ".git")
    (fleet / "a" / "link.md").symlink_to(fleet.parent / "secret.md")
    (fleet / "a" / "linked").symlink_to(fleet.parent / "elsewhere")
    run = cli("show", typed.format(parent=fleet.parent), cwd=fleet)
    assert (run.code, run.out) == (2, "")
    assert re.search(reason, run.err)


def test_a_binary_note_is_an_error_not_an_empty_page(cli, fleet):
    run = cli("show", "a/blob.md", write(fleet, {"a/blob.md": b"\0\1\2"}))
    assert run.code == 2
    assert "binary" in run.err
