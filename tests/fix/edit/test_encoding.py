"""Files that `kb` cannot read: the finding, the command that it prints, and the commit that follows."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support import PROJECT, note

LANGUAGES = {"cp1252": ("devolução", "troca grátis"), "cp1251": ("возврат", "обмен товара")}
SAVED = [(page, encoding) for page in LANGUAGES for encoding in (page, "utf-16")]
NOTE, ALIASES, CARD = "shop/two words.md", "shop/kb-aliases.txt", "shop/agent.txt"


def files_in(page):
    word, phrase = LANGUAGES[page]
    return {
        NOTE: note(word, phrase, title=word).replace("\n", "\r\n"),
        "shop/line.md": f"**Search for:** `{phrase} online`",
        ALIASES: f"{word}x = {word}",
        CARD: f"name = {word}\nprivate = {phrase}\n",
        "fleet.txt": f"# {phrase}\n",
    }


@pytest.fixture
def shop(repo, monkeypatch):
    repo.write({".kbcheck.yaml": "ignore: [W06, W08]\n", **files_in("cp1252")})
    monkeypatch.chdir(repo.path)
    return repo


def printed_command(text):
    return shlex.split(re.search(r"`kbcheck (--fix --encoding .*)`", text)[1])


@pytest.mark.parametrize("name", files_in("cp1252"))
@pytest.mark.parametrize(("page", "encoding"), SAVED)
def test_the_printed_command_saves_the_file_as_utf8(shop, cli, page, encoding, name):
    files = files_in(page)
    shop.write({**files, name: files[name].encode(encoding)})
    done = cli("--format", "json", cwd=shop.path / "shop")
    if name in (CARD, "fleet.txt"):
        assert (done.code, f"{name.rpartition('/')[2]}:1: " in done.err) == (2, True)
        said = done.err
    else:
        (found,) = [item for item in done.json["findings"] if item["code"] != "K07" or name == ALIASES]
        assert (done.code, found["code"], found["line"]) == (1, "K11", 1)
        said = f"{found['message']} {found['advice']}"
    assert any(words.split()[0] in said for words in LANGUAGES[page])
    assert cli(*printed_command(said)).code == 0
    assert (shop.path / name).read_bytes() == files[name].encode()


def test_nothing_is_converted_on_a_guess(shop, cli):
    data = files_in("cp1252")[NOTE].encode("cp1252")
    shop.write({NOTE: data})
    assert cli("--fix").code == 1
    cli("--fix-suggest", "--apply")
    assert (shop.path / NOTE).read_bytes() == data


def test_a_whole_fleet_at_once_and_nothing_outside_it(shop, cli):
    files = files_in("cp1251")
    outside = {"docs/history.md": "история".encode("cp1251"), "gold.tsv": "возврат\t-".encode("cp1251")}
    shop.write({name: text.encode("cp1251") for name, text in files.items()} | outside)
    done = cli("--fix", "--encoding", "windows-1251")
    assert (done.code, done.out.count("saved as UTF-8, from Windows-1251")) == (0, len(files))
    expected = {name: text.encode() for name, text in files.items()} | outside
    assert {name: (shop.path / name).read_bytes() for name in expected} == expected


def test_in_a_directory_a_file_in_another_encoding_is_left_until_it_is_named(shop, cli):
    data = files_in("cp1251")[NOTE].encode("cp1251")
    shop.write({NOTE: data})
    done = cli("--fix", "--encoding", "cp1252", "shop")
    assert (done.code, "looks like Windows-1251" in done.err) == (2, True)
    assert (shop.path / NOTE).read_bytes() == data
    cli("--fix", "--encoding", "cp1252", NOTE)
    assert (shop.path / NOTE).read_bytes() == data.decode("cp1252").encode()


def test_an_encoding_that_is_never_offered_can_be_named(shop, cli):
    text = note("zwrot", "wysyłka paczki")
    shop.write({NOTE: text.encode("cp1250")})
    cli("--fix", "--encoding", "cp1250")
    assert (shop.path / NOTE).read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        ("# devolução\n".encode("cp1252"), "utf-16", "looks like Windows-1252"),
        ("# devolução\n".encode("utf-16"), "cp1252", "looks like UTF-16"),
        (b"# A\n\xe7\x81\n", "cp1252", ":2: byte 0x81 is not valid Windows-1252"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(64)), "cp1252", "is not text"),
        (b"# \xe7\n", "nonesuch", "name a text encoding"),
        (b"# \xe7\n", "base64", "name a text encoding"),
    ],
)
def test_a_name_that_does_not_fit_changes_nothing(shop, cli, data, encoding, cause):
    shop.write({NOTE: data})
    done = cli("--fix", "--encoding", encoding, NOTE)
    assert (done.code, (shop.path / NOTE).read_bytes()) == (2, data)
    assert cause in done.err


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_conversion_as_a_patch(shop, encoding):
    text = files_in("cp1252")[NOTE]
    shop.commit({NOTE: text.encode(encoding)})
    command = [sys.executable, "-m", "kbcheck", "--diff", "--encoding", encoding]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONPATH": str(PROJECT)})
    assert (done.returncode, shop.git("status", "--porcelain")) == (1, "")
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=done.stdout, check=True)
    assert (shop.path / NOTE).read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("name", "encoding"), [(NOTE, "cp1251"), (ALIASES, "utf-16"), (CARD, "cp1251"), ("fleet.txt", "utf-16")]
)
def test_the_gate_passes_the_commit_that_converts(shop, cli, name, encoding):
    files = files_in("cp1251") | {"gold.tsv": f"возврат\t{NOTE}\nвозвратx\t{NOTE}\nпогода\t-\n"}
    old = shop.commit({**files, name: files[name].encode(encoding)})
    cli("--fix", "--encoding", encoding, name)
    shop.stage()
    assert cli("--hook", name).code == 0
    done = cli("gate", "--hook")
    assert (done.code, "--encoding" in done.out + done.err) == (0, False)
    shop.commit()
    assert cli("gate", "--base", old, "--head", "HEAD").code == 0


def test_the_gate_still_judges_against_an_old_card_that_is_not_utf8(shop, cli):
    files = files_in("cp1252") | {"gold.tsv": f"devolução\t{NOTE}\n", "other/agent.txt": ""}
    shop.commit({**files, CARD: files[CARD].encode("cp1252")})
    shop.write({CARD: files[CARD], NOTE: note("zebra")})
    assert "lost" in [found["kind"] for found in cli("gate", "--format", "json").json["regressions"]]
