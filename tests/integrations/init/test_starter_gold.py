from kbcheck.fleet.gold_file import parse_gold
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
