"""Hierarchies: building them from below or from above, cutting them, and judging them."""
