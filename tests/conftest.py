import os
import shutil
import subprocess
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kbcheck.cli.main import main
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from tests.support import PROJECT, Repo, Run, write

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED_DATA = PROJECT.parent / "shared" / "data"
_INHERITED = ("GIT_", "PRE_COMMIT", "GITHUB_", "KB_", "KBCHECK_", "NO_COLOR", "FORCE_COLOR", "COLUMNS")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test sees the user's git settings or cache, nor the hook or CI job that it runs in."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name == "CI" or name.startswith(_INHERITED):
                patch.delenv(name)
        config = tmp_path_factory.mktemp("home") / "gitconfig"
        config.write_text(
            "[user]\nname = test\nemail = test@example.invalid\n"
            "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
        )
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("KBCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process: `cli("eval", gold, cwd=fleet)`."""

    def run(*arguments, cwd=None):
        if cwd is not None:
            monkeypatch.chdir(cwd)
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    return Repo(tmp_path / "repo")


@pytest.fixture
def cafe(repo):
    """The example fleet, committed at the root of a repository."""
    shutil.copytree(PROJECT / "examples" / "cafe", repo.path, dirs_exist_ok=True)
    repo.commit()
    return repo


@pytest.fixture
def fleet_of(tmp_path):
    """Write these files and open them as a fleet, until the test ends."""
    with ExitStack() as stack:

        def opened(files, root="", **options):
            directory = str(write(tmp_path / "files", files) / root)
            return open_fleet(stack.enter_context(Workspace(directory, **options)), directory)

        yield opened


def _shared(name):
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"the {name} data set is not in ../shared/data")
    return SHARED_DATA / name


def _unpacked(name, tmp_path_factory) -> Path:
    target = tmp_path_factory.mktemp(name)
    with tarfile.open(_shared(name) / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(target)
    return target / name


@pytest.fixture
def data_set(tmp_path_factory):
    """A fresh copy of an archived data set, by its name."""
    return lambda name: _unpacked(name, tmp_path_factory)


@pytest.fixture(scope="session")
def ulpia_demo():
    return _shared("ulpia-demo")


@pytest.fixture(scope="session")
def clinc150(tmp_path_factory):
    """Shared by all tests, like the two below: copy it before changing it."""
    return _unpacked("clinc150", tmp_path_factory)


@pytest.fixture(scope="session")
def docker_docs(tmp_path_factory):
    return _unpacked("docker-docs", tmp_path_factory)


@pytest.fixture(scope="session")
def obsidian_docs(tmp_path_factory):
    return _unpacked("obsidian-tasks-docs", tmp_path_factory)
