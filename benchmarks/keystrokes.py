"""Time the language server beside the one-note hook: `python -m benchmarks.keystrokes`.

It reads the server's memory and processor time from /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.repository import Repository
from benchmarks.speed import describe_machine, find_program, positive, print_table, run_once
from benchmarks.targets import CLEAN_HOOK, Case
from benchmarks.timing import FailedRunError, environment

_LABEL = "**Search for:** "
_PAUSE_SECONDS = 0.5  # long enough for the gate to run
_SETTLING_SECONDS = 2.5  # for this long after a save, the server reads the fleet anew each time
_EDITS_PER_PAUSE = 20


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float


class Client:
    """The least that an editor does, so that little of the time is the client's."""

    def __init__(self, program: str, note: Path, cache: Path) -> None:
        variables = environment() | {"KBCHECK_CACHE_DIR": str(cache)}
        self.process = subprocess.Popen(
            [program, "lsp"], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._uri, self._version = note.as_uri(), 0
        self._send("initialize", {"capabilities": {}}, id=0)
        self._receive()
        self._send("initialized", {})
        item = {
            "uri": self._uri,
            "languageId": "markdown",
            "version": 0,
            "text": note.read_text(encoding="utf-8"),
        }
        self._send("textDocument/didOpen", {"textDocument": item})
        self._receive()

    def type(self, text: str, is_wanted: Callable[[set[str]], bool]) -> Cost:
        """From the change to the first diagnostics for it that have the wanted codes."""
        self._version += 1
        before, start = self._processor_seconds(), time.perf_counter()
        named = {"uri": self._uri, "version": self._version}
        self._send("textDocument/didChange", {"textDocument": named, "contentChanges": [{"text": text}]})
        while True:
            published = self._receive()["params"]
            codes = {diagnostic.get("code") for diagnostic in published["diagnostics"]}
            if published["version"] == self._version and is_wanted(codes):
                return Cost(time.perf_counter() - start, self._processor_seconds() - before)

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _processor_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def _send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self) -> dict[str, Any]:
        headers = dict(line.split(b":") for line in iter(lambda: self.process.stdout.readline().strip(), b""))
        if not headers:
            raise FailedRunError("the language server ended")
        message = json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))
        if message.get("method") == "window/showMessage":
            raise FailedRunError(message["params"]["message"])
        return message


def time_hook(program: str, repository: Repository, notes: int, cache: Path) -> Cost:
    case = Case(CLEAN_HOOK, notes)
    sample = run_once(case, program, repository, cache)
    return Cost(sample.seconds, sample.processor_seconds)


def with_dead_key(text: str, serial: int) -> str:
    return text.replace(_LABEL, f"{_LABEL}`typed{serial}`, `how to`, ")


def has_dead_key(codes: set[str]) -> bool:
    return "W07" in codes


def measure_speed(client: Client, hook: Callable[[], Cost], original: str, harmed: str, rounds: int) -> None:
    names = (
        "the one-note hook",
        "a keystroke",
        "a keystroke just after a save",
        "a harmful edit, until the gate's verdict",
    )
    costs: dict[str, list[Cost]] = {name: [] for name in names}
    hooks, typed, after_save, judged = costs.values()
    hook()
    for serial in range(rounds):
        hooks.append(hook())  # it rewrites the note, as a save does
        after_save.append(client.type(with_dead_key(original, -1 - serial), has_dead_key))
        time.sleep(_SETTLING_SECONDS)
        client.type(original, lambda codes: not codes)
        time.sleep(_PAUSE_SECONDS)
        typed += (client.type(with_dead_key(original, 10 * serial + n), has_dead_key) for n in range(10))
        judged.append(client.type(harmed, lambda codes: "lost" in codes))
    medians = {name: Cost(*map(statistics.median, zip(*found, strict=True))) for name, found in costs.items()}
    rows = [
        [
            name,
            *(
                f"{ours * 1000:.0f} ms ({ours / theirs:.2f} ×)"
                for ours, theirs in zip(cost, medians[names[0]], strict=True)
            ),
        ]
        for name, cost in medians.items()
    ]
    print_table(["Work", "Median time", "Median processor time"], rows)


def measure_memory(client: Client, original: str, edits: int) -> None:
    sizes = []
    for serial in range(edits):
        client.type(with_dead_key(original, 10_000 + serial), has_dead_key)
        sizes.append(client.megabytes())
        if serial % _EDITS_PER_PAUSE == 0:
            time.sleep(_PAUSE_SECONDS)
    step = max(edits // 5, 1)
    rows = [
        [f"{at + 1:,} to {at + step:,}", f"{max(sizes[at : at + step]):.1f} MB"]
        for at in range(0, edits, step)
    ]
    print_table(["Edits", "Most memory"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.keystrokes", description=__doc__)
    parser.add_argument("--notes", type=positive, default=1000, help="default: %(default)s")
    parser.add_argument("--runs", type=positive, default=7, help="timed rounds (default: %(default)s)")
    parser.add_argument(
        "--edits", type=positive, default=1000, help="to watch memory over (default: %(default)s)"
    )
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the fleet here, and reuse it")
    arguments = parser.parse_args()
    if not (program := find_program("kbcheck")):
        parser.error(f"no kbcheck command beside {sys.executable}; install the project there first")
    with tempfile.TemporaryDirectory(prefix="kbcheck-keystrokes-") as scratch:
        repository = Repository(Path(arguments.work or scratch).resolve(), arguments.notes)
        note, cache = repository.root / repository.note, Path(scratch, "cache")
        original = note.read_text(encoding="utf-8")
        repository.remove_keys()
        harmed = note.read_text(encoding="utf-8")
        repository.undo()
        client = Client(program, note, cache)
        with client.process:
            measure_speed(
                client,
                lambda: time_hook(program, repository, arguments.notes, cache),
                original,
                harmed,
                arguments.runs,
            )
            measure_memory(client, original, arguments.edits)
    print(f"{arguments.notes:,} notes on {describe_machine()}.")


if __name__ == "__main__":
    main()
