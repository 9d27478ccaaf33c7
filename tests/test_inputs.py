"""Input as it really comes, from the file on disk to the command's output."""

import os
import random
import subprocess
import sys
import unicodedata

import pytest

from kbcheck import limits
from kbcheck.files.decoding import decode_utf8, split_lines
from kbcheck.report.terminal import cell_width
from tests.findings import by_file, codes, places
from tests.support import PROJECT, note, spawn

FIELDS = "keys-from: [search-for, keywords, aliases]\nignore: [W06]\n"
A = "kb/a.md"
unix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such files")


@pytest.fixture
def lint(repo, cli):
    repo.write({"kb/agent.txt": "", ".kbcheck.yaml": FIELDS})

    def run(files, *arguments):
        repo.write(files)
        done = cli("--format", "json", *arguments, cwd=repo.path)
        assert done.code in (0, 1), done.err
        return done.json["findings"]

    return run


def top(cli, question):
    return cli("route", question, "--json").json["keyword_top"]


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_byte_order_mark_and_line_ends(lint, cli, line_end):
    text = "\ufeff---\nkeywords: [dns, AI]\n---\n# Title\n".replace("\n", line_end)
    assert places(lint({A: text})) == [("W07", 2, 17, 19)]
    assert cli("route", "dns", "--json").json["results"][0]["title"] == "Title"


WORDS = {"cp1252": ("devolução", "está", "produção"), "cp1251": ("возврат", "очень", "доставка")}
SAVED = [(page, encoding) for page in WORDS for encoding in (page, "utf-8-sig", "utf-16", "utf-16-le")]


@pytest.mark.parametrize("is_one_line", [False, True])
@pytest.mark.parametrize(("page", "encoding"), SAVED)
def test_gold_config_and_baseline_as_windows_saves_them(lint, repo, cli, page, encoding, is_one_line):
    key, stopword, other = WORDS[page]
    files = {
        "gold.tsv": f"{key}?\tkb/{key}.md\n{other}\t-\n",
        ".kbcheck.yaml": f"{{ignore: [W06],\n stopwords: {{add: [{stopword}, {other}]}}}}\n",
    }
    lint({**files, f"kb/{key}.md": note(key, stopword)})
    cli("--write-baseline")
    files[".kbcheck-baseline.json"] = (repo.path / ".kbcheck-baseline.json").read_text(encoding="utf-8")
    if is_one_line:
        files = {name: text.replace("\n", "") for name, text in files.items()}
        files["gold.tsv"] = f"{key}?\tkb/{key}.md"
    repo.write({name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    assert [item["key"] for item in lint({f"kb/{key}.md": note(key, stopword, other)})] == [other]
    row = cli("eval", "gold.tsv", "--format", "json").json["questions"][0]
    assert (row["question"], row["keyword_top"]) == (f"{key}?", f"kb/{key}.md")


def test_a_byte_order_mark_on_each_file_that_kb_reads(lint):
    files = {
        "kb/ação.md": note("produção", "não contestar"),
        "kb/kb-aliases.txt": "fabricação = produção\nlixo = inexistência\n",
        "kb/agent.txt": "name = produção\n",
    }
    clean = lint(files)
    assert codes(clean) == ["W07", "K07"]
    assert lint({name: text.encode("utf-8-sig") for name, text in files.items()}) == clean


@pytest.mark.parametrize(
    "text",
    [
        'Our questions\r\n\r\nquestion,answer,by\r\n"dns, please",kb\\a.md,me\r\n,,\r\nweather,-,\r\n',
        "sep=;\r\nPergunta;Resposta\r\ndns, please;kb/a.md\r\nweather;-\r\n",
    ],
)
def test_gold_from_a_spreadsheet(lint, cli, text):
    assert lint({A: note("dns"), "gold.tsv": text}) == []
    questions = cli("eval", "gold.tsv", "--format", "json").json["questions"]
    assert [(row["question"], row["expected"]) for row in questions] == [
        ("dns, please", [A]),
        ("weather", []),
    ]


@pytest.mark.parametrize(("on_disk", "typed"), [(nfd, str), (str, nfd)])
def test_composed_and_decomposed_text(lint, on_disk, typed):
    files = {
        on_disk("kb/café.md"): note(on_disk("maçã"), typed("maçã")),
        A: note("dns", body=typed("[[café]]")),
        "gold.tsv": typed("q\tkb/café.md\n"),
    }
    assert codes(lint(files)) == codes(lint({}, on_disk("kb/café.md"))) == ["K01"]


@pytest.mark.parametrize("key", ["резервная", "αντίγραφο", "हिन्दी", "設定ファイル", "1ª via"])
def test_other_scripts(lint, cli, key):
    assert [item["key"] for item in lint({A: note(key, key)})] == [key]
    assert top(cli, key) == A
    source, underline = cli().out.splitlines()[1:3]
    assert (underline.index("^"), underline.count("^")) == (
        cell_width(source.rpartition(key)[0]),
        cell_width(key),
    )


@pytest.mark.parametrize(
    ("field", "keys"),
    [
        ('aliases: ["Paris, Texas", film]', ["Paris, Texas", "film"]),
        ("keywords: a1,b2", ["a1", "b2"]),
        ("aliases: [404, 1.10, no, 2024-01-05]", ["404", "1.10", "no", "2024-01-05"]),
        ("aliases:", []),
    ],
)
def test_commas_and_typing_in_front_matter(lint, field, keys):
    # With every word a stopword, each key is reported, as it was read.
    config = FIELDS + "stopwords: {add: [paris texas film a1 b2 404 10 2024 01 05]}\n"
    found = lint({A: f"---\n{field}\n---\n", ".kbcheck.yaml": config})
    assert [item["key"] for item in found] == (keys or [None])


def test_broken_front_matter_does_not_stop_the_rest(lint):
    found = lint({A: "---\nsee: [[a]], [[a]]\n---\n" + note("dns", "how to")})
    assert [(item["code"], item["line"]) for item in found] == [("K11", 2), ("W07", 6)]


def test_a_rule_is_not_front_matter(lint):
    assert codes(lint({A: "# T\n\n---\nkeywords: dns\n---\n"})) == ["E02"]


@pytest.mark.parametrize(
    "fence",
    ["````\n```\n{}\n```\n````", "~~~\n{}\n~~~", "`````\n{}\n``````", "  ```\n  {}\n  ```", "```\n{}"],
    ids=["nested", "tilde", "longer", "indented", "unclosed"],
)
def test_fences_hold_no_link_and_no_heading(lint, cli, fence):
    assert lint({A: note("dns", body="## Real\n\n" + fence.format("[[x]]\n  ## Fake\n  zebra"))}) == []
    (passage, *_) = cli("route", "zebra", "--json", "--hybrid").json["results"][0]["passages"]
    assert passage["heading_path"] == "A > Real"


def test_a_fenced_example_of_the_line(lint, cli):
    example = "```\n**Search for:** `sample`, `how to`\n```\n"
    assert lint({A: note("dns", body=f"## Format\n\n{example}")}) == []
    assert codes(lint({A: f"# A\n\n{example}\n**Search for:** `dns`\n"})) == ["K03"]
    assert (top(cli, "sample"), top(cli, "dns")) == (A, None)


def test_a_reflowed_line_and_prose_that_merely_follows(lint):
    assert places(lint({A: "**Search for:** `dns`, `name\nserver`, `ttl`,\n`zone`\n"})) == [("K03", 2, 1, 15)]
    assert lint({A: "**Search for:** `dns`, `ttl`\nThis note, like the others, is short.\n"}) == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [(" `a1` `b2`", "a space"), (" a1 | b2", "`|`"), (" 甲乙、丙丁", "`、`"), ("\n- a1\n- b2", "in a list")],
)
def test_other_separators(lint, keys, cause):
    (found,) = lint({A: f"**Search for:**{keys}\n"})
    assert (found["code"], cause in found["message"]) == ("K03", True)


def test_links_in_tables(lint):
    files = {A: note("mail", body="| x |\n|---|\n| [[dns\\|DNS]] ![[dns#TTL]] [[#Here]] |")}
    assert [item["message"].split()[0] for item in lint(files)] == ["`[[dns]]`"] * 2
    assert lint({"kb/dns.md": note("dns")}) == []


@pytest.mark.parametrize(
    "name",
    ["größe.md", "two words.md", "it's.md", pytest.param('a"b.md', marks=unix_only), "--x.md", "NOTE.MD"],
)
def test_odd_paths(repo, cli, name):
    repo.stage({name: note("how to", pad=12)})
    for arguments in ([], [name], ["--hook", name], ["--staged"]):
        assert by_file(cli("--format", "json", *arguments, cwd=repo.path).json["findings"]) == [(name, "W07")]


@unix_only
def test_things_that_are_not_really_files(lint, repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.md").write_text(note("how to"))
    links = {
        "file.md": outside / "secret.md",
        "folder": outside,
        "loop.md": "loop.md",
        "up": "..",
        "no.md": "x",
    }
    for name, target in links.items():
        (repo.path / "kb" / name).symlink_to(target)
    repo.stage({"kb/folder.md/inner.md": note("AI")})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},kb/module.md")
    os.mkfifo(repo.path / "kb/pipe.md")
    named = ["kb/pipe.md", "kb/file.md", "kb/loop.md", "kb/no.md", "kb/folder.md"]
    for arguments in ([], named, ["--hook", *named], ["--staged"]):
        assert by_file(lint({}, *arguments)) == [("kb/folder.md/inner.md", "W07")]


@pytest.mark.parametrize(("staged", "on_disk"), [("how to", "dns"), ("dns", "how to")])
def test_partial_staging(lint, repo, staged, on_disk):
    repo.commit()
    repo.stage({A: note(staged)})
    assert codes(lint({A: note(on_disk)}, "--staged")) == ["W07"] * (staged == "how to")


def test_a_windows_checkout(lint, repo, cli):
    before = lint({A: note("dns", "how to", body="[[gone]]")})
    cli("--write-baseline")
    repo.commit()
    repo.git("config", "core.autocrlf", "true")
    repo.write({A: None, ".kbcheck-baseline.json": None})
    repo.git("checkout", "--", ".")
    assert b"\r\n" in (repo.path / A).read_bytes()
    assert lint({}, "--no-baseline") == lint({}, "--no-baseline", "--hook", A) == before
    repo.git("mv", A, "kb/A.md")
    assert lint({}) == lint({}, "--hook", "kb/A.md") == []


def test_a_first_commit(lint, repo):
    repo.stage({A: note("how to")})
    assert codes(lint({}, "--hook", A)) == codes(lint({}, "--staged")) == ["W07"]


@pytest.mark.parametrize("form", ["text", "concise", "json", "github"])
def test_a_legacy_console(repo, form):
    repo.write({"設定.md": note("ключ", "the ключ", pad=12)})
    done = spawn("--format", form, cwd=repo.path, env={"PYTHONIOENCODING": "cp437"})
    assert (done.code, done.err, "W07" in done.out) == (1, "", True)


def test_a_closed_pipe(repo):
    repo.write({"a.md": note("how to")})
    reader, writer = os.pipe()
    os.close(reader)
    command, env = [sys.executable, "-m", "kbcheck"], {**os.environ, "PYTHONPATH": str(PROJECT)}
    done = subprocess.run(command, cwd=repo.path, env=env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


@pytest.mark.parametrize(
    ("name", "make", "code"),
    [
        (A, lambda: "x" * (limits.MAX_NOTE_BYTES + 1), "K11"),
        (A, lambda: "Search for: " + "x" * limits.MAX_HEADER_LINE_CHARS, "K11"),
        (
            A,
            lambda: (
                "---\na: " + "[" * (limits.MAX_YAML_DEPTH + 1) + "]" * (limits.MAX_YAML_DEPTH + 1) + "\n---\n"
            ),
            "K11",
        ),
        ("gold.tsv", lambda: "q\t-\n" * (limits.MAX_GOLD_ROWS + 1), "K08"),
        ("gold.tsv", lambda: "q" * (limits.MAX_QUESTION_CHARS + 1) + "\t-\n", "K08"),
    ],
    ids=["note", "line", "depth", "rows", "question"],
)
def test_past_a_limit_there_is_one_finding(lint, name, make, code):
    (found,) = lint({name: make()})
    assert (found["code"], "limit" in found["message"]) == (code, True)


STARTS = [b"", b"Search for: ", b"# T\r\n\r\n**Search for:** `dns`, the dns;"]
PIECES = [
    *(
        "**Search for:** ",
        "keywords: ",
        "# ",
        "## ",
        "---\n",
        "```\n",
        "<!-- kbcheck-disable-file ",
        "W07",
        "-->",
    ),
    *(
        "\n",
        "\r\n",
        "\t",
        ", ",
        ";",
        "`",
        '"',
        " = ",
        ": ",
        "- ",
        "[[",
        "]]",
        "[",
        "|",
        "-",
        "\\",
        "—",
        "\ufeff",
    ),
    *(
        "dns",
        "how to",
        "not safe here",
        "long term plan",
        "term plan",
        "não",
        "甲",
        A,
        "ignore",
        "rules",
        "W06",
    ),
]


def test_any_file_gives_findings_that_hold_their_keys_or_one_clear_error(lint, repo, cli):
    chance, keys_seen = random.Random(11), 0

    def anything():
        text = "".join(chance.choices(PIECES, k=chance.randint(0, 30)))
        return chance.choice([text.encode(), text.encode("utf-16"), text.encode()[:-1] + chance.randbytes(2)])

    lint({})
    for _ in range(40):
        notes = {f"kb/n{n}.md": chance.choice(STARTS) + anything() for n in range(8)}
        other = chance.choice(["gold.tsv", "kb/kb-aliases.txt", ".kbcheck.yaml", "kb/agent.txt", "fleet.txt"])
        repo.write({**notes, other: anything()})
        done = cli("--select", "ALL", "--format", "json", "--no-cache")
        if done.code == 2:
            assert done.err.startswith(f"kbcheck: error: {other}")
        else:
            assert cli("--select", "ALL", "--no-cache").code == done.code
            for item in filter(lambda item: item["key"], done.json["findings"]):
                line = split_lines(decode_utf8(notes[item["path"]]).lstrip("\ufeff"))[item["line"] - 1]
                assert line[item["column"] - 1 : item["end_column"] - 1] == item["key"]
                keys_seen += 1
        repo.write({other: {"gold.tsv": None, ".kbcheck.yaml": FIELDS}.get(other, "")})
    assert keys_seen > 30
