"""Measurements of kbcheck. Run each from the project's root with `python -m benchmarks.NAME`."""
