import pytest

from tests.findings import by_file, codes, places
from tests.support import note

A, B = "shop/a.md", "shop/b.md"
THIN = ("--ignore", "W06")


@pytest.mark.parametrize(
    ("key", "says"),
    [
        ("how to", "it has only stopwords"),
        ("AI", "it is a stopword"),
        ("C#", "symbols and single characters"),
        ("the backup", "without `the` only `backup` is left"),
        ("não contestar", "without `nao` only `contestar` is left, which is its opposite"),
        ("no refund", "its opposite"),
        ("backup ++", "without its symbols"),
    ],
)
def test_a_dead_key_is_underlined_and_explained(lint, key, says):
    (found,) = lint({A: note("dns", key)}, *THIN)
    assert places([found]) == [("W07", 3, 25, 25 + len(key))]
    assert says in found["message"]
    assert found["key"] == key


def test_the_advice_for_a_phrase_with_one_word_left_says_what_to_add(cafe, cli):
    cafe.write({"office/leave.md": note("carry over", pad=12)})
    assert "the search keeps: add a second such word, or reword the key" in cli(cwd=cafe).out


def test_portuguese_no_is_not_a_negation(lint):
    assert lint({A: note("backup no servidor")}, *THIN) == []


def test_a_thin_line_counts_only_live_and_distinct_keys(lint):
    found = lint({A: note("dns", "DNS", "how to", pad=10)})
    assert places(found) == [("W06", 3, 3, 14), ("K01", 3, 25, 28), ("W07", 3, 32, 38)]
    assert "only 11 working keys of the 13 written" in found[0]["message"]
    assert lint({A: note("dns", pad=11)}) == []


def test_only_a_repeated_phrase_scores_twice(lint):
    found = lint({A: note("café", "Cafe", "subir de nivel", "subir o nivel")}, *THIN)
    assert places(found) == [("K01", 3, 26, 30), ("K01", 3, 52, 65)]
    assert ["scores twice" in item["message"] for item in found] == [False, True]


def test_a_collapse_outranks_a_repeat(lint):
    found = lint({A: note("long term memory", "short term memory", "not safe for work")}, *THIN)
    assert places(found) == [("K02", 3, 18, 34), ("K02", 3, 38, 55)]


@pytest.mark.parametrize(("pair", "code"), [(("8-bit", "4-bit"), "K02"), (("dns", "DNS"), "K01")])
def test_keys_that_only_look_repeated_are_a_collapse(lint, pair, code):
    assert set(codes(lint({A: note(*pair)}, *THIN))) == {code}


def test_a_collapse_across_notes_is_on_the_key_that_loses_something(lint):
    files = {A: note("no dairy milk", "8-bit", "e5-small"), B: note("with dairy milk", "4-bit", "e5")}
    found = [(item["path"], item["key"]) for item in lint(files, *THIN)]
    assert found == [(A, "no dairy milk"), (A, "8-bit"), (B, "4-bit")]


def test_a_lost_negation_is_info_until_it_leads_to_another_note(lint):
    def severities(files, *arguments):
        return [item["severity"] for item in lint(files, *THIN, *arguments) if item["code"] == "K02"]

    assert severities({A: note("parcel not delivered")}) == []
    assert severities({}, "--info") == ["info"]
    assert severities({B: note("parcel", "delivered", title="Parcel delivered")}) == ["warning"]


def test_info_never_hides_a_warning(lint):
    found = lint({A: note("parcel not delivered", "Parcel not delivered")}, "--select", "K01,K02")
    assert [(item["code"], item["severity"]) for item in found] == [("K02", "info"), ("K01", "warning")]


def test_a_comment_for_a_negation_that_works_is_still_in_use(lint):
    text = note("parcel not delivered") + '\n<!-- kbcheck-disable-key K02 "parcel not delivered" -->\n'
    assert lint({A: text}, *THIN) == []


def test_a_refused_suggestion_is_no_unused_comment(lint):
    assert lint({A: note("dns") + '\n<!-- kbcheck-disable-key suggest "colour" -->\n'}, *THIN) == []


def test_only_a_note_with_a_body_is_sent_to_fix_suggest(lint):
    found = lint(
        {A: "# A\n\n" + "Some words of prose. " * 8, B: "# B\n", "shop/c.md": note("the dns", pad=12)}
    )
    assert ["--fix-suggest" in item["advice"] for item in found] == [True, False, False]


def test_keys_without_spaces_get_one_notice(context, cli):
    context.write({A: note("a1", "認証方式", "返金", pad=12), B: note("b1", "ภาษาไทย", "한국어", pad=12)})
    done = cli(cwd=context.path)
    assert (done.code, done.err.count("asked alone")) == (0, 1)
    assert "asked alone" not in cli("--ignore", "K14", cwd=context.path).err
    listed = cli("--select", "K14", "--format", "json", cwd=context.path).json["findings"]
    assert [item["key"] for item in listed] == ["認証方式", "返金", "ภาษาไทย"]


def test_a_named_note_is_judged_against_the_whole_fleet(lint):
    (found,) = lint({A: note("long term memory"), B: note("short term memory")}, A, *THIN)
    assert (found["path"], found["code"]) == (A, "K02")
    assert B in found["message"]


def test_the_same_qualifier_in_two_notes_is_no_collapse(lint):
    assert lint({A: note("long term memory"), B: note("Long term memory")}, *THIN) == []


def test_a_keyless_note_is_reported_at_its_title_or_its_empty_label(lint):
    assert places(lint({A: "\n# A\n", B: "# B\n**Search for:**\n"})) == [("E02", 2, 1, 1), ("E02", 2, 3, 14)]


@pytest.mark.parametrize("name", ["README.md", "claude.md", "MAP.md", "inbox/a.md", "calculation-log/x/a.md"])
def test_exempt_notes_need_no_keys(lint, name):
    assert lint({f"shop/{name}": "# A\n"}) == lint({f"shop/{name}": note("how to")}) == []


def test_a_map_may_list_other_notes_lines(lint):
    assert lint({"shop/MAP.md": "# Map\n\n## Notes\n\n**Search for:** `dns`, `ttl`\n"}) == []


@pytest.mark.parametrize(
    ("header", "place"),
    [
        ("**Search for:** `dns`,\n`ttl`, `mx`,\n`soa`", (2, 1, 12)),
        ("**Search for:**\n- `dns`\n- `ttl`", (2, 3, 8)),
        ("**Search for:** `dns`\n**Buscar por:** `nomes`", (2, 17, 24)),
        ("## More\n**Search for:** `dns`, `ttl`", (2, 17, 29)),
        ("**Serach for:** `dns`, `ttl`", (1, 17, 29)),
        ("**Search for:** the | dns", (1, 17, 26)),
        ("```\n**Search for:** `how to`, `x`\n```", (2, 17, 30)),
    ],
)
def test_unread_keys_are_one_finding_with_no_symptoms(lint, header, place):
    assert places(lint({A: f"{header}\n"})) == [("K03", *place)]


def test_the_symptom_shows_when_its_cause_is_not_reported(lint):
    assert codes(lint({A: "**Serach for:** `dns`, `ttl`\n"}, "--ignore", "K03")) == ["E02"]
    assert codes(lint({A: b"\x89PNG\0\0\x01"}, "--ignore", "K11")) == ["E02"]


def test_an_unreadable_note_has_no_other_finding(lint):
    conflict = "# A\n<<<<<<< HEAD\n**Search for:** dns\n=======\n**Search for:** ttl\n>>>>>>> other\n"
    found = lint({A: b"\x89PNG\0\0\x01", B: conflict}, "--select", "ALL")
    assert places(found) == [("K11", 1, 1, 1), ("K11", 2, 1, 8)]


def test_a_contest_is_said_once_on_the_note_that_loses(lint):
    files = {A: note("name server", "dns"), B: note("dns", title="DNS")}
    (found,) = lint(files, "--select", "K04")
    assert (found["path"], found["key"]) == (A, "dns")
    assert f"goes to {B}, by " in found["message"]


def test_a_note_with_keys_of_its_own_may_share_words_and_tie(lint):
    shared = ("name server", "dns", "zone file", "zone transfer")
    files = {
        A: note(*shared, *(f"first{n}" for n in range(12))),
        B: note(*shared, *(f"second{n}" for n in range(12)), title="DNS zone"),
    }
    (found,) = lint(files, "--select", "K04")
    assert (found["path"], found["key"]) == (A, "zone file")
    assert found["message"].endswith("that note also wins `zone transfer`")


def test_a_weak_key_is_one_that_routes_as_a_guess(lint, cli):
    files = {f"shop/n{n}.md": note("order", f"own{n}") for n in range(4)}
    assert [item["key"] for item in lint(files, "--select", "K05")] == ["order"] * 4
    assert [cli("route", word, "--json").json["verdict"] for word in ("order", "own1")] == ["guess", "hit"]


def test_a_leak_is_the_whole_question_on_its_own_answer(lint):
    gold = f"How do I renew a domain?\t{A}\nwho owns the domain\t{A}\n"
    files = {
        A: note("how do i renew a domain", "owns the domain"),
        B: note("who owns the domain"),
        "gold.tsv": gold,
    }
    assert by_file(lint(files, "--select", "K09")) == [(A, "K09")]


def test_an_incomplete_header_says_what_is_missing(lint):
    files = {A: "**Search for:** dns\n", B: note("ttl", purpose="Say how long"), "shop/c.md": "No keys.\n"}
    assert by_file(lint(files, "--select", "K06")) == [(A, "K06")] * 2


def test_front_matter_conventions_hold_only_for_knowledge(lint):
    text = "---\nprovenance: me\nstage: Raw\ntype: paper\n---\n"
    files = {
        "shop/conhecimento/a.md": text,
        "shop/tools/a.md": text,
        "shop/knowledge/b.md": "# No front matter\n",
    }
    assert places(lint(files, "--select", "E04,W04,W05")) == [("E04", 2, 13, 15), ("W04", 4, 7, 12)]


def test_dashes_in_code_are_left_alone(lint):
    assert places(lint({A: "a — `b — c` – d\n```\n–\n```\n"}, "--select", "W03")) == [("W03", 1, 3, 4)]


def test_a_bibliography_keeps_the_dashes_of_its_titles(lint):
    text = "- [src:ABCDEFGHJK] DNS — a history\n  * [src:B] pages 3–5\nIt is old — [src:A].\n"
    assert places(lint({A: text}, "--select", "W03")) == [("W03", 3, 11, 12)]


@pytest.mark.parametrize(
    ("key", "plain"),
    [
        *((f"Sauer{mark}teig", "Sauerteig") for mark in "\u00ad\u200b\u200c\u200d\u200e\u2060\ufeff"),
        ("שָׁלוֹם", "שלום"),
        ("كِتَاب", "كتاب"),
        ("كتـــاب", "كتاب"),
        ("за\u0301мок", "замок"),
        ("ёлка", "елка"),
    ],
)
def test_a_mark_that_nobody_types_is_reported_until_the_plain_word_is_a_key(lint, key, plain):
    (finding,) = lint({A: note(key)}, *THIN)
    assert (finding["code"], finding["key"]) == ("K15", key)
    assert f"`{plain}` does not match" in finding["message"]
    assert lint({A: note(key, plain)}, *THIN) == []


@pytest.mark.parametrize(
    "key", ["\u200edns\u200e", "café", "чайник", "किताब", "می\u200cخواهم", "dns ❤\ufe0f zone"]
)
def test_a_mark_that_spells_the_word_or_changes_nothing_passes(lint, key):
    assert "K15" not in codes(lint({A: note(key)}))


FIELDS = {".kbcheck.yaml": "keys-from: [tags, keywords]\n"}


@pytest.mark.parametrize(
    "second",
    [
        "---\nkeywords: [billing]\n---",
        "\n---\nkeywords: [billing]\n---",
        '\n+++\nkeywords = ["billing"]\n+++',
        "\n# Billing\n\n---\ntitle: Billing\nkeywords: billing\n---",
    ],
)
def test_keys_in_a_later_block_are_reported(lint, second):
    assert codes(lint({**FIELDS, A: f"---\ntags: [inbox]\n---\n{second}\n"}, *THIN)) == ["K03"]


@pytest.mark.parametrize(
    "body", ["```\n---\nkeywords: [a]\n---\n```", "---\nNote: a rule\n---", "<!--\n---\ntags: a\n---\n-->"]
)
def test_an_example_or_a_rule_is_no_second_block(lint, body):
    assert lint({**FIELDS, A: f"---\ntags: [inbox]\n---\n\n{body}\n"}, *THIN) == []


@pytest.mark.parametrize(
    ("files", "code", "line"),
    [
        ({A: note("dns").replace("# ", "#\u00a0")}, "K03", 1),
        ({A: note("dns", purpose="Help.").replace("Exists to", "Exists\u00a0to")}, "K03", 5),
        ({**FIELDS, A: "---\ntags:\n  -\u00a0dns\n  -\u00a0ttl\n---\n"}, "K03", 3),
        ({**FIELDS, A: "---\ntitle: DNS\ntags:\u00a0[dns]\nx: y\n---\n"}, "K11", 3),
    ],
)
def test_a_no_break_space_that_hides_a_part_of_the_header_is_named(lint, files, code, line):
    (finding,) = lint(files, *THIN)
    assert (finding["code"], finding["line"]) == (code, line)
    assert "no-break space" in finding["message"]
