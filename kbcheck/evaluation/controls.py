"""A control file: off-topic prompts, one to a line, none of which the fleet should answer."""

from __future__ import annotations

import os
import re
import unicodedata

from kbcheck.errors import InputError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import read_file
from kbcheck.limits import MAX_FILE_BYTES, MAX_GOLD_ROWS, MAX_QUESTION_CHARS

_HEADINGS = ("prompt", "prompts", "question", "questions")
_PADDING = " \t,;\xa0"  # what a spreadsheet leaves of empty cells
_DECLINED = re.compile(r"[\t,;] ?-$")
_ANSWERED = re.compile(r"\t[^\t]*\.md$", re.IGNORECASE)


def load_controls(path: str) -> list[str]:
    if not os.path.exists(path):
        raise InputError(path, None, "no such control file")
    data = read_file(path)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        lines = split_lines(decode(data).text)
    except UndecodableError as error:
        raise InputError(path, error.line, error.reason) from None
    prompts: list[str] = []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_QUESTION_CHARS:
            raise InputError(
                path, number, f"the prompt is over the limit of {MAX_QUESTION_CHARS:,} characters"
            )
        prompt = _DECLINED.sub("", line.strip(_PADDING)).strip(_PADDING + '"')
        if not prompt or prompt.startswith("#") or (not prompts and prompt.lower() in _HEADINGS):
            continue
        if _ANSWERED.search(prompt):
            raise InputError(
                path, number, "the line names a note; a control file holds only off-topic prompts"
            )
        if len(prompts) == MAX_GOLD_ROWS:
            raise InputError(path, number, f"the file is over the limit of {MAX_GOLD_ROWS:,} prompts")
        prompts.append(unicodedata.normalize("NFC", prompt))
    if not prompts:
        raise InputError(path, None, "the file has no prompts; write one on each line")
    return prompts
