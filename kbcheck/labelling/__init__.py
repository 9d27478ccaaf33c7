"""Grow a fleet's gold: offer the likely answers to a question, and write the row that someone chose."""
