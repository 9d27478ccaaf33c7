"""The probes of a note's text, as the suggester asks for them."""

from __future__ import annotations

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.probes import Probe, Profile, Source, sentence_probes

KEY = Source.KEY


def probes_of(fleet: Fleet, note_id: str) -> list[Probe]:
    return sentence_probes(Profile(fleet, note_id))
