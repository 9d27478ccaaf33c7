"""Gold files: questions, each with the note that should answer it."""
