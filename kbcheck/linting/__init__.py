"""Rules over a fleet. They return findings, and print nothing."""
