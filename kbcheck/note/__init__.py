"""One note, read into a plain immutable value. Nothing here knows its path."""
