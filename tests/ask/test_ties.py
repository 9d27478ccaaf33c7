import random

import pytest

from tests.support import note, write


@pytest.fixture
def twins(tmp_path):
    files = {
        "ops/agent.txt": "",
        "ops/aa.md": note("backup", "tape"),
        "ops/zz.md": note("backup", "tape", "cloud"),
        "ops/unasked.md": note("printer"),
        "ops/keyless.md": "# No keys\n",
        "ops/README.md": "# Exempt\n",
        "gold.tsv": "backup\tops/aa.md\ntape\tops/zz.md\ntape backup\tops/aa.md|ops/zz.md\n"
        "cloud\tops/zz.md\nsilence\tops/aa.md\nbackup please\t-\n",
    }
    return write(tmp_path, files) / "gold.tsv"


def test_answers_that_hang_on_a_name_are_listed(cli, twins):
    assert cli("eval", twins, "--format", "json").json["ties"]["keyword"] == {
        "tops": 4,
        "tied": 3,
        "share": 0.75,
        "hanging": [
            {"question": "backup", "line": 1, "top": "ops/aa.md", "reversed_top": "ops/zz.md", "right": True},
            {"question": "tape", "line": 2, "top": "ops/aa.md", "reversed_top": "ops/zz.md", "right": False},
        ],
    }
    shown = cli("eval", twins).out
    assert "3/4 tops decided by a tie (75.0%); the reverse order loses 1 and gains 1" in shown
    assert "ops/aa.md would give way to ops/zz.md" in shown


def test_notes_with_no_question_are_counted_but_not_exempt_ones(cli, twins):
    coverage = cli("eval", twins, "--format", "json").json["coverage"]
    assert coverage == {"notes": 4, "unasked": ["ops/keyless.md", "ops/unasked.md"], "unasked_share": 0.5}


def test_a_long_list_is_cut_unless_asked_for(cli, twins):
    twins.write_text("".join(f"backup q{n}\tops/aa.md\n" for n in range(6)))
    assert "and 7 more; --ties lists them all" in cli("eval", twins).out
    assert cli("eval", twins, "--ties").out.count("would give way") == 12


@pytest.mark.parametrize("seed", range(5))
def test_reversing_ties_is_the_same_as_reversing_the_names(cli, tmp_path, seed):
    chance = random.Random(seed)
    vocabulary = [f"word{n}" for n in range(6)]
    texts = [
        note(*chance.sample(vocabulary, 2), body=" ".join(chance.sample(vocabulary, 2))) for _ in range(25)
    ]
    rows = [
        (f"{' '.join(chance.sample(vocabulary, 2))} q{n}", chance.sample(range(25), 9)) for n in range(30)
    ]

    def evaluated(folder, name):
        gold = "".join(f"{question}\t{'|'.join(map(name, answers))}\n" for question, answers in rows)
        files = {name(at): text for at, text in enumerate(texts)}
        write(tmp_path / folder, {**files, "b/agent.txt": "", "gold.tsv": gold})
        return cli("eval", tmp_path / folder / "gold.tsv", "--format", "json").json

    forwards = evaluated("forwards", lambda at: f"b/n{10 + at}.md")
    backwards = evaluated("backwards", lambda at: f"b/n{99 - at}.md")
    for ranking in ("keyword", "fused"):
        flipped = {
            one["line"]
            for one, other in zip(forwards["questions"], backwards["questions"], strict=True)
            if (one["ranks"][ranking] == 1) != (other["ranks"][ranking] == 1)
        }
        assert flipped
        assert {row["line"] for row in forwards["ties"][ranking]["hanging"]} == flipped
