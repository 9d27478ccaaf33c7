"""A fleet: its bases, notes, aliases and gold files, as one snapshot holds them."""
