"""The block of fields at the top of a note."""
