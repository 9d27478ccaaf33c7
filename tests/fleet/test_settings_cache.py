import pytest

from kbcheck.search.keyword_search import open_index
from tests.support import write


@pytest.mark.parametrize(
    ("setting", "found"),
    [("split-at-spaces: [tags]", ["ruby", "docker"]), ("stopwords: {add: [docker]}", [])],
)
def test_a_setting_that_changes_how_notes_are_read_is_not_hidden_by_the_cache(
    fleet_of, tmp_path, setting, found
):
    fleet = fleet_of({".kbcheck.yaml": "keys-from: [tags]\n", "a.md": "---\ntags: ruby docker\n---\n# A\n"})
    assert open_index(fleet).route(("ruby", "docker")).top
    fleet.workspace.close()
    write(tmp_path / "files", {".kbcheck.yaml": f"keys-from: [tags]\n{setting}\n"})
    index = open_index(fleet_of({}))
    assert [word for word in ("ruby", "docker") if index.route((word,)).top] == found
    assert bool(index.route(("ruby", "docker")).top) == bool(found)
