"""Shoal timed against its peers."""
