"""Answer the hook events of a coding agent."""
