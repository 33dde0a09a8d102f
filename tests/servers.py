"""Fixtures that serve the stand-in SGME."""
