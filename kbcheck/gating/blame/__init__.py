"""Which file, and which key in it, caused a regression."""
