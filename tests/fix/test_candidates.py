"""The words and phrases that are read out of a note."""

import pytest

from kbcheck.fix.candidates import Corpus, mentions_in
from kbcheck.fix.language import language_of, other_number, zipf
from kbcheck.note.words import STOPWORDS, tokens, words
from kbcheck.progress import untracked
from tests.support import note


@pytest.fixture
def keys_of(fleet_of):
    def read(text, others=()):
        files = {f"a/n{number}.md": other for number, other in enumerate(others)}
        corpus = Corpus(fleet_of({"a/agent.txt": "", "a/own.md": text, **files}), 1, untracked)
        return [candidate.text for candidate in corpus.candidates("a/own.md")]

    return read


@pytest.mark.parametrize(
    ("language", "sentence", "wanted", "unwanted"),
    [
        (
            "en",
            "You can claim a refund, with proof of purchase.",
            {"claim a refund", "proof of purchase"},
            set(),
        ),
        ("en", "There is no refund for a multi-stage build.", {"multi-stage build"}, {"no refund"}),
        ("en", "Download the claim form (243KB).", {"claim form"}, {"243KB"}),
        ("en", "It may cover your rent.", {"cover rent"}, {"cover your rent"}),
        (
            "en",
            "These owls sit at the apex, with root access enabled.",
            set(),
            {"sit at the apex", "access enabled"},
        ),
        (
            "pt",
            "O aluno deve solicitar o trancamento de matrícula.",
            {"trancamento de matrícula"},
            {"solicitar"},
        ),
        ("pt", "O instituto realiza pesquisas.", {"instituto"}, {"instituto realiza", "realiza"}),
    ],
)
def test_small_words_and_punctuation_bound_a_name(language, sentence, wanted, unwanted):
    mentions = list(mentions_in(sentence, language, STOPWORDS, is_heading=False))
    named = {mention.text for mention in mentions if mention.is_named}
    assert wanted <= named
    assert not unwanted & named
    assert all(mention.term == " ".join(words(mention.text)) for mention in mentions)


def test_a_phrase_from_the_fleets_template_is_no_candidate(keys_of):
    shared = "Fill in the escalation form. The escalation form is required."
    others = [note(f"key{number}", title=f"Topic{number}", body=shared) for number in range(60)]
    keys = keys_of(note("x1", title="Boiler", body=f"{shared} Check the pressure valve."), others)
    assert "pressure valve" in keys
    assert "escalation form" not in keys


def test_a_heading_that_most_notes_share_is_no_candidate(keys_of):
    body = "## Diagnosis\n\nThe {} stalls.\n\n## Mitigation playbook\n\nRestart it."
    others = [note("x1", title=f"Alert{number}", body=body.format("pump")) for number in range(4)]
    keys = keys_of(note("x1", title="Boiler", body=body.format("burner")), others)
    assert "burner" in keys
    assert not {"diagnosis", "mitigation", "playbook", "mitigation playbook"} & set(keys)


@pytest.mark.parametrize("title", ["FreezerDoorAjar", "freezer_door_ajar", "The FreezerDoorAjar alert"])
def test_an_identifier_in_a_title_is_split_into_its_words(keys_of, title):
    assert {"freezer", "ajar", "freezer door ajar"} <= set(keys_of(note("x1", title=title)))


def test_a_products_name_stays_whole(keys_of):
    keys = keys_of(note("x1", title="Billing in SageMaker"))
    assert "sagemaker" in keys
    assert "sage" not in keys


@pytest.mark.parametrize(
    ("word", "language", "form"),
    [
        ("refund", "en", "refunds"),
        ("policies", "en", "policy"),
        ("doação", "pt", "doações"),
        ("diabetes", "en", None),
        ("gp", "en", None),
    ],
)
def test_a_word_has_its_other_number(word, language, form):
    assert other_number(word, language) == form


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
    assert zipf("versao", "pt") == zipf("versão", "pt") > 4


def test_tags_and_addresses_give_no_keys(keys_of):
    keys = keys_of(note("x1", title="Zones", body="- [src:ABCDEFGHJK] DNS resolvers, by zed@example.org"))
    assert "resolvers" in keys
    assert not {"src", "abcdefghjk", "zed", "org"} & set(" ".join(keys).split())
