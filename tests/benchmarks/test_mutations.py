from collections import Counter

from benchmarks.mutations import Trials, pages_as_notes, shortfalls, total
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace


def test_a_short_run_on_the_example_meets_every_target(cafe, tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "travel.md").write_text("---\ntitle: Travel\nkeywords: passport, visa\n---\n")
    with Workspace(str(cafe.path), use_cache=False) as workspace:
        trials = Trials(open_fleet(workspace, str(cafe.path)), seed=2)
        harmful, harmless = trials.harmful(24), trials.harmless(20)
        pages = trials.real_pages(list(pages_as_notes(tmp_path / "pages")), 1)
    assert shortfalls(harmful, harmless, pages) == []
    assert (total(harmful)["edits"], total(harmless)["edits"], total(pages)["took"]) == (24, 20, 1)


def test_each_missed_target_is_reported():
    missed = {"any": Counter(edits=1, failed=1, unexplained=1)}
    assert len(shortfalls(missed, missed, missed)) == 4
