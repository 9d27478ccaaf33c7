import dataclasses
import os
import re
import shlex
import subprocess
import sys

import pytest

import kbcheck
from tests.support import PROJECT, note

API_PAGE = (PROJECT / "docs" / "integrations.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", API_PAGE, re.S)
ASKING = (PROJECT / "docs" / "searching.md").read_text("utf-8").split("\n## Asking the fleet\n")[1]
SESSIONS = re.findall(r"```console\n(.*?)```", ASKING, re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_python_examples_run(cafe, monkeypatch, example):
    monkeypatch.chdir(cafe)
    exec(example, {})


@pytest.mark.parametrize("session", SESSIONS, ids=range(len(SESSIONS)))
def test_the_commands_print_what_the_manual_shows(cli, cafe, session):
    for step in session.split("$ kbcheck ")[1:]:
        command, _, shown = step.partition("\n")
        printed = cli(*shlex.split(command), cwd=cafe).out
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.S), printed


@pytest.mark.parametrize("name", sorted(set(kbcheck.__all__) - {"__version__"}))
def test_every_public_name_and_field_is_documented(name):
    public = getattr(kbcheck, name)
    assert re.search(rf"[`.]{name}[`(]", API_PAGE)
    if dataclasses.is_dataclass(public):
        assert public.__module__ in ("kbcheck.api", "kbcheck.ask.results")
        row = re.search(rf"^\| `{name}` \|.*", API_PAGE, re.M)[0]
        assert [field.name for field in dataclasses.fields(public) if f"`{field.name}`" not in row] == []


def test_importing_the_package_loads_nothing_else():
    script = (
        "import sys, kbcheck; print(*(name for name in sys.modules if name.startswith('kbcheck')))\n"
        "assert kbcheck.__version__ and 'Memory' in dir(kbcheck) and not hasattr(kbcheck, 'os')"
    )
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=PROJECT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("kbcheck\n", "")


def test_a_type_checker_sees_the_lazy_names(tmp_path):
    pytest.importorskip("mypy")
    mistakes = "count: int = kbcheck.Memory().ask('q').results[0].title\nkbcheck.Memroy\nkbcheck.lint(3)\n"
    (tmp_path / "user.py").write_text("\n".join([*EXAMPLES, mistakes]), "utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"]
    environment = {**os.environ, "MYPYPATH": str(PROJECT)}
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    codes = re.findall(r"error: .*\[([a-z-]+)\]$", printed, re.M)
    assert codes == ["assignment", "attr-defined", "arg-type"], printed


def test_lint_agrees_with_the_command(cli, cafe):
    cafe.write({"bar/thin.md": note("how to", "kettle")})
    printed = cli("--format", "json", cwd=cafe).json
    report = kbcheck.lint([cafe])
    assert [dataclasses.asdict(finding) for finding in report.findings] == printed["findings"] != []
    assert (report.passed, report.notes_checked) == (False, printed["notes_checked"])
    assert [finding.code for finding in kbcheck.lint(cafe, select="W07").findings] == ["W07"]
    assert kbcheck.lint(cafe, ignore=["W06", "unsearchable-key"]).passed
    with pytest.raises(kbcheck.UsageError, match="no path"):
        kbcheck.lint([])


def test_evaluate_gives_the_published_figures(ulpia_demo):
    report = kbcheck.evaluate(ulpia_demo / "gold.tsv")
    counts = (report.answerable, report.keyword_right, report.fused_right, report.agent_right, report.refused)
    assert counts == (10, 10, 10, 10, 3)
    assert report.questions[0].score == pytest.approx(33.69244, rel=1e-5)


def test_gate_compares_refs_from_anywhere(cafe, capsys):
    before = cafe.git("rev-parse", "HEAD")
    after = cafe.commit({"bar/tools/grinder.md": note("nothing asked")})
    assert kbcheck.gate(cafe).passed
    lost = kbcheck.gate(cafe, base=before, head=after, gold=cafe.path / "gold.tsv").regressions[0]
    assert (lost.kind, lost.top_before) == ("lost", "bar/tools/grinder.md")
    assert lost.top_after != lost.top_before
    cafe.git("checkout", before, "--", "bar")
    assert lost.question in kbcheck.gate(cafe, staged=True).improved
    with pytest.raises(kbcheck.GitError):
        kbcheck.gate(cafe, base="no-such-ref")
    assert capsys.readouterr() == ("", "")
