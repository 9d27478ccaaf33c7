"""With real models. They skip only where a model cannot be fetched."""

import json
import os
import shutil

import numpy as np
import pytest

from kbcheck.ask import compare
from kbcheck.note.passages import Chunk
from kbcheck.note.words import words
from kbcheck.search.base import Query
from kbcheck.search.dense import CrossEncoder, Embedder
from kbcheck.search.models import (
    DEFAULT_EMBEDDER,
    DEFAULT_RERANKER,
    MethodUnavailableError,
    Models,
    find_model,
)
from tests.support import note, write

QUESTION = "my puppy keeps vomiting"
NOTES = {
    "vet.md": note("veterinarian", title="Sick dogs", body="When a dog throws up, call an animal doctor."),
    "tax.md": note("invoice", title="Taxes", body="File quarterly returns before April."),
    "car.md": note("garage", title="Cars", body="Change engine oil every year."),
    "bread.md": note("baking", title="Bread", body="Knead dough, then let it rise."),
}


def fetched(model):
    try:
        return find_model(model, Models()).folder
    except MethodUnavailableError as error:
        if "could not be downloaded" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture(scope="session")
def embedder():
    return fetched(DEFAULT_EMBEDDER)


@pytest.fixture(scope="session")
def exported():
    """The default embedder as someone else exported it to ONNX."""
    return fetched("Xenova/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def reranker():
    return fetched(DEFAULT_RERANKER)


@pytest.fixture
def variant(exported, tmp_path):
    """A folder with the same network and other settings."""

    def make(settings):
        folder = tmp_path / f"model{len(list(tmp_path.glob('model*')))}"
        write(
            folder,
            {name: text if isinstance(text, str) else json.dumps(text) for name, text in settings.items()},
        )
        for name in {"tokenizer.json", "onnx/model.onnx"} - settings.keys():
            shutil.copyfile(os.path.join(exported, name), folder / os.path.basename(name))
        return str(folder)

    return make


@pytest.mark.parametrize("method", ["dense", "bm25-dense", "reranked"])
def test_a_note_is_found_that_shares_no_word_with_its_question(scorer, embedder, reranker, method):
    assert not set(QUESTION.split()) & set(words(NOTES["vet.md"], frozenset()))
    assert scorer("keyword-bm25", NOTES).rank(Query(QUESTION), 5).matches == []
    opened = scorer(method)
    assert opened.shortfall is None
    assert opened.rank(Query(QUESTION), 1).matches[0].note == "b/vet.md"


def test_the_graph_built_from_safetensors_equals_an_export(exported, tmp_path):
    import huggingface_hub

    fetched(DEFAULT_EMBEDDER)
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copyfile(huggingface_hub.hf_hub_download(DEFAULT_EMBEDDER, name), tmp_path / name)
    built, theirs = (Embedder(Models(str(folder))).question(QUESTION) for folder in (tmp_path, exported))
    assert built == pytest.approx(theirs, abs=1e-5)


def test_the_reranker_gives_the_score_on_its_model_card(reranker):
    score = CrossEncoder(Models()).score
    assert score("How many people live in Berlin?", "Berlin is well known for its museums.") == pytest.approx(
        -4.320078, abs=1e-3
    )
    assert np.isfinite(score("\udcff " + "why " * 900, "because " * 900))


def test_the_end_of_a_long_passage_is_embedded_too(variant):
    model = Embedder(Models(variant({"sentence_bert_config.json": {"max_seq_length": 32}})))
    parts = model.passage(Chunk("Notes", "File tax returns. " * 20 + "A sick dog throws up. " * 4))
    cosines = parts @ model.question(QUESTION)
    assert len(parts) > 2
    assert cosines[-1] > cosines[0] + 0.2


def test_a_models_own_pooling_and_prompts_are_used(variant, exported):
    plain = Embedder(Models(exported))
    prompted = Embedder(
        Models(variant({"config_sentence_transformers.json": {"prompts": {"query": "find: "}}}))
    )
    assert prompted.question("dogs") == pytest.approx(plain.question("find: dogs"), abs=1e-6)
    old, new = (
        Embedder(Models(variant({"1_Pooling/config.json": config}))).question(QUESTION)
        for config in (
            {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
            {"pooling_mode": "cls"},
        )
    )
    assert old == pytest.approx(new)
    assert old @ plain.question(QUESTION) < 0.9


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"onnx/model.onnx": "not a graph"}, "cannot be loaded"),
        ({"tokenizer.json": "{"}, "cannot be loaded"),
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "is not supported"),
        ({"modules.json": [{"type": "models.Pooling"}]}, "it lacks 1_Pooling/config.json"),
        ({"modules.json": [{"type": "custom_st.Remote"}]}, "custom_st.Remote is not in its ONNX graph"),
    ],
)
def test_a_model_that_cannot_be_honoured_is_refused(scorer, variant, settings, reason):
    with pytest.raises(MethodUnavailableError, match=reason):
        scorer("dense", NOTES, embedder=variant(settings))


def test_models_given_the_wrong_way_round_are_refused(scorer, embedder, reranker):
    with pytest.raises(MethodUnavailableError, match="it gives no vectors"):
        scorer("dense", NOTES, embedder=reranker)
    with pytest.raises(MethodUnavailableError, match="does not give one score"):
        scorer("reranked", NOTES, reranker=embedder)


def test_vectors_are_kept_by_content_and_model(scorer, embedder, exported):
    first = scorer("dense", NOTES).rank(Query(QUESTION), 5).matches
    assert scorer("dense", embed_seconds=0).rank(Query(QUESTION), 5).matches == first
    changed = {"vet.md": None, "moved.md": NOTES["vet.md"], "tax.md": note("invoice", body="Other words.")}
    partial = scorer("dense", changed, embed_seconds=0)
    assert "only 75% of the fleet is embedded (3 of 4 passages)" in partial.shortfall
    assert partial.rank(Query(QUESTION), 1).matches[0] == first[0]._replace(note="b/moved.md")
    untouched = scorer("dense", embed_seconds=0, embedder=exported)
    assert "only 0%" in untouched.shortfall
    assert untouched.rank(Query(QUESTION), 5).matches == []


def test_an_interrupted_run_keeps_what_it_embedded(scorer, embedder):
    def interrupted(items, doing):
        yield from list(items)[:2]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scorer("dense", NOTES, track=interrupted)
    assert "2 of 4 passages" in scorer("dense", embed_seconds=0).shortfall


@pytest.fixture
def gold(tmp_path):
    write(tmp_path / "b", {"agent.txt": "", **NOTES})
    return write(tmp_path, {"gold.tsv": f"{QUESTION}\tb/vet.md\ninvoice\tb/tax.md\nmoon\t-\n"}) / "gold.tsv"


def test_compare_does_not_grade_a_partly_embedded_fleet(cli, gold, embedder):
    run = cli("compare", gold, "--embed-seconds", 0)
    assert run.out.count("not run: only 0% of the fleet is embedded") == 3


def test_compare_starts_a_long_reranking_only_on_a_sample(cli, gold, embedder, reranker, monkeypatch):
    monkeypatch.setattr(compare, "PATIENCE_SECONDS", 0)
    (refused,) = cli("compare", gold, "--format", "json").json["not_run"]
    assert refused["method"] == "reranked"
    assert "--sample N" in refused["reason"]
    found = cli("compare", gold, "--sample", 3, "--format", "json").json
    assert [(scorer["method"], scorer["wins"], scorer["losses"]) for scorer in found["arms"][-3:]] == [
        (method, 1, 0) for method in ("dense", "bm25-dense", "reranked")
    ]
