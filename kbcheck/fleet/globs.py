"""Path patterns, as `.gitignore` writes them.

pathspec is not used. A hook matches `exclude` and `overrides` on every run, and importing pathspec takes
about as long as that whole run; sparing the hook would need a cache of matches and a second matcher for
plain paths. It also lets `!drafts/keep.md` reach into a matched `drafts`, which git and our manual do not,
and its regular expressions backtrack on `*a*a*a`.

Here all the patterns form one automaton whose states are the bits of an integer, so each character of a
path is read once.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

_Test = Callable[[str], bool]

_CACHE_SIZE = 4096
_NAMED_CLASSES: dict[str, _Test] = {
    "[:alnum:]": str.isalnum,
    "[:alpha:]": str.isalpha,
    "[:digit:]": str.isdigit,
    "[:lower:]": str.islower,
    "[:space:]": str.isspace,
    "[:upper:]": str.isupper,
}


def is_glob(pattern: str) -> bool:
    """Whether it is more than the path of one file."""
    return pattern.startswith("!") or any(mark in pattern for mark in "*?[")


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether git would ignore the path, given these patterns. A directory's path ends with `/`."""
    if not patterns:
        return False
    if not path.isascii():
        path = unicodedata.normalize("NFC", path)
    return _compile(tuple(patterns)).matches(path)


class _State:
    """A place in a pattern."""

    def __init__(self) -> None:
        self.leaves_on: _Test | None = None  # None at the pattern's end
        self.is_star = False  # stays on any character but `/`
        self.is_any_depth = False  # `**/`: stays on any character, and may be skipped
        self.is_first = False
        self.ends_file = False
        self.ends_negation = False


class _Position(dict[str, "_Position"]):
    """The states that some text leaves active. It remembers where each character leads from here."""

    def __init__(self, automaton: _Automaton, active: int) -> None:
        self.automaton = automaton
        self.active = active

    def __missing__(self, character: str) -> _Position:
        return self.automaton.step(self, character)


class _Automaton:
    def __init__(self, states: list[_State]) -> None:
        self._states = states
        self._any_depth = _bits(state.is_any_depth for state in states)
        self._stars = _bits(state.is_star for state in states)
        self._directory_ends = _bits(state.leaves_on is None for state in states)
        self._file_ends = _bits(state.ends_file for state in states)
        self._negations = _bits(state.ends_negation for state in states)
        first = _bits(state.is_first for state in states)
        self._moves: dict[str, tuple[int, int]] = {}
        self._positions: dict[int, _Position] = {}
        self._start = _Position(self, first | (first & self._any_depth) << 1)
        self._inside = lru_cache(_CACHE_SIZE)(self._enter)

    def matches(self, path: str) -> bool:
        directory, _, name = path.rpartition("/")
        position = self._inside(directory)
        if position is None:
            return True
        for character in name:
            position = position[character]
        ends = position.active & self._file_ends
        return bool(name and ends) and self._last_is_positive(ends)

    def step(self, position: _Position, character: str) -> _Position:
        leaving, staying = self._moves.get(character) or self._learn(character)
        entered = (position.active & leaving) << 1
        active = position.active & staying | entered | (entered & self._any_depth) << 1
        following = _Position(self, active)
        if len(self._positions) < _CACHE_SIZE:
            following = position[character] = self._positions.setdefault(active, following)
        return following

    def _enter(self, directory: str) -> _Position | None:
        """The position inside the directory, or None if it or one above it matches."""
        position = self._start
        for character in directory + "/" if directory else "":
            if character == "/" and self._last_is_positive(position.active & self._directory_ends):
                return None
            position = position[character]
        return position

    def _learn(self, character: str) -> tuple[int, int]:
        leaving = _bits(bool(state.leaves_on and state.leaves_on(character)) for state in self._states)
        staying = self._any_depth if character == "/" else self._any_depth | self._stars
        self._moves[character] = leaving, staying
        return leaving, staying

    def _last_is_positive(self, ends: int) -> bool:
        return ends & ~self._negations > ends & self._negations


def _bits(flags: Iterable[bool]) -> int:
    return int("".join("01"[flag] for flag in flags)[::-1] or "0", 2)


@lru_cache(maxsize=1024)
def _compile(patterns: tuple[str, ...]) -> _Automaton:
    return _Automaton([state for pattern in patterns for state in _pattern_states(pattern)])


def _pattern_states(pattern: str) -> list[_State]:
    """No states for a malformed pattern, which matches nothing, as in git."""
    body = unicodedata.normalize("NFC", pattern).removeprefix("!").removesuffix("/")
    parts = body.removeprefix("/").split("/") if "/" in body else ["**", body]
    if _is_any_depth(parts[-1]):
        parts.append("*")
    states = [_State()]
    for number, part in enumerate(parts, 1):
        if _is_any_depth(part):
            if len(states) > 1 and states[-2].is_any_depth:
                continue
            states[-1].is_any_depth = True
        elif not _add_part(states, part):
            return []
        if number < len(parts):
            _add_step(states, "/".__eq__)
    states[0].is_first = True
    states[-1].ends_file = not pattern.endswith("/")
    states[-1].ends_negation = pattern.startswith("!")
    return states


def _is_any_depth(part: str) -> bool:
    return len(part) > 1 and not part.strip("*")


def _add_step(states: list[_State], test: _Test) -> None:
    states[-1].leaves_on = test
    states.append(_State())


def _add_part(states: list[_State], part: str) -> bool:
    at = 0
    try:
        while at < len(part):
            if part[at] == "*":
                states[-1].is_star = True
                at += 1
            elif part[at] == "?":
                _add_step(states, "/".__ne__)
                at += 1
            elif part[at] == "[":
                test, at = _read_class(part, at + 1)
                _add_step(states, test)
            else:
                character, at = _read_character(part, at)
                _add_step(states, character.__eq__)
    except IndexError:  # a `[` that is never closed, or a `\` with nothing to escape
        return False
    return bool(part)


def _read_character(part: str, at: int) -> tuple[str, int]:
    at += part[at] == "\\"
    return part[at], at + 1


def _read_class(part: str, at: int) -> tuple[_Test, int]:
    is_negated = part[at] in "!^"
    first = at = at + is_negated
    ranges: list[tuple[str, str]] = []
    named: list[_Test] = []
    while at == first or part[at] != "]":
        name = next((name for name in _NAMED_CLASSES if part.startswith(name, at)), None)
        if name:
            named.append(_NAMED_CLASSES[name])
            at += len(name)
            continue
        low, at = _read_character(part, at)
        high = low
        if part[at] == "-" and part[at + 1] != "]":
            high, at = _read_character(part, at + 1)
        ranges.append((low, max(low, high)))

    def test(character: str) -> bool:
        is_listed = any(low <= character <= high for low, high in ranges)
        return character != "/" and is_negated != (is_listed or any(has(character) for has in named))

    return test, at + 1
