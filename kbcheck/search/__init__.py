"""The ways to rank the notes of a fleet for a question."""
