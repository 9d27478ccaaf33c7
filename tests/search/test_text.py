import random
import sqlite3

import pytest

from kbcheck.note.passages import Chunk
from kbcheck.note.words import fold, words
from kbcheck.search import text as text_module
from kbcheck.search.base import Match, Query
from kbcheck.search.methods import Methods, fuse
from kbcheck.search.text import excerpt, open_text, passages_in
from tests.support import note

AGENTS = {"a/agent.txt": "", "b/agent.txt": ""}
VOCABULARY = [f"word{n}" for n in range(40)] + ["the", "7", "ação"]


def listed(fleet, question, method="bm25", beside=None):
    return [match.note for match in Methods(fleet).open(method).rank(Query(question, beside), 10).matches]


def random_words(rng, most):
    weights = [1 / rank for rank in range(1, len(VOCABULARY) + 1)]
    return " ".join(rng.choices(VOCABULARY, weights, k=rng.randint(1, most)))


def random_page(rng):
    return "".join(
        f"## {random_words(rng, 3)}\n\n{random_words(rng, 12)}\n\n" for _ in range(rng.randint(0, 4))
    )


def by_fts5(fleet, question):
    """Each note's best score, as SQLite itself works it out."""
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE VIRTUAL TABLE t USING fts5(heading, text, note UNINDEXED)")
    rows = [(*map(fold, chunk), note_id) for note_id in fleet.paths for chunk in passages_in(fleet, note_id)]
    connection.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
    query = "SELECT note, -bm25(t, 2, 1) AS score FROM t WHERE t MATCH ? ORDER BY score"
    scores = dict(connection.execute(query, (" OR ".join(words(question)) or "absent",)))
    connection.close()
    return scores


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_those_of_fts5_before_and_after_any_change(fleet_of, seed):
    rng = random.Random(seed)
    fleet = fleet_of(AGENTS | {f"a/{n}.md": random_page(rng) for n in range(40)})
    search = Methods(fleet).bm25
    for _ in range(4):
        for question in (random_words(rng, 6) for _ in range(15)):
            expected, limit = by_fts5(fleet, question), rng.choice([1, 2, 5, 50])
            matches = search.rank(Query(question), limit).matches
            assert [match.score for match in matches] == pytest.approx(
                sorted(expected.values())[::-1][:limit]
            )
            for match in matches:
                explained = sum(search.index.explain(words(question), match.note).values())
                assert match.score == pytest.approx(expected[match.note]) == explained
        edits = {f"a/{rng.randrange(45)}.md": rng.choice([None, random_page(rng).encode()]) for _ in range(3)}
        fleet = fleet.patched({f"{fleet.root}/{path}".lstrip("/"): data for path, data in edits.items()})
        search = search.after(fleet)


def test_bases_take_turns_in_name_order(fleet_of):
    files = {"a/weak.md": "milk and much else besides", "b/one.md": "milk milk", "b/two.md": "milk tea"}
    fleet = fleet_of(AGENTS | files | {f"{base}/other{n}.md": "bread" for base in "ab" for n in range(4)})
    assert listed(fleet, "milk", "text") == ["a/weak.md", "b/one.md", "b/two.md"]
    assert listed(fleet, "milk") == ["b/one.md", "b/two.md", "a/weak.md"]


def test_keys_and_the_map_are_not_searched(fleet_of):
    fleet = fleet_of({"a/MAP.md": "oat", "a/x.md": note("oat", purpose="froth", body="Steam it.")})
    assert (listed(fleet, "oat"), listed(fleet, "froth")) == ([], ["a/x.md"])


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
    text = f"Before {body} after"
    assert listed(fleet_of(AGENTS | {"a/x.md": text}), question) == ["a/x.md"]
    assert excerpt(Chunk("", text), words(question)) == text


def test_a_large_table_drops_common_words_unless_none_would_be_left(fleet_of, monkeypatch):
    fleet = fleet_of(AGENTS | {f"a/{n}.md": "milk" for n in range(7)} | {"a/rare.md": "oat"})
    assert len(listed(fleet, "oat milk")) == 8
    monkeypatch.setattr(text_module, "PRUNE_FROM_CHUNKS", 8)
    assert (listed(fleet, "oat milk"), len(listed(fleet, "milk"))) == (["a/rare.md"], 7)


def test_only_changed_notes_are_read_again(fleet_of, monkeypatch):
    open_text(fleet_of(AGENTS | {f"a/{n}.md": "milk" for n in range(5)}))
    read = []
    monkeypatch.setattr(
        text_module, "passages_in", lambda fleet, note_id: read.append(note_id) or passages_in(fleet, note_id)
    )
    fleet = fleet_of({"a/0.md": "oat", "a/1.md": None})
    index = open_text(fleet)
    assert (read, list(index.notes_with("oat")), len(index.notes_with("milk"))) == (["a/0.md"], ["a/0.md"], 3)


def test_a_change_reaches_the_questions_that_it_answers_or_competes_for(fleet_of):
    files = {"a/tea.md": "steep green tea", "a/milk.md": "steam oat milk", "a/new.md": "bread"}
    search = Methods(fleet_of(AGENTS | files | {f"b/{n}.md": "other" for n in range(6)})).bm25
    search = search.after(search.fleet.patched({search.fleet.paths["a/new.md"]: b"green tea"}))
    assert search.is_reached("green tea", ["a/tea.md"])
    assert search.is_reached("bread", ["a/new.md"])
    assert not search.is_reached("oat milk", ["a/milk.md"])
    assert not search.is_reached("steam oat milk for tea", ["a/milk.md"])


@pytest.mark.parametrize("heading", ["# FreezerDoorAjar\n\n", "## Cause\n\n", ""])
def test_the_title_in_front_matter_is_searched(fleet_of, heading):
    fleet = fleet_of(AGENTS | {"a/x.md": f"---\ntitle: Freezer Door Ajar\n---\n{heading}Close it.\n"})
    assert listed(fleet, "door ajar") == ["a/x.md"]
    assert listed(fleet, "door ajar", "text") == []  # as in `kb`


@pytest.mark.parametrize(
    ("own", "copy"),
    [
        ("docs/{}.md", "versioned_docs/version-1.2/{}.md"),
        ("en/latest/{}.md", "zh/latest/{}.md"),
        ("v2/{}/index.md", "v1/{}/index.md"),
        ("{}.md", "{}.pt-br.md"),
        ("{}.md", "i18n/fr/docusaurus-plugin-content-docs/current/{}.md"),
    ],
)
def test_each_version_or_language_is_searched_apart(fleet_of, own, copy):
    pages = {"tea": "steep the tea", "milk": "steam the milk", "bread": "bake the bread"}
    files = {f"a/{path.format(name)}": text for path in (own, copy) for name, text in pages.items()}
    fleet = fleet_of(AGENTS | files)
    assert len(listed(fleet, "tea")) == 2
    for path in (own, copy):
        for method in ("bm25", "text", "cascade"):
            assert listed(fleet, "tea", method, "a/" + path.format("milk")) == ["a/" + path.format("tea")]


def test_a_department_with_a_language_s_letters_is_no_edition(fleet_of):
    names = ("hr/index", "hr/leave", "hr/pay", "it/index", "it/laptops", "it/vpn", "office")
    fleet = fleet_of(AGENTS | {f"a/{name}.md": "ask first" for name in names})
    assert len(listed(fleet, "ask", beside="a/hr/leave.md")) == len(names)


def test_fusion_counts_a_note_once_and_keeps_later_ranks():
    lists = [["z/b.md"], ["a/c.md", "a/c.md", "z/b.md"], ["z/a.md"]]
    fused = fuse([[Match(note_id, 1.0, (at,)) for at, note_id in enumerate(notes)] for notes in lists])
    assert fused == [
        ("z/b.md", 1 / 61 + 1 / 63, (0, 2), (1, 3, None)),
        ("z/a.md", 1 / 61, (0,), (None, None, 1)),
        ("a/c.md", 1 / 61, (0, 1), (None, 1, None)),
    ]
