"""Nearest neighbours and the minimum spanning tree, for every kind of data."""
