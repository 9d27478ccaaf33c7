import pytest

from kbcheck.note.words import words
from kbcheck.search import text as text_module
from kbcheck.search.fusion import fuse
from kbcheck.search.text import TextIndex
from tests.support import note

AGENTS = {"a/agent.txt": "", "b/agent.txt": ""}


def found(text, question, limit=10):
    return [match.note_id for match in text.search(words(question), limit)]


def test_bases_take_turns_in_name_order(fleet_of):
    files = {"a/weak.md": "milk and much else besides", "b/one.md": "milk milk", "b/two.md": "milk tea"}
    fleet = fleet_of(AGENTS | files | {f"{base}/other{n}.md": "bread" for base in "ab" for n in range(4)})
    assert found(TextIndex(fleet), "milk") == ["a/weak.md", "b/one.md", "b/two.md"]
    assert found(TextIndex(fleet, one_table=True), "milk") == ["b/one.md", "b/two.md", "a/weak.md"]


def test_keys_and_the_map_are_not_searched(fleet_of):
    text = TextIndex(fleet_of({"a/MAP.md": "oat", "a/x.md": note("oat", purpose="froth", body="Steam it.")}))
    assert (found(text, "oat"), found(text, "froth")) == ([], ["a/x.md"])


@pytest.mark.parametrize(
    ("body", "question"),
    [
        ("Größe", "GRÖSSE"),
        ("λόγος", "λογος"),
        ("ação", "acao"),
        ("ac\u0327a\u0303o", "ação"),
        ("हिन्दी", "हिन्दी"),
    ],
)
def test_text_is_folded_as_questions_are(fleet_of, body, question):
    text = TextIndex(fleet_of(AGENTS | {"a/x.md": f"Before {body} after"}))
    (match,) = text.search(words(question), 5)
    assert text.excerpt(match, words(question)) == f"Before {body} after"


def test_query_syntax_stays_text(fleet_of):
    text = TextIndex(fleet_of(AGENTS | {"a/x.md": "near milk", "a/y.md": "tea"}))
    assert [match.note_id for match in text.search(["NEAR", 'x" OR "tea', "text:*"], 5)] == ["a/x.md"]


def test_a_large_table_drops_common_words_unless_none_would_be_left(fleet_of, monkeypatch):
    files = AGENTS | {f"a/{n}.md": "milk" for n in range(7)} | {"a/rare.md": "oat"}
    assert len(found(TextIndex(fleet_of(files)), "oat milk")) == 8
    monkeypatch.setattr(text_module, "PRUNE_FROM_CHUNKS", 8)
    text = TextIndex(fleet_of({}))
    assert (found(text, "oat milk"), len(found(text, "milk"))) == (["a/rare.md"], 7)


def test_only_changed_notes_are_indexed_again(fleet_of):
    assert TextIndex(fleet_of(AGENTS | {f"a/{n}.md": "milk" for n in range(5)})).updated_notes == 5
    text = TextIndex(fleet_of({"a/0.md": "oat", "a/1.md": None}))
    assert (text.updated_notes, found(text, "oat"), len(found(text, "milk"))) == (2, ["a/0.md"], 3)


def test_fusion_counts_a_note_once_and_keeps_later_ranks():
    fused = fuse([["z/b.md"], ["a/c.md", "a/c.md", "z/b.md"], ["z/a.md"]])
    assert fused == [
        ("z/b.md", 1 / 61 + 1 / 63, (1, 3, None)),
        ("z/a.md", 1 / 61, (None, None, 1)),
        ("a/c.md", 1 / 61, (None, 1, None)),
    ]
