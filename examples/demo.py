"""Show kbcheck at work on a scratch copy of examples/cafe.

A harmful edit is refused and blamed, a fix is suggested, and the commit then passes.
The exit code is 0 only if each step goes that way.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NOTE = "kitchen/knowledge/allergens.md"
KBCHECK = [sys.executable, "-m", "kbcheck"]
# In place of the user's own settings, which may lack a name, sign commits or keep hooks elsewhere.
GIT_SETTINGS = {
    "user.name": "demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def run(fleet: Path, command: list[str]) -> tuple[int, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"KBCHECK_CACHE_DIR": str(fleet.parent / "cache"), "PYTHONUTF8": "1"}
    done = subprocess.run(
        command,
        cwd=fleet,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return done.returncode, done.stdout


def set_up(fleet: Path) -> None:
    """Commit a copy of the example, and have git run kbcheck before each later commit."""
    shutil.copytree(Path(__file__).with_name("cafe"), fleet)
    settings = [["config", name, value] for name, value in GIT_SETTINGS.items()]
    for arguments in (["init"], *settings, ["add", "--force", "."], ["commit", "--no-verify", "-m", "Start"]):
        code, output = run(fleet, ["git", *arguments])
        if code:
            sys.exit(f"`git {shlex.join(arguments)}` failed:\n{output}")
    hook = fleet / ".git" / "hooks" / "pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nexec {shlex.join(KBCHECK)} hook\n", encoding="utf-8", newline="\n")
    hook.chmod(0o755)


def step(fleet: Path, story: str, typed: str, *, exit_code: int, shows: str) -> None:
    program, *arguments = shlex.split(typed)
    code, output = run(fleet, [*(KBCHECK if program == "kbcheck" else [program]), *arguments])
    print(f"# {story}\n$ {typed}\n{output}", flush=True)
    if code != exit_code or shows not in output:
        sys.exit(f"The demo failed: this step should exit {exit_code} and show: {shows}\nIt exited {code}.")


def main() -> None:
    if not shutil.which("git"):
        sys.exit("The demo needs git on your PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        fleet = Path(scratch, "cafe")
        set_up(fleet)
        note = fleet / NOTE
        note.write_bytes(note.read_bytes().replace(b"`gluten`", b"`wheat`", 1))
        commit = 'git commit -qam "Tidy the allergen keys"'
        step(
            fleet,
            "In the note on allergens, someone changes the key `gluten` to `wheat`.",
            commit,
            exit_code=1,
            shows="the key `gluten` was removed",
        )
        step(
            fleet,
            "kbcheck looks for a fix, tests it and writes it.",
            f"kbcheck --fix-suggest --apply {NOTE}",
            exit_code=0,
            shows="+ `gluten`",
        )
        step(fleet, "Now the commit passes.", commit, exit_code=0, shows="Lint and gate passed")


if __name__ == "__main__":
    main()
