import pytest


@pytest.fixture
def gate(cli):
    """The JSON of `kbcheck gate` in a repository, once its exit code is seen to agree."""

    def run(repo, *arguments):
        done = cli("gate", "--format", "json", *arguments, cwd=repo)
        assert done.code in (0, 1), done.err
        assert done.json["passed"] == (done.code == 0)
        return done.json

    return run
