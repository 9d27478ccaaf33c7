"""The loop that proposes, tries and verifies moves."""
