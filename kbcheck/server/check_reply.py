"""What `kb_check` says of a draft. Notes go by their ids, as the caller may not see the disk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kbcheck.drafts.draft import Draft
from kbcheck.drafts.verdict import against_disk
from kbcheck.errors import InputError
from kbcheck.files.paths import relative_to
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import GateRegression
from kbcheck.linting.finding import fails
from kbcheck.report.gate.json import regression_json
from kbcheck.report.gate.note_wording import cause_groups
from kbcheck.report.gate.wording import describe_finding
from kbcheck.report.lint.json import finding_json

Json = dict[str, Any]

# A client cuts a long reply short, and the first few are enough to act on.
_MOST_REGRESSIONS = 10
_MOST_CAUSES = 10
_MOST_GROUPS = 3
_GATE_FIELDS = ("kind", "question", "expected", "before", "after", "note", "moved_to", "examples")


def check_reply(draft: Draft, note_id: str) -> Json:
    findings = draft.findings(draft.fleet.paths[note_id], info=True)
    gate = gate_reply(draft)
    return {
        "path": note_id,
        "replaces": note_id in draft.view.fleet.paths,
        "passed": gate["passed"] and not fails(findings, draft.fleet.settings.fail_on),
        "findings": [{**finding_json(found), "path": found.note_id or found.path} for found in findings],
        "gate": gate,
    }


def gate_reply(draft: Draft) -> Json:
    fleet = draft.fleet
    try:
        result = against_disk(draft)
    except InputError as error:
        fleet.workspace.show_path_in(error)
        reason = f"the gate could not run, through no fault of the draft: {error}"
        return {"passed": False, "regressions": [], "warnings": [], "unlisted": 0, "error": reason}
    both = (result.regressions, result.warnings)
    return {
        "passed": result.passed,
        "regressions": _listed(fleet, result.regressions),
        "warnings": _listed(fleet, result.warnings),
        "unlisted": sum(len(found[_MOST_REGRESSIONS:]) for found in both),
        "error": None,
    }


def _listed(fleet: Fleet, findings: Sequence[GateRegression]) -> list[Json]:
    return [_loss(fleet, found) for found in findings[:_MOST_REGRESSIONS]]


def _loss(fleet: Fleet, found: GateRegression) -> Json:
    whole, groups = regression_json(found), cause_groups(found)
    because = f", because {' and '.join(group.sentence for group in groups[:_MOST_GROUPS])}" if groups else ""
    return {
        **{name: whole[name] for name in _GATE_FIELDS},
        "message": describe_finding(found) + because,
        "advice": groups[0].advice if groups else None,
        "caused_by": [_named(fleet, path) for path in found.caused_by],
        "causes": [
            {**cause, "path": _named(fleet, cause["path"])} for cause in whole["causes"][:_MOST_CAUSES]
        ],
    }


def _named(fleet: Fleet, path: str) -> str:
    return fleet.id_at(path) or relative_to(path, fleet.root)
