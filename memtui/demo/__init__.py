"""A sample home and a stand-in SGME."""
