"""Choosing a tree's groups, and keeping their names from one run to the next."""
