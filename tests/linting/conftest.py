import pytest

from tests.support import write


@pytest.fixture
def shop(repo):
    """A repository with one base, `shop`, and no notes yet."""
    repo.write({"shop/agent.txt": "name = Shop\n"})
    return repo


@pytest.fixture
def lint(shop, cli):
    """Write files into that repository, lint it, and return the findings as JSON has them."""

    def run(files, *arguments):
        write(shop.path, files)
        done = cli("--format", "json", *arguments, cwd=shop.path)
        assert done.code in (0, 1), done.err
        return done.json["findings"]

    return run
