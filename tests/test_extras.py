"""The hint for a missing extra names an installer that is there."""

import importlib.util
import shutil
import sys

import pytest

from kbcheck.errors import install_hint


@pytest.mark.parametrize(
    ("has_pip", "has_uv", "start"),
    [
        (True, True, '"/my env/python" -m pip install'),
        (False, True, 'uv pip install --python "/my env/python"'),
        (False, False, '"/my env/python" -m ensurepip && "/my env/python" -m pip install'),
    ],
)
def test_the_hint_suits_the_environment(monkeypatch, has_pip, has_uv, start):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: has_pip)
    monkeypatch.setattr(shutil, "which", lambda name: has_uv)
    assert install_hint("mcp").startswith(f'{start} "mcp>=')
