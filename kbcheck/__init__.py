"""A linter and retrieval gate for Markdown knowledge bases."""
