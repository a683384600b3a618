"""Segments of a table that is beyond memory, or on the workers of a Dask scheduler."""
