"""Moves that might mend a finding or answer a question."""
