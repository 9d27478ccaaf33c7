"""Every rule. Where two could speak about one key, the earlier, more specific one does."""

from __future__ import annotations

from importlib import import_module

from kbcheck.linting.rule import Rule

_MODULES = (
    "no_search_line",
    "thin_keyword_line",
    "unsearchable_key",
    "stopword_collapse",
    "duplicate_key",
)

RULES: tuple[Rule, ...] = tuple(import_module(f"{__name__}.{module}").RULE for module in _MODULES)
