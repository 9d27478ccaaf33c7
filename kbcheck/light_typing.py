"""The names of `typing` that the hooks' modules use, without its import, which takes a twentieth of a hook.

Type checkers see the real ones. At run time they only have to stand in aliases and lists of base classes.
"""

TYPE_CHECKING = False

__all__ = ["TYPE_CHECKING", "Any", "NoReturn", "Protocol", "TextIO", "TypeVar"]

if TYPE_CHECKING:
    from typing import Any, NoReturn, Protocol, TextIO, TypeVar
else:
    Any = NoReturn = Protocol = TextIO = object

    def TypeVar(name, **limits):
        return object
