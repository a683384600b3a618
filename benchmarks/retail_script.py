"""Order lines to a file of rules with pandas and mlxtend.

Usage: retail_script.py ORDERS OUTPUT STYLE MINER MIN_COUNT MIN_CONFIDENCE

The "usual" style reads the file and unstacks it, as tutorials do. The "tuned" one reads only the
columns it needs, and fills a NumPy matrix with only the frequent items.
"""

import sys

import numpy as np
import pandas as pd
from mlxtend import frequent_patterns

orders, output, style, miner, min_count, min_confidence = sys.argv[1:]
columns = {"InvoiceNo": str, "StockCode": str, "Quantity": int}
lines = pd.read_csv(orders, usecols=list(columns) if style == "tuned" else None, dtype=columns)
lines = lines[lines["Quantity"] > 0]
codes = lines["StockCode"].str.upper()
if style == "usual":
    onehot = lines.groupby(["InvoiceNo", codes])["Quantity"].sum().unstack(fill_value=0) > 0
else:
    (rows, invoices), (places, products) = pd.factorize(lines["InvoiceNo"]), pd.factorize(codes)
    matrix = np.zeros((len(invoices), len(products)), bool, order="F")
    matrix[rows, places] = True
    frequent = matrix.sum(axis=0) >= int(min_count)
    onehot = pd.DataFrame(matrix[:, frequent], columns=products[frequent])

support = (int(min_count) - 0.5) / len(onehot)
# Otherwise Apriori holds a column for every candidate pair at once.
options = {"low_memory": True} if miner == "apriori" else {}
itemsets = getattr(frequent_patterns, miner)(onehot, support, True, max_len=3, **options)
rules = frequent_patterns.association_rules(
    itemsets,
    len(onehot),
    min_threshold=float(min_confidence) - 1e-12,
    return_metrics=["support", "confidence", "lift", "leverage"],
)
rules["count"] = (rules["support"] * len(onehot)).round().astype(int)
for side in ("antecedents", "consequents"):
    rules[side] = rules[side].map(lambda items: " ".join(sorted(items)))
rules.sort_values("leverage", ascending=False).to_csv(output, index=False)
