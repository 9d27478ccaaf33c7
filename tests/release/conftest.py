import shutil

import pytest

from tests.release.shop import DATA


@pytest.fixture
def shop(repo, monkeypatch):
    """The fleet that the release's files were written for, committed under `kb/` with the config."""
    shutil.copytree(DATA / "fleet", repo.path / "kb")
    repo.commit({".kbcheck.yaml": (DATA / "config.yaml").read_bytes(), ".gitignore": "kb-misses.txt*\n"})
    monkeypatch.chdir(repo.path)
    return repo
