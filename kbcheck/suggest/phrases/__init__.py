"""Keys from a note's own words."""
