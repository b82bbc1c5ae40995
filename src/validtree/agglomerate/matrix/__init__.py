"""Linkage on the full matrix of distances."""
