"""The command line: arguments, the interview, the display and the output files."""
