"""Fixes and suggestions, in each format."""
