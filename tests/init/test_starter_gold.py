import pytest

from tests.support import write


@pytest.mark.parametrize(
    ("field", "key", "question"),
    [
        ("aliases", "Reference/Reference", "about reference"),
        ("aliases", "Manual/Reference", "about reference"),
        ("keywords", "Quick Reference/Quick Reference", "about quick reference"),
    ],
)
def test_a_question_does_not_stutter(cli, tmp_path, field, key, question):
    name = question.removeprefix("about ")
    text = f"---\n{field}: [{key}, {name}]\n---\n# {name}\n"
    write(tmp_path, {f"{name}.md": text, ".kbcheck.yaml": f"keys-from: [{field}]\n"})
    cli("init", "--gold", cwd=tmp_path)
    assert f"\n{question}\t" in (tmp_path / "gold.tsv").read_text()
