import pytest

from kbcheck.files.git import Repository
from kbcheck.files.history import default_branches, is_on_mainline
from tests.support import Repo

WORKFLOW = ["init", "--no-input", "--workflow", "--repo", "https://github.com/o/kbcheck", "--rev", "v1"]


def branches_in_workflow(repo, cli):
    assert cli(*WORKFLOW, cwd=repo).code == 0
    text = (repo.path / ".github/workflows/kbcheck.yml").read_text()
    return text.partition("branches: ")[2].partition("\n")[0]


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("trunk", "[trunk]"),
        ("release/stable", "[release/stable]"),
        ("2.0", '["2.0"]'),
        ("main", "[main, master]"),
    ],
)
def test_the_workflow_names_the_default_branch_from_any_other(cafe, cli, name, listed):
    cafe.git("branch", "-M", name)
    cafe.git("switch", "-qc", "add-kbcheck")
    assert branches_in_workflow(cafe, cli) == listed


def test_a_remote_has_the_last_word(cafe, cli, tmp_path):
    cafe.git("switch", "-qc", "develop")
    cafe.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("switch", "-q", "main")
    assert branches_in_workflow(clone, cli) == "[develop]"


def test_before_the_first_commit_it_is_the_current_branch(repo):
    repo.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    assert default_branches(Repository(str(repo.path))) == ["trunk"]


def test_a_merge_takes_the_default_branch_for_the_mainline_whatever_its_name(repo):
    repo.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    on_trunk = repo.commit({"a": "1"})
    repo.git("switch", "-qc", "work")
    on_work = repo.commit({"a": "2"})
    repository = Repository(str(repo.path))
    assert (is_on_mainline(repository, on_trunk), is_on_mainline(repository, on_work)) == (True, False)
