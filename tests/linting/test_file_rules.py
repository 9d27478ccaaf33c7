import pytest

from tests.findings import by_file, places
from tests.support import note

NOTES = {"shop/dns.md": note("dns", "name server", pad=10), "shop/mail.md": note("mail", pad=11)}


@pytest.mark.parametrize(
    ("line", "marked", "says"),
    [
        ("bind: dns", "bind: dns", "no `=`"),
        ("  bind =", "bind =", "nothing stands after"),
        ("= dns", "= dns", "nothing stands before"),
        ("AI = dns", "AI", "can never match"),
        ("bind, named = dns", "bind, named", "one phrase `bind named`"),
        ("bind = the", "the", "adds nothing"),
        ("dns = dns", "dns", "adds nothing"),
        ("bind = resolver", "resolver", "no note has"),
    ],
)
def test_a_bad_alias(lint, line, marked, says):
    found = lint({**NOTES, "shop/kb-aliases.txt": f"# aliases\n{line}\n"})
    column = line.rindex(marked) + 1
    assert places(found) == [("K07", 2, column, column + len(marked))]
    assert says in found[0]["message"]


@pytest.mark.parametrize("line", ["bind = dns", "ns = name server", "host = server", "bind = dns resolver"])
def test_a_working_alias(lint, line):
    assert lint({**NOTES, "shop/kb-aliases.txt": line}) == []


def test_gold_rows_that_name_no_note_or_contradict(lint):
    gold = "q one\tshop/dns.md|shop/mial.md\nQ two?\tshop/dns.md\nq two\t-\nq three\n"
    gold += "q two\tshop/mail.md|shop/dns.md\n"
    found = lint({**NOTES, "gold.tsv": gold})
    assert places(found) == [("K08", 1, 19, 31), ("K08", 3, 1, 6), ("K08", 4, 1, 8)]
    assert found[0]["advice"].startswith("did you mean `shop/mail.md`? If the note was renamed")


def test_rows_contradict_across_files(lint):
    files = {**NOTES, "gold.tsv": "q\tshop/dns.md\n", "more.gold.tsv": "question;answer\nq;shop/mail.md\n"}
    assert by_file(lint(files)) == [("gold.tsv", "K08"), ("more.gold.tsv", "K08")]
    assert places(lint({}, "more.gold.tsv")) == [("K08", 2, 1, 2)]


def test_a_row_for_a_private_note_is_left_alone(lint):
    assert lint({**NOTES, "gold.tsv": "who am i\tshop/profile/me.md\n"}) == []


PRIVATE = {"shop/profile/me.md": "# Me\n", "kb-misses.txt": "1 2024-01-01 2024-01-01 a secret\n"}


def test_what_is_private_must_be_ignored_and_is_never_quoted(lint, cli):
    assert by_file(lint(PRIVATE)) == [("kb-misses.txt", "W08"), ("shop/profile", "W08")]
    assert "secret" not in cli().out


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "profile/\nkb-misses.txt\n"},
        {".git/info/exclude": "/shop/profile\n*misses*\n"},
        {".gitignore": "kb-misses.txt\n", "shop/profile/.gitignore": "*\n!.gitignore\n"},
        {".gitignore": "kb-misses.txt\n**/profile/*\n!.gitkeep\n", "shop/profile/.gitkeep": ""},
    ],
)
def test_any_way_of_ignoring_counts(lint, ignores):
    assert lint(PRIVATE | ignores) == []


def test_a_tracked_private_file_is_reported_though_a_pattern_matches(lint, context):
    context.commit({"shop/profile/me.md": "# Me\n"})
    (found,) = lint({".gitignore": "profile/\n"})
    assert "git tracks `me.md` in it" in found["message"]


def test_a_pattern_that_misses_some_private_files_is_not_enough(lint):
    files = {"shop/profile/scan.pdf": "", ".gitignore": "shop/profile/*.md\n"}
    assert by_file(lint(files)) == [("shop/profile", "W08")]


def test_the_agent_card_names_the_private_folders(lint):
    files = {"shop/agent.txt": "private = diary\n", "shop/diary/a.md": "", "shop/profile/README.md": ""}
    assert by_file(lint(files)) == [("shop/diary", "W08")]


def test_a_comment_after_an_alias(lint):
    assert places(lint({**NOTES, "shop/kb-aliases.txt": "bind = dns  # not mail\n"})) == [("K07", 1, 13, 23)]
