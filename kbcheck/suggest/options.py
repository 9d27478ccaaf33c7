"""What a run of the suggester is asked to do."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kbcheck.linting.request import LintRequest
from kbcheck.progress import Track, untracked
from kbcheck.suggest.result import Choice, Offer


class SuggestOptions(NamedTuple):
    lint: LintRequest = LintRequest(info=True, use_baseline=False)
    allow_trades: bool = False
    use_misses: bool = False
    use_git: bool = False  # to mend a failing gate, and to judge against the last commit
    ask: Callable[[Offer], Choice] | None = None  # where someone chooses key by key
    track: Track = untracked
