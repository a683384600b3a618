"""Baskets, frequent itemsets and association rules."""
