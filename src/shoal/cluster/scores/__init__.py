"""Scores that say how well labels fit the rows, without knowing the true classes."""
