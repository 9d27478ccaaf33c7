"""The command line. A command `x` is the functions `configure_x` and `x_command`."""
