"""Whether a linkage rule keeps every valid cluster."""
