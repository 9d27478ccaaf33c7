from contextlib import ExitStack

import pytest

from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.search.methods import Methods
from kbcheck.search.models import Models
from tests.support import write


@pytest.fixture
def scorer(tmp_path):
    """Write files into a base called `b`, and open a search on its fleet."""
    with ExitStack() as stack:

        def opened(method, files=(), **models):
            root = str(write(tmp_path / "fleet" / "b", {"agent.txt": "", **dict(files)}).parent)
            fleet = open_fleet(stack.enter_context(Workspace(root)), root)
            return Methods(fleet, Models(**models)).open(method)

        yield opened
