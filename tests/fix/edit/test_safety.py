import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import write

NOTE = "kitchen/tools/grill.md"
PROSE = [
    "1. Turn the dial to 200",
    "2. Wait",
    "- Clean the tray after each use",
    "Search for: the model number, then press Enter.",
    "**Search for:** the model number, then press Enter.",
    "never open the door, it burns",
    "It gets hot, so take care.",
    "## Use",
]
KEY_LINES = [
    "**Search for:**\n- grill\n- grelha",
    "**Search for:** `grill`, `grelha`, `grill`",
    "**Search for:** `grill`,\n`grelha`, `broiler`",
    "**Search for:** grill, grelha, salamander, toaster, broiler",
    "**Search for:** grill | grelha",
    "**Serch for:** `grill`, `grelha`",
]


def fixed(cli, cafe, text):
    write(cafe.path, {NOTE: text})
    assert cli("--fix", NOTE, cwd=cafe).code in (0, 1)
    return (cafe.path / NOTE).read_text(encoding="utf-8")


def test_listed_keys_are_moved_and_the_steps_below_them_stay(cli, cafe):
    after = fixed(cli, cafe, "# Grill\n\n**Search for:**\n- grill\n- grelha\n\n1. Turn the dial to 200\n")
    assert after == "# Grill\n\n**Search for:** grill, grelha\n\n1. Turn the dial to 200\n"


@pytest.mark.parametrize(
    "header",
    [
        "**Search for:** `grill`, `grelha`\n\nSearch for: the model number, then press Enter.",
        "**Search for:** grill, grelha, salamander, toaster, broiler\nnever open the door, it burns",
        "**Search for:** grill, grelha, salamander, toaster, broiler\nvery hot",
        "**Search for:**\n\n1. Open\n2. Close",
        "**Search for:** `avó`, `avô`, `bàn`, `bán`",
    ],
)
def test_what_may_be_prose_or_another_word_is_left_alone(cli, cafe, header):
    text = f"# Grill\n\n{header}\n"
    assert fixed(cli, cafe, text) == text


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    front_matter=st.sampled_from(["", "---\ntitle: Grill\n---\n"]),
    keys=st.sampled_from(KEY_LINES),
    body=st.lists(st.tuples(st.sampled_from(["\n", "\n\n"]), st.sampled_from(PROSE)), max_size=4),
)
def test_a_fix_keeps_the_body_and_the_keys_and_has_no_more_to_do(cli, cafe, front_matter, keys, body):
    once = fixed(cli, cafe, f"{front_matter}# Grill\n\n{keys}{''.join(map(''.join, body))}\n")
    assert [line for line in once.splitlines() if line in PROSE] == [line for _, line in body]
    assert "grill" in once
    assert "grelha" in once
    assert fixed(cli, cafe, once) == once
