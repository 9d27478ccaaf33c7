from kbcheck.fleet.gold_file import parse_gold
from tests.gating.git.test_filters import encrypt
from tests.support import note, write


def test_no_row_is_one_bare_word_or_a_key(cli, tmp_path):
    files = {
        "configure.md": note("settings", title="Configure"),
        "how-to-install.md": note("setup", title="How to install"),
        "dns.md": note("name servers", title="Name servers"),
        "mail.md": note("smtp", title="=Sending mail"),
        "backup.md": note("restore", title="Backup", purpose="Keep nightly copies"),
    }
    cli("init", "--gold", cwd=write(tmp_path, files))
    rows = parse_gold((tmp_path / "gold.tsv").read_bytes()).rows
    assert [row.question for row in rows if row.answers] == ["keep nightly copies", "sending mail"]


def test_with_only_bare_words_no_file_is_written_and_that_is_said(cli, tmp_path):
    done = cli("init", "--gold", cwd=write(tmp_path, {"configure.md": note("settings", title="Configure")}))
    assert (done.code, "skipped gold.tsv" in done.out, (tmp_path / "gold.tsv").exists()) == (0, True, False)


def test_no_row_is_made_from_an_encrypted_note_and_adding_one_draws_a_notice(cli, repo):
    secret = note("takeover", title="Zanzibar plan", purpose="Buy quokka")
    repo.commit({"mail.md": note("smtp", title="Sending mail"), "sec.md": secret})
    encrypt(repo, "sec.md")
    cli("init", "--gold", "--no-input", cwd=repo)
    rows = parse_gold((repo.path / "gold.tsv").read_bytes()).rows
    assert [row.question for row in rows if row.answers] == ["sending mail"]
    assert "gives nothing away" not in cli("gold", "add", "smtp port", "mail.md", cwd=repo).err
    assert "gives nothing away" in cli("gold", "add", "takeover date", "sec.md", cwd=repo).err
