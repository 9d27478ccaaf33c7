"""The gold rows of the two sides."""
