"""A linter and retrieval gate for Markdown knowledge bases. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Answer",
    "ChangedNote",
    "Classification",
    "ConfigError",
    "Contender",
    "EvalReport",
    "ExaminedNote",
    "Finding",
    "GateReport",
    "GitError",
    "GoldError",
    "GradedQuestion",
    "HealthReport",
    "HistoryPoint",
    "InputError",
    "KbcheckError",
    "LintReport",
    "Loss",
    "Memory",
    "Overlap",
    "Passage",
    "Proposal",
    "Quote",
    "Regression",
    "Result",
    "Term",
    "UsageError",
    "__version__",
    "evaluate",
    "gate",
    "health",
    "lint",
]

if TYPE_CHECKING:
    from kbcheck.api import (
        ChangedNote,
        EvalReport,
        ExaminedNote,
        Finding,
        GateReport,
        GradedQuestion,
        HealthReport,
        HistoryPoint,
        LintReport,
        Regression,
        evaluate,
        gate,
        health,
        lint,
    )
    from kbcheck.ask.memory import Memory
    from kbcheck.ask.results import (
        Answer,
        Classification,
        Contender,
        Loss,
        Overlap,
        Passage,
        Proposal,
        Quote,
        Result,
        Term,
    )
    from kbcheck.errors import ConfigError, GitError, GoldError, InputError, KbcheckError, UsageError
    from kbcheck.version import __version__
else:
    # Every command imports this file, so a name is loaded only when a program asks for it.
    _HOMES = ("version", "errors", "ask.results", "ask.memory", "api")

    def __getattr__(name):
        for home in _HOMES if name in __all__ else ():
            if hasattr(module := import_module(f"kbcheck.{home}"), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'kbcheck' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
