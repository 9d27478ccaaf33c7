"""A report as GitHub Actions annotations. A step shows only ten of each level, so the worst come first."""

from collections.abc import Sequence

from kbcheck.linting.rule import ERROR, INFO, WARNING
from kbcheck.report.model import Diagnostic, Place, Report, by_reason, capitalised, count_codes, first_few
from kbcheck.report.terminal import printable

_LEVELS = {ERROR: "error", WARNING: "warning", INFO: "notice"}
_MOST_HARMS = 5
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def workflow_commands(report: Report) -> str:
    """Return one workflow command for each finding, and one for all the losses that share a cause."""
    return "".join(
        annotation(level, _message(group), _title(group), group[0].place) + "\n"
        for severity, level in _LEVELS.items()
        for group in by_reason(item for item in report.diagnostics if item.severity == severity)
    )


def annotation(level: str, message: str, title: str = "", place: Place | None = None) -> str:
    """Return one workflow command. Write it with `Terminal.document`, since `show` would disarm it."""
    properties: dict[str, object] = {}
    if place is not None:
        line, column, end_column = place.span
        properties = {"file": place.repository_path, "line": line, "col": column}
        if end_column > column:
            properties["endColumn"] = end_column
    if title:
        properties["title"] = title
    written = ",".join(f"{name}={_escaped(str(value), _IN_PROPERTY)}" for name, value in properties.items())
    return f"::{level} {written}".rstrip(" ") + f"::{_escaped(message, _IN_MESSAGE)}"


def _title(group: Sequence[Diagnostic]) -> str:
    first = group[0]
    return f"kbcheck gate: {count_codes(group)}" if first.harm else f"{first.code} {first.rule_name}"


def _message(group: Sequence[Diagnostic]) -> str:
    first = group[0]
    if not first.harm:
        # The log shows the message alone, so it names the place too.
        place = first.place and first.place.in_repository
        return f"{place}: {first.code} {first.message}\nhelp: {first.advice}"
    lines = [f"{capitalised(reason.sentence)}." for reason in first.reasons[:1]]
    lines += first_few([f"{loss.code}: {loss.harm}." for loss in group], _MOST_HARMS)
    return "\n".join(map(printable, [*lines, first.advice]))


def _escaped(text: str, table: dict[int, str]) -> str:
    return printable(text.translate(table))
