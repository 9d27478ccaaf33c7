"""The command line: a module per command, each with `configure` and `run`. Only this layer exits."""
