import pytest

from tests.support import write


@pytest.fixture
def context(repo):
    """A repository with one base, `context`, and no notes yet."""
    repo.write({"shop/agent.txt": "name = Shop\n"})
    return repo


@pytest.fixture
def lint(context, cli):
    """Write files into that repository, lint it, and return the findings as JSON has them."""

    def run(files, *arguments):
        write(context.path, files)
        done = cli("--format", "json", *arguments, cwd=context.path)
        assert done.code in (0, 1), done.err
        return done.json["findings"]

    return run
