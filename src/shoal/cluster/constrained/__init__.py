"""k-means with limits on the sizes of clusters, and pairs of rows kept together or apart."""
