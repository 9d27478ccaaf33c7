"""Results into words, in each format."""
