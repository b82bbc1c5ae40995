"""The steps of the multilevel search, for large graphs."""
