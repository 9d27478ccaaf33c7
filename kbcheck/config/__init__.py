"""The settings, and the `.kbcheck.yaml` they come from."""
