import gc
import weakref

from kbcheck.ask.session import LiveFleet, Place
from kbcheck.integrations.unsaved import Draft
from kbcheck.search.models import Models
from tests.support import note, write


def test_a_server_lets_go_of_the_views_that_it_has_closed(tmp_path):
    write(tmp_path, {"a.md": note("espresso")})
    live, seen = LiveFleet(Place(str(tmp_path), True, False, True, None, Models())), []

    def job(view):
        draft = Draft(view, {path: note("tea").encode() for path in view.fleet.paths.values()})
        assert draft.against_disk().probes
        seen.append(weakref.ref(view.fleet))
        view.invalidate()

    gc.disable()  # as good as what the command line sets
    try:
        for _ in range(20):
            live.use(job)
        assert sum(fleet() is not None for fleet in seen) <= 4
    finally:
        gc.enable()
        live.close()
