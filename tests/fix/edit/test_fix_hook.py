"""`--fix` as the hook's `args`, through the real pre-commit framework."""

from tests.precommit import hook_source, install_hooks  # noqa: F401
from tests.support import note


def test_the_hook_fixes_the_note_and_the_next_commit_passes(repo, install_hooks, hook_source):  # noqa: F811
    clean = note("espresso", pad=12)
    repo.commit({"a.md": clean})
    hooked = install_hooks(repo, ["kbcheck"], ["pre-commit"])
    hooked.commit({".pre-commit-config.yaml": hook_source.config(["kbcheck"]) + "        args: [--fix]\n"})
    hooked.write({"a.md": clean.replace("`espresso`", "`espresso`, `lungo`, `lungo`")})
    hooked.git("add", "-A")
    done = hooked.try_commit()
    assert done.code != 0, done.out
    assert "files were modified by this hook" in done.out
    assert "drop the repeated `lungo`" in done.out
    assert hooked.git("show", ":a.md").count("`lungo`") == 2
    assert hooked.try_commit("-a").code == 0
    assert hooked.git("show", "HEAD:a.md") == clean.replace("`espresso`", "`espresso`, `lungo`").strip()
