"""Parse many notes on all cores, a little ahead of whoever is reading them in order.

These are plain child processes, not `multiprocessing`: on macOS and Windows that would run the caller's
script again, and would import modules from the directory being checked.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, cast

from kbcheck.cache.json_cache import encode
from kbcheck.note.codec import note_to_json
from kbcheck.note.model import ParseOptions
from kbcheck.note.parse import parse_note

_BATCH = 64
_MOST_PARSERS = 8  # the reader cannot keep up with more
_START = "import sys; sys.path[:] = sys.argv[1:]; from kbcheck.fleet.parsers import serve; serve()"


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_PARSERS)


def parse_ahead(
    files: Iterator[tuple[str, bytes]], reading: ParseOptions, cores: int
) -> Generator[tuple[str, bytes], None, None]:
    """Each file's content id with its note as JSON, in order. It just ends if a process fails."""
    parsers: list[_Parser] = []
    try:
        parsers.extend(_Parser(reading) for _ in range(cores))
        busy = deque((parser, parser.send(files)) for parser in parsers)
        while busy:
            parser, content_ids = busy.popleft()
            if content_ids:
                notes = [parser.receive() for _ in content_ids]
                busy.append((parser, parser.send(files)))
                yield from zip(content_ids, notes, strict=True)
    except (OSError, EOFError):
        return
    finally:
        for parser in parsers:
            parser.stop()


class _Parser:
    """One batch at a time, read whole before any reply is written, so the pipes cannot deadlock."""

    def __init__(self, reading: ParseOptions) -> None:
        package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, *filter(None, sys.path), package],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._requests.write(encode([reading.keys_from, sorted(reading.stopwords)]) + b"\n")

    def send(self, files: Iterator[tuple[str, bytes]]) -> list[str]:
        batch = list(islice(files, _BATCH))
        self._requests.write(encode([len(data) for _, data in batch]) + b"\n")
        self._requests.writelines(data for _, data in batch)
        self._requests.flush()
        return [content_id for content_id, _ in batch]

    def receive(self) -> bytes:
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        return line[:-1]

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    keys_from, stopwords = json.loads(requests.readline())
    reading = ParseOptions(tuple(keys_from), frozenset(stopwords))
    while sizes := requests.readline():
        batch = [requests.read(size) for size in json.loads(sizes)]
        replies.write(b"".join([encode(note_to_json(parse_note(data, reading))) + b"\n" for data in batch]))
        replies.flush()
