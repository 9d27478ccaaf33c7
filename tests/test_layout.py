"""A newcomer finds things by folder and by name."""

import ast
from collections import Counter

from tests.support import PROJECT

MODULES = [path.relative_to(PROJECT) for path in (PROJECT / "kbcheck").rglob("*.py")]


def test_no_folder_but_the_rules_and_the_commands_holds_over_twenty_modules():
    sizes = Counter(path.parent.as_posix() for path in MODULES if path.name != "__init__.py")
    assert {folder for folder, size in sizes.items() if size > 20} <= {"kbcheck/linting/rules", "kbcheck/cli"}


def test_no_class_name_stands_twice():
    nodes = (node for path in MODULES for node in ast.walk(ast.parse((PROJECT / path).read_bytes())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []
