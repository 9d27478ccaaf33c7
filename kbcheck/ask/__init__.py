"""Ask a fleet questions, and grade its answers."""
