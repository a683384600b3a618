"""Clustering algorithms, over arrays only."""
