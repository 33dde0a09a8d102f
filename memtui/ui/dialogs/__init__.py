"""Views that open over a tab."""
