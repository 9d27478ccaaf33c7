"""`kbcheck health`."""

import argparse

from kbcheck.cli.options import add_fleet_flags, open_workspace
from kbcheck.cli.search_options import add_model_flags, models_from
from kbcheck.errors import PASSED
from kbcheck.fleet.locate import open_fleet
from kbcheck.gating.health import examine
from kbcheck.report.formats import fit_to_show, is_shared, show_report
from kbcheck.report.health import health_report
from kbcheck.report.json import health_json
from kbcheck.report.terminal import Terminal, show_notices, track
from kbcheck.search.methods import METHODS, SearchChoice

_FORMATS = ("text", "json", "markdown", "html")


def configure_health(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("root", metavar="ROOT", nargs="?", help="the fleet (default: the one here)")
    add("--since", metavar="REF", help="show the trend from this commit, date (2026-01-31) or `4 weeks ago`")
    add("--format", choices=_FORMATS, default="text", metavar="FORMAT", help=", ".join(_FORMATS))
    add("--verbose", action="store_true", help="list every note, not only the worst")
    add("--method", choices=METHODS, metavar="NAME", help="examine this search, whatever the config says")
    add_fleet_flags(parser)
    add_model_flags(parser)


def health_command(arguments: argparse.Namespace) -> int:
    form, choice = arguments.format, SearchChoice(arguments.method, models_from(arguments))
    with open_workspace(arguments.root or ".", arguments) as workspace:
        fleet = open_fleet(workspace, arguments.root)
        health = examine(fleet, choice, arguments.since, reads_log=not is_shared(form), track=track)
        health = fit_to_show(health, [fleet], form)
    show_notices(health.notices)
    if form == "json":
        Terminal().json(health_json(health))
    elif form == "html":
        from kbcheck.report.html_pages import health_page

        Terminal().document(health_page(health, arguments.verbose))
    else:
        # The report has already cut its lists to the length that was asked for.
        show_report(health_report(health, form, arguments.verbose), form, verbose=True)
    return PASSED
