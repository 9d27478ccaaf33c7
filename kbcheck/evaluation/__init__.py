"""Grade a fleet against gold questions."""
