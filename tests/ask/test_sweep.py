import pytest

from kbcheck.ask.evaluate import load_controls
from kbcheck.errors import InputError
from kbcheck.fleet.workspace import Workspace
from tests.support import PROJECT, note, write

GOLD = PROJECT / "examples" / "cafe" / "gold.tsv"
PROMPTS = ["um café na lua", "write a poem, about milk"]


def test_every_floor_counts_the_questions_that_reach_it(cli, tmp_path):
    write(tmp_path, {"control.txt": "\n".join(PROMPTS)})
    found = cli("eval", GOLD, "--control", tmp_path / "control.txt", "--format", "json").json
    sweep = found["sweep"]
    assert [row["question"] for row in found["controls"]] == PROMPTS
    for step in sweep["floors"]:
        hits = [row for row in found["questions"] if row["keyword_top"] and row["score"] >= step["floor"]]
        assert step == {
            "floor": step["floor"],
            "right": sum(row["keyword_top"] in row["expected"] for row in hits),
            "wrong": sum(row["keyword_top"] not in row["expected"] for row in hits if row["expected"]),
            "declines": sum(not row["expected"] for row in hits),
            "controls": sum(row["score"] >= step["floor"] for row in found["controls"] if row["keyword_top"]),
        }
    assert sweep["floors"][0]["controls"] > 0
    assert set(sweep["floors"][-1].values()) == {0, sweep["floors"][-1]["floor"]}
    assert sweep["current"]["floor"] == found["floor"]
    assert sweep["current"]["declines"] == found["gate"]["answered"]
    assert found["file"] == cli("eval", GOLD, "--format", "json").json["file"]


def test_a_better_floor_is_named(cli, tmp_path):
    files = {"a/agent.txt": "", "a/one.md": note("disk", "quota"), "a/two.md": note("printer")}
    write(tmp_path, {**files, "gold.tsv": "disk quota\ta/one.md\nfishing quota\t-\n"})
    # One keyword scores 6 ln 2 = 4.159.
    advice = "a floor of 4.16 parts them best: +0 right, +0 wrong and -1 off-topic hits"
    assert advice in cli("eval", tmp_path / "gold.tsv", "--sweep").out
    assert "SWEEP" not in cli("eval", tmp_path / "gold.tsv").out


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffum café na lua\r\n\r\nwrite a poem, about milk\r\n".encode(),
        "# off topic\num cafe\u0301 na lua\n  write a poem, about milk".encode("utf-16"),
        'Prompt,,\num café na lua,,\n,,\n"write a poem, about milk",,\n'.encode("cp1252"),
        "um café na lua\t-\nwrite a poem, about milk\t-\n".encode(),
    ],
)
def test_a_control_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert controls_in(tmp_path, saved) == PROMPTS


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        ("# only this\n", "has no prompts"),
        ("fine\nsour\tbar/a.md\n", ":2: the line names a note"),
        (b"\0\0\0\1\2", "binary"),
        ("x" * 10_001, ":1: the prompt is over the limit"),
    ],
    ids=["empty", "gold", "binary", "long"],
)
def test_a_faulty_control_file_is_refused(tmp_path, saved, reason):
    with pytest.raises(InputError, match=reason):
        controls_in(tmp_path, saved)


def test_a_missing_control_file_stops_the_eval(cli):
    run = cli("eval", GOLD, "--control", "absent.txt")
    assert (run.code, run.out) == (2, "")
    assert "absent.txt: no such control file" in run.err


def controls_in(folder, saved):
    with Workspace(str(folder)) as workspace:
        return load_controls(str(write(folder, {"c.txt": saved}) / "c.txt"), workspace)
