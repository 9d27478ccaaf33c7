"""Bytes in and out: the working tree, git, the cache and the one writer."""
