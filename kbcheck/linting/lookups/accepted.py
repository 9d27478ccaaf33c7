"""The gold questions whose loss someone accepted with `kbcheck gate --accept`."""

from __future__ import annotations

from contextlib import suppress

from kbcheck.config.yaml_document import load_yaml
from kbcheck.errors import ConfigError
from kbcheck.files.paths import join
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.linting.finding import plain_subject
from kbcheck.linting.rule import FleetView

_RECORDS_FOLDER = ".kbcheck-accepted"


def accepted_questions(fleet_view: FleetView) -> set[str]:
    """Each as `plain_subject` has it. A faulty record is for the gate to report."""
    snapshot = fleet_view.fleet.snapshot
    questions: set[str] = set()
    for name in snapshot.listing(_RECORDS_FOLDER).files:
        if name.endswith(".yaml"):
            path = join(_RECORDS_FOLDER, name)
            with suppress(ConfigError):
                written = load_yaml(snapshot.read(path, MAX_SETTINGS_BYTES), path).written
                questions.update(
                    plain_subject(text) for at, text in written.items() if at[-1:] == ("question",)
                )
    return questions
