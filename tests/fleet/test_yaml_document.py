import pytest
import ruamel.yaml.main

from kbcheck.errors import ConfigError
from kbcheck.files.yaml import load_yaml
from kbcheck.limits import MAX_SETTINGS_BYTES


@pytest.fixture(autouse=True, params=["C parser", "Python parser"])
def parser(request, monkeypatch):
    if request.param == "Python parser":
        monkeypatch.setattr(ruamel.yaml.main, "CParser", None)


def load(text):
    return load_yaml(text.encode(), "x.yaml")


def test_data_and_lines():
    document = load("# note\na:\n  - x\n\n  - b: 1.10\n404: [off, no, 2024-01-05, true, '7', 7, ~]\n")
    assert document.data == {"a": ["x", {"b": 1.1}], "404": ["off", "no", "2024-01-05", True, "7", 7, None]}
    assert [document.lines[place] for place in [("a",), ("a", 0), ("a", 1, "b"), ("404", 2)]] == [2, 3, 5, 6]
    assert document.written["a", 1, "b"] == "1.10"
    assert str(document.error(("a", 1, "absent"), "why")) == "x.yaml:5: why"


@pytest.mark.parametrize("text", ["", "\n\t\n", "# only a comment", "---\n", "\ufeff"])
def test_an_empty_file_has_no_data(text):
    assert load(text).data is None


def test_aliases_merges_and_a_closing_rule():
    data = load("---\na: &x {p: 1, q: 2}\nb: *x\nc: {q: 3, <<: *x}\n---\n").data
    assert data == {"a": {"p": 1, "q": 2}, "b": {"p": 1, "q": 2}, "c": {"p": 1, "q": 3}}


def aliased(first, levels, width):
    rest = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * width)}]" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *rest])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3\n", 3, "duplicate key `a`, already set on line 1"),
        ("a:\n\tb: 1\n", 2, "indented with a tab"),
        ("a:\n  - x\n\t- y\n", 3, "indented with a tab"),
        ("a:\n  - *.md\n", 2, "in quotes"),
        ("a:\n  - **/x\n", 2, "in quotes"),
        ("a:\n  - !keep.md\n", 2, "in quotes"),
        ('a: 1\nb: "x\\docs"\n', 2, "single quotes"),
        ("a: 1\nb: [x, y\n\n", 2, "not valid YAML"),
        ("a: 1\nb: 'x\nc: 2\n", 2, "not valid YAML"),
        ("a: 1\nb\nc: 2\n", 2, "not valid YAML"),
        ("a: 1\nb: \x07\n", 2, "U+0007"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "merge conflict"),
        ("a: 1\n---\nb: 2\n", 3, "second document"),
        ("a: &x [*x]\n", 1, "YAML alias"),
        ("a: {{x}}\n", 1, "a key must be text"),
        ("a: 1\x00\n\n\n" + "b" * 99, 1, "binary"),
        ("[" * 100_000, 1, "64 levels"),
        (aliased("x", 80, 1), 65, "64 levels"),
        (aliased("x", 30, 10), 6, "aliases expanded"),
        (aliased("x" * 4000, 2, 1000), 2, "aliases expanded"),
        ("#" * (MAX_SETTINGS_BYTES + 1), None, "1 MiB"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_fault_names_its_line_and_cause(text, line, cause):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert cause in caught.value.reason
    assert caught.value.line == line
