# Every setting is optional, and so is this file.

# The questions that the gate asks before and after a change.
gold:
  - gold.tsv

gate:
  # Warn when a change sends another note's keys to a different note.
  takeovers: warn
