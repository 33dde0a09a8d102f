"""SGME's replies, each with its layout for a person. Unknown fields are kept."""
