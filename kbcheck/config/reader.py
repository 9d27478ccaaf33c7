"""Read `.kbcheck.yaml`."""

from __future__ import annotations

from typing import Any

from kbcheck.config.settings import GateSettings, Override, RuleChoice, Settings
from kbcheck.note.model import ParseOptions

CONFIG_VERSION = 1


def parse_config(data: bytes, path: str) -> dict[str, Any]:
    """Check the file and return it as plain JSON data, which can be cached. Raises ConfigError."""
    # A run that finds the result in the cache loads none of these.
    from kbcheck.config.normalising import ConfigNormaliser
    from kbcheck.config.validation import validate
    from kbcheck.config.yaml_document import load_yaml

    document = load_yaml(data, path)
    # Before the rest, since a newer file may have keys that are unknown here.
    version = document.data.get("version") if isinstance(document.data, dict) else None
    if isinstance(version, int | float) and version > CONFIG_VERSION:
        reason = f"the file is version {version}, and only {CONFIG_VERSION} can be read; upgrade kbcheck"
        raise document.error(("version",), reason)
    validate(document)
    return ConfigNormaliser(document).config()


def build_settings(parsed: dict[str, Any], path: str, directory: str) -> Settings:
    """From what `parse_config` returned. Never fails."""
    return Settings(
        path=path,
        directory=directory,
        reading=_reading(parsed),
        choice=_choice(parsed),
        overrides=tuple(
            Override(tuple(item["paths"]), _choice(item)) for item in parsed.get("overrides", ())
        ),
        gate=_gate(parsed.get("gate", {})),
        **_fields(parsed, ("name", "roots", "gold", "exclude", "fail_on", "baseline", "lines", "private")),
    )


def _reading(parsed: dict[str, Any]) -> ParseOptions:
    reading = ParseOptions(**_fields(parsed, ("keys_from", "split_at_spaces")))
    changes = parsed.get("stopwords")
    if not changes:
        return reading
    stopwords = frozenset(changes.get("replace", reading.stopwords)).union(changes.get("add", ()))
    return reading._replace(stopwords=stopwords.difference(changes.get("remove", ())))


def _gate(section: dict[str, Any]) -> GateSettings:
    if section.get("takeovers") == "off":  # whoever turned that off wants to be judged by gold alone
        section = {"probes": "off", **section}
    return GateSettings(**_fields(section, GateSettings._fields))


def _choice(section: dict[str, Any]) -> RuleChoice:
    return RuleChoice(**_fields(section, RuleChoice._fields))


def _fields(section: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Those of the named fields that the section sets, so the others keep their defaults."""
    values = {key.replace("-", "_"): value for key, value in section.items()}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if name in names
    }
