"""Recommending items for carts, from rules between pairs of items."""
