from hypothesis import given
from hypothesis import strategies as st

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import decode, split_lines
from kbcheck.fleet.aliases import aliases_from, parse_pairs
from kbcheck.note.words import STOPWORDS

PIECES = [b"=", b" ", b"#", b"\n", b"\r", b"dns", b"the", "ç".encode(), b"\xe7", b"\x81", b"\0", b"\xff\xfe"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=2)).map(b"".join))
def test_any_bytes_give_aliases_at_their_lines_or_our_own_error(data):
    try:
        pairs = parse_pairs(data, "kb-aliases.txt")
    except ConfigError:
        return
    lines = split_lines(decode(data).text)
    for alias in aliases_from(pairs, "kb-aliases.txt", STOPWORDS):
        assert alias.text == lines[alias.line - 1]
        assert "=" in alias.text
