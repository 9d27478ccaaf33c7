import pytest

from kbcheck.note.header import make_key, split_keys
from kbcheck.note.model import DEAD, KEYWORD, PHRASE
from kbcheck.note.words import STOPWORDS


@pytest.mark.parametrize(
    ("text", "kind", "term"),
    [
        ("Deploy", KEYWORD, "deploy"),
        ("roll-up", KEYWORD, "roll"),
        ("blue-green", PHRASE, "blue green"),
        ("frete grátis", PHRASE, "frete gratis"),
        ("nao contestar", DEAD, "contestar"),
        ("how to", DEAD, ""),
        ("C#", DEAD, ""),
        ("AI", DEAD, ""),
    ],
)
def test_kinds(text, kind, term):
    key = make_key(text, STOPWORDS)
    assert (key.kind, key.term) == (kind, term)


def test_keys_lose_their_wrapping_and_keep_their_place():
    line = 'x: `one`, "two words"; - **three**,, ключ.'
    keys = split_keys(line, 2, 7, STOPWORDS)
    assert [(key.text, *key.span) for key in keys] == [
        ("one", 7, 5, 8),
        ("two words", 7, 12, 21),
        ("three", 7, 28, 33),
        ("ключ", 7, 38, 42),
    ]
