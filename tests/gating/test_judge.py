"""The gate, which scores only what a change can reach, against two fresh full evals."""

from random import Random

import pytest

from kbcheck.ask.grading import grade
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.gating.blame import blame
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.question_losses import REVERSED, regression_kind
from kbcheck.gating.result import QuestionLoss, ScoreOverlap
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import open_index
from tests.support import note

WORDS = [
    f"{start}{end}"
    for start in ("ka", "ki", "ko", "mu", "ru", "zo")
    for end in ("pa", "pan", "ti", "vo", "x")
]


def phrase(random, most):
    return " ".join(random.choices(WORDS, k=random.randint(1, most)))


def random_change(random, keys):
    patches = {}
    for _ in range(random.choice((1, 1, 1, 3))):
        path = random.choice(list(keys))
        patches |= random.choice(
            [
                {path: note(*keys[path], phrase(random, 2))},
                {path: note(*keys[path], phrase(random, 1))},
                {path: note(*keys[path][1:])},
                {path: note(*keys[path], title=phrase(random, 2))},
                {path: None},
                {f"b/new{random.randrange(3)}.md": note(phrase(random, 2), "one", "two", "three", "four")},
                {"a/kb-aliases.txt": f"{phrase(random, 1)} = {phrase(random, 2)}"},
            ]
        )
    return {path: text and text.encode() for path, text in patches.items()}


def listed(result):
    return [
        (item.kind, item.subject)
        for item in (*result.losses, *result.drift)
        if isinstance(item, QuestionLoss)
    ]


@pytest.mark.parametrize("seed", range(8))
def test_the_result_is_that_of_two_fresh_evals(fleet_of, seed):
    random = Random(seed)
    folders = ("a", "a/tools", "b", "b/skills")
    keys = {f"{random.choice(folders)}/n{n}.md": [phrase(random, 2) for _ in range(5)] for n in range(12)}
    answers = random.choices([*keys, "-"], k=40)
    gold = "".join(
        f"{random.choice(keys.get(a, WORDS))} {phrase(random, 2)} q{n}\t{a}\n" for n, a in enumerate(answers)
    )
    files = {"a/agent.txt": "", "b/agent.txt": "", "gold.tsv": gold, **{p: note(*keys[p]) for p in keys}}
    control, uncached = fleet_of(files), fleet_of({}, use_cache=False)
    paths = find_gold_paths(control)
    rows = read_gold(uncached, paths[0]).rows
    before = grade(open_index(uncached), rows).outcomes
    judge = Judge(control, GoldSources(paths, paths))
    for _ in range(30):
        patches = {f"{control.root}/{path}": data for path, data in random_change(random, keys).items()}
        after = grade(open_index(uncached.patched(patches)), rows).outcomes
        result = blame(judge.judge(control.patched(patches)))
        if result.uncompared:
            assert before == after
            continue
        assert (list(result.before), list(result.after)) == (before, after)
        pairs = list(zip(before, after, strict=True))
        worse = {(kind, new.row.question) for old, new in pairs if (kind := regression_kind(old, new))}
        worse |= {("overlap", "")} if ScoreOverlap.of(before, after).is_worse(0.005) else set()
        assert set(listed(result)) == worse
        reversals = [regression_kind(new, old) for old, new in pairs if not regression_kind(old, new)]
        assert [shift.kind for shift in result.improvements] == [REVERSED[kind] for kind in reversals if kind]
        assert all(item.causes and set(item.caused_by) <= set(patches) for item in result.losses)


def test_a_harmless_edit_scores_only_the_rows_that_it_reaches(cafe, cli, monkeypatch):
    routed, route = [], KeywordIndex.route
    monkeypatch.setattr(
        KeywordIndex, "route", lambda index, asked: routed.append(asked) or route(index, asked)
    )
    cafe.replace("bar/tools/grinder.md", "**Search for:** ", "**Search for:** `grinder jammed`, ")
    passed = cli("gate", cwd=cafe)
    assert (passed.code, "42 questions" in passed.out) == (0, True)
    assert any("jammed" in asked for asked in routed)
    assert not any("gluten" in asked for asked in routed)
    assert cli("gate", "--format", "json").code == 0
    assert any("gluten" in asked for asked in routed)
