"""Answers to questions, in each format."""
