"""Linkage of points from their clusters' centroids, in linear memory."""
