import os
import stat
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcheck.fix.edit import FileChange, write_changes
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note
from tests.support import PROJECT, note, write

FIXABLE = ("--select", "K01,K03")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("**Search for:** `aa`, `bb`, `AA`, `cc`, `bb`", "**Search for:** `aa`, `bb`, `cc`"),
        ("Search for: aa; bb; aa.", "Search for: aa; bb."),
        ("**Search for:** `aa`,\n`bb`, `cc\ndd`, `aa`", "**Search for:** `aa`, `bb`, `cc dd`"),
        ("**Search for:** aa, bb,\ncc, dd, ee", "**Search for:** aa, bb, cc, dd, ee"),
        ("**Search for:** aa, bb\n, cc", "**Search for:** aa, bb, cc"),
        ("**Exists to:** Help **Search for:** aa, bb", "**Exists to:** Help\n\n**Search for:** aa, bb"),
        ("**Search for:**\n\n- `aa`\n- `bb cc`", "**Search for:** `aa`, `bb cc`"),
        ("**Search for:** `aa` `bb` `cc`", "**Search for:** `aa`, `bb`, `cc`"),
        ("**Search for:** aa | bb | cc", "**Search for:** aa, bb, cc"),
        ("**Search for:** `甲乙、丙丁`", "**Search for:** `甲乙`, `丙丁`"),
        ("**Serach for:** `aa`, `bb`", "**Search for:** `aa`, `bb`"),
        ("**Pesquisar por:** `aa`, `bb`", "**Buscar por:** `aa`, `bb`"),
        ("## Search for\n\n- `aa`\n- `bb`", "**Search for:** `aa`, `bb`"),
        ("**Search for:** `aa`\n\n**Buscar por:** `bb`, `aa`", "**Search for:** `aa`, `bb`"),
        ("**Search for:** `aa` **Exists to:** Help", "**Search for:** `aa`\n\n**Exists to:** Help"),
        ("**Search for:** `aa` <!-- why -->", "<!-- why -->\n**Search for:** `aa`"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_header_is_mended_and_then_left_alone(cli, tmp_path, before, after, newline):
    def saved(header):
        return f"# T\n\n{header}\n\nSome prose.\n".replace("\n", newline).encode()

    write(tmp_path, {"a.md": saved(before)})
    assert cli("--fix", *FIXABLE, cwd=tmp_path).code == 0
    assert (tmp_path / "a.md").read_bytes() == saved(after)
    assert "fixed" not in cli("--fix", *FIXABLE).out


@pytest.mark.parametrize(
    "text",
    [
        note("long term memory", "short term memory"),
        note(
            "8-bit mode", "4-bit mode", "Python 2 port", "Python 3 port", "C++ client code", "C# client code"
        ),
        note("the deploy", "deploy"),
        "# T\n\n<!-- kbcheck-disable-next-line K01 -->\n**Search for:** aa, aa\n",
        "# T\n\n**Search for:** aa\n\n## Part\n\n**Search for:** bb, cc\n",
    ],
)
def test_what_needs_judgement_or_is_silenced_stays(cli, tmp_path, text):
    write(tmp_path, {"a.md": text})
    cli("--fix", *FIXABLE, cwd=tmp_path)
    assert (tmp_path / "a.md").read_text() == text


@pytest.mark.parametrize(
    ("config", "is_shielded"),
    [
        ({".prettierrc": "proseWrap: always\n"}, True),
        ({".prettierrc": "# proseWrap: always\n"}, False),
        ({}, False),
    ],
)
def test_prettier_is_told_to_leave_a_joined_line(cli, tmp_path, config, is_shielded):
    write(tmp_path, {"a.md": "# T\n\n**Search for:** `aa`,\n`bb`\n", **config})
    cli("--fix", *FIXABLE, cwd=tmp_path)
    comment = "<!-- prettier-ignore -->\n" * is_shielded
    assert (tmp_path / "a.md").read_text() == f"# T\n\n{comment}**Search for:** `aa`, `bb`\n"


def test_merging_two_lines_leaves_no_repeat_and_drops_nothing_else(cli, tmp_path):
    second = "DNS, how to, 4-bit mode, deploy"
    write(
        tmp_path, {"a.md": f"# T\n\nSearch for: dns, how to, 8-bit mode, the deploy\nSearch for: {second}\n"}
    )
    cli("--fix", "--select", "K03", cwd=tmp_path)
    merged = "dns, how to, 8-bit mode, the deploy, 4-bit mode, deploy"
    assert (tmp_path / "a.md").read_text() == f"# T\n\nSearch for: {merged}\n"


def test_a_fix_that_costs_a_question_says_how_to_accept_it(cli, repo):
    repo.commit(
        {
            "a.md": "# A\n\n**Search for:** `alpha`,\n`cold brew`\n",
            "b.md": note("brew", title="B"),
            "gold.tsv": "cold brew recipe\tb.md\n",
        }
    )
    out = cli("--fix", *FIXABLE, cwd=repo).out
    assert 'lost: "cold brew recipe"' in out
    assert 'kbcheck gate --accept --reason "mend the keys"' in out
    assert cli("gate").code == 1
    assert cli("gate", "--accept", "--reason", "mend the keys").code == 0


def test_the_hook_fixes_a_windows_checkout_and_loads_no_word_list(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.stage({"a.md": note("aa", "aa", pad=12).replace("\n", "\r\n")})
    script = (
        "import sys; from kbcheck.cli.main import main; "
        "sys.exit(main(['check', '--hook', '--fix', 'a.md']) or 'msgpack' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo, env={**os.environ, "PYTHONPATH": str(PROJECT)}
    )
    assert done.returncode == 0
    assert (repo.path / "a.md").read_bytes() == note("aa", pad=12).replace("\n", "\r\n").encode()


@settings(max_examples=40)
@given(
    keys=st.lists(st.sampled_from(["café", "dns", "code review", "ação", "vpn"]), min_size=2, max_size=8),
    gaps=st.lists(st.sampled_from([", ", "; ", ",", ",\n"]), min_size=8, max_size=8),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    ending=st.sampled_from(["", "\n", "  \n\n"]),
)
def test_a_fix_touches_only_the_keys_and_is_idempotent(
    tmp_path_factory, cli, keys, gaps, newline, encoding, ending
):
    head, tail = "# Título\n\n**Search for:** ", f"\n\nSome prose, é.{ending}"
    line = "".join(f"{gap}`{key}`" for gap, key in zip(["", *gaps], keys, strict=False))
    old = (head + line + tail).replace("\n", newline).encode(encoding)
    path = write(tmp_path_factory.mktemp("fleet"), {"a.md": old}) / "a.md"
    path.chmod(0o640)
    mode = stat.S_IMODE(path.stat().st_mode)
    cli("--fix", "--no-cache", *FIXABLE, cwd=path.parent)
    new = path.read_bytes()
    assert new.startswith(head.replace("\n", newline).encode(encoding))
    assert new.endswith(tail.replace("\n", newline).encode())
    assert [key.text for key in parse_note(new, ParseOptions()).keys] == list(dict.fromkeys(keys))
    assert stat.S_IMODE(path.stat().st_mode) == mode
    cli("--fix", "--no-cache", *FIXABLE)
    assert path.read_bytes() == new


def test_a_file_changed_meanwhile_is_left_alone(tmp_path):
    path = write(tmp_path, {"a.md": "edited"}) / "a.md"
    written, refusals = write_changes([FileChange("a.md", "a.md", str(path), b"old", b"new")])
    assert (written, path.read_text()) == ([], "edited")
    assert refusals == ["a.md: changed since it was read, so it is left alone"]


_DYING_WRITER = """
import os, sys, filelock
from kbcheck.fix.edit import write_changes
from kbcheck.fix.edit import FileChange
left = int(sys.argv[2])
def die_in_time(frame, event, call):
    global left
    steps = ("open", "write", "flush", "fsync", "chmod", "replace")
    if event == "c_return" and getattr(call, "__name__", "") in steps:
        left -= 1
        if not left:
            os._exit(9)
sys.setprofile(die_in_time)
write_changes([FileChange("a.md", "a.md", sys.argv[1], b"old", b"new" * 100_000)])
"""


def test_a_kill_at_any_step_of_a_write_leaves_the_old_file_or_the_new(tmp_path):
    seen = set()
    for step in range(1, 40):
        path = write(tmp_path / str(step), {"a.md": "old"}) / "a.md"
        if not subprocess.run([sys.executable, "-c", _DYING_WRITER, path, str(step)], cwd=PROJECT).returncode:
            break
        seen.add(path.read_bytes())
    assert seen == {b"old", b"new" * 100_000}
