"""The lists are read from wordfreq's files, so each reading is held to the library's own."""

import subprocess
import sys

import pytest
import wordfreq

from kbcheck.suggest.phrases import language as wordlists
from tests.support import PROJECT


@pytest.mark.parametrize("code", ["en", "pt", "ru", "ja"])
def test_the_lists_are_the_librarys(code):
    assert wordlists.frequencies(code) == wordfreq.get_frequency_dict(code, "small")
    assert wordlists.commonest(code, 100) == list(wordfreq.iter_wordlist(code, "small"))[:100]


def test_every_language_is_listed():
    assert wordlists.listed_languages() == sorted(wordfreq.available_languages("small"))


def test_suggesting_does_not_import_the_library(cafe):
    cafe.replace("kitchen/tools/oven.md", "**Search for:** ", "**Search for:** `carry over`, ")
    program = (
        f"import sys; sys.path.insert(0, {str(PROJECT)!r}); from kbcheck.cli.main import main;"
        "main(['--fix-suggest']); sys.exit('wordfreq' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=cafe, capture_output=True, text=True)
    assert "`carryover`" in done.stdout
    assert done.returncode == 0
