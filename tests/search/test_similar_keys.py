import random

import pytest

from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.note.words import words
from kbcheck.search.similar_keys import SimilarKeys, trigrams
from tests.support import note, write


def neighbours_in(root):
    with Workspace(str(root)) as workspace:
        return SimilarKeys(open_fleet(workspace, str(root)))


@pytest.mark.parametrize(
    ("question", "offered"),
    [
        ("come funziona il registro delle decisioni", ["technical decision"]),
        ("how do I roll back", ["backup do banco", "database backup", "parar o scroll", "stop the scroll"]),
        ("zzzz", []),
    ],
)
def test_the_published_suggestions(ulpia_demo, question, offered):
    assert [found.key for found in neighbours_in(ulpia_demo).of(words(question))] == offered


def test_a_neighbour_names_the_word_asked_and_every_holder(tmp_path):
    write(tmp_path, {"a/agent.txt": "", "a/x.md": note("Rollback plan"), "a/y.md": note("Rollback plan")})
    (found,) = neighbours_in(tmp_path).of(words("rollbacks"))
    assert found == ("Rollback plan", 12 / 13, "rollbacks", ("a/x.md", "a/y.md"))


def test_the_trigram_index_agrees_with_comparing_every_pair(tmp_path):
    rng = random.Random(7)
    keys = sorted({"".join(rng.choices("xyz", k=rng.randint(2, 8))) for _ in range(150)})
    neighbours = neighbours_in(write(tmp_path, {"a/agent.txt": "", "a/n.md": note(*keys)}))

    def dice(one, other):
        one, other = trigrams(one), trigrams(other)
        return 2 * (one & other).total() / (one.total() + other.total())

    for _ in range(40):
        asked = ["".join(rng.choices("xyz", k=rng.randint(2, 8))) for _ in range(2)]
        scored = sorted((-max(dice(word, key) for word in asked), key) for key in keys)
        expected = [(key, -likeness) for likeness, key in scored if -likeness >= 0.65][:8]
        assert [(found.key, found.likeness) for found in neighbours.of(asked)] == expected
