"""What spans the systems: status, search, why, and a turn's context and capture."""
