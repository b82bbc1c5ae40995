"""The test of the boundary between two groups: a valley in the density, and a bottleneck."""
