import random
import unicodedata

import pytest

from kbcheck.note.key_meaning import is_true_repeat, lost_negation
from kbcheck.note.words import STOPWORDS, words

SAME = [
    ("devolução", "Devolucao"),
    ("return an item", "return the item"),
    ("subir de nivel", "subir o nivel"),
    ("backup no servidor", "backup do servidor"),
    ("cadastro no banco", "cadastro banco"),
    ("kb_route", "kb route"),
    ("write a note", "Write A Note"),
    ("how do I deploy code", "deploy code"),
    ("the user's guide", "user guide"),
    ("sign-in", "sign-on"),
    ("#billing", "billing"),
]
DIFFERENT = [
    ("8-bit mode", "4-bit mode"),
    ("Python 2 port", "Python 3 port"),
    ("port 2 to 3 code", "port 3 to 2 code"),
    ("C++ client code", "C# client code"),
    ("notepad++ setup", "notepad setup"),
    ("plan A rollout", "plan B rollout"),
    ("git add -A", "git add"),
    ("vitamin e", "vitamin"),
    ("long term memory", "short term memory"),
    ("with dairy milk", "no dairy milk"),
    ("coffee no sugar", "coffee sugar"),
    ("build --no-cache", "build cache"),
    ("can't pay online", "can pay online"),
    ("convert to json", "convert from json"),
    ("IT support desk", "support desk"),
    ("price > 10", "price < 10"),
    ("café com leite", "café sem leite"),
]


@pytest.mark.parametrize(("text", "other"), SAME + DIFFERENT)
def test_a_true_repeat_means_the_same(text, other):
    assert words(text) == words(other)
    expected = (text, other) in SAME
    assert is_true_repeat(text, other, STOPWORDS) == is_true_repeat(other, text, STOPWORDS) == expected


def test_case_and_composition_never_make_a_difference():
    chance = random.Random(1)
    parts = [part for pair in SAME + DIFFERENT for text in pair for part in text.split()]
    for _ in range(300):
        text = " ".join(chance.sample(parts, chance.randint(1, 4)))
        assert is_true_repeat(text, unicodedata.normalize("NFD", text.upper()), STOPWORDS)


@pytest.mark.parametrize(
    ("text", "neighbours", "negation"),
    [
        ("no refund", "", "no"),
        ("no servidor", "", None),
        ("no startup", "carregar na memoria", None),
        ("no model at all", "carregar na memoria", "no"),
        ("deploy no docker", "como fazer deploy", None),
        ("não contestar", "", "nao"),
    ],
)
def test_no_is_a_negation_only_in_english(text, neighbours, negation):
    assert lost_negation(text, STOPWORDS, neighbours) == negation
