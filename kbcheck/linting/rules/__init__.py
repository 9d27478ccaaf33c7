"""A module for each rule. `linting/registry.py` lists them."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """A module is loaded when it is first named, since a hook runs only half of the rules."""
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
