"""Set a repository up for kbcheck. Files are added or added to, and never replaced."""
