"""Changes to files, as a patch that `git apply` takes and that a CI log cannot act on."""

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Iterator, Sequence
from difflib import diff_bytes, unified_diff

from kbcheck.files.git import Repository, find_repository_root
from kbcheck.fix.edit import FileChange
from kbcheck.report.terminal import Terminal, show_notices

_NO_FILE = b"/dev/null"
# NULs, as in UTF-16; and what a CI log or a terminal would act on.
_NOT_FOR_A_LOG = rb"(?m)[\0\x1b]|(?:^|\r)[ \t]*::|##(?:vso)?\["
_LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_patch(terminal: Terminal, changes: Sequence[FileChange]) -> None:
    """A change whose text was hidden is left out, with a notice."""
    hidden = [change.path for change in changes if change.old == change.new]
    show_notices(f"{path} is private or encrypted, so its patch is not shown here" for path in hidden)
    patch = b"".join(_patch(change) for change in changes if change.path not in hidden)
    if terminal.is_terminal:
        lines = [line.removesuffix("\r") for line in patch.decode("utf-8", "replace").split("\n")[:-1]]
        terminal.show([(line, _STYLES.get(line[:1], ""))] for line in lines)
    else:
        terminal.stream.flush()
        terminal.stream.buffer.write(patch)
        terminal.stream.buffer.flush()


def _patch(change: FileChange) -> bytes:
    old_name, new_name = (_quoted(f"{side}/{change.patch_path}") for side in "ab")
    header = b"diff --git %b %b\n" % (old_name, new_name) + (
        b"new file mode 100644\n" if change.old is None else b""
    )
    hunks = list(diff_bytes(unified_diff, _lines(change.old or b""), _lines(change.new)))[2:]
    if any(re.search(_NOT_FOR_A_LOG, line[1:]) for line in hunks):
        return header + b"".join(_binary(change))
    names = b"--- %b\n+++ %b\n" % (_NO_FILE if change.old is None else _ended(old_name), _ended(new_name))
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in hunks)
    return header + names + b"".join(ended)


def _lines(data: bytes) -> list[bytes]:
    """Return the lines as git splits them, at LF alone."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]|(?<=#)#', lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%b"' % escaped


def _ended(name: bytes) -> bytes:
    return name + b"\t" if b" " in name else name


def _binary(change: FileChange) -> Iterator[bytes]:
    root = find_repository_root(os.path.dirname(change.absolute))
    algorithm = Repository(root).run("rev-parse", "--show-object-format").decode().strip() if root else "sha1"

    def object_id(data: bytes) -> bytes:
        blob = b"blob %d\0%b" % (len(data), data)
        return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest().encode()

    new_id = object_id(change.new)
    old_id = b"0" * len(new_id) if change.old is None else object_id(change.old)
    yield b"index %b..%b\nGIT binary patch\n" % (old_id, new_id)
    for data in (change.new, change.old or b""):  # the second lets `git apply -R` undo it
        yield b"literal %d\n" % len(data)
        packed = zlib.compress(data)
        for start in range(0, len(packed), len(_LINE_LENGTHS)):
            piece = packed[start : start + len(_LINE_LENGTHS)]
            yield _LINE_LENGTHS[len(piece) - 1].encode() + base64.b85encode(piece, pad=True) + b"\n"
        yield b"\n"
