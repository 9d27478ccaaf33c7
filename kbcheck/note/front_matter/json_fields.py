"""The fields of a JSON object. `json` parses it, and its names and values come in the order written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from kbcheck.limits import MAX_YAML_DEPTH
from kbcheck.note.front_matter.tree import FrontMatterError, Scalar, WrittenField, list_field

_SCALAR = re.compile(r'"(?:\\.|[^"\\])*"|[^\s,:\[\]{}]+')
_TOO_DEEP = f"it nests past the limit of {MAX_YAML_DEPTH} levels"


def read_json_fields(text: str) -> list[WrittenField]:
    # Objects become tuples of pairs, which keeps a name that is set twice; numbers stay as written.
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str)
    start = len(text) - len(text.lstrip())
    try:
        pairs = decoder.raw_decode(text, start)[0] if text.strip() else ()
    except json.JSONDecodeError as error:
        raise FrontMatterError(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos) from None
    except RecursionError:
        raise FrontMatterError(_TOO_DEEP, 0, is_past_limit=True) from None
    if not isinstance(pairs, tuple):
        raise FrontMatterError("expected an object in braces", start)
    return list(_field(Scalar("", "", 0, 0), pairs, _SCALAR.finditer(text), 0).children)


def _field(name: Scalar, value: object, written: Iterator[re.Match[str]], depth: int) -> WrittenField:
    if depth > MAX_YAML_DEPTH:
        raise FrontMatterError(_TOO_DEEP, name.start, is_past_limit=True)
    if isinstance(value, tuple):
        children = [_field(_scalar(key, next(written)), child, written, depth + 1) for key, child in value]
        return WrittenField(name, children=tuple(children))
    if isinstance(value, list):
        return list_field(name, [_field(name, member, written, depth + 1) for member in value])
    scalar = _scalar(value, next(written))
    return WrittenField(name, None if value in (None, "") else scalar)


def _scalar(value: object, written: re.Match[str]) -> Scalar:
    if written[0][0] != '"':
        return Scalar(written[0], "", *written.span())
    return Scalar(re.sub("[\0\ud800-\udfff]", "\ufffd", str(value)), '"', *written.span())
