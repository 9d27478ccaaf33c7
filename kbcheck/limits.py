"""How much input is accepted. Each limit is far above real use; docs/configuration.md lists them."""

MAX_NOTE_BYTES = 4 * 1024 * 1024
MAX_HEADER_LINE_CHARS = 50_000
MAX_SETTINGS_BYTES = 1024 * 1024
MAX_YAML_DEPTH = 64
MAX_YAML_NODES = 100_000  # with aliases expanded
MAX_GOLD_ROWS = 200_000
MAX_QUESTION_CHARS = 10_000
MAX_FILE_BYTES = 64 * 1024 * 1024  # any other file: gold, aliases, baseline
