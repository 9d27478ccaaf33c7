"""Every setting, with its default. Paths and globs are relative to `Settings.directory`."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from kbcheck.note.model import ParseOptions

CONFIG_NAME = ".kbcheck.yaml"
DEFAULT_TOLERANCE = 0.005

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class RuleChoice(NamedTuple):
    """Which rules run, and how. Rules are named as written: by code, code prefix or name."""

    select: tuple[str, ...] | None = None  # None keeps the rules that are on by default
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    rules: Mapping[str, Mapping[str, Any]] = _NOTHING  # `severity`, and each rule's own options


class Override(NamedTuple):
    paths: tuple[str, ...]
    choice: RuleChoice


class GateSettings(NamedTuple):
    strict: bool = False
    overlap_tolerance: float = DEFAULT_TOLERANCE
    allow: Mapping[str, int] = _NOTHING  # how many regressions of each kind may pass
    metrics: Mapping[str, float] = _NOTHING  # such as "mrr" or "fused-recall@5", each with its tolerance
    probes: str = "fail"  # or "warn", or "off"


class Settings(NamedTuple):
    path: str | None = None  # the config file, or None where there is none
    directory: str = ""
    name: str | None = None  # of a base that is the repository's root
    roots: tuple[str, ...] = ()
    reading: ParseOptions = ParseOptions()
    gold: tuple[str, ...] | None = None  # None finds every `gold.tsv` and `*.gold.tsv`
    choice: RuleChoice = RuleChoice()
    overrides: tuple[Override, ...] = ()
    exclude: tuple[str, ...] = ()
    fail_on: str = "warning"  # or "error", or "never"
    baseline: str = ".kbcheck-baseline.json"
    gate: GateSettings = GateSettings()
    # The line of each key and list item, for errors that only a higher layer can see:
    # "select.0", "rules.W06.minimum", "overrides.1.ignore.0".
    lines: Mapping[str, int] = _NOTHING
    private: tuple[str, ...] | None = None  # relative to each base; None keeps the usual three folders
    search: str = "keyword"  # the method that the fleet's readers search by

    @property
    def reads_keys(self) -> bool:
        return self.search in ("keyword", "fused", "keyword-bm25")


def build_settings(parsed: dict[str, Any], path: str, directory: str) -> Settings:
    """Return the settings for what `parse_config` returned. It never fails."""
    return Settings(
        path=path,
        directory=directory,
        reading=_reading(parsed),
        choice=_choice(parsed),
        overrides=tuple(
            Override(tuple(item["paths"]), _choice(item)) for item in parsed.get("overrides", ())
        ),
        gate=GateSettings(**_fields(parsed.get("gate", {}), GateSettings._fields)),
        **_fields(
            parsed, ("name", "roots", "gold", "exclude", "fail_on", "baseline", "lines", "private", "search")
        ),
    )


def _reading(parsed: dict[str, Any]) -> ParseOptions:
    reading = ParseOptions(**_fields(parsed, ("keys_from", "split_at_spaces")))
    changes = parsed.get("stopwords")
    if not changes:
        return reading
    stopwords = frozenset(changes.get("replace", reading.stopwords)).union(changes.get("add", ()))
    return reading._replace(stopwords=stopwords.difference(changes.get("remove", ())))


def _choice(section: dict[str, Any]) -> RuleChoice:
    return RuleChoice(**_fields(section, RuleChoice._fields))


def _fields(section: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Return the named fields that the section sets, so that the others keep their defaults."""
    values = {key.replace("-", "_"): value for key, value in section.items()}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if name in names
    }
