"""`kb-misses.txt`: the questions that found nothing, counted."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kbcheck.errors import GitError, InputError
from kbcheck.files.decoding import UndecodableError, convert, detect_encoding, split_lines
from kbcheck.files.disk import read_file
from kbcheck.files.git import Repository, find_repository_root
from kbcheck.files.paths import composed, join
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import question_key
from kbcheck.limits import MAX_FILE_BYTES

LOG_NAME = "kb-misses.txt"
PATH_VARIABLE = "KB_MISSES_PATH"

_HEADER = (
    "# Questions that found nothing, the most frequent first: count, first day, last day, question.",
    "# Add the key or alias that would have caught one, then delete its line.",
    "# People really asked these, so keep this file out of git.",
)
_LOOKED_LIKE = "looked like:"
_INDENT = " " * 5
# What would end the line, or make the file look binary.
_BREAKS = r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+"
_LINE = r"\s*([0-9]{1,18})\s+([0-9][-/.0-9]{5,9})\s+([0-9][-/.0-9]{5,9})\s+(\S.*)"


def log_path(fleet: Fleet) -> str:
    """Return the log's absolute path, whether or not it exists."""
    if chosen := os.environ.get(PATH_VARIABLE, "").strip():
        return os.path.realpath(chosen)
    return fleet.workspace.absolute(join(fleet.root, LOG_NAME))


class Miss(NamedTuple):
    question: str
    times: int
    first: str  # ISO dates
    last: str


class _Record(NamedTuple):
    """A question's line, with the lines that move with it when the file is sorted."""

    miss: Miss
    above: list[str]
    line: str
    below: list[str]


def one_line(text: str) -> str:
    return composed(re.sub(_BREAKS, " ", text)).strip()


def misses_in(lines: Sequence[str]) -> list[Miss]:
    """Return each question once, whatever its case, the most frequent first."""
    merged: dict[str, Miss] = {}
    for miss in (record.miss for record in _split(lines)[1]):
        if (known := merged.get(identity := _identity(miss.question))) is not None:
            first, last = min(known.first, miss.first), max(known.last, miss.last)
            miss = Miss(known.question, known.times + miss.times, first, last)
        merged[identity] = miss
    return sorted(merged.values(), key=_priority)


def with_miss(lines: Sequence[str], question: str, looked_like: Sequence[str], today: str) -> list[str]:
    """Return the log's lines with the question counted once more."""
    header, records, footer = _split(lines)
    identity = _identity(question)
    matches = (at for at, record in enumerate(records) if _identity(record.miss.question) == identity)
    at = next(matches, len(records))
    if at == len(records):
        records.append(_Record(Miss(one_line(question), 0, today, today), [], "", []))
    known, above, _, below = records[at]
    miss = known._replace(times=known.times + 1, last=today)
    offered = [f"{_INDENT}{_LOOKED_LIKE} {one_line(', '.join(looked_like))}"] if looked_like else []
    remarks = [line for line in below if not _is_looked_like(line)]
    line = f"{miss.times:<4} {miss.first} {miss.last} {miss.question}"
    records[at] = _Record(miss, above, line, offered + remarks)
    written = header or list(_HEADER)
    for record in sorted(records, key=lambda record: _priority(record.miss)):
        written += ["", *record.above, record.line, *record.below]
    return [*written, "", *footer] if footer else written


def without_misses(lines: Sequence[str], questions: Iterable[str]) -> list[str]:
    """Return the log's lines less those questions'. Comments above one stay."""
    header, records, footer = _split(lines)
    dropped, written = set(map(_identity, questions)), header
    for miss, above, line, below in records:
        kept = above if _identity(miss.question) in dropped else [*above, line, *below]
        if kept:
            written += ["", *kept]
    return [*written, "", *footer] if footer else written


def _split(lines: Sequence[str]) -> tuple[list[str], list[_Record], list[str]]:
    """Return the lines above the first question, the questions, and the lines set apart below the last."""
    header: list[str] = []
    records: list[_Record] = []
    loose: list[str] = []
    for line in lines:
        if fields := re.match(_LINE, line):
            if not records:
                header, loose = loose, []
            miss = Miss(fields[4].rstrip(), int(fields[1]), fields[2], fields[3])
            records.append(_Record(miss, _trimmed(loose), line, []))
            loose = []
        elif records and (_is_looked_like(line) or (line.strip() and not loose)):
            records[-1].below.append(line)
        else:
            loose.append(line)
    return (_trimmed(header), records, _trimmed(loose)) if records else (_trimmed(loose), [], [])


def _trimmed(lines: list[str]) -> list[str]:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _is_looked_like(line: str) -> bool:
    return line.lstrip().lower().startswith(_LOOKED_LIKE)


def _identity(question: str) -> str:
    return question_key(one_line(question))


def _priority(miss: Miss) -> tuple[int, str]:
    return -miss.times, miss.question


class Logged(NamedTuple):
    is_recorded: bool
    error: str | None = None
    notice: str | None = None


def read_misses(fleet: Fleet) -> list[Miss]:
    """Return the logged questions, the most frequent first. Raises InputError if the log is unreadable."""
    misses = read_log(path := log_path(fleet))
    if misses:
        fleet.workspace.notice_encoding(read_file(path), fleet.workspace.relative(path))
    return misses


def read_log(path: str) -> list[Miss]:
    return [] if _is_null(path) else misses_in(split_lines(read_log_text(path)))


def log_miss(path: str, question: str, looked_like: Sequence[str], today: str | None = None) -> Logged:
    """Count the question once more. A failure is returned, since it must not fail the question."""
    if _is_null(path):
        return Logged(is_recorded=False)
    try:
        _require_regular(path)
        if not os.path.isdir(os.path.dirname(path)):
            raise InputError(path, None, f"its folder is missing; set {PATH_VARIABLE} to another file")
        notice = _keep_out_of_git(path)
        day = today or time.strftime("%Y-%m-%d")
        _rewrite(path, lambda lines: with_miss(lines, question, looked_like, day))
    except InputError as error:
        return Logged(False, str(error))
    except OSError as error:
        return Logged(False, f"{path}: {error.strerror}; set {PATH_VARIABLE} to a file that can be written")
    return Logged(True, notice=notice)


def drop_misses(path: str, questions: Iterable[str]) -> None:
    """Take these questions out of the log. Raises InputError."""
    try:
        _rewrite(path, lambda lines: without_misses(lines, questions))
    except OSError as error:
        raise InputError(path, None, f"cannot be written: {error.strerror}") from None


def _rewrite(path: str, change: Callable[[list[str]], list[str]]) -> None:
    _require_regular(path)
    with changing(path, shares_lock_with_kb=True) as file:
        text = read_log_text(path)
        line_end = "\r\n" if "\r\n" in text else "\n"
        # Always UTF-8: `kb` starts a log in any other encoding afresh.
        file.write(line_end.join([*change(split_lines(text)), ""]).encode("utf-8", "replace"))


def _is_null(path: str) -> bool:
    return path == os.path.realpath(os.devnull)


def _require_regular(path: str) -> bool:
    """Tell whether the log exists. A link is refused, since one that came with a clone may lead anywhere."""
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return False
    if not stat.S_ISREG(mode):
        raise InputError(path, None, f"is not a regular file; remove it, or set {PATH_VARIABLE} to a file")
    return True


def read_log_text(path: str) -> str:
    data = read_file(path) if _require_regular(path) else b""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"is over the limit of {MAX_FILE_BYTES >> 20} MiB; move it away")
    try:
        return convert(data, detect_encoding(data))[0]
    except UndecodableError as error:
        raise InputError(path, error.line, f"{error.reason}; save it as UTF-8 or move it away") from None


def _keep_out_of_git(path: str) -> str | None:
    """Have git ignore the log and its lock, without a change to any tracked file. Says what it did."""
    root = find_repository_root(os.path.dirname(path))
    if root is None:
        return None
    repository, relative = Repository(root), os.path.relpath(path, root).replace(os.sep, "/")

    def is_ignored() -> bool:
        asked = os.fsencode(f"./{relative}") + b"\0"
        return bool(repository.run("check-ignore", "-z", "--stdin", stdin=asked, allow=(0, 1)))

    try:
        if is_ignored():
            return None
        if repository.run("ls-files", "-z", "--", f":(literal){relative}"):
            reason = f"git tracks it, so questions would be committed; run `git rm --cached {relative}`"
            raise InputError(path, None, reason)
        exclude = repository.own_file("info/exclude")
        is_new = _add_pattern(str(exclude), relative)
        if not is_ignored():
            raise InputError(path, None, "a `!` line in .gitignore keeps git from ignoring it; remove that")
    except GitError as error:
        return f"make sure that git ignores {relative}, which could not be checked: {error}"
    shown = os.path.relpath(exclude, root).replace(os.sep, "/")
    return f"added {relative} to {shown}, so that git ignores the questions in it" if is_new else None


def _add_pattern(exclude: str, relative: str) -> bool:
    escaped = re.sub(r"[\\*?\[ ]", r"\\\g<0>", relative)
    patterns = [os.fsencode(f"/{escaped}{suffix}") for suffix in ("", ".lock*")]
    with changing(exclude, follows_link=True) as file:
        present = file.read()
        if patterns[0] in present.splitlines():
            return False
        opening = b"" if present.endswith(b"\n") or not present else b"\n"
        file.write(present + opening + b"\n".join(patterns) + b"\n")
    return True
