"""Linkage in which only neighbours may merge."""
