"""Which rules run on a file, and how: the defaults, then the config, its overrides and the flags."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kbcheck.errors import ConfigError, UsageError
from kbcheck.files.paths import is_within, matches, relative_to
from kbcheck.fleet.settings import CONFIG_NAME, RuleChoice, Settings
from kbcheck.linting.rule import INFO, Options, Reads, Rule, Severity
from kbcheck.linting.rules import RULES, describe_unknown_rule, rule_named, rules_named
from kbcheck.linting.targets import LintRequest
from kbcheck.spelling import nearest

_OFF = "off"
_LISTS = ("select", "extend_select", "ignore")


class ActiveRule(NamedTuple):
    rule: Rule
    severity: Severity
    options: Options
    wants_info: bool


class ActiveRules(NamedTuple):
    rules: tuple[ActiveRule, ...] = ()
    codes: frozenset[str] = frozenset()
    waiting: frozenset[str] = frozenset()  # the codes of those that `--info` would add


def require_known_rules(request: LintRequest) -> None:
    for field in _LISTS:
        for written in getattr(request, field) or ():
            if not rules_named(written):
                raise UsageError(f"--{field.replace('_', '-')}: {describe_unknown_rule(written)}")


class Selection:
    """The rules of one run. Raises ConfigError if the settings name an unknown rule or option."""

    def __init__(self, settings: Settings, request: LintRequest) -> None:
        self._settings = settings
        self._request = request
        self.is_narrowed = request.select is not None or bool(request.ignore)
        self._chosen: dict[tuple[str, tuple[int, ...]], ActiveRules] = {}
        _check_choice(settings, settings.choice, "")
        for at, override in enumerate(settings.overrides):
            _check_choice(settings, override.choice, f"overrides.{at}.")

    def excludes(self, path: str) -> bool:
        return self._matches(path, self._settings.exclude)

    def for_file(self, path: str, reads: Reads) -> ActiveRules:
        """Return the rules that run on the file. One that is excluded has none."""
        if self.excludes(path):
            return ActiveRules()
        listed = enumerate(self._settings.overrides)
        overrides = tuple([at for at, override in listed if self._matches(path, override.paths)])
        if (reads, overrides) not in self._chosen:
            self._chosen[reads, overrides] = self._choose(reads, overrides)
        return self._chosen[reads, overrides]

    def _matches(self, path: str, patterns: tuple[str, ...]) -> bool:
        top = self._settings.directory
        return is_within(path, top) and matches(relative_to(path, top), patterns)

    def _choose(self, reads: Reads, overrides: tuple[int, ...]) -> ActiveRules:
        request, states = self._request, _RuleStates(self._settings.reads_keys)
        states.apply(self._settings.choice)
        states.apply(RuleChoice(request.select, request.extend_select))
        allowed = states.on | states.asked
        for at in overrides:
            states.apply(self._settings.overrides[at].choice)
        states.apply(RuleChoice(ignore=request.ignore))
        active = tuple(
            ActiveRule(
                rule,
                states.severities[rule],
                {**rule.options, **states.options[rule]},
                request.info or rule in states.asked or states.severities[rule] == INFO,
            )
            for rule in RULES
            if reads in (rule.reads, rule.also_reads)
            and (request.select is None or rule in allowed)
            and states.runs(rule, request.info and request.select is None)
        )
        codes = frozenset(item.rule.code for item in active)
        with_info = frozenset(rule.code for rule in RULES if states.runs(rule, request.select is None))
        return ActiveRules(active, codes, with_info - codes)


class _RuleStates:
    """Where each rule stands after the choices so far. A later choice outweighs an earlier one."""

    def __init__(self, reads_keys: bool) -> None:
        self.on = {rule for rule in RULES if rule.is_default}
        self.asked: set[Rule] = set()  # selected by name, and so run even if they are `info`
        self.refused = {rule for rule in RULES if rule.is_about_keys and not reads_keys}
        self.severities = {rule: rule.severity for rule in RULES}
        self.options: dict[Rule, dict[str, Any]] = {rule: {} for rule in RULES}

    def runs(self, rule: Rule, with_info: bool) -> bool:
        if rule in self.refused:
            return False
        return rule in self.asked or (with_info if self.severities[rule] == INFO else rule in self.on)

    def apply(self, choice: RuleChoice) -> None:
        turned_off = set()
        for written, setting in choice.rules.items():
            (rule,) = rules_named(written)
            self.options[rule].update((name, value) for name, value in setting.items() if name != "severity")
            if setting.get("severity") == _OFF:
                turned_off.add(rule)
            elif "severity" in setting:
                self.severities[rule] = setting["severity"]
                self.on.add(rule)
                self.refused.discard(rule)
        if choice.select is not None:
            self.on, self.asked = set(), set()
        added = _all_named((*(choice.select or ()), *choice.extend_select))
        self.asked |= added
        self.refused = self.refused - added | turned_off | _all_named(choice.ignore)


def _all_named(names: Iterable[str]) -> set[Rule]:
    return {rule for written in names for rule in rules_named(written)}


def _check_choice(settings: Settings, choice: RuleChoice, prefix: str) -> None:
    def error(place: str, reason: str) -> ConfigError:
        return ConfigError(settings.path or CONFIG_NAME, settings.lines.get(prefix + place), reason)

    for field in _LISTS:
        for at, written in enumerate(getattr(choice, field) or ()):
            if not rules_named(written):
                raise error(f"{field.replace('_', '-')}.{at}", describe_unknown_rule(written))
    for written, setting in choice.rules.items():
        if (rule := rule_named(written)) is None:
            raise error(f"rules.{written}", describe_unknown_rule(written))
        for name in setting:
            if name != "severity" and (reason := _option_fault(rule, name, setting)):
                raise error(f"rules.{written}.{name}", reason)


def _option_fault(rule: Rule, name: str, setting: Mapping[str, Any]) -> str | None:
    if name not in rule.options:
        known = ["severity", *rule.options]
        near = nearest(name, known)
        hint = f"did you mean `{near}`?" if near else f"it takes {', '.join(known)}"
        return f"{rule.code} has no option `{name}`; {hint}"
    value, default = setting[name], rule.options[name]
    if isinstance(default, bool):
        return None if isinstance(value, bool) else f"`{name}` of {rule.code} must be true or false"
    if isinstance(default, tuple):
        is_paths = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        return None if is_paths else f"`{name}` of {rule.code} must be a list of paths"
    if type(value) is not int or value < 0:
        return f"`{name}` of {rule.code} must be a whole number, 0 or more, not `{value}`"
    return None
