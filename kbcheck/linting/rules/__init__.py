"""Every rule. Where two could speak about one key, the earlier, more specific one does."""

from __future__ import annotations

from kbcheck.linting.finding import ERROR, INFO, WARNING
from kbcheck.linting.rule import ALIASES, GOLD, PRIVATE, SUPPRESSIONS, Rule

RULES = (
    Rule("K11", "unreadable-note", ERROR),
    Rule("K03", "unread-keys", ERROR),
    Rule("E02", "no-search-line", ERROR),
    Rule("W06", "thin-keyword-line", WARNING),
    Rule("W07", "unsearchable-key", WARNING),
    Rule("K02", "stopword-collapse", WARNING),
    Rule("K01", "duplicate-key", WARNING),
    Rule("K09", "gold-leak", INFO),
    Rule("K05", "weak-key", INFO),
    Rule("K04", "contested-key", INFO),
    Rule("K06", "incomplete-header", INFO),
    Rule("E01", "broken-link", ERROR),
    Rule("W01", "ambiguous-link", WARNING),
    Rule("E04", "illegal-front-matter", ERROR),
    Rule("W03", "long-dash", WARNING, is_default=False),
    Rule("W04", "ungraded-source", WARNING, is_default=False),
    Rule("W05", "missing-provenance", WARNING, is_default=False),
    Rule("K10", "unused-suppression", WARNING, SUPPRESSIONS),
    Rule("K07", "bad-alias", WARNING, ALIASES),
    Rule("K08", "bad-gold-row", ERROR, GOLD),
    Rule("W08", "private-not-ignored", WARNING, PRIVATE),
)
