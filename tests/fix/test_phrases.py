"""What is read out of a sentence, and in which language."""

import pytest

from kbcheck.fix.grammar import language_of, zipf
from kbcheck.fix.tagger import TASK, MentionReader, may_stand_alone, other_forms
from kbcheck.note.words import STOPWORDS, tokens, words


@pytest.mark.parametrize(
    ("language", "sentence", "wanted", "unwanted"),
    [
        ("en", "The build cache stores layers.", {"build cache", "layers"}, {"cache stores"}),
        (
            "en",
            "You can claim a refund, with proof of purchase.",
            {"claim a refund", "proof of purchase"},
            set(),
        ),
        ("en", "There is no refund for a multi-stage build.", {"multi-stage build"}, {"no refund"}),
        (
            "pt",
            "O aluno deve solicitar o trancamento de matrícula.",
            {"trancamento de matrícula"},
            {"aluno deve"},
        ),
        ("en", "Download the claim form (243KB).", {"claim form"}, {"243kb"}),
        ("en", "It may not cover your rent.", {"cover rent"}, {"cover your rent"}),
        ("pt", "Veja a matriz curricular do curso.", {"matriz curricular do curso"}, {"curricular do curso"}),
        ("pt", "O instituto realiza pesquisas.", {"instituto"}, {"instituto realiza"}),
        ("pt", "Tem a maior carga horária.", {"carga horária"}, {"maior carga"}),
    ],
)
def test_names_and_tasks_are_told_from_fragments(language, sentence, wanted, unwanted):
    mentions = list(MentionReader(STOPWORDS, language).mentions(sentence))
    readable = {one.text for one in mentions if one.kind >= TASK}
    assert wanted <= readable
    assert not unwanted & readable
    assert all(one.term == " ".join(words(one.text)) for one in mentions)


@pytest.mark.parametrize(
    ("word", "language", "form"),
    [
        ("refund", "en", "refunds"),
        ("policies", "en", "policy"),
        ("inheriting", "en", "inherit"),
        ("doação", "pt", "doações"),
    ],
)
def test_a_word_has_its_other_form(word, language, form):
    assert other_forms(word, language) == [form]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("pt", "o leite que sobra no jarro não se volta a aquecer"),
        ("de", "die Milch wird nicht noch einmal in der Kanne erhitzt"),
        ("ru", "молоко в кувшине не нужно греть ещё раз и это важно для всех, кто работает на кухне"),
        (None, "kubectl rollout undo"),
    ],
)
def test_the_language_is_read_from_the_text(code, text):
    assert language_of(set(tokens(text))) == code


def test_a_word_is_as_common_without_its_accents():
    assert zipf("versao", ["pt"]) == zipf("versão", ["pt"]) > 4


@pytest.mark.parametrize(
    ("language", "nouns", "others"),
    [
        ("en", ["eligibility", "hoppers"], ["administered", "performs", "promptly"]),
        ("pt", ["matrícula", "pesquisa"], ["realiza", "inclui", "automatizam", "listar", "somente"]),
    ],
)
def test_a_verb_form_or_an_adverb_is_no_key_alone(language, nouns, others):
    assert [word for word in nouns + others if may_stand_alone(word, language)] == nouns


@pytest.mark.parametrize("word", ["gp", "ci", "pr", "car"])
def test_no_other_word_is_taken_for_a_plural(word):
    assert not {"gps", "cis", "pres", "cares"} & set(other_forms(word, "en"))
