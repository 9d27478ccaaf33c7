"""Which stretches of a sentence name a thing."""

import pytest

from kbcheck.note.stopwords import STOPWORDS
from kbcheck.suggest.phrases import word_classes
from kbcheck.suggest.phrases.grammar import is_fragment
from kbcheck.suggest.phrases.language import Languages
from kbcheck.suggest.phrases.mentions import MentionReader
from kbcheck.suggest.phrases.prose import plain

READER = MentionReader(STOPWORDS, Languages(["en", "pt"]))


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("The build cache stores layers.", ["build cache", "layers"]),
        ("Why image signing matters", ["image signing"]),
        ("Each layer copies the source files.", ["layer", "source files"]),
        ("You can rotate access tokens safely.", ["access tokens"]),
        ("Pull a Docker Hardened Image from the registry.", ["docker hardened image", "registry"]),
        ("Add a GitHub Actions workflow.", ["github actions workflow"]),
        ("The network is efficient.", ["network"]),
        ("Ask for the current password.", ["password"]),
        ("It needs a long context.", []),
        ("There is no cash refund.", []),
        ("Deploy the kubernetes cluster behind an https proxy.", ["kubernetes cluster", "https proxy"]),
        ("Does Acme collect telemetry data?", ["acme", "telemetry data"]),
        ("Acme retries failed payments.", ["acme", "payments"]),
        ("How the aufs storage driver works", ["aufs storage driver"]),
        ("Remove a local delegation private key.", []),
        ("Turn on Acme single sign-on.", ["acme"]),
        ("Select **Save changes** to keep the draft.", ["draft"]),
        ("![Arrow pointing at a sidebar](a.png) Open the drawer.", ["drawer"]),
        ("Se o caldo levar aipo, avise o balcão.", ["caldo", "balcão"]),
        ("Sirva o jantar com a meia de leite.", ["jantar", "meia", "leite", "meia de leite"]),
    ],
)
def test_a_name_is_a_whole_noun_phrase(sentence, names):
    assert [one.text for one in READER.mentions(plain(sentence)) if one.is_name] == names


@pytest.mark.parametrize(
    ("question", "term", "text"),
    [
        ("how many days have i taken", "days taken", "days taken"),
        ("tell me a joke", "tell joke", "tell me a joke"),
        ("skip to the next song", "skip song", "skip to the next song"),
    ],
)
def test_a_wording_is_a_phrase_or_else_bare_words(question, term, text):
    assert {one.term: one.text for one in READER.wordings(question)}[term] == text


@pytest.mark.parametrize(
    ("form", "examples"),
    [
        (word_classes.BARE, "container supply diabetes portafilter"),
        (word_classes.WITH_S, "containers policies settings"),
        (word_classes.WITH_ING, "running"),
        (word_classes.PAST, "cached built"),
        (word_classes.ADJECTIVE, "efficient reusable read-only"),
        (word_classes.ADVERB, "safely twice"),
    ],
)
def test_a_words_form(form, examples):
    assert {word: word_classes.class_of(word).form for word in examples.split()} == dict.fromkeys(
        examples.split(), form
    )


@pytest.mark.parametrize(
    ("word", "one"),
    [
        ("policies", "policy"),
        ("cookies", "cookie"),
        ("statuses", "status"),
        ("caches", "cache"),
        ("branches", "branch"),
        ("diabetes", "diabetes"),
        ("access", "access"),
        ("build secrets", "build secret"),
    ],
)
def test_the_singular(word, one):
    assert word_classes.singular(word) == one


def test_a_vague_noun_can_open_a_name():
    assert not any(map(is_fragment, ["feature flag", "rest days", "date of birth"]))
    assert all(map(is_fragment, ["list of things", "various options", "weeks", "ml de leite", "details"]))
