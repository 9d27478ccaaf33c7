"""Ask the fleet. The command line, the server and the Python API all get their answers here."""
