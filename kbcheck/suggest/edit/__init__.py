"""Edits to files that leave every other byte alone."""
