"""Measurements through a real pseudo-terminal. docs/performance.md has the method."""
