"""What `assign` and `ValidClustering` place new items by."""
