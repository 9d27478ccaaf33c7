"""Which parts of a note are code, comments and links."""
