"""`NamedTuple` for the modules that the hooks load.

typing's own compiles every field's annotation when a class is defined, which took an eighth of a hook's time.
This one hands the fields straight to `collections.namedtuple`. Type checkers see typing's.
"""

from collections import namedtuple

from kbcheck.light_typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _MakesNamedTuples(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            fields = body["__annotations__"]  # needs `from __future__ import annotations` from Python 3.14
            made = namedtuple(name, fields, defaults=[body.pop(field) for field in fields if field in body])
            for attribute, value in body.items():
                setattr(made, attribute, value)
            return made

    class NamedTuple(metaclass=_MakesNamedTuples):
        pass
