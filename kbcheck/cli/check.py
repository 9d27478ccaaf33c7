"""`kbcheck [PATH…]` and `kbcheck explain`."""

import argparse
import os
import sys

from kbcheck.cli.options import add_fleet_flags, report_lint
from kbcheck.errors import FAILED, PASSED, UsageError
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.rule import FAILING
from kbcheck.linting.rules import EVERY_RULE, describe_unknown_rule, rule_named, rules_named
from kbcheck.linting.run import lint_paths, revise_baseline
from kbcheck.linting.targets import DISK, HOOK, STAGED, LintRequest, Source
from kbcheck.progress import untracked
from kbcheck.report.formats import fit_to_show
from kbcheck.report.lint import concise_lines, lint_report, rule_lines, show_page
from kbcheck.report.terminal import Terminal, plural, show_notices, track

_FORMATS = ("text", "concise", "json", "sarif", "github")
_FOR_SUGGESTIONS = ("apply", "allow_trades", "interactive", "proposer")
_NOT_WITH_STDIN = ("staged", "hook", "write_baseline", "prune_baseline", "fix_suggest", "diff", "encoding")


def add_lint_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="notes, bases or fleets (default: here)")
    add("--select", action="append", metavar="RULES", help="run only these: codes, prefixes or names")
    add("--extend-select", action="append", metavar="RULES", help="run these as well")
    add("--ignore", action="append", metavar="RULES", help="do not run these")
    add("--info", action="store_true", help="run the info rules too")
    add("--fail-on", choices=tuple(FAILING), help="the lowest severity that fails (default: warning)")
    add("--format", choices=_FORMATS, default="text", metavar="FORMAT", help=", ".join(_FORMATS))
    add("--statistics", action="store_true", help="count the findings of each rule, in place of listing them")
    add("--no-baseline", action="store_true", help="report what the baseline accepts, too")
    add("--staged", action="store_true", help="check what is staged, not the working tree")
    add("--hook", action="store_true", help="run as pre-commit's hook")
    add_fleet_flags(parser)


def request_from(arguments: argparse.Namespace) -> LintRequest:
    kind = HOOK if arguments.hook else STAGED if arguments.staged else DISK
    select = None if arguments.select is None else _names(arguments.select)
    if select == ():
        raise UsageError("--select names no rule; `kbcheck explain` lists them")
    if arguments.statistics and arguments.format in ("sarif", "github"):
        raise UsageError(f"--statistics has no {arguments.format} format; use text or json")
    return LintRequest(
        tuple(arguments.paths),
        Source(kind, arguments.all, not arguments.no_cache, arguments.config),
        select,
        _names(arguments.extend_select),
        _names(arguments.ignore),
        arguments.info,
        arguments.fail_on,
        not arguments.no_baseline,
    )


def _names(values: list[str] | None) -> tuple[str, ...]:
    return tuple(name for value in values or () for name in value.replace(",", " ").split())


def add_fix_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("fixes")
    either = group.add_mutually_exclusive_group().add_argument
    either("--fix", action="store_true", help="apply the fixes that need no judgement")
    either("--fix-suggest", action="store_true", help="show edits, each with its measured effect")
    either = group.add_mutually_exclusive_group().add_argument
    either("--apply", action="store_true", help="with --fix-suggest: write them")
    either("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    group.add_argument(
        "--interactive", action="store_true", help="with --fix-suggest: take, skip or edit each key"
    )
    group.add_argument(
        "--allow-trades",
        action="store_true",
        help="with --fix-suggest: also edits that gain more than they lose",
    )
    group.add_argument(
        "--proposer",
        metavar="COMMAND",
        help="with --fix-suggest: a command that reads a prompt and prints keys for a note",
    )
    group.add_argument(
        "--proposer-timeout", type=float, default=120, metavar="SECONDS", help="for one note (default: 120)"
    )
    group.add_argument(
        "--proposer-jobs", type=int, default=4, metavar="N", help="notes at a time (default: 4)"
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        help="with --fix: save files that are not UTF-8 as UTF-8, reading them as NAME",
    )


def wants_fixes(arguments: argparse.Namespace) -> bool:
    return bool(_given(arguments, "fix", "fix_suggest", "diff", "encoding", *_FOR_SUGGESTIONS))


def run_fixes(arguments: argparse.Namespace) -> int:
    _check_fix_flags(arguments)
    from kbcheck.cli import fix

    if arguments.fix_suggest:
        return fix.suggest_command(arguments, request_from(arguments))
    if arguments.encoding is not None:
        return fix.encoding_command(arguments, request_from(arguments))
    return fix.fix_command(arguments, request_from(arguments))


def _given(arguments: argparse.Namespace, *names: str) -> list[str]:
    """Return those of the flags that were given, as they are typed."""
    return [f"--{name.replace('_', '-')}" for name in names if getattr(arguments, name) not in (None, False)]


def _check_fix_flags(arguments: argparse.Namespace) -> None:
    if (flags := _given(arguments, *_FOR_SUGGESTIONS)) and not arguments.fix_suggest:
        raise UsageError(f"{flags[0]} goes with --fix-suggest")
    if arguments.interactive and (arguments.diff or arguments.format != "text" or arguments.statistics):
        raise UsageError("--interactive does not go with --diff, --format or --statistics")
    if arguments.diff and (arguments.format != "text" or arguments.statistics):
        raise UsageError("--diff prints only a patch, so it takes no --format or --statistics")
    if arguments.encoding is not None and (arguments.fix_suggest or not (arguments.fix or arguments.diff)):
        raise UsageError("--encoding goes with --fix")
    if arguments.staged:
        raise UsageError("fixes are made to the working tree, so they do not go with --staged")


def check_stdin(arguments: argparse.Namespace) -> int:
    path = arguments.stdin_filename
    # Editors' presets often add `-` to mean stdin.
    if any(named != "-" for named in arguments.paths):
        raise UsageError("--stdin-filename names the one file to check, so give no other path")
    if flags := _given(arguments, *_NOT_WITH_STDIN, *_FOR_SUGGESTIONS):
        raise UsageError(f"{flags[0]} works on saved files, not with --stdin-filename")
    if not os.path.basename(path) or os.path.isdir(path):
        raise UsageError(f"--stdin-filename needs the name of a file, not `{path}`")
    if sys.stdin is None:
        raise UsageError("--stdin-filename reads the note from stdin, which is closed")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"the text on stdin is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    request = _holding(request_from(arguments)._replace(paths=(path,)), data)
    return _fix(request, data) if wants_fixes(arguments) else report_lint(arguments, lint_paths(request))


def _holding(request: LintRequest, data: bytes) -> LintRequest:
    return request._replace(source=request.source._replace(draft=data))


def _fix(request: LintRequest, data: bytes) -> int:
    """Print the text with its safe fixes made, as a formatter does. What is left goes to stderr."""
    from kbcheck.fix.run import safe_fixes

    result = lint_paths(request)
    for fixes in safe_fixes(request, result.findings, result.notices):
        # The notes that link to a renamed note have fixes too, which are not this file's.
        for change in fixes.files:
            if os.path.realpath(change.absolute) == os.path.realpath(request.paths[0]):
                data = change.new
                result = lint_paths(_holding(request, data))
    sys.stdout.buffer.write(data)
    show_notices(result.notices)
    if result.findings:
        Terminal(sys.stderr).show(concise_lines(lint_report(fit_to_show(result, result.fleets))))
    return PASSED if result.passed else FAILED


def configure_check(parser: argparse.ArgumentParser) -> None:
    add_lint_flags(parser)
    parser.add_argument(
        "--stdin-filename", metavar="PATH", help="check the text on stdin as if it were this file"
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--write-baseline", action="store_true", help="accept today's findings for now")
    baseline.add_argument("--prune-baseline", action="store_true", help="drop entries that no longer occur")
    add_fix_flags(parser)


def check_command(arguments: argparse.Namespace) -> int:
    if arguments.stdin_filename is not None:
        return check_stdin(arguments)
    if arguments.write_baseline or arguments.prune_baseline:
        return _revise_baseline(arguments)
    if wants_fixes(arguments):
        return run_fixes(arguments)
    is_watched = Terminal(sys.stderr).is_terminal
    return report_lint(arguments, lint_paths(request_from(arguments), track if is_watched else untracked))


def _revise_baseline(arguments: argparse.Namespace) -> int:
    if arguments.hook or arguments.staged or wants_fixes(arguments):
        raise UsageError("a baseline is made from the working tree, without --staged, --hook or a fix flag")
    updates, notices = revise_baseline(request_from(arguments), arguments.write_baseline, track)
    if not updates and not notices:
        notices.append("there is no baseline to prune")
    show_notices(notices)
    if arguments.format == "json":
        Terminal().json({"baselines": [update._asdict() for update in updates], "notices": notices})
    else:
        Terminal().show(
            f"{path} accepts {plural(entries, 'finding')}: {added:,} added, {dropped:,} dropped."
            for path, entries, added, dropped in updates
        )
    return PASSED


def configure_explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rule",
        nargs="?",
        default=EVERY_RULE,
        metavar="CODE",
        help="a code or a name; with none, list the rules",
    )


def explain_command(arguments: argparse.Namespace) -> int:
    if rule := rule_named(arguments.rule):
        show_page(Terminal(), rule)
    elif rules := rules_named(arguments.rule):
        Terminal().show(rule_lines(rules))
    else:
        raise UsageError(describe_unknown_rule(arguments.rule))
    return PASSED
