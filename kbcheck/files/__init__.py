"""Bytes in: the working tree, the git index and commits, behind one interface."""
