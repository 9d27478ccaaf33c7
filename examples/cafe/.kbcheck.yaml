# Every setting is optional, and so is this file.

# The questions that the gate asks before and after a change.
gold:
  - gold.tsv

gate:
  # When a change sends a note's key to another note, list it under `kbcheck gate --verbose`.
  takeovers: warn
