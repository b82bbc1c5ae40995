"""Squares, triangles and lists of pairs, as `Distances` or `Similarities`."""
