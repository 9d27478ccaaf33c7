import random

import pytest

from tests.findings import codes, places

LINKS = ("--select", "E01,W01")
SOURCE = "shop/knowledge/source.md"
OTHERS = {
    "shop/knowledge/DNS.md": "",
    "shop/knowledge/node.js.md": "",
    "shop/knowledge/twin.md": "",
    "shop/tools/twin.md": "",
    "shop/tools/run.sh": "",
    "shop/profile/owner.md": "",
    "desk/agent.txt": "",
    "desk/elsewhere.md": "",
}


@pytest.mark.parametrize(
    "target",
    [
        *("dns", "DNS.md", "knowledge/dns", "shop/knowledge/dns", "/knowledge/dns", "./dns", "../tools/twin"),
        *("dns|the alias", "dns#TTL", "#Here", "node.js", "tools/twin", "tools\\twin"),
        *("chart.png", "run.sh", "owner", "profile/absent", "projects/absent"),
    ],
)
def test_links_that_resolve_or_are_not_ours_to_judge(lint, target):
    assert lint({**OTHERS, SOURCE: f"[[{target}]]\n"}, *LINKS) == []


@pytest.mark.parametrize(
    ("target", "code", "advice"),
    [
        ("dnss", "E01", "did you mean `[[DNS]]`?"),
        ("tools/dns", "E01", "did you mean `[[knowledge/DNS]]`?"),
        ("ledge/dns", "E01", "did you mean"),
        ("../dns", "E01", "did you mean"),
        ("elsewhere", "E01", "cannot leave its base"),
        ("Release 1.2", "E01", "write the note"),
        ("twin", "W01", "`[[knowledge/twin]]`"),
    ],
)
def test_links_that_do_not(lint, target, code, advice):
    found = lint({**OTHERS, SOURCE: f"See [[{target}]].\n"}, *LINKS)
    assert places(found) == [(code, 1, 5, 9 + len(target))]
    assert advice in found[0]["advice"]


def test_templates_are_skipped(lint):
    assert lint({"shop/templates/a.md": "[[placeholder]]\n"}, *LINKS) == []


def test_a_private_folder_that_is_read_is_checked(lint):
    assert codes(lint({**OTHERS, SOURCE: "[[profile/absent]] [[projects/absent]]\n"}, *LINKS, "--all")) == [
        "E01"
    ]


def test_in_a_vault_the_nearest_namesake_wins(lint):
    files = {
        "shop/agent.txt": None,
        "a/twin.md": "",
        "b/twin.md": "",
        "a/x.md": "[[twin]]",
        "c/y.md": "[[twin]]",
    }
    assert [(item["path"], item["code"]) for item in lint(files, *LINKS)] == [("c/y.md", "W01")]


def test_a_few_lookups_and_many_agree(lint):
    chance = random.Random(3)
    names = [f"{chance.choice(['n', 'İn', 'an'])}{number}" for number in range(80)]
    present = [name for name in names if chance.random() < 0.6]
    files = {f"shop/{name}.md": "" for name in present} | {SOURCE: "\n".join(f"[[{name}]]" for name in names)}
    assert [item["line"] for item in lint(files, *LINKS)] == [
        line for line, name in enumerate(names, 1) if name not in present
    ]
