import sys

import pytest

from tests.integrations.lsp.editor import codes, editor_session
from tests.support import note, write

OVEN = "kitchen/tools/oven.md"
RECIPE = "bar/knowledge/espresso-recipe.md"
LABEL = "**Search for:** "
THIEF = "`espresso taste sour`, `espresso taste`, `taste sour`, "


@pytest.mark.parametrize(
    ("client", "encoding"), [("visual-studio-code", None), ("neovim", "utf-8"), ("emacs", "utf-32")]
)
def test_a_dead_key_is_underlined_after_accents_and_an_emoji_and_goes_with_its_fix(cafe, client, encoding):
    path = cafe.path / OVEN
    with editor_session(client=client, encoding=encoding) as editor:
        assert editor.encoding == (encoding or "utf-16")
        assert editor.open(path) == []
        (dead,) = editor.replace(path, LABEL, f"{LABEL}`pão 🥐 quentinho`, `how to`, ")
        assert (dead.code, editor.underlined(path, dead)) == ("W07", "how to")
        assert editor.apply(path, editor.actions(path, "how to")["Remove the dead key `how to`"]) == []
        assert editor.text(path) == path.read_text().replace(LABEL, f"{LABEL}`pão 🥐 quentinho`, ")
    assert cafe.git("status", "--porcelain") == ""


def test_the_gate_blames_the_key_and_a_commit_clears_it(cafe, editor, cli):
    path = cafe.path / OVEN
    editor.open(path)
    editor.replace(path, LABEL, LABEL + THIEF)
    found = editor.until(path, lambda found: "lost" in codes(found))
    lost = next(one for one in found if one.code == "lost")
    assert "taste" in editor.underlined(path, lost)
    assert "bar/knowledge/espresso-recipe.md" in lost.message
    cafe.write({OVEN: editor.text(path)})
    causes = [
        cause for one in cli("gate", "--format=json", cwd=cafe).json["regressions"] for cause in one["causes"]
    ]
    assert editor.place(path, lost.range.start) in [(cause["line"], cause["column"]) for cause in causes]
    cafe.commit()
    editor.until(path, lambda found: "lost" not in codes(found))


def test_the_verdict_follows_a_pause_and_stays_while_other_lines_change(cafe, editor):
    path = cafe.path / OVEN
    editor.open(path)
    assert codes(editor.replace(path, LABEL, f"{LABEL}`how to`, {THIEF}")) == ["W07"]
    editor.until(path, lambda found: "lost" in codes(found))
    assert "lost" in codes(editor.replace(path, "Exists to:**", "Exists to:** Say"))
    assert "lost" not in codes(editor.replace(path, THIEF, ""))


def test_an_accepted_loss_is_not_reported(cafe, editor, cli):
    cafe.replace(OVEN, LABEL, LABEL + THIEF)
    assert "lost" in codes(editor.open(cafe.path / OVEN))
    assert cli("gate", "--accept", "--reason", "meant", cwd=cafe).code == 0
    editor.until(cafe.path / OVEN, lambda found: "lost" not in codes(found))


def test_other_files_count_whether_saved_or_not(cafe, editor):
    path, target = cafe.path / OVEN, cafe.path / "kitchen/new/samovar.md"
    assert codes(editor.open(path, path.read_text() + "\nSee [[samovar]].\n")) == ["E01"]
    editor.open(target, note("samovar", pad=12))
    editor.until(path, lambda found: not found)
    editor.close(target)
    editor.until(path, lambda found: codes(found) == ["E01"])
    cafe.write({"kitchen/samovar.md": note("samovar", pad=12)})
    editor.until(path, lambda found: not found)
    editor.replace(path, "[[samovar]]", "[[nowhere]]")
    editor.close(path)
    editor.until(path, lambda found: not found)


def test_a_faulty_config_is_a_diagnostic_until_it_is_mended(cafe, editor):
    path, config = cafe.path / OVEN, cafe.path / ".kbcheck.yaml"
    cafe.write({".kbcheck.yaml": "version: 1\nno-such-setting: 1\n"})
    (stopped,) = editor.open(path, note("how to", pad=12))
    assert ".kbcheck.yaml:2" in stopped.message
    (fault,) = editor.until(config, bool)
    assert (fault.range.start.line, "no-such-setting" in fault.message) == (1, True)
    assert (editor.hover(path, "how to"), editor.actions(path, "how to")) == (None, {})
    cafe.write({".kbcheck.yaml": "version: 1\n"})
    editor.until(path, lambda found: "W07" in codes(found))
    editor.until(config, lambda found: not found)
    cafe.write({".kbcheck.yaml": "ignore: [W07]\n"})
    editor.until(path, lambda found: "W07" not in codes(found))
    assert editor.open(config) == []
    assert "ignor" in editor.replace(config, "ignore", "ignor")[0].message


def test_gold_and_alias_files(cafe, editor):
    gold, aliases = cafe.path / "gold.tsv", cafe.path / "bar/kb-aliases.txt"
    assert editor.open(gold) == editor.open(aliases) == []
    wrong = editor.replace(gold, RECIPE, "bar/knowledge/espreso-recipe.md")[0]
    assert (wrong.code, editor.underlined(gold, wrong)) == ("K08", "bar/knowledge/espreso-recipe.md")
    editor.apply(gold, editor.actions(gold, "espreso-")[f"Change to `{RECIPE}`"])
    assert editor.text(gold) == gold.read_text()
    assert "K07" in codes(editor.replace(aliases, "\n", "\nno equals sign\n"))


def test_markdown_with_no_marker_above_it_gets_nothing(repo, tmp_path, editor):
    repo.commit({"docs/page.md": "# No keys\n", "kb/a/agent.txt": "", "kb/a/n.md": "# No keys\n"})
    loose = write(tmp_path / "loose", {"page.md": note("how to")}) / "page.md"
    assert editor.open(repo.path / "docs/page.md") == editor.open(loose) == []
    assert (editor.hover(loose, "how to"), editor.actions(loose, "how to")) == (None, {})
    assert codes(editor.open(repo.path / "kb/a/n.md")) == ["E02"]
    write(loose.parent, {".kbcheck.yaml": ""})
    editor.until(loose, lambda found: "W07" in codes(found))


def test_the_private_layer_stays_out_without_all(cafe, editor):
    cafe.write({"bar/profile/secret.md": note("biopsy", "how to", title="Biopsy", pad=12)})
    private, public, gold = (cafe.path / name for name in ("bar/profile/secret.md", "bar/new.md", "gold.tsv"))

    def seen(editor):
        opened = editor.open(private)
        editor.open(public, note("biopsy", pad=12))
        editor.open(gold, "biopsy\tbar/")
        labels = [item.label for item in editor.complete(gold, "bar/")]
        return [bool(opened), "secret" in editor.hover(public, "biopsy"), "bar/profile/secret.md" in labels]

    assert seen(editor) == [False] * 3
    with editor_session("--all") as wider:
        assert seen(wider) == [True] * 3


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "kbcheck.integrations.lsp.server", raising=False)
    monkeypatch.setitem(sys.modules, "lsprotocol", None)
    run = cli("lsp")
    assert (run.code, "needs the extra `lsp`" in run.err, "pip install" in run.err) == (2, True, True)
