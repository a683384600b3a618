"""Fuzzy c-means: every row belongs to every cluster, to a degree."""
