"""k-medoids: clusters whose centres are rows of the data, under any metric."""
