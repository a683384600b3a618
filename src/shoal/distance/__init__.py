"""Metrics, each written once, and tiles of distances between many rows and many points."""
