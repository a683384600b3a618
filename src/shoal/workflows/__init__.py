"""Whole jobs, from a file or a frame to an answer that a person can read."""
