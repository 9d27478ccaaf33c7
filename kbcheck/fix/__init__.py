"""Fixes: the safe ones, and suggestions that are tried on the index before they are offered."""
