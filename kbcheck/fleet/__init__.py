"""A fleet as one snapshot holds it: its bases, notes, settings, gold files and miss log."""
