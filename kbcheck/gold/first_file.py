"""Where a fleet's first gold file goes."""

from __future__ import annotations

from kbcheck.config.reader import parse_config
from kbcheck.errors import ConfigError
from kbcheck.files.decoding import decode
from kbcheck.files.disk import read_file
from kbcheck.files.paths import join
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.gold.rows import GOLD_NAME
from kbcheck.note.model import SEARCH_FOR

_SETTING = f"""
# The questions that the gate asks. They are kept out of the pages' folder, so that no site publishes them.
gold: [{GOLD_NAME}]
"""


def first_gold_path(fleet: Fleet) -> str:
    """In the fleet's root, unless that holds a site's pages: then beside the config."""
    if fleet.settings.gold is not None:
        reason = "`gold` names no file of this fleet; add a file's name to it, or remove the setting"
        raise ConfigError(fleet.settings.path or "", fleet.settings.lines.get("gold"), reason)
    return join(fleet.settings.directory if _config_with_gold(fleet) else fleet.root, GOLD_NAME)


def name_in_config(fleet: Fleet) -> None:
    """Add the `gold` setting if the file at `first_gold_path` would not be found without it."""
    workspace, config = fleet.workspace, fleet.settings.path
    if config and _config_with_gold(fleet):
        with changing(workspace.absolute(config), workspace.shown(config)) as file:
            # Another run may have added the setting while this one waited for the lock.
            if edited := _config_with_gold(fleet):
                file.write(edited)
                workspace.notice(f"added `gold: [{GOLD_NAME}]` to {workspace.shown(config)}")


def _config_with_gold(fleet: Fleet) -> bytes | None:
    """None where the setting is not needed, or cannot be appended."""
    settings = fleet.settings
    is_site = SEARCH_FOR not in settings.reading.keys_from and fleet.root != settings.directory
    if settings.path is None or not is_site or len(settings.roots) != 1 or settings.gold is not None:
        return None
    data = read_file(fleet.workspace.absolute(settings.path))
    decoded = decode(data)
    line_end = "\r\n" if "\r\n" in decoded.text else "\n"
    added = "\n" * (not decoded.text.endswith("\n")) + _SETTING
    edited = decoded.encode(decoded.text + added.replace("\n", line_end))
    try:
        parse_config(edited, settings.path)
    except ConfigError:
        return None
    return edited
