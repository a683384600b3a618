"""Order lines to a file of rules with pandas and mlxtend, as a careful analyst would write it.

Usage: retail_script.py ORDERS OUTPUT MINER MIN_COUNT MIN_CONFIDENCE

It reads only the columns it needs, and makes one-hot columns for only the frequent items.
"""

import sys

import numpy as np
import pandas as pd
from mlxtend import frequent_patterns

orders, output, miner, min_count, min_confidence = sys.argv[1:]
columns = {"InvoiceNo": str, "StockCode": str, "Quantity": int}
lines = pd.read_csv(orders, usecols=list(columns), dtype=columns)
lines = lines[lines["Quantity"] > 0]
rows, invoices = pd.factorize(lines["InvoiceNo"])
places, products = pd.factorize(lines["StockCode"].str.upper())
matrix = np.zeros((len(invoices), len(products)), bool, order="F")
matrix[rows, places] = True
frequent = matrix.sum(axis=0) >= int(min_count)
onehot = pd.DataFrame(matrix[:, frequent], columns=products[frequent])

support = (int(min_count) - 0.5) / len(invoices)
# Without low_memory, Apriori asks for tens of gigabytes here.
options = {"low_memory": True} if miner == "apriori" else {}
itemsets = getattr(frequent_patterns, miner)(onehot, support, True, max_len=3, **options)
rules = frequent_patterns.association_rules(
    itemsets,
    len(invoices),
    min_threshold=float(min_confidence) - 1e-12,
    return_metrics=["support", "confidence", "lift", "leverage"],
)
rules["count"] = (rules["support"] * len(invoices)).round().astype(int)
for side in ("antecedents", "consequents"):
    rules[side] = rules[side].map(lambda items: " ".join(sorted(items)))
rules.sort_values("leverage", ascending=False).to_csv(output, index=False)
