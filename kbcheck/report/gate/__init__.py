"""The gate's result, in each format."""
