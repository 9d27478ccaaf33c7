"""The parts of the HTML reports: one self-contained page, its charts and its tables."""
