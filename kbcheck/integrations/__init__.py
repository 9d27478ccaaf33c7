"""kbcheck inside other tools: editors, agents, GitHub Actions and pre-commit."""
