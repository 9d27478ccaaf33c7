"""The eval, in each format."""
