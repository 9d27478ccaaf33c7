import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.errors import ConfigError
from kbcheck.linting.baseline import Accepted, AcceptedInFile, format_baseline, parse_baseline
from tests.findings import by_file, codes
from tests.support import note

A, B, BASELINE = "shop/a.md", "shop/b.md", ".kbcheck-baseline.json"
FIRST = note("dns", "ttl", "how to", title="Names", body="[[gone]]")
SECOND = note("mail", "the inbox", title="Mail")


@pytest.fixture
def accepted(context, cli):
    context.write({A: FIRST, B: SECOND, "shop/bare.md": "Only prose.\n"})
    assert (
        cli("--write-baseline", cwd=context.path).out
        == f"{BASELINE} accepts 6 findings: 6 added, 0 dropped.\n"
    )
    return context


def entries(repo):
    files = json.loads((repo.path / BASELINE).read_bytes())["files"]
    return {path: codes(record["findings"]) for path, record in files.items()}


def test_only_new_findings_are_reported(accepted, lint, cli):
    assert cli().out == "No new findings in 3 notes. The baseline accepts 6 older ones.\n"
    assert [item["key"] for item in lint({A: FIRST.replace("`ttl`", "`ttl`, `C#`")})] == ["C#"]
    assert len(lint({}, "--no-baseline")) == 7


def test_an_entry_accepts_one_finding(accepted, lint):
    assert codes(lint({A: FIRST + "[[gone]] again\n"})) == ["E01"]


def test_entries_survive_moved_lines_and_other_line_ends(accepted, lint):
    moved = "\n\n" + FIRST.replace("`dns`, `ttl`, `how to`", "How  To, ttl, dns")
    assert lint({A: moved.replace("\n", "\r\n").encode("utf-8-sig")}) == []


@pytest.mark.parametrize("text", [FIRST, FIRST.replace("Names", "Retitled"), FIRST.replace("ttl", "soa")])
def test_entries_follow_a_renamed_note(accepted, lint, cli, text):
    renames = {A: None, "shop/net/names.md": text, "shop/bare.md": None, "shop/plain.md": "Only prose.\n"}
    assert lint(renames) == lint({}, "shop/net/names.md") == []
    cli("--prune-baseline")
    assert list(entries(accepted)) == [B, "shop/net/names.md", "shop/plain.md"]


def test_a_copy_or_an_unrelated_note_inherits_nothing(accepted, lint):
    found = lint({"shop/copy.md": SECOND, "shop/bare.md": None, "shop/other/bare.md": "Other prose.\n"})
    assert by_file(found) == [("shop/copy.md", "W06"), ("shop/copy.md", "W07"), ("shop/other/bare.md", "E02")]


def test_a_thin_line_fires_again_only_if_it_gets_thinner(accepted, lint, cli):
    assert lint({A: FIRST.replace("`ttl`", "`ttl`, `soa`")}) == []
    thinner = {A: FIRST.replace("`ttl`, ", "")}
    assert "down from 2" in lint(thinner)[0]["message"]
    cli("--prune-baseline")
    assert "down from 2" in lint({})[0]["message"]


def test_stale_entries_pass_and_can_be_pruned(accepted, cli):
    accepted.write({A: FIRST.replace("[[gone]]", "[[new]]").replace(", `how to`", ""), B: None})
    done = cli("--ignore", "E01")
    assert (done.code, "3 baseline entries are no longer needed" in done.err) == (0, True)
    assert cli("--prune-baseline").out.endswith("0 added, 4 dropped.\n")
    assert entries(accepted) == {A: ["W06"], "shop/bare.md": ["E02"]}


@pytest.mark.parametrize("flag", ["--write-baseline", "--prune-baseline"])
def test_a_narrowed_update_keeps_the_other_entries(accepted, cli, flag):
    accepted.write({A: note("dns", pad=11), B: note("mail", pad=11), "shop/bare.md": None})
    cli(flag, "--select", "W07")
    assert entries(accepted) == {A: ["E01", "W06"], B: ["W06"], "shop/bare.md": ["E02"]}
    cli(flag, A)
    assert entries(accepted) == {B: ["W06"], "shop/bare.md": ["E02"]}


def test_two_fleets_share_a_file(repo, cli):
    repo.write({".kbcheck.yaml": "roots: [one, two]\n", "one/a.md": FIRST, "two/b.md": SECOND})
    for root in ("one", "two", "one"):
        cli("--write-baseline", root, cwd=repo.path)
    assert list(entries(repo)) == ["one/a.md", "two/b.md"]
    assert cli(cwd=repo.path / "two").code == 0


def test_prunes_on_two_branches_merge(accepted, cli):
    accepted.commit()
    for branch, mended in (("left", A), ("right", "shop/bare.md")):
        accepted.git("checkout", "-q", "-b", branch, "main")
        accepted.write({mended: note("dns", pad=11)})
        cli("--prune-baseline")
        accepted.commit()
    accepted.git("merge", "-q", "left", "-m", "merge")
    assert entries(accepted) == {B: ["W06", "W07"]}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{\n<<<<<<< HEAD\n"version": 1}', ":2: the baseline has merge conflict markers"),
        ('{"version": 2}', "upgrade kbcheck"),
        ('{"version": 1, "files": {"a.md": {"findings": [3]}}}', "the entry for `a.md` is malformed"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["conflict", "newer", "malformed", "deep"],
)
def test_a_faulty_baseline_stops_the_run_and_is_not_overwritten(accepted, cli, text, says):
    accepted.write({BASELINE: text})
    for done in (cli(), cli("--write-baseline")):
        assert (done.code, says in done.err) == (2, True)
    assert (accepted.path / BASELINE).read_text() == text


ENTRIES = st.builds(Accepted, st.sampled_from(["W06", "W07"]), st.text(), st.none() | st.integers(0, 11))


@given(
    st.dictionaries(st.from_regex(r'[a-zé"]{1,4}(/[a-z ]{1,3}){0,2}\.md', fullmatch=True), st.lists(ENTRIES))
)
def test_what_is_written_reads_back(files):
    records = {
        path: AcceptedInFile(("mark",), tuple(sorted(found, key=lambda item: item.identity)))
        for path, found in files.items()
    }
    for path in (BASELINE, "ci/baseline.json"):
        assert parse_baseline(format_baseline(records, path), path) == records


JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.text(max_size=2),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["code", "marks", "findings", "measure"]), inner)
    ),
    max_leaves=8,
)


@given(JSON)
def test_any_json_is_read_or_refused(record):
    try:
        records = parse_baseline(json.dumps({"version": 1, "files": {"a.md": record}}).encode(), BASELINE)
    except ConfigError:
        return
    assert parse_baseline(format_baseline(records, BASELINE), BASELINE).keys() == {"a.md"}


def test_a_baseline_that_quotes_private_notes_says_so(context, cli):
    context.write({"shop/profile/me.md": note("not cancer"), "shop/dns.md": note("dns")})
    assert "private notes" not in cli("--write-baseline", cwd=context.path).err
    assert "private notes" in cli("--write-baseline", "--all").err


def test_a_baseline_holds_no_word_of_a_private_note(lint, context, cli):
    context.write(
        {".gitignore": "profile/\n", "shop/profile/pay.md": note("the salary", title="Salary", pad=12)}
    )
    cli("--write-baseline", "--all", cwd=context.path)
    stored = (context.path / ".kbcheck-baseline.json").read_text()
    assert '"W07"' in stored
    assert "salary" not in stored.lower()
    assert lint({}, "--all") == []
