import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcheck.note.words import MEANINGFUL, STOPWORDS, fold, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who approves a Deploy?", "approves deploy"),
        ("produção, não", "producao"),
        ("trade-off snake_case", "trade snake case"),
        ("C# AI é 1", ""),
        ("reviews reviews", "reviews reviews"),
        ("1ª via", "1ª via"),
        ("GRÖSSE größe", "grosse grosse"),
        ("İstanbul", "istanbul"),
        ("Οδός ΟΔΟΣ", "οδοσ οδοσ"),
        ("НОВЫЙ ключ", "новый ключ"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("น้ำ", "น้ำ"),
        ("猫、バックアップ", "猫 バックアップ"),
        ("⚠️ alerta 🚀", "alerta"),
    ],
)
def test_words(text, expected):
    assert " ".join(words(text)) == expected


def test_the_stopwords_can_be_replaced():
    assert words("the old deploy", frozenset({"deploy"})) == ("the", "old")


def test_every_meaningful_word_is_one_of_the_stopwords():
    assert len(STOPWORDS) == 289
    assert MEANINGFUL < STOPWORDS


def test_a_pile_of_marks_is_cut_before_it_is_sorted():
    assert len(fold("я" + "\u0301\u0316" * 1000)) < 100


@settings(derandomize=True, deadline=None)
@given(st.text("aAéÉçÃßİ ªάΐᾳЙёが한क़\u0301\u0323\u0345\u3099-1", max_size=15))
def test_composed_and_decomposed_text_agree(text):
    assert words(unicodedata.normalize("NFC", text)) == words(unicodedata.normalize("NFD", text))
