"""Findings that are accepted for now."""
