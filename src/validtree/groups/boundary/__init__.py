"""The test of the boundary between two groups."""
