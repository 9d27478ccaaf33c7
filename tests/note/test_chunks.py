from kbcheck.note.passages import chunk_lines


def chunks(text):
    return chunk_lines(text.split("\n"))


def test_chunks_carry_their_heading_path():
    text = "---\nstage: raw\n---\n# T\n**Search for:** `k`\n**Exists to:** x\n## A\n### B\none\n## C\ntwo\n"
    assert chunks(text) == [("T", "**Exists to:** x"), ("T > A > B", "one"), ("T > C", "two")]


def test_a_search_for_section_is_left_out():
    assert chunks("# T\n## Search for\nk\n## A\none") == [("T > A", "one")]


def test_a_heading_in_a_fence_is_text():
    assert chunks("# T\n~~~\n## x\n~~~") == [("T", "~~~\n## x\n~~~")]


def test_a_note_with_no_heading_is_chunked():
    assert chunks("plain\n#tag") == [("", "plain\n#tag")]


def test_long_sections_become_overlapping_windows():
    assert [len(chunk.text) for chunk in chunks("x" * 4000)] == [1800, 1800, 1000]


def test_a_window_ends_at_a_late_blank_line_only():
    assert [len(chunk.text) for chunk in chunks("a" * 1000 + "\n\n" + "b" * 1000)] == [1000, 1302]
    assert [len(chunk.text) for chunk in chunks("a" * 500 + "\n\n" + "b" * 1500)] == [1800, 502]
