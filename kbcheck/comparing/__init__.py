"""Grade several scorers on the same questions."""
