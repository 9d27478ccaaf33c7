"""The first `.kbcheck.yaml`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from kbcheck.config.reader import CONFIG_VERSION
from kbcheck.init.survey import GOLD_NAME, Survey

_RULES = """\
# `kbcheck explain` lists the rules. For example:
# ignore: [W06]
# exclude: [drafts/]
# rules:
#   W06: {severity: error, minimum: 8}
"""


def config_text(survey: Survey, names_gold: bool) -> str:
    sections = [f"version: {CONFIG_VERSION}\n"]
    if survey.name:
        sections.append(
            f"# The first part of each note's id, the same in every clone.\nname: {scalar(survey.name)}\n"
        )
    if survey.roots:
        sections.append(f"# Markdown outside these is not checked.\nroots: {_flow(survey.roots)}\n")
    about = "# Where keys come from: `search-for` is the header line, any other name a front-matter field.\n"
    if survey.has_redirects:
        about += "# `aliases` is left out, since here it holds URL redirects.\n"
    sections.append(f"{about}keys-from: {_flow(survey.keys_from)}\n")
    if names_gold:
        sections.append(f"# The questions that the gate asks.\ngold: {_flow([GOLD_NAME])}\n")
    return "\n".join([*sections, _RULES])


def scalar(text: str) -> str:
    """The text as YAML, in quotes unless every version of YAML reads it as that text."""
    is_plain = re.fullmatch(r"(?:[A-Za-z]|/\w)[\w./@-]*(?:://[\w./@-]+)?(?: [\w./-]+)*", text)
    is_constant = text.lower() in ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
    return text if is_plain and not is_constant else json.dumps(text, ensure_ascii=False)


def _flow(items: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"
