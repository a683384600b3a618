"""Baskets that are never all in memory: dealt into parts, on disk or on workers."""
