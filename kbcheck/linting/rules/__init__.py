"""Every rule. Where two could speak about one key, the earlier, more specific one does."""

from __future__ import annotations

from kbcheck.linting.finding import ERROR, INFO, WARNING
from kbcheck.linting.rule import Rule

RULES = (
    Rule("K03", "unread-keys", ERROR),
    Rule("E02", "no-search-line", ERROR),
    Rule("W06", "thin-keyword-line", WARNING),
    Rule("W07", "unsearchable-key", WARNING),
    Rule("K02", "stopword-collapse", WARNING),
    Rule("K01", "duplicate-key", WARNING),
    Rule("K05", "weak-key", INFO),
    Rule("K04", "contested-key", INFO),
)
