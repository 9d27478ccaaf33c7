# Every setting is optional, and so is this file.

# The questions that the gate asks before and after a change.
gold:
  - gold.tsv

gate:
  # Refuse a change that makes a note much harder to find. Set `warn` to let it pass with a warning.
  probes: fail
