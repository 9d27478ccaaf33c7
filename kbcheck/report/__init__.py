"""Results into words. This is the only layer that prints."""
