import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.fix.edit import EditableText
from kbcheck.fix.front_matter import BLOCK_LIST
from kbcheck.fix.key_edits import HouseStyle, Move, splices_for
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note

READING = ParseOptions(("search-for", "keywords"))
STYLES = [
    ("keywords: aa, bb cc, dd # why", "keywords: aa, it's new, 404 # why"),
    ("keywords: aa, bb\n  cc, dd", "keywords: aa, it's new, 404"),
    ("keywords: 'aa,bb cc,dd'", "keywords: 'aa,it''s new,404'"),
    ("keywords: [aa, bb cc, dd]", 'keywords: [aa, it\'s new, "404"]'),
    ("keywords: ['aa', 'bb cc', 'dd']", "keywords: ['aa', 'it''s new', '404']"),
    (
        "keywords: [\n  aa,\n  bb cc, # why\n  dd,\n]",
        'keywords: [\n  aa,\n  # why\n  it\'s new,\n  "404",\n]',
    ),
    ("keywords:\n- aa\n- bb cc # why\n- dd", 'keywords:\n- aa\n# why\n- it\'s new\n- "404"'),
    ("keywords: |\n  aa\n  bb cc\n  dd", "keywords: |\n  aa\n  it's new\n  404"),
]


def edited(text, changes, style=None):
    document = EditableText(text.encode())
    note = parse_note(document.data, READING)
    keys = {key.text: key for key in note.keys}
    moves = [Move("a", keys.get(old), new, "", "") for old, new in changes]
    splices, _ = splices_for(document, note, moves, style or HouseStyle())
    return document.spliced(splice for own in splices for splice in own).decode()


@pytest.mark.parametrize(("before", "after"), STYLES)
def test_front_matter_is_edited_in_its_own_style(before, after):
    changes = [("bb cc", None), ("dd", "it's new"), (None, "404")]
    assert edited(f"---\n{before}\nx: y\n---\n", changes) == f"---\n{after}\nx: y\n---\n"


@given(
    st.sampled_from(
        [f"---\n{before}\nx: y\n---\n" for before, _ in STYLES] + ["Search for: `aa`, bb cc; **dd**\n"]
    ),
    st.lists(st.sampled_from(["keep", "remove", "replace"]), min_size=3, max_size=3),
    st.lists(st.sampled_from(["new key", "no", "três"]), min_size=1, unique=True),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_mix_of_edits_reads_back_as_meant(text, fates, added, newline):
    fate = dict(zip(["aa", "bb cc", "dd"], fates, strict=True))
    changes = [(old, None if how == "remove" else f"{old}x") for old, how in fate.items() if how != "keep"]
    after = edited(text.replace("\n", newline), changes + [(None, new) for new in added])
    note = parse_note(after.encode(), READING)
    kept = [old + "x" * (how == "replace") for old, how in fate.items() if how != "remove"]
    assert sorted(key.text for key in note.keys) == sorted(kept + added)
    assert not note.faults
    assert after.count("\n") == after.count(newline)


@pytest.mark.parametrize(
    ("before", "style", "after"),
    [
        ("# T\nProse.", HouseStyle(), "# T\n\n**Search for:** `aa`, `bb`\n\nProse."),
        ("## Part\n# T\n", HouseStyle(), "**Search for:** `aa`, `bb`\n\n## Part\n# T\n"),
        ("# T\n\nBuscar por: \n", HouseStyle(wrapper=""), "# T\n\nBuscar por: aa, bb\n"),
        ("---\nx: y\n---\n", HouseStyle("keywords"), "---\nx: y\nkeywords: aa, bb\n---\n"),
        ("---\nkeywords: [] # why\n---\n", HouseStyle(), "---\nkeywords: [aa, bb] # why\n---\n"),
        ("# T\n", HouseStyle("keywords", form=BLOCK_LIST), "---\nkeywords:\n  - aa\n  - bb\n---\n\n# T\n"),
    ],
)
def test_a_first_line_of_keys_goes_where_it_is_read(before, style, after):
    assert edited(before, [(None, "aa"), (None, "bb")], style) == after


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ((None, "rent"), "`aa`, `Fees, dues`, `rent`"),
        (("Fees", None), "`aa`, `dues`"),
        (("dues", None), "`aa`, `Fees`"),
        (("aa", None), "`Fees, dues`"),
    ],
)
def test_keys_that_share_their_backticks(change, after):
    assert edited("Search for: `aa`, `Fees, dues`\n", [change]) == f"Search for: {after}\n"
