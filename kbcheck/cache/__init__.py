"""The disposable cache. Whatever state it is in, the answer is the one without it."""
