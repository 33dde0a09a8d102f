"""The command line, derived from the tools."""
