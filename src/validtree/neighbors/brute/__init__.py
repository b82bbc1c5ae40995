"""Brute-force search: passes over all pairs, a tile at a time."""
