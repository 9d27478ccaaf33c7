import pytest

from benchmarks.fleets import QUESTIONS, generate
from kbcheck.note.model import DEAD, ParseOptions
from kbcheck.note.parse import parse_note


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.*")}


def test_a_seed_decides_the_fleet(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        generate(tmp_path / name, 12, seed)
    assert contents(tmp_path / "first") == contents(tmp_path / "again") != contents(tmp_path / "other")


@pytest.mark.parametrize("size", [1, 40])
def test_keys_work_and_gold_names_notes(tmp_path, size):
    generate(tmp_path, size, seed=3)
    files = contents(tmp_path)
    notes = {path: parse_note(data, ParseOptions()) for path, data in files.items() if path.endswith(".md")}
    assert len(notes) == size
    for note in notes.values():
        assert 30 <= len({key.term for key in note.keys if key.kind != DEAD}) == len(note.keys) <= 70
    answers = [row.split("\t")[1] for row in files["gold.tsv"].decode().splitlines()]
    assert len(answers) == QUESTIONS
    assert set(answers) - set(notes) == {"-"}


def test_a_directory_in_use_is_refused(tmp_path):
    (tmp_path / "gold.tsv").write_bytes(b"mine")
    with pytest.raises(ValueError, match="not empty"):
        generate(tmp_path, 5)
    assert contents(tmp_path) == {"gold.tsv": b"mine"}
