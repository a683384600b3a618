"""Finding frequent itemsets."""
