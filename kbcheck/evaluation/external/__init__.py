"""Grade a retriever other than our own."""
