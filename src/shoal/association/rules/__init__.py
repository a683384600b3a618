"""Making association rules from frequent itemsets."""
