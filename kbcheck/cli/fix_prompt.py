"""The questions of `--fix-suggest --interactive`. Answers come a line at a time, so they can be piped."""

from __future__ import annotations

import sys

from kbcheck.report.fixes.text import offer_lines
from kbcheck.report.terminal import Terminal
from kbcheck.suggest.result import EDIT, NEVER, QUIT, SKIP, SKIP_REST, TAKE, TAKE_REST, Choice, Offer

_HELP = {
    TAKE: "take it",
    SKIP: "skip it this time",
    NEVER: "skip it, and keep that in a comment so that it is never offered again",
    EDIT: "edit the key, and see what your wording does",
    TAKE_REST: "take it and the rest for this note",
    SKIP_REST: "skip it and the rest for this note",
    QUIT: "stop, and write what was taken",
}


class KeyPrompt:
    def __init__(self) -> None:
        self._terminal = Terminal()
        self._path = ""
        self._has_quit = False

    def ask(self, offer: Offer) -> Choice:
        if self._has_quit:
            return Choice(QUIT)
        actions = [action for action in _HELP if offer.is_key or action not in (NEVER, EDIT)]
        if not self._path:
            self._help(list(_HELP))
        self._terminal.show(offer_lines(offer, offer.path != self._path))
        self._path = offer.path
        place = f"({offer.number}/{offer.total}) " if offer.total else ""
        while True:
            answer = self._read(f"{place}Take it [{','.join(actions)},?]? ")
            action = QUIT if answer is None else answer[:1].lower()
            if action == EDIT and offer.is_key:
                return Choice(EDIT, self._read("Key: ") or "")
            if action in actions:
                self._has_quit = action == QUIT
                return Choice(action)
            self._help(actions)

    def _help(self, actions: list[str]) -> None:
        self._terminal.show([(f"{action} - {_HELP[action]}", "dim")] for action in actions)

    def _read(self, prompt: str) -> str | None:
        """None at the end of the input."""
        stream = self._terminal.stream
        stream.write(prompt)
        stream.flush()
        line = sys.stdin.readline() if sys.stdin else ""
        if not line or not sys.stdin.isatty():
            stream.write("\n")
        return line.strip() if line else None
