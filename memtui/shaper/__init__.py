"""memory-shaper: the keyword index and its topic files."""
